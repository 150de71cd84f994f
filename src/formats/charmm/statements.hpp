// The statements of a CHARMM text file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/formats/text.hpp"

namespace tessera::charmm {

/// CHARMM tells keywords by their first four letters. Both arguments are in upper case.
inline bool is_keyword(std::string_view word, std::string_view keyword) {
  return word.substr(0, 4) == keyword.substr(0, 4);
}

/// Skips titles, comments and blank lines, and joins lines that end in a dash. It views the source.
class Statements {
 public:
  explicit Statements(const Source& source) : cursor_(source) {}
  Statements(const Statements&) = delete;
  Statements& operator=(const Statements&) = delete;

  /// Moves to the next statement. Returns false at the end of the file.
  bool next();
  /// Makes `next` stay on this statement once.
  void put_back() { put_back_ = true; }

  /// As written.
  std::string_view text() const { return text_; }
  /// In upper case, and never empty. Valid until the next statement.
  const std::vector<std::string_view>& fields() const { return fields_; }
  Place place() const { return cursor_.place(); }

 private:
  LineCursor cursor_;
  std::string text_, upper_;
  std::vector<std::string_view> fields_;
  bool put_back_ = false;
};

}  // namespace tessera::charmm
