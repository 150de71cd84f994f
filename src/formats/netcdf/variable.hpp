// Reads one variable of a NetCDF file.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "src/formats/netcdf/dataset.hpp"

namespace tessera::netcdf {

/// Valid while its dataset is open. Every function throws netcdf::Error.
class Variable {
 public:
  static std::optional<Variable> find(const Dataset& dataset, const char* name);

  /// The length of each dimension, slowest first.
  const std::vector<std::size_t>& shape() const { return shape_; }
  /// Whether the first dimension is the unlimited one, which counts the frames of a trajectory.
  bool has_records() const { return has_records_; }
  bool holds_reals() const;
  /// All values. Their number comes from the file, so bound the shape first.
  std::vector<double> read() const;
  /// The values that have this index in the first dimension.
  std::vector<double> read_record(std::size_t index) const;

  /// Absent if there is no such attribute.
  std::optional<std::string> text_attribute(const char* name) const;
  std::optional<double> real_attribute(const char* name) const;

 private:
  Variable(int dataset, int id);

  int dataset_, id_, type_ = 0;
  std::vector<std::size_t> shape_;
  bool has_records_ = false;
};

}  // namespace tessera::netcdf
