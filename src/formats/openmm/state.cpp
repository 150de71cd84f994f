#include "src/formats/openmm/serialized.hpp"
#include "src/formats/openmm/xml.hpp"

namespace tessera {

Coordinates parse_state_xml(const Source& source) {
  using openmm::Element;
  const openmm::Document document(source, "State");
  const Element root = document.root();
  if (!root.has_child("Positions")) root.fail("the State was saved without positions");
  Coordinates coordinates;
  root.child("Positions").for_each_child([&](const Element& row) { coordinates.positions.push_back(row.vector()); });
  if (root.has_child("Velocities")) {
    const Element velocities = root.child("Velocities");
    velocities.for_each_child([&](const Element& row) { coordinates.velocities.push_back(row.vector()); });
    if (coordinates.velocities.size() != coordinates.positions.size()) {
      velocities.fail("the numbers of velocities and of positions differ");
    }
  }
  if (root.has_child("PeriodicBoxVectors")) coordinates.cell = openmm::read_box(root);
  if (root.has_child("Parameters")) {
    const Element parameters = root.child("Parameters");
    parameters.for_each_attribute([&](const char* name, std::string_view value) {
      const std::optional<double> number = parse_real(value);
      if (!number) parameters.fail("the parameter " + in_quotes(name) + " is not a finite number");
      coordinates.parameters[name] = *number;
    });
  }
  return coordinates;
}

}  // namespace tessera
