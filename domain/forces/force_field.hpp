// One force evaluation: which terms run, in what order, and beside which others. It also owns the pair lists.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "domain/atoms/collect.hpp"
#include "domain/forces/return_force.hpp"
#include "domain/forces/term_list.hpp"

namespace tessera {

/// `Kernels` names a back end's `Exec`, `Pairs`, `Tuples`, `MeshKernels` and `Transform`.
template <class Kernels>
class ForceField {
 public:
  using Exec = typename Kernels::Exec;

  /// Borrows its arguments.
  ForceField(Exec& exec, const BackendSetup& setup, Store<Exec>& store, Profiler<Exec>& timed)
      : exec_(exec), setup_(setup), store_(store), timed_(timed) {
    const Interactions& interactions = setup.interactions;
    const bool splits = !interactions.model && interactions.electrostatics == Electrostatics::ewald;
    const std::vector<double> chi = splits ? choose_splitting(interactions).chi : std::vector<double>{};
    pair_model_ = {make_pair_parameters(interactions, chi), store.atoms().tables.lj, setup.model.lj_types, 0};
    sums_.reserve(sum_count());
    terms_ = make_terms<Kernels>(
        TermContext<Exec>{exec, setup, store, timed, pair_model_, sums(), find_forms(setup.model)}, pairs_);
    set_global_parameters(setup.model.custom.starting_values());
  }

  void configure(const Layout& layout) {
    pair_model_.list_radius = static_cast<float>(layout.list_radius);
    pair_model_.outer_radius = static_cast<float>(layout.outer_radius);
    if (setup_.interactions.electrostatics != Electrostatics::direct) pairs_.emplace(exec_, pair_model_);
    for (const auto& term : terms_) term->configure(layout);
  }

  void set_cell(const Cell& cell) {
    for (const auto& term : terms_) term->set_cell(cell);
  }

  /// After the ownership or the cell has changed.
  void plan() {
    for (const auto& term : terms_) term->plan();
  }

  /// Enqueues the rest of a rebuild.
  void build_lists() {
    for (const auto& term : terms_) term->before_lists();
    exec_.fork(streams::halo, [&] { timed_("migration", [&] { store_.renumber_tuples(); }); });
    if (pairs_) timed_("lists", [&] { pairs_->build(inputs_at_anchors()); });
    exec_.join(streams::halo);
    for (const auto& term : terms_) term->after_lists();
  }

  /// Enqueues new lists from the outer ones.
  void prune_lists() {
    if (pairs_) timed_("pruning", [&] { pairs_->prune(inputs_at_anchors()); });
  }

  /// Follows `build_lists` or `prune_lists`, outside any replay: marks the point that `complete_lists` waits for.
  void mark_lists_built() {
    if (pairs_) pairs_->mark_built();
  }

  /// Waits for the lists, and makes them again if their buffers were too small. Returns whether they were large enough.
  bool complete_lists() { return !pairs_ || pairs_->complete(inputs_at_anchors()); }

  /// A flag in back-end memory that is set while the lists are incomplete; null if they never are.
  const std::int32_t* lists_overflowed() const { return pairs_ ? pairs_->overflowed() : nullptr; }

  void narrow_halo() {
    if (store_.alone()) return;
    if (pairs_) pairs_->mark_used(inputs(), store_.used());
    timed_("migration", [&] { store_.narrow_halo(); });
    if (!timed_.running()) return;
    const OperationLog::Phase only_for_the_profile("");
    store_.halo().trim_messages();  // so that it counts the bytes that are sent
  }

  /// List entries by owned patch.
  void count_work(std::int32_t* per_patch) {
    exec_.zero(per_patch, store_.partition().owned);
    if (pairs_) pairs_->count_work(inputs(), per_patch);
  }

