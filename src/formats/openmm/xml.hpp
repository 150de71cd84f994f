// XML elements whose accessors fail with the file, the line and the cause.
#pragma once

#include <array>
#include <initializer_list>
#include <pugixml.hpp>
#include <string_view>

#include "core/geometry/cell.hpp"
#include "src/formats/text.hpp"

namespace tessera::openmm {

/// Views a Document.
class Element {
 public:
  Element(pugi::xml_node node, const Source& source) : node_(node), source_(&source) {}

  std::string_view name() const { return node_.name(); }
  /// Costs a pass over the file.
  Place place() const;
  [[noreturn]] void fail(std::string_view cause) const { place().fail(cause); }

  bool has(const char* attribute) const { return !node_.attribute(attribute).empty(); }
  /// Empty if absent.
  std::string_view text(const char* attribute) const { return node_.attribute(attribute).value(); }
  double real(const char* attribute) const;
  int integer(const char* attribute) const;
  /// For attributes that older versions lack.
  bool flag(const char* attribute, bool absent) const { return has(attribute) ? integer(attribute) != 0 : absent; }
  /// An integer from zero to below `count`.
  int index(const char* attribute, std::size_t count) const;
  /// The distinct indices in the attributes p1, p2 and so on, or in those with another letter.
  template <std::size_t arity>
  std::array<int, arity> atoms(std::size_t count, char letter = 'p') const {
    std::array<int, arity> result{};
    for (std::size_t k = 0; k < arity; ++k) {
      const std::array<char, 3> attribute{letter, static_cast<char>('1' + k)};
      result[k] = index(attribute.data(), count);
      for (std::size_t before = 0; before < k; ++before) {
        if (result[before] == result[k]) fail("one particle is named twice");
      }
    }
    return result;
  }
  Double3 vector() const { return {real("x"), real("y"), real("z")}; }
  /// Calls `visit(name, value)`.
  template <class Visitor>
  void for_each_attribute(const Visitor& visit) const {
    for (const pugi::xml_attribute attribute : node_.attributes()) visit(attribute.name(), attribute.value());
  }

  bool has_child(const char* child_name) const { return !node_.child(child_name).empty(); }
  /// Fails if absent.
  Element child(const char* child_name) const;
  template <class Visitor>
  void for_each_child(const Visitor& visit) const {
    for (const pugi::xml_node node : node_.children()) {
      if (node.type() == pugi::node_element) visit(Element(node, *source_));
    }
  }
  /// Fails at a version above `newest`, and at a child with any content that is not in `children` or is repeated.
  void expect(int newest, std::initializer_list<std::string_view> children) const;

 private:
  pugi::xml_node node_;
  const Source* source_;
};

class Document {
 public:
  /// Fails unless `source` is well-formed and holds an object of this type.
  Document(const Source& source, std::string_view type);
  Element root() const { return {document_.document_element(), *source_}; }

 private:
  pugi::xml_document document_;
  const Source* source_;
};

/// The child PeriodicBoxVectors of a System or a State.
Cell read_box(const Element& root);

}  // namespace tessera::openmm
