#include "src/engine/clients/plumed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/units.hpp"
#include "src/engine/clients/foreign_files.hpp"
#include "src/engine/clients/plumed_kernel.hpp"
#include "src/formats/source.hpp"

namespace tessera {
namespace {

/// PLUMED's units are the program's. It sees the atoms that it asks for as one rank's share of the system.
class PlumedClient final : public Client {
 public:
  PlumedClient(Seat& seat, const std::optional<std::string>& marks)
      : seat_(seat), plumed_([&seat](std::string_view text) { seat.write("log", text); }), resumes_(marks) {
    if (seat.request.words.size() != 2) throw InputError("expected one argument, PLUMED's input file");
    const std::string input = seat.request.folder / seat.request.words[1];
    load_file(input);  // for its message, if that fails
    for (const auto& path : cut_back_files(marks.value_or(""))) {
      seat.log(fmt::format("{} is not cut back, since it no longer starts as it did at the checkpoint", path.string()));
    }

    const Integration& integration = seat.problem.physics.integration;
    plumed_.set("setRealPrecision", int{sizeof(double)});
    plumed_.command("setMDEngine", "tessera");
    plumed_.command("setPlumedDat", input.c_str());
    plumed_.set("setNatoms", static_cast<int>(seat.problem.atoms()));
    plumed_.set("setTimestep", integration.dt);
    plumed_.set("setKbT", units::boltzmann * integration.temperature.final);
    plumed_.set("setRestart", resumes_ ? 1 : 0);
    const FileSet before = files_open_for_writing();
    plumed_.command("init");
    files_ = files_open_for_writing();
    // A compressed file cannot be cut.
    std::erase_if(files_, [&](const auto& path) { return before.contains(path) || path.extension() == ".gz"; });
    seat.set_quantities(TESSERA_POSITIONS | TESSERA_MASSES | TESSERA_CHARGES);
  }

  ~PlumedClient() override {
    try {
      if (has_stepped_) plumed_.command("runFinalJobs");
    } catch (const SimulationError& error) {
      seat_.log(error.what());
    }
  }

  bool plan(std::int64_t step, tessera_purpose /*purpose*/) override {
    plumed_.set("setStepLong", long{step});
    plumed_.command("prepareDependencies");
    if (plumed_.get<int>("isEnergyNeeded") != 0) throw InputError("the variable ENERGY is not supported");
    const auto count = static_cast<std::size_t>(plumed_.get<int>("createFullList"));
    const std::span wanted(plumed_.get<const int*>("getFullList"), count);
    if (!has_atoms_ || !std::ranges::equal(wanted, atoms_)) {
      has_atoms_ = true;
      atoms_.assign(wanted.begin(), wanted.end());
      seat_.set_atoms(TESSERA_READ_ATOMS, atoms_);
      seat_.set_atoms(TESSERA_PUSHED_ATOMS, atoms_);
      plumed_.set("setAtomsNlocal", static_cast<int>(count));
      plumed_.command("setAtomsGatindex", atoms_.data());
    }
    plumed_.command("clearFullList");
    return true;
  }

  void serve(const tessera_frame& frame) override {
    set_box(*frame.moment);
    std::ranges::fill(virial_, 0);
    plumed_.command("setPositions", frame.positions);
    plumed_.command("setMasses", frame.masses);
    plumed_.command("setCharges", frame.charges);
    plumed_.command("setForces", frame.forces);
    plumed_.command("setVirial", virial_.data());
    plumed_.command("shareData");
    plumed_.command("performCalcNoUpdate");
    frame.result->energy = plumed_.get<double>("getBias");
    for (int k = 0; k < 9; ++k) frame.result->virial[k / 3][k % 3] = -virial_[k];
    if (frame.moment->purpose == TESSERA_STEP) update(frame.moment->step);
  }

  void flush() override { plumed_.flush_files(); }
  std::string save() override { return mark_files(files_); }

 private:
  /// PLUMED has no open axes, but takes a box of zeros for none at all.
  void set_box(const tessera_moment& moment) {
    const Boundaries& boundaries = seat_.problem.physics.boundaries;
    for (int k = 0; k < 9; ++k) box_[k] = moment.cell[k / 3][k % 3];
    for (int axis = 0; axis < 3; ++axis) {
      if (boundaries.any_periodic() && !boundaries.periodic[axis]) box_[4 * std::size_t(axis)] = 4 * longest_edge;
    }
    plumed_.command("setBox", box_.data());
  }

  /// PLUMED takes the first step after a restart for one that the earlier run has updated, and adds no hill at it. Here
  /// that step is new. So it is updated twice, and what the first update writes is dropped.
  void update(std::int64_t step) {
    if (!std::exchange(has_stepped_, true) && resumes_ && step > seat_.request.from) {
      plumed_.flush_files();
      const std::string marks = mark_files(files_);
      plumed_.command("update");
      plumed_.flush_files();
      cut_back_files(marks);
    }
    plumed_.command("update");
  }

  Seat& seat_;
  PlumedKernel plumed_;
  bool resumes_, has_atoms_ = false, has_stepped_ = false;
  FileSet files_;
  std::vector<int> atoms_;
  std::array<double, 9> box_{}, virial_{};
};

}  // namespace

std::unique_ptr<Client> make_plumed_client(Seat& seat, const std::optional<std::string>& state) {
  return std::make_unique<PlumedClient>(seat, state);
}

}  // namespace tessera