  /// Enqueues the additions to the owned atoms' forces and, as wanted, to `sums`. Time runs to the right, the words in
  /// capitals are the terms' phases, and the steps in brackets exist only on several ranks:
  ///
  ///   mesh stream             .- SPREAD ------------ (1) SHARE ----------------- GATHER ------------.
  ///                           |                                                                     |
  ///   main stream   COLLECT --+- INTERIOR ---------- WHOLE -----------------------------------------+--
  ///                           |                                                                     |
  ///   halo stream             '- [get positions] -+- BOUNDARY -+- [pack forces] (2) [return them] --'
  ///                                               |            |
  ///   bonded stream                               '- BONDED ---'
  ///
  /// The mesh stream waits at (1) for the positions, and the halo stream at (2) for the mesh's messages. A device may
  /// run a recording's branches one after another, in another order on each rank. These two waits keep that from
  /// deadlocking, since all rounds of messages then have one order.
  ///
  /// The meshes add `mesh_weight` times their forces. With zero, the mesh stream is left out.
  void add_forces(Wanted wanted, int mesh_weight) {
    const auto run = [&](Phase phase) { run_phase(phase, wanted); };
    const bool shared = !store_.alone();
    const bool has_mesh =
        mesh_weight != 0 && std::ranges::any_of(terms_, [](const auto& term) { return term->acts_in(Phase::share); });
    for (const auto& term : terms_) term->set_mesh_weight(mesh_weight);
    const auto on_halo = [&](auto work) {
      if (shared) exec_.resume(streams::halo, [&] { timed_("halo", work); });
    };
    const halo::Copy<Particle> positions{store_.atoms().particle};
    const ReturnForce forces{store_.atoms().forces};

    run(Phase::collect);
    if constexpr (requires { exec_.backlog; }) {
      if (!shared && !timed_.running()) return add_forces_beside_backlog(wanted, has_mesh);
    }
    // Bonded terms give way to the pairs, unless peers wait for them or the patches are so few that one patch's terms
    // take about as long as all pairs.
    const int side = !shared && exec_.is_filled_by(inputs().patches) ? streams::filler : streams::halo;
    exec_.fork(side, [] {});
    on_halo([&] { store_.halo().start_out(positions); });
    if (has_mesh) {
      exec_.fork(streams::mesh, [&] {
        run(Phase::spread);
        if (shared) exec_.join(streams::halo);  // (1)
      });
    }
    // Whatever may block the host comes after the interior pairs are enqueued.
    run(Phase::interior);
    on_halo([&] { store_.halo().finish_out(positions); });
    exec_.resume(side, [&] {
      // A lone rank has no boundary. Joining an empty branch would give its graph an edge that slows every step.
      if (!shared) return run(Phase::bonded);
      exec_.fork(streams::bonded, [&] { run(Phase::bonded); });
      run(Phase::boundary);
      exec_.join(streams::bonded);
    });
    run(Phase::whole);
    if (has_mesh) exec_.resume(streams::mesh, [&] { run(Phase::share); });
    on_halo([&] { store_.halo().start_back(forces); });
    if (has_mesh) {
      if (shared) exec_.resume(streams::halo, [&] { exec_.join(streams::mesh); });  // (2)
      exec_.resume(streams::mesh, [&] { run(Phase::gather); });
      exec_.join(streams::mesh);
    }
    on_halo([&] { store_.halo().finish_back(forces); });
    exec_.join(side);
  }

  /// For the sites that the groups do not take care of. The first follows all forces, and the second any move of atoms.
  void hand_over_site_forces(Wanted wanted) { run_phase(Phase::hand_over, wanted); }
  void place_sites() { run_phase(Phase::place_sites, Wanted::forces); }

  /// Follows an evaluation, and enqueues the addition of `weight` times the meshes' forces. Rounding is symmetric and
  /// the sums are integers, so the opposite weight takes exactly that back.
  void add_mesh_forces_again(int weight) {
    for (const auto& term : terms_) term->gather_again(weight);
    hand_over_site_forces(Wanted::forces);
  }

  void temper(double root) {
    for (const auto& term : terms_) term->temper(root);
  }

  void set_lambdas(const Lambdas& lambdas, bool keeps_kinetic_energy) {
    lambdas_ = lambdas;
    for (const auto& term : terms_) term->set_lambdas(lambdas, keeps_kinetic_energy);
  }

  void set_global_parameters(std::span<const double> values) {
    for (const auto& term : terms_) term->set_global_parameters(values);
  }

