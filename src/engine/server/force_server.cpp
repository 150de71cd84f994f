#include "src/engine/server/force_server.hpp"

#include <cstring>
#include <utility>

#include "src/engine/agreement.hpp"
#include "src/engine/server/roster.hpp"
#include "src/engine/simulation.hpp"

namespace tessera {
namespace {

/// Of the step before the checkpoint's, in global order.
constexpr const char* total_forces_section = "clients.total_forces";

bool is_fixed(const Model& model, std::int32_t atom) {
  const Species& species = model.species[model.species_of_atom[atom % model.atoms()]];
  return species.inverse_mass == 0 && species.member < model.group_types[species.group_type].atoms;
}

}  // namespace

ForceServer::ForceServer(const World& world, const Problem& problem, Backend& backend, std::int64_t step,
                         const Sections& saved)
    : world_(world), problem_(problem), courier_(backend.attach(*this)) {
  on_root(world, [&] {
    roster_ = std::make_unique<Roster>(problem, *courier_, saved);
    if (!saved.has(total_forces_section)) return;
    const std::string& bytes = saved.text(total_forces_section);
    KeptForces kept{step - 1, std::vector<Float3>(bytes.size() / sizeof(Float3))};
    std::memcpy(kept.forces.data(), bytes.data(), kept.forces.size() * sizeof(Float3));
    courier_->restore(kept);
  });
  replan(step);
}

ForceServer::~ForceServer() = default;

std::int64_t ForceServer::next_pause(std::int64_t step) const {
  std::int64_t pause = next_multiple(step, TESSERA_FLUSH_STEPS);
  for (const ClientRequest& request : problem_.clients->requests) {
    for (const std::int64_t edge : {request.from, request.until}) {
      if (edge > step) pause = std::min(pause, edge);
    }
  }
  return pause;
}

void ForceServer::adopt_agenda(std::int64_t step, std::optional<tessera_purpose> purpose) {
  Agenda next = roster_ ? roster_->plan(step, purpose) : Agenda{};
  next.broadcast(world_);
  if (next != agenda_) courier_->forget();
  for (auto& [client, atoms] : std::exchange(next.new_atoms, {}))
    courier_->assign(client, make_order(std::move(atoms)));
  agenda_ = std::move(next);
}

Order ForceServer::make_order(std::array<std::vector<std::int32_t>, 3> atoms) const {
  const Model& model = problem_.model;
  Order order{std::move(atoms)};
  for (std::int32_t& atom : order.atoms[TESSERA_PUSHED_ATOMS]) atom = is_fixed(model, atom) ? ~atom : atom;
  if (!world_.is_root()) return order;
  for (const std::int32_t atom : order.atoms[TESSERA_READ_ATOMS]) {
    order.masses.push_back(client_mass(problem_, atom));
    order.charges.push_back(problem_.clients->system.atoms[atom % model.atoms()].charge);
  }
  return order;
}

void ForceServer::begin(const Pass& pass) {
  const bool reports = !pass.moves && std::exchange(reports_, false);  // steps may be retaken first
  purpose_ = pass.moves ? TESSERA_STEP : minimizes_ ? TESSERA_MINIMIZATION : reports ? TESSERA_REPORT : TESSERA_TRIAL;
  if (!agenda_.steady) adopt_agenda(pass.step, purpose_);
  courier_->begin(pass, round(pass));
}

Round ForceServer::round(const Pass& pass) const {
  return {purpose_, agenda_.calls, agenda_.steady, agenda_.keeps_forces,
          [this, step = pass.step](int client, const tessera_frame& frame) {
            roster_->serve(client, step, purpose_, frame);
          }};
}

void ForceServer::check(std::int64_t step, std::int64_t last_sound_step) {
  on_root(world_, [&] { roster_->check(step, last_sound_step); });
}

void ForceServer::save(std::int64_t step, Sections& sections) {
  on_root(world_, [&] { roster_->save(step, sections); });
  replan(step);  // clients may have come or gone since the last evaluation
  if (!agenda_.keeps_forces) return;
  if (const KeptForces kept = courier_->kept_forces(); !kept.forces.empty() && kept.step == step - 1) {
    sections.content[total_forces_section].assign(reinterpret_cast<const char*>(kept.forces.data()),
                                                  kept.forces.size() * sizeof(Float3));
  }
}

std::map<std::string, std::string> ForceServer::take_output() {
  return roster_ ? roster_->take_output() : ClientOutput{};
}

void ForceServer::expect_checkpoint(std::int64_t step) {
  if (roster_) roster_->expect_checkpoint(step);
}

void ForceServer::log_times(std::int64_t step) {
  if (roster_) roster_->log_times(step);
}

}  // namespace tessera
