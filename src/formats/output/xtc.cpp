#include "src/formats/output/xtc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "src/formats/output/big_endian.hpp"
#include "src/formats/output/file.hpp"
#include "src/formats/output/xtc_packing.hpp"

namespace tessera {
namespace {

constexpr std::int32_t signature = 1995;
constexpr std::int64_t step_modulus = std::int64_t{1} << 31;
constexpr std::size_t most_unpacked_atoms = 9;
constexpr double counts_per_nm = 1000;
constexpr double farthest = 1e6;  // nm; differences of counts then fit 31 bits

class XtcWriter final : public TrajectoryWriter {
 public:
  XtcWriter(const std::filesystem::path& path, const TrajectoryShape& shape) : file_(path), shape_(shape) {}

  void cut_back(std::int64_t size) override { file_.cut_back(size); }

  void write(const TrajectoryFrame& frame) override {
    const auto atoms = static_cast<std::int32_t>(frame.positions.size());
    std::string out;
    big_endian::put(out, signature, atoms, static_cast<std::int32_t>(frame.step % step_modulus),
                    static_cast<float>(static_cast<double>(frame.step) * shape_.dt));
    const auto cell = (shape_.has_cell ? frame.cell : Cell{}).scaled<float>(1);
    big_endian::put(out, cell.ax, 0.0F, 0.0F, cell.bx, cell.by, 0.0F, cell.cx, cell.cy, cell.cz, atoms);
    if (frame.positions.size() <= most_unpacked_atoms) {
      for (const Float3& at : frame.positions) big_endian::put(out, at.x, at.y, at.z);
    } else {
      put_packed(out, frame.positions);
    }
    file_.append(out);
  }

  void sync() override { file_.sync(); }
  const OutputFile& file() const override { return file_; }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw OutputError(fmt::format("cannot write {}: {}; use another trajectory-format", file_.path().string(), cause));
  }

  std::int32_t rounded(float nm) const {
    if (!(std::abs(nm) <= farthest)) fail(fmt::format("a coordinate of {} nm is too large for XTC", nm));
    return static_cast<std::int32_t>(std::lround(nm * counts_per_nm));
  }

  void put_packed(std::string& out, std::span<const Float3> positions) const {
    std::vector<Int3> points(positions.size());
    std::ranges::transform(positions, points.begin(), [&](const Float3& at) {
      return Int3{rounded(at.x), rounded(at.y), rounded(at.z)};
    });
    const PackedPoints packed = pack_points(points);
    if (packed.bytes.size() > std::numeric_limits<std::int32_t>::max()) fail("an XTC frame holds at most 2 GiB");
    big_endian::put(out, static_cast<float>(counts_per_nm));
    for (const Int3& corner : {packed.low, packed.high}) big_endian::put(out, corner.x, corner.y, corner.z);
    big_endian::put(out, packed.offset_bits, static_cast<std::int32_t>(packed.bytes.size()));
    big_endian::put_padded(out, packed.bytes);
  }

  OutputFile file_;
  TrajectoryShape shape_;
};

}  // namespace

std::unique_ptr<TrajectoryWriter> open_xtc(const std::filesystem::path& path, const TrajectoryShape& shape) {
  return std::make_unique<XtcWriter>(path, shape);
}

}  // namespace tessera