  /// Follows an evaluation. Waits for all work.
  LambdaResponse lambda_response(std::span<const Lambdas> states, bool is_moving) {
    const int count = ResponseRequest::energies + 1 + static_cast<int>(states.size());
    response_sums_.reserve(count);
    exec_.zero(response_sums_.data(), count);
    for (const auto& term : terms_) term->add_response({states, is_moving, response_sums_.data()});
    const std::vector<double> totals = total_over_ranks(exec_, setup_.world, response_sums_.data(), count);

    const double *linear = &totals[ResponseRequest::linear_slopes], *energy = &totals[ResponseRequest::energies];
    LambdaResponse response;
    for (int k = 0; k < lambda::count; ++k)
      response.slopes.at(k) = linear[k] + totals[ResponseRequest::curved_slopes + k];
    for (const Lambdas& state : states) {
      double& change = response.changes.emplace_back(energy[1 + response.changes.size()] - energy[0]);
      for (int k = 0; k < lambda::count; ++k) change += (state.at(k) - lambdas_.at(k)) * linear[k];
    }
    return response;
  }

  void set_restraints(const RestraintValues& values) {
    for (const auto& term : terms_) term->set_restraints(values);
  }

  /// Enqueues only the terms that have restraints, with each of these values in turn, and returns where this rank's
  /// shares of their energies will be. It also adds to the owned atoms' forces.
  const ExactSum* sum_restraint_energies(std::span<const RestraintValues* const> all) {
    restraint_energies_.reserve(all.size());
    for (ExactSum* energy = restraint_energies_.data(); const RestraintValues* values : all) {
      exec_.zero(sums(), evaluation_sums);
      for (const auto& term : terms_) {
        if (!term->set_restraints(*values)) continue;
        for (const Phase phase : {Phase::collect, Phase::bonded}) {
          if (term->acts_in(phase)) term->add_forces(phase, Wanted::energies);
        }
      }
      exec_.copy(energy++, sums() + term::restraint, 1);
    }
    return restraint_energies_.data();
  }

  ExactSum* sums() const { return sums_.data(); }
  int sum_count() const {
    const CustomForces& custom = setup_.model.custom;
    return evaluation_sums + static_cast<int>(custom.energy_names.size() + custom.parameters.size());
  }

  void add_totals(Wanted wanted, Evaluation& evaluation) {
    for (const auto& term : terms_) term->add_totals(wanted, evaluation);
  }

  AtomVectors output(std::string_view name) const {
    for (const auto& term : terms_) {
      if (const std::optional<AtomVectors> vectors = term->output(name)) return *vectors;
    }
    throw std::logic_error("no force term has that output");
  }

 private:
  /// The rest of `add_forces` on a lone rank's CPU, whose streams would run one after another. The tuples come first,
  /// since their work is the less even.
  void add_forces_beside_backlog(Wanted wanted, bool has_mesh) {
    exec_.backlog.collect([&] {
      for (const Phase phase : {Phase::bonded, Phase::interior, Phase::whole}) run_phase(phase, wanted);
    });
    if (!has_mesh) return exec_.backlog.finish();
    exec_.backlog.finish([&] {
      for (const Phase phase : {Phase::spread, Phase::share, Phase::gather}) run_phase(phase, wanted);
    });
  }

  void run_phase(Phase phase, Wanted wanted) {
    for (const auto& term : terms_) {
      if (term->acts_in(phase)) term->add_forces(phase, wanted);
    }
  }

  ForceInputs inputs() const { return store_.inputs(sums()); }

  ForceInputs inputs_at_anchors() const {
    ForceInputs anchors = inputs();
    anchors.particle = store_.atoms().listed;
    return anchors;
  }

  Exec& exec_;
  const BackendSetup& setup_;
  Store<Exec>& store_;
  Profiler<Exec>& timed_;
  PairModel pair_model_{};
  Lambdas lambdas_{};
  std::optional<typename Kernels::Pairs> pairs_;
  typename Exec::template Array<ExactSum> sums_, restraint_energies_, response_sums_;
  std::vector<std::unique_ptr<ForceTerm>> terms_;  // last, since they borrow the rest
};

}  // namespace tessera
