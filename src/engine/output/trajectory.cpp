#include "src/engine/output/trajectory.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "src/engine/setup/whole_molecules.hpp"
#include "src/formats/output/structure.hpp"
#include "src/formats/output/trajectory.hpp"

namespace tessera {
namespace {

/// The atoms that a frame is made from: all those of the molecules that have a chosen atom, since each molecule is
/// wrapped by its mean position.
class FrameAtoms {
 public:
  FrameAtoms(const Problem& problem, bool all) : problem_(problem) {
    if (all || problem.trajectory_atoms.empty()) return;
    const Model& model = problem.model;
    std::vector<bool> is_chosen(model.atoms()), is_needed(model.molecules);
    for (const int atom : problem.trajectory_atoms) is_chosen[atom] = is_needed[model.molecule_of_atom[atom]] = true;
    for (int atom = 0; atom < model.atoms(); ++atom) {
      if (!is_needed[model.molecule_of_atom[atom]]) continue;
      if (ranges_.empty() || ranges_.back().first + ranges_.back().count < atom) ranges_.push_back({atom, 0});
      ++ranges_.back().count;
      if (is_chosen[atom]) chosen_.push_back(static_cast<int>(molecules_.size()));
      molecules_.push_back(model.molecule_of_atom[atom]);
    }
  }

  std::span<const AtomRange> ranges() const { return ranges_; }

  /// From the positions of the atoms in `ranges`.
  std::vector<Float3> frame(const Cell& cell, std::span<const Unwrapped> gathered) const {
    if (ranges_.empty()) return whole_molecule_positions(problem_, cell, gathered, problem_.model.molecule_of_atom);
    std::vector<Float3> positions = whole_molecule_positions(problem_, cell, gathered, molecules_);
    std::size_t kept = 0;
    for (std::size_t first = 0; first < positions.size(); first += molecules_.size()) {
      for (const int atom : chosen_) positions[kept++] = positions[first + atom];
    }
    positions.resize(kept);
    return positions;
  }

  /// `vector_of` each chosen atom, from the values of all atoms.
  template <class Value, class Projection>
  std::vector<Float3> pick(const std::vector<Value>& all, Projection vector_of) const {
    std::vector<Float3> picked;
    if (ranges_.empty()) std::ranges::transform(all, std::back_inserter(picked), vector_of);
    for (std::size_t first = 0; first < all.size() && !ranges_.empty(); first += problem_.model.atoms()) {
      for (const int atom : problem_.trajectory_atoms) picked.push_back(vector_of(all[first + atom]));
    }
    return picked;
  }

 private:
  const Problem& problem_;
  // These describe one copy, and are empty if all atoms are chosen.
  std::vector<AtomRange> ranges_;
  std::vector<int> molecules_;  // of the atoms in the ranges
  std::vector<int> chosen_;     // places among those atoms
};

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
  Trajectory(const std::string& format, std::int64_t interval, const FrameContents& contents)
      : FormatReporter(interval, {format, "the trajectory"}), contents_(contents) {}

  std::optional<ReportFile> companion(const Problem& problem) const override {
    if (contents_.all_atoms || problem.trajectory_atoms.empty()) return {};
    return ReportFile{"atoms.pdb", "the trajectory's atoms"};
  }

  void open(const RunSettings& settings, const Problem& problem, std::int64_t kept_bytes) override {
    problem_ = &problem;
    if (!atoms_) atoms_.emplace(problem, contents_.all_atoms);
    const std::string& format = file()->extension;
    const std::int64_t chosen = contents_.all_atoms ? 0 : problem.copies() * std::ssize(problem.trajectory_atoms);
    writer_ = open_trajectory(format, settings.file(format),
                              {.atoms = chosen > 0 ? chosen : problem.atoms(),
                               .interval = interval(),
                               .dt = problem.physics.integration.dt,
                               .has_cell = problem.physics.boundaries.any_periodic(),
                               .has_velocities = contents_.velocities,
                               .has_forces = contents_.forces});
    writer_->cut_back(kept_bytes);
    if (const auto names = companion(problem); names && kept_bytes == 0) names_due_ = settings.file(names->extension);
  }

  void report(ReportedStep& now, Report& report) override {
    if (!atoms_) atoms_.emplace(now.problem(), contents_.all_atoms);
    Simulation& simulation = now.simulation();
    Report::Frame frame{file()->extension, now.step(), simulation.geometry().cell, now.positions(atoms_->ranges())};
    if (contents_.velocities) {
      frame.velocities =
          atoms_->pick(simulation.backend().gather_atoms(), [](const AtomState& atom) { return atom.velocity; });
    }
    if (contents_.forces) {
      simulation.evaluate(Wanted::forces);
      frame.forces =
          atoms_->pick(simulation.backend().gather_forces(), [](const Double3& f) { return vec_cast<float>(f); });
    }
    report.frames.push_back(std::move(frame));
  }

  void write(const Report::Frame& frame) override {
    const std::vector<Float3> positions = atoms_->frame(frame.cell, *frame.positions);
    if (!names_due_.empty()) write_chosen_structure(std::exchange(names_due_, {}), *problem_, frame.cell, positions);
    writer_->write({frame.step, frame.cell, positions, frame.velocities, frame.forces});
  }

  ContentMark sync() override {
    writer_->sync();
    return mark_of(writer_->file(), writer_->changing_bytes());
  }

 private:
  FrameContents contents_;
  const Problem* problem_ = nullptr;
  std::optional<FrameAtoms> atoms_;  // from `open` or the first report on
  std::unique_ptr<TrajectoryWriter> writer_;
  std::filesystem::path names_due_;  // the structure that the next frame must also be written to, if any
};

}  // namespace

std::unique_ptr<Reporter> make_trajectory(const std::string& format, std::int64_t interval,
                                          const FrameContents& contents) {
  return std::make_unique<Trajectory>(format, interval, contents);
}

}  // namespace tessera
