#include "src/formats/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "src/formats/text.hpp"

namespace tessera {
namespace {

struct Element {
  std::string_view symbol, name;
  double mass;
  std::string_view ion;  // CHARMM's name, where it does not start with the symbol
};

constexpr Element elements[] = {
    {"H", "hydrogen", 1.008},       {"LI", "lithium", 6.941},    {"C", "carbon", 12.011},
    {"N", "nitrogen", 14.007},      {"O", "oxygen", 15.999},     {"F", "fluorine", 18.998},
    {"NA", "sodium", 22.99, "SOD"}, {"MG", "magnesium", 24.305}, {"P", "phosphorus", 30.974},
    {"S", "sulphur", 32.06},        {"CL", "chlorine", 35.453},  {"K", "potassium", 39.098, "POT"},
    {"CA", "calcium", 40.078},      {"FE", "iron", 55.847},      {"ZN", "zinc", 65.38},
    {"BR", "bromine", 79.904},      {"I", "iodine", 126.904},    {"CS", "caesium", 132.905, "CES"}};
constexpr const Element* hydrogen = &elements[0];

/// Force fields round masses. The margin must still tell nitrogen from a united CH2, which is 0.02 heavier.
const Element* element_of_mass(double mass) {
  const double margin = mass < 20 ? 0.012 : 0.035;
  const Element* found = std::ranges::find_if(elements, [&](auto& e) { return std::abs(e.mass - mass) < margin; });
  return found == std::end(elements) ? nullptr : found;
}

const Element* element_of_symbol(std::string_view symbol) {
  const Element* found = std::ranges::find(elements, symbol, &Element::symbol);
  return found == std::end(elements) ? nullptr : found;
}

/// The first run of letters, in upper case: HB of 1HB, and NA of Na+.
std::string letters_of(std::string_view name) {
  std::string letters = upper_case(name.substr(std::min(name.find_first_not_of("0123456789"), name.size())));
  letters.erase(std::ranges::find_if(letters, [](char c) { return c < 'A' || c > 'Z'; }), letters.end());
  return letters;
}

/// Within a molecule only the first letter is sure, since CA is a carbon and NA may be a nitrogen.
bool may_be(std::string_view letters, const Element& element, bool bonded) {
  if (!element.ion.empty() && letters.starts_with(element.ion)) return true;
  return letters.starts_with(bonded || letters.size() == 1 ? element.symbol.substr(0, 1) : element.symbol);
}

bool suggests_an_element(std::string_view letters) {
  return letters.find_first_of("HCNOSP") == 0 || element_of_symbol(letters) != nullptr;
}

struct Weighed {
  double mass = 0;  // as it was before any repartitioning
  bool bonded = false;
};

std::vector<Weighed> weigh_atoms(const System& system) {
  struct Carrier {
    int atom = -1;
    double distance = std::numeric_limits<double>::infinity();
  };
  std::vector<Weighed> weighed(system.atoms.size());
  std::vector<Carrier> carriers(system.atoms.size());
  const auto join = [&](int a, int b, double length) {
    weighed[a].bonded = weighed[b].bonded = true;
    if (system.atoms[b].hydrogen) std::swap(a, b);
    const bool to_heavy = system.atoms[a].hydrogen && !system.atoms[b].hydrogen;
    if (to_heavy && length < carriers[a].distance) carriers[a] = {b, length};
  };
  for (const auto& bond : system.terms.bonds()) join(bond.atoms[0], bond.atoms[1], bond.length);
  for (const auto& constraint : system.constraints) join(constraint.atoms[0], constraint.atoms[1], constraint.length);
  for (const System::Water& water : system.waters) {
    for (const int atom : {water.atoms[1], water.atoms[2]}) join(water.atoms[0], atom, water.oh);
  }
  for (std::size_t atom = 0; atom < weighed.size(); ++atom) {
    const double mass = system.atoms[atom].mass;
    weighed[atom].mass += mass;
    if (const int carrier = carriers[atom].atom; carrier >= 0 && mass > 1.1) {
      weighed[carrier].mass += mass - hydrogen->mass;
    }
  }
  return weighed;
}

/// Null unless the atom's mass, and its name if it has one, agree on it.
const Element* element_in_topology(const System::Atom& atom, const Weighed& weighed) {
  if (atom.mass == 0) return nullptr;
  const Element* element = atom.hydrogen ? hydrogen : element_of_mass(weighed.mass);
  const bool sure =
      element != nullptr && (atom.name.empty() || may_be(letters_of(atom.name), *element, weighed.bonded));
  return sure ? element : nullptr;
}

/// Many programs guess a PDB file's symbols from its names, so a symbol counts only if the name does not contain it.
bool contradicts(std::string_view name, std::string_view symbol, const Element& element, bool bonded) {
  const Element* stated = element_of_symbol(upper_case(symbol));
  if (stated != nullptr && upper_case(name).find(stated->symbol) == std::string::npos) return stated != &element;
  const std::string letters = letters_of(name);
  return stated != &element && suggests_an_element(letters) && !may_be(letters, element, bonded);
}

}  // namespace

std::string compare_elements(const System& system, const Coordinates& coordinates, std::string_view file) {
  if (coordinates.names.empty()) return {};
  const std::vector<Weighed> weighed = weigh_atoms(system);
  std::int64_t differing = 0;
  std::string first;
  for (std::int64_t atom = 0; atom < std::ssize(coordinates.names); ++atom) {
    const Element* element = element_in_topology(system.atoms[atom], weighed[atom]);
    const std::string& name = coordinates.names[atom];
    const std::string_view symbol = coordinates.elements.empty() ? std::string_view() : coordinates.elements[atom];
    if (element == nullptr || !contradicts(name, symbol, *element, weighed[atom].bonded) || differing++ > 0) continue;
    first = fmt::format("{} is {} in the topology, but {}{} there", describe_atom(system, atom), element->name,
                        in_quotes(name), symbol.empty() ? "" : " of element " + in_quotes(symbol));
  }
  if (differing == 0) return {};
  return fmt::format("{} has other elements than the topology for {} of its atoms: {}", file, differing, first);
}

}  // namespace tessera
