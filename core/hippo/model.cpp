#include "core/hippo/model.hpp"

#include "core/hippo/parts.hpp"
#include "core/model/compile/tuple_writer.hpp"

namespace tessera::hippo {
namespace {

AtomType type_of(const Description::Atom& atom, double charge) {
  const Symmetric<double>& q = atom.quadrupole;
  return {{narrow(charge), narrow(charge - atom.core_charge), narrow(atom.alpha), narrow(atom.zeta)},
          {narrow(atom.repulsion), narrow(atom.repulsion_charge), narrow(atom.dispersion), narrow(atom.transfer)},
          {vec_cast<float>(atom.dipole), narrow(q(1, 2))},
          {narrow(q(0, 0)), narrow(q(1, 1)), narrow(q(0, 1)), narrow(q(0, 2))},
          narrow(atom.polarizability),
          narrow(atom.transfer_rate)};
}

/// Divides each species whose atoms differ in HIPPO's parameters.
std::vector<AtomType> divide_species(const System& system, Model& model) {
  std::vector<AtomType> types;
  std::vector<Species> divided;
  compile::Interner distinct;
  for (int atom = 0; atom < model.atoms(); ++atom) {
    const AtomType type = type_of(description_of(system).atoms[atom], system.atoms[atom].charge);
    std::int32_t& species = model.species_of_atom[atom];
    species = distinct.add(species).add(type).index([&] {
      divided.push_back(model.species[species]);
      return compile::append(types, type);
    });
  }
  model.species = std::move(divided);
  return types;
}

template <class Value>
std::span<const std::byte> bytes_of(const Value& value) {
  return std::as_bytes(std::span(&value, 1));
}

}  // namespace

// The tags and the order are part of released checkpoints.
void Parameters::digest(Digest& add) const {
  add.list(18, description.atoms, [&](const auto& a) {
    add(a.core_charge, a.alpha, a.polarizability, a.dispersion, a.repulsion, a.repulsion_charge, a.zeta, a.transfer,
        a.transfer_rate, a.dipole, a.quadrupole.value, static_cast<int>(a.shape), a.frame);
  });
  add.list(19, description.exceptions, [&](const auto& e) {
    const auto& s = e.scales;
    add(s.permanent, s.direct, s.mutual, s.repulsion, s.dispersion, s.transfer);
  });
  add(description.coefficients, description.cutoff, description.tolerance, description.electrostatic,
      description.dispersion);
}

void Parameters::compile(const System& system, Model& model) const {
  model.nonbonded_tables = Tables{divide_species(system, model), make_extrapolation(description.coefficients)};
  model.has_term[term::nonbonded_model] = true;

  compile::TupleWriter frames(LocalFrame::kind), exceptions(ScaledPair::kind);
  for (const Description::Atom& atom : description.atoms)
    frames.add(atom.frame, bytes_of(LocalFrame::Parameters{atom.shape}));
  frames.finish(model);
  exceptions.add_parameters(bytes_of(ScaledPair::Parameters{}));
  for (const auto& [atoms, scales] : description.exceptions) exceptions.add(atoms, bytes_of(scales));
  exceptions.finish(model);
}

std::span<const std::string_view> Hippo::part_names() const { return part::names; }

Meshes Hippo::meshes(const Cell& cell, double coarsening) const {
  return {choose_mesh(cell, sums.electrostatic, coarsening), choose_mesh(cell, sums.dispersion, coarsening)};
}

// Near the cutoff, HIPPO is its net charges with about the default Ewald screen.
Interactions Hippo::stand_in_for_lists(const Interactions& interactions) const {
  return interactions.electrostatics == Electrostatics::direct ? interactions
                                                               : Interactions{.cutoff = interactions.cutoff};
}

const Description& description_of(const System& system) {
  return dynamic_cast<const Parameters&>(*system.nonbonded).description;
}
const Tables& tables_of(const Model& model) { return std::any_cast<const Tables&>(model.nonbonded_tables); }
const Sums& sums_of(const Interactions& interactions) { return dynamic_cast<const Hippo&>(*interactions.model).sums; }

}  // namespace tessera::hippo
