#include "src/engine/setup/alchemy/boresch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <complex>
#include <map>
#include <numbers>

#include "core/bonded/geometry.hpp"
#include "core/error.hpp"
#include "core/geometry/nearest_image.hpp"
#include "core/model/compile/stages.hpp"
#include "core/numeric/graph.hpp"
#include "core/numeric/units.hpp"
#include "core/system/energy.hpp"

namespace tessera {
namespace {

using std::numbers::pi;
using Chain = std::array<int, 3>;  // of bonded atoms, from the one that is nearest to the other molecule
using Coordinates6 = std::array<double, 6>;

// In kJ/mol/nm^2 and kJ/mol/rad^2. A straight angle is then over 10 kT away from a target between 45 and 135 degrees.
constexpr Coordinates6 stiffness = {4184, 83.68, 83.68, 83.68, 83.68, 83.68};
constexpr double least_mean_angle = 45 * units::degree, least_angle = 20 * units::degree;
constexpr double least_distance = 0.35, greatest_distance = 1.5;  // nm
constexpr std::size_t least_frames = 10, most_frames = 256, ligand_anchors = 6, receptor_anchors = 60;

/// A frame's positions of the candidates, each in its image nearest to the ligand.
using Sample = std::map<int, Double3>;

Double3 apart(const StoredFrame& frame, int from, int to) {
  const Double3 d = frame.positions[to] - frame.positions[from];
  return frame.cell ? nearest_image(reduced(*frame.cell), d) : d;
}

std::vector<int> largest_other_molecule(const System& system, std::span<const int> ligand) {
  Model model;
  compile::add_molecules(system, model);
  std::vector<int> sizes(model.molecules), atoms;
  for (const int molecule : model.molecule_of_atom) ++sizes[molecule];
  for (const int atom : ligand) sizes[model.molecule_of_atom[atom]] = 0;
  for (const System::Water& water : system.waters) sizes[model.molecule_of_atom[water.atoms[0]]] = 0;
  const auto largest = std::ranges::max_element(sizes);
  for (int atom = 0; atom < std::ssize(system.atoms) && *largest > 0; ++atom) {
    if (model.molecule_of_atom[atom] == largest - sizes.begin()) atoms.push_back(atom);
  }
  return atoms;
}

/// The chains within `atoms` that start at the `count` of them that are nearest by `distance`.
template <class Distance>
std::vector<Chain> nearest_chains(const compile::Buckets<int>& bonded, std::vector<int> atoms, std::size_t count,
                                  Distance distance) {
  std::vector<int> starts = atoms;
  std::ranges::stable_sort(starts, {}, distance);
  starts.resize(std::min(count, starts.size()));
  const auto is_among = [&](int atom) { return std::ranges::binary_search(atoms, atom); };
  std::vector<Chain> chains;
  for (const int first : starts) {
    for (const int second : bonded[first]) {
      for (const int third : bonded[second]) {
        if (third != first && is_among(second) && is_among(third)) chains.push_back({first, second, third});
      }
    }
  }
  return chains;
}

/// The backbone if it is a protein's, or else the heavy atoms if there are three, or else all real ones.
std::vector<int> firmest_atoms(const System& system, std::span<const int> atoms, bool may_be_protein) {
  const auto those = [&](const auto& is_wanted) {
    std::vector<int> found;
    std::ranges::copy_if(atoms, std::back_inserter(found),
                         [&](int atom) { return system.atoms[atom].mass > 0 && is_wanted(system.atoms[atom]); });
    return found;
  };
  constexpr std::size_t shortest_backbone = 30;
  std::vector<int> backbone =
      those([](const System::Atom& atom) { return atom.name == "N" || atom.name == "CA" || atom.name == "C"; });
  if (may_be_protein && backbone.size() >= shortest_backbone) return backbone;
  std::vector<int> heavy = those([](const System::Atom& atom) { return !atom.hydrogen; });
  return heavy.size() >= 3 ? heavy : those([](const System::Atom&) { return true; });
}

/// Keeps between `most_frames` / 2 and `most_frames` of them, evenly spaced.
std::vector<Sample> take_samples(std::optional<StoredFrame> frame, FrameReader& frames, Sample candidates, int origin) {
  std::vector<Sample> samples;
  for (std::int64_t number = 0, stride = 1; frame; frame = frames.next(), ++number) {
    if (number % stride != 0) continue;
    for (auto& [atom, position] : candidates) position = apart(*frame, origin, atom);
    samples.push_back(candidates);
    if (samples.size() < most_frames) continue;
    for (std::size_t k = 1; k < most_frames / 2; ++k) samples[k] = samples[2 * k];
    samples.resize(most_frames / 2);
    stride *= 2;
  }
  return samples;
}

/// The mean energy of the restraints over the samples, after setting their targets. Infinite if they are unsafe.
double fit(BoreschRestraints& restraints, std::span<const Sample> samples) {
  const auto is_within = [](double angle, double margin) { return angle > margin && angle < pi - margin; };
  std::vector<Coordinates6> series;
  for (const Sample& sample : samples) {
    std::array<Double3, 6> x{};
    for (int k = 0; k < 6; ++k) x.at(k) = sample.at(restraints.atoms.at(k));
    const auto angle = [&](int k) { return radians(Bend<double>(x.at(k), x.at(k + 1), x.at(k + 2)).turn()); };
    const auto dihedral = [&](int k) {
      return radians(Twist<double>(x.at(k), x.at(k + 1), x.at(k + 2), x.at(k + 3)).turn());
    };
    for (int k = 0; k < 4; ++k) {
      if (!is_within(angle(k), least_angle)) return INFINITY;
    }
    series.push_back({norm(x[3] - x[2]), angle(1), angle(2), dihedral(0), dihedral(1), dihedral(2)});
  }
  const auto count = static_cast<double>(series.size());
  double energy = 0;
  for (int k = 0; k < 6; ++k) {
    std::complex<double> sum;
    for (const Coordinates6& values : series) sum += k == 0 ? values[0] : std::polar(1.0, values.at(k));
    const double target = restraints.targets.at(k) = k == 0 ? sum.real() / count : std::arg(sum);
    for (const Coordinates6& values : series) {
      energy += stiffness.at(k) / 2 * std::pow(std::remainder(values.at(k) - target, 2 * pi), 2) / count;
    }
  }
  const Coordinates6& target = restraints.targets;
  const bool is_safe = target[0] > least_distance && target[0] < greatest_distance &&
                       is_within(target[1], least_mean_angle) && is_within(target[2], least_mean_angle);
  return is_safe ? energy : INFINITY;
}

}  // namespace

BoreschRestraints choose_boresch_restraints(const System& system, std::span<const int> ligand,
                                            std::span<const int> receptor, FrameReader& frames) {
  const std::vector<ChemicalBond> bonds = system.terms.bonds();
  const compile::Buckets<int> bonded(system.atoms.size(), [&](auto put) {
    const auto link = [&](const auto& bond) {
      for (const int end : {0, 1}) put(bond.atoms.at(end), bond.atoms.at(1 - end));
    };
    std::ranges::for_each(bonds, link);
    std::ranges::for_each(system.constraints, link);
  });
  std::optional<StoredFrame> first = frames.next();
  const std::vector<int> guest = firmest_atoms(system, ligand, false);
  std::vector<int> host =
      firmest_atoms(system, receptor.empty() ? largest_other_molecule(system, ligand) : receptor, true);
  std::erase_if(host, [&](int atom) { return std::ranges::binary_search(ligand, atom); });
  if (!first || guest.size() < 3 || host.size() < 3) {
    throw InputError(first ? "the ligand and its receptor must each have three bonded atoms"
                           : "the file has no frames");
  }

  Double3 centre{};
  for (const int atom : guest) centre += (1.0 / static_cast<double>(guest.size())) * apart(*first, guest[0], atom);
  const auto from_centre = [&](int atom) { return norm(apart(*first, guest[0], atom) - centre); };
  const std::vector<Chain> inner = nearest_chains(bonded, guest, ligand_anchors, from_centre);
  const std::vector<Chain> outer = nearest_chains(bonded, host, receptor_anchors, from_centre);
  Sample candidates;
  for (const auto* chains : {&inner, &outer}) {
    for (const Chain& chain : *chains) candidates.insert({{chain[0], {}}, {chain[1], {}}, {chain[2], {}}});
  }
  const std::vector<Sample> samples =
      take_samples(std::move(first), frames, candidates, inner.empty() ? guest[0] : inner[0][0]);
  if (samples.size() < least_frames) {
    throw InputError(fmt::format("the file has {} frames, and the choice needs {}", samples.size(), least_frames));
  }

  BoreschRestraints best{};
  double least = INFINITY;
  for (const auto [c, b, a] : outer) {
    for (const auto [d, e, f] : inner) {
      BoreschRestraints tried{{a, b, c, d, e, f}, {}};
      if (const double energy = fit(tried, samples); energy < least) std::tie(best, least) = std::pair(tried, energy);
    }
  }
  if (std::isinf(least)) {
    throw InputError(
        "no six atoms keep clear of straight angles in these frames. The ligand may tumble or leave its site, or the "
        "receptor be another molecule; see boresch-receptor");
  }
  return best;
}

void add_boresch_restraints(const BoreschRestraints& restraints, System& system) {
  constexpr std::array first_atoms = {2, 1, 2, 0, 1, 2}, arities = {2, 3, 3, 4, 4, 4};
  for (int k = 0; k < 6; ++k) {
    const double target = restraints.targets.at(k);
    const auto well = [&](double constant) {
      return PerturbedLaw::Parameters{constant, target, target, PerturbedLaw::never_linear};
    };
    System::PerturbedTerm term{
        arities.at(k),
        {-1, -1, -1, -1},
        {PerturbedLaw::well, term::restraint, lambda::restraint, 0, {well(0), well(stiffness.at(k))}}};
    std::copy_n(restraints.atoms.begin() + first_atoms.at(k), term.arity, term.atoms.begin());
    system.perturbed_terms.push_back(term);
  }
}

std::optional<double> boresch_correction(std::span<const System::PerturbedTerm> terms, const Lambdas& last,
                                         double temperature) {
  constexpr double standard_volume = 1.66053907;  // nm^3
  const double thermal_energy = units::boltzmann * temperature;
  std::array<int, 3> counts{};  // of distances, angles and dihedrals
  double volume = 1;            // that the restraints leave to the ligand, in nm^3 rad^3
  for (const System::PerturbedTerm& each : terms) {
    const PerturbedLaw& law = each.law;
    if (law.reported != term::restraint) continue;
    const auto p = [&](int k) { return mix({law.ends[0].at(k), law.ends[1].at(k)}, last.at(law.component)); };
    const bool of_vectors = law.shape == PerturbedLaw::of_vectors;
    if (law.ends[0][0] != 0 || !(p(0) > 0) || (of_vectors ? each.arity != 4 || law.multiplicity != 1 : p(1) != p(2)))
      return {};
    const int kind = of_vectors ? 1 : each.arity - 2;
    ++counts.at(kind);
    volume *= std::sqrt(2 * pi * thermal_energy / p(0)) * (kind == 0 ? p(1) * p(1) : kind == 1 ? std::sin(p(1)) : 1);
  }
  if (counts != std::array{1, 2, 3} || !(volume > 0)) return {};
  return -thermal_energy * std::log(8 * pi * pi * standard_volume / volume);
}

}  // namespace tessera
