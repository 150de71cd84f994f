// The `ForceTerm` of perturbed atoms, terms and pairs.
#pragma once

#include <algorithm>
#include <optional>

#include "domain/alchemy/kernels.hpp"
#include "domain/alchemy/motion.hpp"
#include "domain/alchemy/state_tables.hpp"
#include "domain/alchemy/zero_wave.hpp"
#include "domain/atoms/streams.hpp"
#include "domain/forces/perturbed_term.hpp"

namespace tessera {
namespace alchemy {

template <class Exec>
class PerturbedForces final : public ForceTerm {
 public:
  /// It starts in state A.
  PerturbedForces(const TermContext<Exec>& context, PerturbedMeshes meshes)
      : ForceTerm({Phase::collect, Phase::whole}),
        context_(context),
        exec_(context.exec),
        meshes_(std::move(meshes)),
        plan_(make_plan(context.setup.model, context.setup.copies, context.pair_model.parameters)),
        tables_(context, meshes_.dispersion_roots) {
    upload_plan();
    upload_motion();
    if (context.store.alone()) {
      exec_.upload(ids_, plan_.ids);
      owned_.reserve(plan_.ids.size());
    } else {
      copy_list_.emplace(exec_, context.setup).assign(plan_.ids);
      copies_.reserve(plan_.ids.size());
      digits_.reserve(plan_.perturbed);
      exec_.upload(narrow_shares_, std::vector<NarrowForce>(plan_.perturbed));
      exec_.upload(wide_shares_, std::vector<Long3>(plan_.perturbed));
    }
    const BackendSetup& setup = context.setup;
    if (meshes_.electrostatic) background_ = make_background(setup.model, setup.copies, setup.interactions, plan_);
    if (meshes_.dispersion)
      mean_dispersion_ = make_mean_dispersion(setup.model, setup.copies, setup.interactions, plan_);
    renew(false);
  }

  void set_lambdas(const Lambdas& lambdas, bool keeps_kinetic_energy) override {
    lambdas_ = lambdas;
    renew(keeps_kinetic_energy);
  }

  void temper(double root) override {
    root_ = root;
    renew(false);
  }

  void set_cell(const Cell& cell) override {
    volume_ = cell.volume();
    const int changing = meshes_.dispersion ? plan_.perturbed : meshes_.electrostatic ? plan_.charged : 0;
    if (changing == 0 || !wave_list_.fit(cell)) return;
    // The count only grows, so that a shape which goes back and forth leaves recorded steps valid.
    if (const auto needed = static_cast<int>(wave_list_.waves.size()); needed > wave_count_) {
      wave_count_ = divide_up(needed, Waves::slice) * Waves::slice;
      exec_.wait();
      exec_.forget();
      amplitudes_.reserve(mesh_names.size() * wave_count_);
    }
    wave_list_.waves.resize(wave_count_);
    exec_.upload(waves_, wave_list_.waves);
    exec_.upload(width_, {wave_list_.width});
  }

  void after_lists() override {
    if (copy_list_) return;
    const AtomView atoms = context_.store.atoms();
    exec_.for_each(member_count(), FindMember{atoms.index, atoms.identity, ids_.data(), owned_.data()});
  }

  /// A lone rank works beside its other terms. Several work ahead of them, which gives all messages one order.
  void add_forces(Phase phase, Wanted wanted) override {
    if (phase == Phase::whole) {
      if (!copy_list_) exec_.join(streams::bonded);
    } else if (copy_list_) {
      context_.timed("alchemy", [&] { add_across_ranks(wanted); });
    } else {
      exec_.fork(streams::bonded, [&] { context_.timed("alchemy", [&] { launch(wanted); }); });
    }
  }

  /// The mesh has the background of state A's net charge. This adds what lambda changes in that.
  void add_totals(Wanted wanted, Evaluation& evaluation) override {
    const double energy = (background_.energy(lambdas_[lambda::coul], root_) - background_.energy(0, root_)) / volume_;
    if (wanted == Wanted::energies) evaluation.energy[term::coulomb] += energy;
    for (int axis = 0; axis < 3; ++axis) evaluation.virial.value[axis] += energy;
  }

