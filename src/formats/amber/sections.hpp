// The %FLAG sections of a prmtop, without their meaning.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "src/formats/text.hpp"

namespace tessera::amber {

/// One section. It views the source, and parses its values on demand.
class Section {
 public:
  Section(std::string_view name, const Place& flag, std::string_view body, std::string_view file_bytes);

  std::string_view name() const { return name_; }
  const Place& place() const { return flag_; }
  bool holds_reals() const { return letter_ == 'E' || letter_ == 'F' || letter_ == 'D' || letter_ == 'G'; }

  std::vector<int> integers() const;
  std::vector<double> reals() const;
  /// These fail unless there are exactly `count` values.
  std::vector<int> integers(std::int64_t count) const;
  std::vector<double> reals(std::int64_t count) const;
  std::vector<std::string_view> names(std::int64_t count) const;

  /// Fails at the %FLAG line, naming the section.
  [[noreturn]] void fail(std::string_view cause) const;
  /// Fails at the line of the number with this index, naming the section.
  [[noreturn]] void fail_at(std::int64_t index, std::string_view cause) const;

 private:
  void read_format(std::string_view format);
  void expect_count(std::int64_t found, std::int64_t count) const;
  template <class Visitor>
  void for_each_number(const Visitor& visit) const;

  std::string_view name_, body_, file_bytes_;
  Place flag_;
  char letter_ = 0;  // of the Fortran format
  int per_line_ = 1, width_ = 0;
};

class Sections {
 public:
  explicit Sections(const Source& source);

  /// Null if absent.
  const Section* find(std::string_view name) const;
  /// Fails if absent.
  const Section& operator[](std::string_view name) const;
  const std::map<std::string_view, Section>& all() const { return sections_; }

 private:
  std::map<std::string_view, Section> sections_;
  Place end_;
};

}  // namespace tessera::amber
