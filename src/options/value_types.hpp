// The kinds of value that options take.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/numeric/units.hpp"

namespace tessera {

struct ValueType {
  enum class Words : std::uint8_t {
    none,      // a switch on the command line
    one,       //
    joined,    // several words make one value
    repeated,  // each word or INI line is a value of its own
  };

  std::string hint;  // for the help, such as "FILE"
  /// Checks what the user wrote and returns its one canonical spelling, in the program's units. Throws InputError with
  /// the cause alone. `folder` is where relative paths start.
  std::function<std::string(std::string_view text, const std::filesystem::path& folder)> canonical;
  Words words = Words::one;
  std::vector<std::string_view> choices;
  bool counts_steps = false;  // a time may stand for the count, and is spelled in ps with that suffix
};

namespace value {

struct Unit {
  std::string_view suffix;
  double factor;
};
/// The program's own unit comes first.
using Dimension = std::span<const Unit>;

inline constexpr Unit length[] = {{"nm", 1}, {"A", 0.1}, {"Å", 0.1}, {"angstrom", 0.1}, {"pm", 1e-3}};
inline constexpr Unit time[] = {{"ps", 1}, {"fs", 1e-3}, {"ns", 1e3}, {"us", 1e6}};
inline constexpr Unit rate[] = {{"/ps", 1}, {"/fs", 1e3}, {"/ns", 1e-3}};
inline constexpr Unit temperature[] = {{"K", 1}};
inline constexpr Unit pressure[] = {{"bar", 1}, {"atm", 1.01325}, {"kPa", 0.01}, {"MPa", 10}};
inline constexpr Unit mass[] = {{"Da", 1}, {"amu", 1}};
inline constexpr Unit degrees[] = {{"deg", 1}, {"rad", 1 / units::degree}};
inline constexpr Unit per_length2[] = {{"kJ/mol/nm^2", 1}, {"kJ/mol/A^2", 100}, {"kcal/mol/A^2", 418.4}};
inline constexpr Unit per_angle2[] = {{"kJ/mol/rad^2", 1}, {"kcal/mol/rad^2", 4.184}};
inline constexpr Unit hours[] = {{"h", 1}, {"min", 1.0 / 60}, {"s", 1.0 / 3600}};

/// A number with an optional suffix, in the program's unit. "inf" is a number.
double parse_quantity(std::string_view text, Dimension dimension);
/// With 15 digits, so that 12A and 1.2 have the same spelling.
std::string spelling(double number);
std::string spelling(bool truth);

ValueType flag();
ValueType boolean();
ValueType integer(std::int64_t least, std::int64_t most);
/// A number of steps, or a time with its unit; see `Options::count_steps_in_times`.
ValueType steps(std::int64_t least, std::int64_t most);
ValueType number(double least, double most, Dimension dimension = {});
/// One number for each of x, y and z, apart by blanks or commas. If `one_serves_all`, a single number stands for three.
ValueType three_numbers(double least, double most, Dimension dimension, bool one_serves_all = false);
/// The numbers in a value of that type.
std::array<double, 3> parse_three(std::string_view canonical);
/// Case does not matter, and '_' may stand for '-'.
ValueType one_of(std::span<const std::string_view> names);
ValueType text(std::string hint);
ValueType path(std::string hint = "FILE");
ValueType repeated(ValueType type);

}  // namespace value

/// In lower case, with '-' for '_'.
std::string folded(std::string_view name);

}  // namespace tessera
