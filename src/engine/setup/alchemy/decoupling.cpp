#include "src/engine/setup/alchemy/decoupling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/model/compile/stages.hpp"

namespace tessera {
namespace {

void require_whole(const System& system, std::span<const int> atoms, const Model& molecules) {
  std::vector<bool> is_touched(molecules.molecules);
  for (const int atom : atoms) is_touched[molecules.molecule_of_atom[atom]] = true;
  for (int atom = 0; atom < std::ssize(system.atoms); ++atom) {
    if (!is_touched[molecules.molecule_of_atom[atom]] || std::ranges::binary_search(atoms, atom)) continue;
    throw InputError(fmt::format("it must select whole molecules, and leaves out {}", describe_atom(system, atom)));
  }
}

void keep_intramolecular_pairs(System& system, std::span<const int> atoms, const Model& molecules) {
  std::set<std::pair<int, int>> excluded;
  for (const auto [a, b] : system.exclusions) {
    if (std::ranges::binary_search(atoms, a)) excluded.insert(std::minmax(a, b));
  }
  for (std::size_t second = 0; second < atoms.size(); ++second) {
    for (const int i : atoms.first(second)) {
      const int j = atoms[second];
      if (molecules.molecule_of_atom[i] != molecules.molecule_of_atom[j] || excluded.contains({i, j})) continue;
      const System::Atom &a = system.atoms[i], &b = system.atoms[j];
      const std::size_t types = static_cast<std::size_t>(a.lj_type) * system.lj_types + b.lj_type;
      const System::LennardJones lj = system.lj[types];
      const double c4 = system.c4.empty() ? 0 : system.c4[types];
      system.exclusions.push_back({i, j});
      system.perturbed_pairs.push_back({{i, j}, {a.charge * b.charge, a.charge * b.charge}, {lj, lj}, false, c4});
    }
  }
}

}  // namespace

int add_inert_type(System& system) {
  const int inert = system.lj_types++;
  const auto widen = [&]<class Entry>(std::vector<Entry>& table) {
    std::vector<Entry> wider(static_cast<std::size_t>(system.lj_types) * system.lj_types);
    for (std::size_t k = 0; k < table.size(); ++k) wider[k + k / inert] = table[k];
    table = std::move(wider);
  };
  widen(system.lj);
  if (!system.c4.empty()) widen(system.c4);
  return inert;
}

void decouple(System& system, std::span<const int> atoms, const std::array<Coupled, 2>& ends, bool intramolecular) {
  if (system.nonbonded) throw InputError("it needs point charges and Lennard-Jones terms, which HIPPO lacks");
  if (atoms.size() > max_perturbed_atoms) {
    throw InputError(fmt::format("it selects {} atoms, and the limit is {}", atoms.size(), max_perturbed_atoms));
  }
  for (const System::PerturbedAtom& b : system.perturbed_atoms) {
    if (std::ranges::binary_search(atoms, b.atom))
      throw InputError(describe_atom(system, b.atom) + " has a state B in the topology already");
  }
  Model molecules;
  compile::add_molecules(system, molecules);
  require_whole(system, atoms, molecules);
  if (!intramolecular) keep_intramolecular_pairs(system, atoms, molecules);

  const int inert = add_inert_type(system);
  for (const int index : atoms) {
    System::Atom& atom = system.atoms[index];
    system.perturbed_atoms.push_back(
        {index, has_lennard_jones(ends[1]) ? atom.lj_type : inert, atom.mass, has_charges(ends[1]) ? atom.charge : 0});
    if (!has_lennard_jones(ends[0])) atom.lj_type = inert;
    if (!has_charges(ends[0])) atom.charge = 0;
  }
  std::ranges::sort(system.perturbed_atoms, {}, &System::PerturbedAtom::atom);
}

}  // namespace tessera
