// HippoNonbondedForce.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/hippo/model.hpp"
#include "src/formats/openmm/forces.hpp"

namespace tessera::openmm {
namespace {

using hippo::Description, hippo::LocalFrame, hippo::ScaledPair;
using Shape = LocalFrame::Shape;

/// Beyond this, products of parameters could leave the range of floats.
constexpr double largest_parameter = 1e9;

double within(const Element& element, const char* attribute, double least = -largest_parameter,
              double most = largest_parameter) {
  const double value = element.real(attribute);
  if (value < least || value > most) {
    element.fail(fmt::format("{} is {:g}, but must be between {:g} and {:g}", attribute, value, least, most));
  }
  return value;
}

double density_decay(const Element& particle, const char* attribute) { return within(particle, attribute, 1e-3, 1e6); }

Symmetric<double> read_quadrupole(const Element& element) {
  constexpr double allowed = 1e-5;  // e nm^2, as in OpenMM
  std::array<double, 9> q{};
  for (int k = 0; k < 9; ++k) q.at(k) = within(element, fmt::format("q{}", k).c_str());
  const double trace = q[0] + q[4] + q[8];
  if (std::max({std::abs(q[1] - q[3]), std::abs(q[2] - q[6]), std::abs(q[5] - q[7])}) > allowed) {
    element.fail("the quadrupole is not symmetric");
  }
  if (std::abs(trace) > allowed) element.fail(fmt::format("the quadrupole has a trace of {:g}, not zero", trace));
  return {
      {q[0] - trace / 3, q[4] - trace / 3, q[8] - trace / 3, (q[1] + q[3]) / 2, (q[2] + q[6]) / 2, (q[5] + q[7]) / 2}};
}

void read_frame(const Element& particle, int index, std::size_t atoms, Description::Atom& atom) {
  atom.shape = static_cast<Shape>(particle.index("axisType", static_cast<std::size_t>(Shape::chiral)));
  if (atom.shape == Shape::z_then_x && particle.integer("atomY") >= 0) atom.shape = Shape::chiral;
  constexpr std::array<int, 7> arms_of_shape = {2, 2, 3, 3, 1, 0, 3};
  constexpr std::array<const char*, 3> attributes = {"atomZ", "atomX", "atomY"};
  atom.frame.fill(index);
  for (int k = 0; k < arms_of_shape.at(static_cast<int>(atom.shape)); ++k) {
    if (particle.integer(attributes.at(k)) < 0) {
      particle.fail(fmt::format("axisType {} needs an {}", particle.integer("axisType"), attributes.at(k)));
    }
    const int other = particle.index(attributes.at(k), atoms);
    if (std::ranges::count(atom.frame, other) > 0) particle.fail("one particle is named twice in the frame");
    atom.frame.at(k + 1) = other;
  }
  // Without moments the axes do not matter, and they need not even be defined.
  if (atom.dipole == Double3{} && std::ranges::count(atom.quadrupole.value, 0.0) == Symmetric<double>::size) {
    atom.shape = Shape::laboratory;
    atom.frame.fill(index);
  }
}

void read_particles(const Element& particles, System& system, Description& description) {
  std::size_t count = 0;
  particles.for_each_child([&](const Element& /*particle*/) { ++count; });
  if (count != system.atoms.size()) {
    particles.fail(fmt::format("the force has {} particles, but the System has {}", count, system.atoms.size()));
  }
  particles.for_each_child([&](const Element& particle) {
    particle.expect(0, {"Dipole", "Quadrupole"});
    const Element dipole = particle.child("Dipole");
    Description::Atom atom{.core_charge = within(particle, "coreCharge"),
                           .alpha = density_decay(particle, "alpha"),
                           .polarizability = within(particle, "polarizability", 0),
                           .dispersion = within(particle, "c6"),
                           .repulsion = within(particle, "pauliK"),
                           .repulsion_charge = within(particle, "pauliQ"),
                           .zeta = density_decay(particle, "pauliAlpha"),
                           .transfer = within(particle, "epsilon"),
                           .transfer_rate = within(particle, "damping", 0),
                           .dipole = {within(dipole, "d0"), within(dipole, "d1"), within(dipole, "d2")},
                           .quadrupole = read_quadrupole(particle.child("Quadrupole"))};
    const auto index = static_cast<int>(description.atoms.size());
    read_frame(particle, index, count, atom);
    system.atoms[index].charge = within(particle, "charge");
    description.atoms.push_back(atom);
  });
}

void read_exceptions(const Element& exceptions, System& system, Description& description) {
  std::unordered_set<std::int64_t> seen;
  exceptions.for_each_child([&](const Element& exception) {
    std::array<int, 2> atoms = exception.atoms<2>(system.atoms.size());
    std::ranges::sort(atoms);
    if (!seen.insert(std::int64_t{atoms[0]} << 32 | atoms[1]).second) {
      exception.fail(fmt::format("a second exception for the particles {} and {}", atoms[0], atoms[1]));
    }
    const auto scale = [&](const char* attribute) { return static_cast<float>(within(exception, attribute)); };
    description.exceptions.push_back({atoms,
                                      {.permanent = scale("mmScale"),
                                       .direct = scale("dmScale"),
                                       .mutual = scale("ddScale"),
                                       .repulsion = scale("repScale"),
                                       .dispersion = scale("dispScale"),
                                       .transfer = scale("ctScale")}});
    system.exclusions.push_back(atoms);
  });
}

std::vector<double> read_coefficients(const Element& element) {
  int count = 0;
  element.for_each_attribute([&](const char* /*name*/, const char* /*value*/) { ++count; });
  if (count < 1 || count > hippo::max_orders) {
    element.fail(fmt::format("there are {} extrapolation coefficients, but must be 1 to {}", count, hippo::max_orders));
  }
  std::vector<double> coefficients(count);
  for (int n = 0; n < count; ++n) coefficients[n] = within(element, fmt::format("c{}", n).c_str());
  return coefficients;
}

Description::Ewald read_ewald(const Element& force, const std::string& prefix) {
  Description::Ewald ewald{.beta = within(force, (prefix + "Alpha").c_str(), 0, 100)};
  for (int axis = 0; axis < 3 && ewald.beta > 0; ++axis) {
    const std::string attribute = prefix + "Grid" + "XYZ"[axis];
    ewald.mesh[axis] = force.integer(attribute.c_str());
    if (ewald.mesh[axis] < 1) force.fail(fmt::format("{} must be positive, since {}Alpha is", attribute, prefix));
  }
  return ewald;
}

}  // namespace

bool read_hippo(const Element& force, System& system) {
  force.expect(0, {"ExtrapolationCoefficients", "Particles", "Exceptions"});
  const bool periodic = force.index("nonbondedMethod", 2) == 1;
  Description description{.coefficients = read_coefficients(force.child("ExtrapolationCoefficients")),
                          .cutoff = within(force, "cutoffDistance", 1e-3),
                          .electrostatic = read_ewald(force, "pme"),
                          .dispersion = read_ewald(force, "dpme"),
                          .tolerance = force.real("ewaldErrorTolerance")};
  if (description.electrostatic.beta == 0 || description.dispersion.beta == 0) {
    within(force, "ewaldErrorTolerance", 1e-12, 0.1);
  }
  read_particles(force.child("Particles"), system, description);
  read_exceptions(force.child("Exceptions"), system, description);

  System::Preferences& preferences = system.preferences;
  preferences.electrostatics = periodic ? Electrostatics::ewald : Electrostatics::direct;
  preferences.cutoff = description.cutoff;
  preferences.switch_distance = within(force, "switchingDistance", 0);
  system.nonbonded = std::make_shared<hippo::Parameters>(std::move(description));
  return periodic;
}

}  // namespace tessera::openmm
