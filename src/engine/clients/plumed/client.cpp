#include "src/engine/clients/plumed/client.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/numeric/units.hpp"
#include "src/engine/checkpoint/state_sections.hpp"
#include "src/engine/clients/client_set.hpp"
#include "src/engine/clients/plumed/files.hpp"
#include "src/engine/clients/plumed/kernel.hpp"
#include "src/engine/clients/plumed/replica_input.hpp"
#include "src/formats/source.hpp"
#include "src/options/value_types.hpp"

namespace tessera {
namespace {

void rewind(const PlumedRecord& record, const ClientSetup& setup, const std::string& client, bool extends_run) {
  record.check_inputs();
  FileRegistry& registry = *setup.files;
  if (!registry.keeps_client_files) return;
  const PlumedFiles files(registry, client, false);
  for (const auto& [path, mark] : record.growing) files.claim(path);
  for (const auto& [path, content] : record.rewritten) files.claim(path);
  registry.confirm_locks();
  record.restore_outputs(extends_run, *setup.log);
}

/// PLUMED's units are the program's. It sees the atoms that it asks for as one rank's share of the system.
///
/// Until a run takes its first step, and in all other commands, PLUMED only rehearses: it changes no file. That shows
/// which files it will use, so they are checked and recorded before it starts in earnest.
class PlumedClient final : public Client {
 public:
  PlumedClient(ClientContext& context, const std::optional<std::string>& state)
      : context_(context), registry_(*context.problem.clients->files) {
    if (context.request.words.size() != 2) throw InputError("expected one argument, PLUMED's input file");
    const ClientSetup& setup = *context.problem.clients;
    script_ = context.request.folder / context.request.words[1];
    const Source source = load_file(script_);  // also for its message, if that fails
    if (setup.replica) script_ = replica_input_.emplace(source, *setup.replica).path();
    const PlumedRecord record = state ? PlumedRecord::parse(*state) : PlumedRecord{};
    rewind(record, setup, context.request.name, context.extends_run);
    resumes_ = registry_.keeps_client_files && record.has_stepped;
    start(!resumes_, record);
    // Another walker would take an old file of hills for this one's, if it started first.
    if (setup.replica && registry_.keeps_client_files && !resumes_) files_->back_up_replaced(*setup.log);
    context.set_quantities(TESSERA_POSITIONS | TESSERA_MASSES | TESSERA_CHARGES);
  }

  ~PlumedClient() override {
    try {
      if (has_stepped_) plumed_->command("runFinalJobs");
    } catch (const SimulationError& error) {
      context_.log(error.what());
    }
  }

  bool plan(std::int64_t step, tessera_purpose purpose) override {
    if (rehearses_ && purpose == TESSERA_STEP && registry_.keeps_client_files) {
      quiet_ = true;  // the log has the rehearsal's account of the input
      start(false, {});
      quiet_ = false;
    }
    plumed_->set("setStepLong", long{step});
    plumed_->command("prepareDependencies");
    if (plumed_->get<int>("isEnergyNeeded") != 0) throw InputError("the variable ENERGY is not supported");
    const auto count = static_cast<std::size_t>(plumed_->get<int>("createFullList"));
    const std::span wanted(plumed_->get<const int*>("getFullList"), count);
    if (!has_atoms_ || !std::ranges::equal(wanted, atoms_)) {
      has_atoms_ = true;
      atoms_.assign(wanted.begin(), wanted.end());
      context_.set_atoms(TESSERA_READ_ATOMS, atoms_);
      context_.set_atoms(TESSERA_PUSHED_ATOMS, atoms_);
      plumed_->set("setAtomsNlocal", static_cast<int>(count));
      plumed_->command("setAtomsGatindex", atoms_.data());
    }
    plumed_->command("clearFullList");
    return true;
  }

  void serve(const tessera_frame& frame) override {
    set_box(*frame.moment);
    std::ranges::fill(virial_, 0);
    plumed_->command("setPositions", frame.positions);
    plumed_->command("setMasses", frame.masses);
    plumed_->command("setCharges", frame.charges);
    plumed_->command("setForces", frame.forces);
    plumed_->command("setVirial", virial_.data());
    plumed_->command("shareData");
    plumed_->command("performCalcNoUpdate");
    frame.result->energy = plumed_->get<double>("getBias");
    for (int k = 0; k < 9; ++k) frame.result->virial[k / 3][k % 3] = -virial_[k];
    if (frame.moment->purpose == TESSERA_STEP) update(frame.moment->step);
  }

