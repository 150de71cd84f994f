#include "src/formats/charmm/namd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/numeric/units.hpp"
#include "src/formats/text.hpp"

namespace tessera::charmm {
namespace {

constexpr std::size_t header_bytes = sizeof(std::uint32_t), atom_bytes = 3 * sizeof(double);
constexpr double namd_velocity = 20.45482706 * units::angstrom;  // nm/ps

template <class Number>
Number number_at(std::string_view bytes, std::size_t offset, bool swapped) {
  std::array<char, sizeof(Number)> raw{};
  bytes.copy(raw.data(), raw.size(), offset);
  if (swapped) std::ranges::reverse(raw);
  return std::bit_cast<Number>(raw);
}

std::vector<Double3> read_vectors(const Source& source, double unit) {
  const Place file{source.name};
  const std::string_view bytes = source.bytes;
  const std::size_t native = number_at<std::uint32_t>(bytes, 0, false),
                    other = number_at<std::uint32_t>(bytes, 0, true);
  const bool swapped = header_bytes + native * atom_bytes != bytes.size();
  const std::size_t atoms = swapped ? other : native;
  if (header_bytes + atoms * atom_bytes != bytes.size()) {
    file.fail(fmt::format("a NAMD binary file of {} atoms cannot have {} bytes; it is cut off or of another format",
                          std::min(native, other), bytes.size()));
  }
  std::vector<Double3> vectors(atoms);
  for (std::size_t atom = 0; atom < atoms; ++atom) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto value = number_at<double>(bytes, header_bytes + atom * atom_bytes + axis * sizeof(double), swapped);
      if (!std::isfinite(value)) file.fail(fmt::format("atom {} has a value that is not finite", atom + 1));
      vectors[atom][axis] = unit * value;
    }
  }
  return vectors;
}

}  // namespace

bool is_namd_binary(std::string_view bytes) {
  if (bytes.size() < header_bytes + atom_bytes) return false;
  for (const bool swapped : {false, true}) {
    const std::size_t atoms = number_at<std::uint32_t>(bytes, 0, swapped);
    const std::size_t needed = header_bytes + atoms * atom_bytes;
    if (needed == bytes.size()) return true;
    // Text has no zero byte, which a count below 2^24 has. A DCD file has a small count and then "CORD".
    if (needed > bytes.size() && atoms < (1U << 24U) && bytes.substr(header_bytes, 4) != "CORD") return true;
  }
  return false;
}

bool may_start_large_namd_binary(std::string_view start) {
  return std::ranges::any_of(std::array{false, true}, [&](bool swapped) {
    const auto atoms = number_at<std::uint32_t>(start, 0, swapped);
    return atoms >= (1U << 24U) && atoms <= max_atoms;
  });
}

Coordinates read_namd_positions(const Source& source) { return {read_vectors(source, units::angstrom)}; }

std::vector<Double3> read_namd_velocities(const Source& source) { return read_vectors(source, namd_velocity); }

void apply_extended_system(const Source& source, Coordinates& coordinates) {
  Place place{source.name};
  std::string_view last;
  for (LineCursor cursor(source); cursor.next();) {
    const std::string_view line = trimmed(cursor.current());
    if (line.empty() || line.starts_with('#')) continue;
    last = line;
    place = cursor.place();
  }
  place.real(take_word(last), "a step number");
  std::array<Double3, 4> vectors{};  // the edges and the origin, which has no effect
  const bool periodic = words(last).size() != 3;
  for (std::size_t n = 0; periodic && n < 3 * vectors.size(); ++n) {
    vectors[n / 3][static_cast<int>(n % 3)] =
        units::angstrom * place.real(take_word(last), "three cell vectors and an origin");
  }
  const auto [a, b, c, origin] = vectors;
  if (a == Double3{} && b == Double3{} && c == Double3{}) return;

  const Double3 normal = cross(a, b);
  const double volume = std::abs(dot(normal, c));
  if (!std::isfinite(volume) || volume <= 1e-9 * norm(a) * norm(b) * norm(c)) place.fail("the cell has no volume");
  if (a.y == 0 && a.z == 0 && b.z == 0 && a.x > 0 && b.y > 0 && c.z > 0) {
    coordinates.cell = Cell{a.x, b.x, b.y, c.x, c.y, c.z};
    return;
  }
  const Double3 ex = (1 / norm(a)) * a, ez = (1 / norm(normal)) * normal, ey = cross(ez, ex);
  const auto turned = [&](const Double3& v) { return Double3{dot(v, ex), dot(v, ey), dot(v, ez)}; };
  const Double3 third = turned(dot(normal, c) > 0 ? c : -c);  // the same lattice, right-handed
  coordinates.cell = Cell{norm(a), dot(b, ex), dot(b, ey), third.x, third.y, third.z};
  std::ranges::transform(coordinates.positions, coordinates.positions.begin(), turned);
  std::ranges::transform(coordinates.velocities, coordinates.velocities.begin(), turned);
}

}  // namespace tessera::charmm
