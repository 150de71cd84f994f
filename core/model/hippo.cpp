// Compiles HIPPO's parameters, frames and exceptions.
#include "core/hippo/tables.hpp"
#include "core/model/interner.hpp"
#include "core/model/stages.hpp"
#include "core/model/tuple_writer.hpp"

namespace tessera::compile {
namespace {

hippo::AtomType type_of(const hippo::Description::Atom& atom, double charge) {
  const Symmetric<double>& q = atom.quadrupole;
  return {{narrow(charge), narrow(charge - atom.core_charge), narrow(atom.alpha), narrow(atom.zeta)},
          {narrow(atom.repulsion), narrow(atom.repulsion_charge), narrow(atom.dispersion), narrow(atom.transfer)},
          {vec_cast<float>(atom.dipole), narrow(q(1, 2))},
          {narrow(q(0, 0)), narrow(q(1, 1)), narrow(q(0, 1)), narrow(q(0, 2))},
          narrow(atom.polarizability),
          narrow(atom.transfer_rate)};
}

/// Divides each species whose atoms differ in HIPPO's parameters.
std::vector<hippo::AtomType> divide_species(const System& system, Model& model) {
  std::vector<hippo::AtomType> types;
  std::vector<Species> divided;
  Interner distinct;
  for (int atom = 0; atom < model.atoms(); ++atom) {
    const hippo::AtomType type = type_of(system.hippo->atoms[atom], system.atoms[atom].charge);
    std::int32_t& species = model.species_of_atom[atom];
    species = distinct.add(species).add(type).index([&] {
      divided.push_back(model.species[species]);
      return append(types, type);
    });
  }
  model.species = std::move(divided);
  return types;
}

}  // namespace

void add_hippo(const System& system, Model& model) {
  const hippo::Description& description = *system.hippo;
  model.hippo = std::make_shared<hippo::Tables>(
      hippo::Tables{divide_species(system, model), hippo::make_extrapolation(description.coefficients)});
  model.has_term[term::hippo] = true;

  TupleWriter<LocalFrame> frames(model);
  for (const hippo::Description::Atom& atom : description.atoms) frames.add(atom.frame, {atom.shape});
  frames.finish();

  std::get<TupleKinds::index<ScaledPair>>(model.parameters).emplace_back();
  TupleWriter<ScaledPair> exceptions(model);
  for (const auto& [atoms, scales] : description.exceptions) exceptions.add(atoms, scales);
  exceptions.finish();
  model.tuples[TupleKinds::index<Exclusion>] = {};  // the exceptions do their work
}

}  // namespace tessera::compile