  void flush() override { plumed_->flush_files(); }
  void expect_checkpoint(std::int64_t step) override { checkpoint_step_ = step; }

  std::string save() override {
    plumed_->complete_files();
    return files_->record().text();
  }

 private:
  void start(bool rehearses, const PlumedRecord& resumed) {
    plumed_.reset();
    rehearses_ = rehearses;
    has_atoms_ = false;
    files_.emplace(registry_, context_.request.name, rehearses, resumed);
    const auto log = [this](std::string_view text) {
      if (!quiet_) context_.write("log", text);
    };
    plumed_.emplace(log, *files_);
    const Integration& integration = context_.problem.physics.integration;
    plumed_->set("setRealPrecision", int{sizeof(double)});
    plumed_->command("setMDEngine", "tessera");
    plumed_->command("setPlumedDat", script_.c_str());
    plumed_->set("setNatoms", static_cast<int>(context_.problem.atoms()));
    plumed_->set("setTimestep", integration.dt);
    plumed_->set("setKbT", units::boltzmann * integration.temperature.final);
    plumed_->set("setRestart", resumes_ ? 1 : 0);
    plumed_->command("init");
    plumed_->flush_files();
    files_->finish_start(script_);
    files_->check_bias_was_read(resumed);
  }

  /// PLUMED has no open axes, but takes a box of zeros for none at all.
  void set_box(const tessera_moment& moment) {
    const Boundaries& boundaries = context_.problem.physics.boundaries;
    for (int k = 0; k < 9; ++k) box_[k] = moment.cell[k / 3][k % 3];
    for (int axis = 0; axis < 3; ++axis) {
      if (boundaries.any_periodic() && !boundaries.periodic[axis]) box_[4 * std::size_t(axis)] = 4 * longest_edge;
    }
    plumed_->command("setBox", box_.data());
  }

  /// PLUMED takes the first step after a restart for one that the earlier run has updated, and adds no hill at it. Here
  /// that step is new. So it is updated twice, and what the first update writes is dropped.
  void update(std::int64_t step) {
    if (!std::exchange(has_stepped_, true) && resumes_ && step > context_.request.from) {
      plumed_->complete_files();
      const std::map<std::string, ContentMark> marks = files_->mark_appended();
      plumed_->command("update");
      plumed_->complete_files();
      for (const auto& [path, mark] : files_->mark_appended()) OutputFile(path).cut_back(marks.at(path).size);
    }
    plumed_->set("doCheckPoint", step + 1 == checkpoint_step_ ? 1 : 0);
    plumed_->command("update");
    files_->check();
  }

  ClientContext& context_;
  FileRegistry& registry_;
  std::optional<ReplicaInput> replica_input_;
  std::string script_;
  bool resumes_ = false, rehearses_ = true, quiet_ = false, has_atoms_ = false, has_stepped_ = false;
  std::int64_t checkpoint_step_ = -1;
  std::optional<PlumedFiles> files_;
  std::optional<PlumedKernel> plumed_;  // after all that it uses as it ends
  std::vector<int> atoms_;
  std::array<double, 9> box_{}, virial_{};
};

}  // namespace

bool asks_for_plumed(const ClientRequest& request) { return folded(request.words.front()) == "plumed"; }

void rewind_plumed_files(const Problem& problem, const Sections& saved) {
  if (!problem.clients) return;
  for (const SavedClient& client : saved_clients(problem.clients->requests, saved)) {
    if (!asks_for_plumed(client.request)) continue;
    rewind(PlumedRecord::parse(client.state), *problem.clients, client.request.name, !saved.has(section::unfinished));
  }
}

std::unique_ptr<Client> make_plumed_client(ClientContext& context, const std::optional<std::string>& state) {
  return std::make_unique<PlumedClient>(context, state);
}

}  // namespace tessera
