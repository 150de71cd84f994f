#include "src/formats/amber/sections.hpp"

#include <fmt/format.h>

#include "src/formats/amber/fields.hpp"

namespace tessera::amber {
namespace {

constexpr std::string_view flag_mark = "%FLAG", format_mark = "%FORMAT";

/// Names may start with a percent sign, so the marks are matched whole.
bool is_directive(std::string_view line) { return line.starts_with(format_mark) || line.starts_with("%COMMENT"); }

int take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return parse_integer(digits).value_or(0);
}

}  // namespace

Section::Section(std::string_view name, const Place& flag, std::string_view body, std::string_view file_bytes)
    : name_(name), body_(body), file_bytes_(file_bytes), flag_(flag) {
  for (LineCursor lines(flag, body); lines.next();) {
    if (lines.current().starts_with(format_mark)) {
      read_format(lines.current().substr(format_mark.size()));
      return;
    }
  }
  fail("has no %FORMAT line");
}

// Such as (10I8), (8(F9.5)) or (1P5E16.8).
void Section::read_format(std::string_view format) {
  std::string compact = upper_case(format);
  std::erase_if(compact, [](char c) { return c == '(' || c == ' '; });
  std::string_view rest = compact;
  if (rest.starts_with("1P")) rest.remove_prefix(rest.starts_with("1P,") ? 3 : 2);
  per_line_ = std::max(1, take_digits(rest));
  if (rest.empty()) return;
  letter_ = rest.front();
  rest.remove_prefix(1);
  width_ = take_digits(rest);
}

template <class Visitor>
void Section::for_each_number(const Visitor& visit) const {
  if (width_ == 0) fail("its %FORMAT gives no field width");
  bool was_aligned = true;
  for (LineCursor lines(flag_, body_); lines.next();) {
    if (is_directive(lines.current())) continue;
    const bool aligned = for_each_field(lines.current(), width_, [&](std::string_view field) { visit(lines, field); });
    refuse_torn_number(lines, file_bytes_, was_aligned, aligned);
    was_aligned = aligned;
  }
}

std::vector<int> Section::integers() const {
  const std::string what = fmt::format("an integer of {}", name_);
  std::vector<int> values;
  for_each_number([&](const Place& place, std::string_view field) { values.push_back(place.integer(field, what)); });
  return values;
}

std::vector<double> Section::reals() const {
  const std::string what = fmt::format("a number of {}", name_);
  std::vector<double> values;
  for_each_number([&](const Place& place, std::string_view field) { values.push_back(place.real(field, what)); });
  return values;
}

std::vector<int> Section::integers(std::int64_t count) const {
  std::vector<int> values = integers();
  expect_count(std::ssize(values), count);
  return values;
}

std::vector<double> Section::reals(std::int64_t count) const {
  std::vector<double> values = reals();
  expect_count(std::ssize(values), count);
  return values;
}

std::vector<std::string_view> Section::names(std::int64_t count) const {
  if (width_ == 0 || per_line_ > 80) fail("its %FORMAT is not one of names");
  std::vector<std::string_view> values;
  for (LineCursor lines(flag_, body_); lines.next();) {
    if (is_directive(lines.current()) || trimmed(lines.current()).empty()) continue;
    for (std::size_t field = 0; field < static_cast<std::size_t>(per_line_); ++field) {
      values.push_back(column(lines.current(), field * width_, width_));
    }
    if (std::ssize(values) > count + per_line_) break;
  }
  while (std::ssize(values) > std::max<std::int64_t>(count, 0) && values.back().empty()) values.pop_back();
  expect_count(std::ssize(values), count);
  return values;
}

void Section::expect_count(std::int64_t found, std::int64_t count) const {
  if (found == count) return;
  const bool ends_file = std::to_address(body_.end()) == std::to_address(file_bytes_.end());
  fail(fmt::format("has {} values where {} are expected{}", found, count,
                   found < count && ends_file ? "; the file is cut off" : ""));
}

void Section::fail(std::string_view cause) const { flag_.fail(fmt::format("{}: {}", in_quotes(name_), cause)); }

void Section::fail_at(std::int64_t index, std::string_view cause) const {
  for_each_number([&](const Place& place, std::string_view) {
    if (index-- == 0) place.fail(fmt::format("{}: {}", in_quotes(name_), cause));
  });
  fail(cause);
}

Sections::Sections(const Source& source) {
  LineCursor lines(source);
  const auto to_next_flag = [&] {
    while (lines.next()) {
      if (lines.current().starts_with(flag_mark)) return true;
    }
    return false;
  };
  for (bool found = to_next_flag(); found;) {
    const Place flag = lines.place();
    const std::string_view name = trimmed(lines.current().substr(flag_mark.size()));
    std::string_view body = lines.rest();
    found = to_next_flag();
    if (found) body = body.substr(0, lines.current().data() - body.data());
    if (!sections_.try_emplace(name, name, flag, body, source.bytes).second) {
      flag.fail(fmt::format("a second section {}", in_quotes(name)));
    }
  }
  end_ = lines.place();
}

const Section* Sections::find(std::string_view name) const {
  const auto found = sections_.find(name);
  return found == sections_.end() ? nullptr : &found->second;
}

const Section& Sections::operator[](std::string_view name) const {
  if (const Section* section = find(name)) return *section;
  end_.fail(fmt::format("the file ends without the section {}; it may be cut off", name));
}

}  // namespace tessera::amber
