// The owner of an open NetCDF file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace tessera::netcdf {

/// Every member but the destructor throws netcdf::Error.
class Dataset {
 public:
  /// Reads a file of any NetCDF format from memory. The bytes must outlive the dataset.
  static Dataset view(std::string_view bytes);
  /// Opens an existing file, to add records to it.
  static Dataset extend(const std::filesystem::path& path);
  /// An empty file in memory, in the classic format with 64-bit offsets, ready for definitions.
  static Dataset create();

  ~Dataset();
  Dataset(Dataset&& other) noexcept : id_(std::exchange(other.id_, closed)) {}
  Dataset& operator=(Dataset&&) = delete;

  /// What the library's functions take as `ncid`.
  int id() const { return id_; }
  /// Closes a dataset that came from `create`, and returns the file's bytes.
  std::string take_bytes();

 private:
  static constexpr int closed = -1;
  explicit Dataset(int id) : id_(id) {}

  int id_;
};

}  // namespace tessera::netcdf