  void add_response(const ResponseRequest& request) override {
    std::vector<Point> states{point(lambdas_)};
    for (const Lambdas& other : request.states) states.push_back(point(other));
    const auto solved = [&](const auto& view, double unit, const ZeroWave& zero, lambda::Component component) {
      return view ? SolvedMesh{view(), unit, zero.slope(lambdas_[component], root_) / volume_} : SolvedMesh{};
    };
    const PairParameters& p = context_.pair_model.parameters;
    Respond body{
        .all = items(),
        .states = exec_.upload(states_, states),
        .is_root = context_.setup.world.is_root(),
        .meshes = {solved(meshes_.electrostatic, 1.0 / p.charge_scale, background_, lambda::coul),
                   solved(meshes_.dispersion, dispersion_source_unit(p.cutoff), mean_dispersion_, lambda::vdw)},
        .sums = request.sums};
    const int count = static_cast<int>(states.size()), at_once = std::max((1 << 30) / (body.items_of_a_state() + 1), 1);
    for (; body.first_state < count; body.first_state += at_once) {
      body.state_count = std::min(at_once, count - body.first_state);
      exec_.for_each(body.count(), body);
    }
    const Perturbation& perturbation = context_.setup.model.perturbation;
    if (perturbation.masses.empty() && perturbation.lengths.empty()) return;
    sum_over_groups<lambda::count>(
        exec_, context_.store.atoms(), request.sums + ResponseRequest::linear_slopes,
        MeasureMotionSlopes{mass_changes_.data(), length_changes_.data(),
                            static_cast<float>(context_.setup.integration.dt), request.is_moving});
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  static constexpr int few_pairs = 400'000;  // are tried in less time than it takes to enclose the perturbed atoms
  static constexpr double dense = 120;  // atoms per nm^3 that the queue has room for; further pairs are only slower

  int member_count() const { return static_cast<int>(plan_.ids.size()); }
  Point point(const Lambdas& lambdas) const {
    return make_point(context_.setup.interactions.soft_core, lambdas, root_);
  }

  void upload_plan() {
    exec_.upload(members_, plan_.members);
    exec_.upload(by_species_, plan_.by_species);
    exec_.upload(exclusions_, plan_.exclusions);
    exec_.upload(terms_, plan_.terms);
    exec_.upload(pairs_, plan_.pairs);
    exec_.upload(lj_, plan_.lj);
    exec_.upload(c4_, plan_.c4);
    exec_.upload(roots_, plan_.roots);
    const std::int64_t atoms = std::int64_t{context_.setup.copies} * context_.setup.model.atoms();
    if (atoms * plan_.perturbed > few_pairs) surroundings_.reserve(divide_up(plan_.perturbed, Surroundings::atoms));
    const double sphere = 4 * std::numbers::pi / 3 * std::pow(context_.pair_model.parameters.cutoff, 3);
    queue_capacity_ = plan_.perturbed * static_cast<int>(std::min<double>(atoms, std::min(dense * sphere, 1e4) + 1));
    exec_.upload(queue_, std::vector<NearPair>(queue_capacity_));
    exec_.upload(queued_, {0});
  }

  void upload_motion() {
    const Model& model = context_.setup.model;
    std::vector<float> masses(model.species.size()), lengths(model.group_constraints.size());
    const auto change = [](const EndValues& ends) { return static_cast<float>(ends[1] - ends[0]); };
    for (const auto& [atom, ends] : model.perturbation.masses) masses[model.species_of_atom[atom]] = change(ends);
    for (const auto& [type, constraint, ends] : model.perturbation.lengths) {
      lengths[model.group_types[type].first_constraint + constraint] = change(ends);
    }
    exec_.upload(mass_changes_, masses);
    exec_.upload(length_changes_, lengths);
  }

  void renew(bool keeps_kinetic_energy) {
    exec_.upload(present_, {point(lambdas_)});
    tables_.set(lambdas_, root_, plan_, keeps_kinetic_energy);
  }

  Items items() const {
    const AtomView atoms = context_.store.atoms();
    const Model& model = context_.setup.model;
    return {{plan_.charged, plan_.perturbed, member_count(), members_.data(), roots_.data(),
             copy_list_ ? copy_list_->owned() : owned_.data(), copies_.data(), atoms.particle, atoms.anchor,
             atoms.matrices, model.open_axes},
            make_perturbed_pair_law(context_.setup.interactions, context_.pair_model.parameters),
            lj_.data(),
            c4_.data(),
            model.lj_types,
            exclusions_.data(),
            terms_.data(),
            pairs_.data(),
            static_cast<int>(plan_.terms.size()),
            static_cast<int>(plan_.pairs.size()),
            {wave_count_, waves_.data(), width_.data(), amplitudes_.data()},
            surroundings_.data(),
            atoms.home_atoms,
            atoms.identity,
            by_species_.data()};
  }

  Targets targets() const {
    const Forces forces = context_.store.atoms().forces;
    return {forces,
            copy_list_ ? copy_list_->owned() : owned_.data(),
            {narrow_shares_.data(), wide_shares_.data(), forces.limit}};
  }

  void launch(Wanted wanted) {
    const Step step{items(),
                    present_.data(),
                    targets(),
                    {queue_.data(), queued_.data(), queue_capacity_},
                    context_.setup.world.is_root()};
    if (step.all.surroundings != nullptr) exec_.for_each(step.all.regions(), Enclose{step.all});
    const auto run = [&]<class Body>(const Body& body) {
      if (wanted != Wanted::forces) {
        exec_.template sum<evaluation_sums>(body.count(), context_.sums, Tallied<Body>{body});
      } else if (body.all.is_usual()) {
        exec_.for_each(body.count(), Untallied<Body, true>{body});
      } else {
        exec_.for_each(body.count(), Untallied<Body, false>{body});
      }
    };
    run(Survey{step});
    run(Push{step});
  }

  void add_across_ranks(Wanted wanted) {
    const AtomView atoms = context_.store.atoms();
    if (member_count() == 0) return;
    copy_list_->gather(context_.inputs(), ReadPosition{atoms.particle, atoms.anchor}, copies_.data());
    launch(wanted);
    if (plan_.perturbed == 0) return;
    exec_.for_each(plan_.perturbed, SplitShare{targets().shares, digits_.data()});
    const std::size_t words = plan_.perturbed * sizeof(ForceDigits) / sizeof(std::int32_t);
    context_.setup.transport.sum({reinterpret_cast<std::int32_t*>(digits_.data()), words}, exec_.stream());
    exec_.for_each(plan_.perturbed, AddShares{digits_.data(), targets()});
  }

  TermContext<Exec> context_;
  Exec& exec_;
  PerturbedMeshes meshes_;
  Plan plan_;
  StateTables<Exec> tables_;
  Lambdas lambdas_{};
  double root_ = 1, volume_ = 1;
  ZeroWave background_, mean_dispersion_;  // of the two meshes

  Array<Point> present_, states_;
  Array<PairAtom> members_, by_species_;
  Array<LjPair> lj_;
  Array<float> c4_, roots_;  // null if empty
  Array<std::uint32_t> exclusions_;
  Array<Term> terms_;
  Array<Pair> pairs_;
  Array<Surroundings> surroundings_;
  Array<NearPair> queue_;
  Array<std::int32_t> queued_;
  int queue_capacity_ = 0;
  Array<float> mass_changes_, length_changes_;

  WaveList wave_list_;
  int wave_count_ = 0;
  Array<Wave> waves_;
  Array<float> width_;
  Array<Complex> amplitudes_;

  // On a lone rank.
  Array<std::int32_t> ids_, owned_;
  // On several.
  std::optional<CopyList<Exec>> copy_list_;
  Array<Unwrapped> copies_;
  Array<NarrowForce> narrow_shares_;
  Array<Long3> wide_shares_;
  Array<ForceDigits> digits_;
};

}  // namespace alchemy

template <class Exec>
std::unique_ptr<ForceTerm> make_perturbed_term(const TermContext<Exec>& context, PerturbedMeshes meshes) {
  return std::make_unique<alchemy::PerturbedForces<Exec>>(context, std::move(meshes));
}

}  // namespace tessera
