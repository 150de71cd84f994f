#include "src/formats/openmm/xml.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <new>

namespace tessera::openmm {
namespace {

Place place_at(const Source& source, std::ptrdiff_t offset) {
  return {source.name, 1 + std::ranges::count(std::string_view(source.bytes).substr(0, offset), '\n')};
}

template <class Number>
Number number_or_fail(const Element& element, const char* attribute, const std::optional<Number>& value,
                      std::string_view kind) {
  if (value) return *value;
  element.fail(fmt::format("expected {} in the attribute {} of {}, found {}", kind, attribute,
                           in_quotes(element.name()),
                           element.has(attribute) ? in_quotes(element.text(attribute)) : "no such attribute"));
}

}  // namespace

Place Element::place() const { return place_at(*source_, node_.offset_debug()); }

double Element::real(const char* attribute) const {
  return number_or_fail(*this, attribute, parse_real(text(attribute)), "a finite number");
}

int Element::integer(const char* attribute) const {
  return number_or_fail(*this, attribute, parse_integer(text(attribute)), "an integer");
}

int Element::index(const char* attribute, std::size_t count) const {
  const int value = integer(attribute);
  if (value < 0 || static_cast<std::size_t>(value) >= count) {
    fail(fmt::format("{}=\"{}\" is out of range, as there are {}", attribute, value, count));
  }
  return value;
}

Element Element::child(const char* child_name) const {
  if (!has_child(child_name)) fail(fmt::format("{} has no {}", in_quotes(name()), child_name));
  return {node_.child(child_name), *source_};
}

void Element::expect(int newest, std::initializer_list<std::string_view> children) const {
  const std::string type = in_quotes(has("type") ? text("type") : name());
  if (has("version") && integer("version") > newest) {
    fail(fmt::format("version {} of {} is not supported; the newest is {}", integer("version"), type, newest));
  }
  for_each_child([&](const Element& element) {
    const pugi::xml_node node = element.node_;
    if (node.first_child().empty() && node.first_attribute().empty()) return;
    if (std::ranges::find(children, element.name()) == children.end()) {
      element.fail(fmt::format("{} in {} is not supported", in_quotes(element.name()), type));
    }
    if (node != node_.child(node.name())) element.fail(fmt::format("a second {}", in_quotes(element.name())));
  });
}

Document::Document(const Source& source, std::string_view type) : source_(&source) {
  const pugi::xml_parse_result result =
      document_.load_buffer(source.bytes.data(), source.bytes.size(), pugi::parse_default, pugi::encoding_utf8);
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  if (!result)
    place_at(source, result.offset).fail(fmt::format("the XML is damaged or cut off: {}", result.description()));
  const std::string_view found = root().has("type") ? root().text("type") : root().name();
  if (found != type) root().fail(fmt::format("expected a serialised OpenMM {}, found {}", type, in_quotes(found)));
}

Cell read_box(const Element& root) {
  const Element box = root.child("PeriodicBoxVectors");
  const Double3 a = box.child("A").vector(), b = box.child("B").vector(), c = box.child("C").vector();
  const Cell cell{a.x, b.x, b.y, c.x, c.y, c.z};
  if (a.y != 0 || a.z != 0 || b.z != 0)
    box.fail("the first box vector must lie along x and the second in the xy plane");
  if (!(a.x > 0 && b.y > 0 && std::isnormal(cell.volume()) && c.z > 0)) box.fail("the box has no volume");
  return cell;
}

}  // namespace tessera::openmm
