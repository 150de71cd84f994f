#include "src/formats/output/trr.hpp"

#include <fmt/core.h>

#include <limits>

#include "src/formats/output/big_endian.hpp"

namespace tessera {
namespace {

constexpr std::int32_t signature = 1993;
constexpr std::string_view version = "GMX_trn_file";
constexpr std::int64_t step_modulus = std::int64_t{1} << 31;

class TrrWriter final : public TrajectoryWriter {
 public:
  TrrWriter(const std::filesystem::path& path, const TrajectoryShape& shape) : file_(path), shape_(shape) {}

  void cut_back(std::int64_t size) override { file_.cut_back(size); }

  void write(const TrajectoryFrame& frame) override {
    const auto bytes = [](std::span<const Float3> vectors) { return static_cast<std::int32_t>(vectors.size_bytes()); };
    constexpr auto length = static_cast<std::int32_t>(version.size());
    constexpr std::int32_t none = 0, box_bytes = 9 * sizeof(float);
    std::string out;
    big_endian::put(out, signature, length + 1, length);
    big_endian::put_padded(out, version);
    // The sizes of the blocks. GROMACS itself no longer writes those that are empty here.
    big_endian::put(out, none, none, box_bytes, none, none, none, none, bytes(frame.positions), bytes(frame.velocities),
                    bytes(frame.forces));
    constexpr float lambda = 0;
    big_endian::put(out, static_cast<std::int32_t>(frame.positions.size()),
                    static_cast<std::int32_t>(frame.step % step_modulus), none,
                    static_cast<float>(static_cast<double>(frame.step) * shape_.dt), lambda);
    const auto cell = (shape_.has_cell ? frame.cell : Cell{}).scaled<float>(1);
    big_endian::put(out, cell.ax, 0.0F, 0.0F, cell.bx, cell.by, 0.0F, cell.cx, cell.cy, cell.cz);
    for (const std::span<const Float3> vectors : {frame.positions, frame.velocities, frame.forces}) {
      for (const Float3& vector : vectors) big_endian::put(out, vector.x, vector.y, vector.z);
    }
    file_.append(out);
  }

  void sync() override { file_.sync(); }
  const OutputFile& file() const override { return file_; }

 private:
  OutputFile file_;
  TrajectoryShape shape_;
};

}  // namespace

std::unique_ptr<TrajectoryWriter> open_trr(const std::filesystem::path& path, const TrajectoryShape& shape) {
  constexpr std::int64_t most_atoms = std::numeric_limits<std::int32_t>::max() / sizeof(Float3);
  if (shape.atoms > most_atoms) {
    throw OutputError(fmt::format("cannot write {}: a TRR frame holds at most {} atoms", path.string(), most_atoms));
  }
  return std::make_unique<TrrWriter>(path, shape);
}

}  // namespace tessera
