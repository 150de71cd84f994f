#include "src/engine/output/trajectory.hpp"

#include <utility>

#include "src/engine/setup/whole_molecules.hpp"
#include "src/formats/output/structure.hpp"
#include "src/formats/output/trajectory.hpp"

namespace tessera {
namespace {

/// Drops the positions of the atoms that the trajectory leaves out, in every copy.
void keep_chosen(const Problem& problem, std::vector<Float3>& positions) {
  if (problem.trajectory_atoms.empty()) return;
  std::size_t kept = 0;
  for (std::size_t first = 0; first < positions.size(); first += problem.model.atoms()) {
    for (const int atom : problem.trajectory_atoms) positions[kept++] = positions[first + atom];
  }
  positions.resize(kept);
}

/// Writes a frame of the chosen atoms as a structure, from which analysis programs take the atoms' names.
void write_chosen_structure(const std::filesystem::path& path, const Problem& problem, const Cell& cell,
                            std::span<const Float3> frame) {
  std::vector<System::Atom> atoms;
  std::vector<int> molecules;
  for (const int atom : problem.trajectory_atoms) {
    atoms.push_back(problem.names.atoms[atom]);
    molecules.push_back(problem.model.molecule_of_atom[atom]);
  }
  std::vector<Double3> positions;
  for (const Float3& at : frame) positions.push_back(vec_cast<double>(at));
  Structure structure{atoms, molecules, problem.names.residues, positions};
  if (problem.physics.boundaries.any_periodic()) structure.cell = cell;
  write_structure(path, structure);
}

class Trajectory final : public FormatReporter {
 public:
  Trajectory(const std::string& format, std::int64_t interval) : FormatReporter(interval, {format, "the trajectory"}) {}

  std::optional<ReportFile> companion(const Problem& problem) const override {
    if (problem.trajectory_atoms.empty()) return {};
    return ReportFile{"atoms.pdb", "the trajectory's atoms"};
  }

  void open(const RunSettings& settings, const Problem& problem, std::int64_t kept_bytes) override {
    problem_ = &problem;
    const std::string& format = file()->extension;
    const std::int64_t chosen = problem.copies() * std::ssize(problem.trajectory_atoms);
    writer_ = open_trajectory(format, settings.file(format),
                              {.atoms = chosen > 0 ? chosen : problem.atoms(),
                               .interval = interval(),
                               .dt = problem.physics.integration.dt,
                               .has_cell = problem.physics.boundaries.any_periodic()});
    writer_->cut_back(kept_bytes);
    if (const auto names = companion(problem); names && kept_bytes == 0) names_due_ = settings.file(names->extension);
  }

  void write(const Report::Frame& frame) override {
    std::vector<Float3> positions = whole_molecule_positions(*problem_, frame.cell, *frame.atoms);
    keep_chosen(*problem_, positions);
    if (!names_due_.empty()) write_chosen_structure(std::exchange(names_due_, {}), *problem_, frame.cell, positions);
    writer_->write({frame.step, frame.cell, positions});
  }

  ContentMark sync() override {
    writer_->sync();
    return mark_of(writer_->file(), writer_->changing_bytes());
  }

 private:
  const Problem* problem_ = nullptr;
  std::unique_ptr<TrajectoryWriter> writer_;
  std::filesystem::path names_due_;  // the structure that the next frame must also be written to, if any
};

}  // namespace

std::unique_ptr<Reporter> make_trajectory(const std::string& format, std::int64_t interval) {
  return std::make_unique<Trajectory>(format, interval);
}

}  // namespace tessera
