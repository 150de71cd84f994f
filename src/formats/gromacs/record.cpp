#include "src/formats/gromacs/record.hpp"

#include <algorithm>

namespace tessera::gromacs {
namespace {

constexpr std::string_view parameter = "a number or a known macro";

/// The number in "400kJ/mol" or "400,". There is none in "0,15" or "1.O5", where digits go on after one wrong
/// character.
std::optional<double> number_before_text(std::string_view field) {
  const std::size_t end = field.find_first_not_of("0123456789+-.");
  if (end == std::string_view::npos || field.find_first_of("0123456789+-", end) == end + 1) return std::nullopt;
  return parse_real(field.substr(0, end));
}

}  // namespace

std::vector<std::string_view> split_fields(std::string_view line) {
  std::vector<std::string_view> fields;
  for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
    if (const std::size_t mark = word.find_first_of("#!");
        mark != std::string_view::npos && parse_real(word.substr(0, mark))) {
      fields.push_back(word.substr(0, mark));
      word.remove_prefix(mark);
    }
    fields.push_back(word);
  }
  return fields;
}

bool is_remark(std::string_view field) {
  // Bytes outside ASCII are passed over with the sign, since they may be a typeset minus.
  const auto before_digits = [](char c) {
    return c == '+' || c == '-' || c == '.' || static_cast<unsigned char>(c) > 127;
  };
  field = {std::ranges::find_if_not(field, before_digits), field.end()};
  if (field.empty()) return true;
  if (field[0] >= '0' && field[0] <= '9') return false;
  const std::string word = upper_case(field);
  return word != "NAN" && word != "INF" && word != "INFINITY";
}

int Record::integer(std::size_t index, std::string_view what) const {
  std::string_view field = (*this)[index];
  if (const std::size_t last = field.find_last_not_of('0'); last < field.size() && last > 0 && field[last] == '.') {
    field = field.substr(0, last);  // as in 216.0
  }
  return place.integer(field, what);
}

std::vector<double> Record::parameters(std::size_t first) const {
  std::vector<double> values;
  for (std::size_t index = first; has_number(index); ++index) {
    const std::optional<double> whole = parse_real(fields[index]);
    const std::optional<double> last = whole ? std::nullopt : number_before_text(fields[index]);
    if (last) {
      values.push_back(*last);
      break;
    }
    values.push_back(whole ? *whole : real(index, parameter));
  }
  return values;
}

void Record::refuse_remark(std::size_t first, std::size_t count) const {
  for (std::size_t index = first; index < std::min(size(), first + count); ++index) {
    if (!has_number(index)) real(index, parameter);
  }
}

}  // namespace tessera::gromacs
