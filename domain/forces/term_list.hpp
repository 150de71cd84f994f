// The terms that a run has. A new `ForceTerm` gets a line here.
#pragma once

#include <any>
#include <stdexcept>
#include <vector>

#include "core/nonbonded/nonbonded_model.hpp"
#include "domain/forces/bonded_term.hpp"
#include "domain/forces/custom_pairs/make_term.hpp"
#include "domain/forces/custom_pairs/offset_term.hpp"
#include "domain/forces/custom_terms.hpp"
#include "domain/forces/direct_sum.hpp"
#include "domain/forces/external/electric_field.hpp"
#include "domain/forces/external/position_restraints.hpp"
#include "domain/forces/far/far_sites.hpp"
#include "domain/forces/far/far_terms.hpp"
#include "domain/forces/ion_induction.hpp"
#include "domain/forces/mesh_term.hpp"
#include "domain/forces/pair_term.hpp"
#include "domain/forces/perturbed_term.hpp"
#include "domain/forces/solute_tempering.hpp"
#include "domain/mesh/dispersion_law.hpp"

namespace tessera {

template <class Exec, class Pairs>
std::unique_ptr<ForceTerm> make_model_term(const TermContext<Exec>& context, const std::optional<Pairs>& pairs) {
  for (const std::any& factory : context.setup.interactions.model->term_factories()) {
    if (const auto* make = std::any_cast<TermFactory<Exec, Pairs>>(&factory)) return (*make)(context, pairs);
  }
  throw std::logic_error("the nonbonded model has no kernels for this back end");
}

/// Within a phase, terms enqueue their work in this order. `pairs` is empty until the force field is configured, and
/// stays so without a cutoff.
template <class Kernels, class Exec = typename Kernels::Exec, class Pairs = typename Kernels::Pairs>
std::vector<std::unique_ptr<ForceTerm>> make_terms(const TermContext<Exec>& context, std::optional<Pairs>& pairs) {
  const Model& model = context.setup.model;
  const Interactions& interactions = context.setup.interactions;
  std::vector<std::unique_ptr<ForceTerm>> terms;
  terms.push_back(std::make_unique<BondedForces<Exec, typename Kernels::Tuples>>(context));
  if (!model.position_restraints.empty()) terms.push_back(std::make_unique<PositionRestraints<Exec>>(context));
  if (interactions.field.is_on()) terms.push_back(std::make_unique<ElectricFieldForces<Exec>>(context));
  if (has_far_terms(model)) terms.push_back(make_far_terms(context));
  if (model.listed_programs) add_listed_terms(context, terms);
  if (!model.far_sites.empty()) terms.push_back(make_far_sites(context));
  if (!model.c4.empty()) terms.push_back(std::make_unique<IonInduction<Exec>>(context));
  if (!model.tempering.numbers.empty()) terms.push_back(std::make_unique<SoluteTempering<Exec>>(context));
  if (model.custom.offsets) terms.push_back(std::make_unique<OffsetTables<Exec>>(context));
  for (const auto& force : model.custom.pairs) terms.push_back(make_custom_pair_term(context, *force));
  PerturbedMeshes meshes;
  if (interactions.model) {
    terms.push_back(make_model_term(context, pairs));
  } else if (interactions.electrostatics == Electrostatics::direct) {
    terms.push_back(std::make_unique<DirectSum<Exec>>(context));
  } else {
    terms.push_back(std::make_unique<PairForces<Exec, Pairs>>(context, pairs));
    if (interactions.electrostatics == Electrostatics::ewald) {
      auto mesh = std::make_unique<MeshForces<Kernels, PointCharges>>(context, electrostatic_mesh, PointCharges{},
                                                                      point_charge_law(context.setup));
      meshes.electrostatic = [solved = mesh.get()] { return solved->view(); };
      terms.push_back(std::move(mesh));
    }
    if (interactions.lj_pme) {
      DispersionSources<Exec> sources(context);
      meshes.dispersion_roots = sources.perturbed_roots();
      auto mesh = std::make_unique<MeshForces<Kernels, DispersionSources<Exec>>>(
          context, electrostatic_mesh, std::move(sources), make_dispersion_law(model, interactions));
      meshes.dispersion = [solved = mesh.get()] { return solved->view(); };
      terms.push_back(std::move(mesh));
    }
  }
  // It follows the tempering, whose charges of perturbed atoms it replaces.
  if (!model.perturbation.empty()) terms.push_back(make_perturbed_term(context, std::move(meshes)));
  return terms;
}

}  // namespace tessera
