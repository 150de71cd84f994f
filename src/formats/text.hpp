// Lines, fields and numbers of text input, and errors that name their place.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/geometry/cell.hpp"
#include "src/formats/source.hpp"

namespace tessera {

/// Without leading and trailing white space.
std::string_view trimmed(std::string_view text);
/// Up to `width` characters from the zero-based column `first`, trimmed. Empty past the end of the line.
std::string_view column(std::string_view line, std::size_t first, std::size_t width);
/// Removes and returns the first word, which is empty if `text` is blank.
std::string_view take_word(std::string_view& text);
std::vector<std::string_view> words(std::string_view text);
std::string upper_case(std::string_view text);
/// For messages: in single quotes, shortened, and with '?' for what cannot be printed.
std::string in_quotes(std::string_view text);

/// The whole of `text`, blanks aside, must be one finite number. A leading plus and a Fortran D exponent are allowed.
std::optional<double> parse_real(std::string_view text);
std::optional<int> parse_integer(std::string_view text);

/// A line of a file. It views the file's name.
struct Place {
  std::string_view file;
  std::int64_t line = 0;  // from one; zero for the file as a whole

  /// "FILE:LINE", or "FILE".
  std::string text() const;
  /// Throws InputError("FILE:LINE: cause").
  [[noreturn]] void fail(std::string_view cause) const;
  /// These fail with "expected WHAT, found 'FIELD'", where `what` is like "a charge".
  double real(std::string_view field, std::string_view what) const;
  int integer(std::string_view field, std::string_view what) const;
  /// `cell_from_lengths`, failing here.
  Cell cell(const Double3& lengths, const Double3& degrees) const;
};

/// Walks through lines that end in LF, CR or CRLF, even if converted twice; the last needs no end. It views the source,
/// and is the Place of the current line. Copy it to look ahead.
class LineCursor : public Place {
 public:
  explicit LineCursor(const Source& source) : LineCursor({source.name, 0}, source.bytes) {}
  /// `text` starts on the line after `before`.
  LineCursor(const Place& before, std::string_view text) : Place(before), rest_(text) {}

  /// Moves to the next line. Returns false at the end of the text.
  bool next();
  /// Moves to the next line and returns it, or fails with "the file ends before WHAT".
  std::string_view require(std::string_view what);
  /// The current line, without its end.
  std::string_view current() const { return current_; }
  /// All that follows the current line. Its size bounds any count that a header claims.
  std::string_view rest() const { return rest_; }
  Place place() const { return {file, line}; }

 private:
  std::string_view current_, rest_;
};

}  // namespace tessera
