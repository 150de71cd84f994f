#include "src/engine/fingerprint.hpp"

#include <bit>
#include <concepts>
#include <ranges>

#include "core/hippo/description.hpp"

namespace tessera {
namespace {

class Digest {
 public:
  std::uint64_t value() const { return state_; }

  template <class... Values>
  void operator()(const Values&... values) {
    (add(values), ...);
  }

  /// An empty list leaves no trace, so kinds of term can be added without changing the digests of older systems.
  template <class Item, class Fields>
  void list(int kind, const std::vector<Item>& items, Fields fields) {
    if (!items.empty()) (*this)(kind, items.size());
    for (const Item& item : items) fields(item);
  }

 private:
  void add(std::integral auto number) {
    state_ = (state_ ^ static_cast<std::uint64_t>(number)) * 0x9e3779b97f4a7c15U;
    state_ ^= state_ >> 29;
  }
  void add(std::floating_point auto number) { add(std::bit_cast<std::uint32_t>(static_cast<float>(number) + 0.0F)); }
  void add(const Double3& v) { (*this)(v.x, v.y, v.z); }
  void add(const std::ranges::range auto& values) {
    for (const auto& value : values) add(value);
  }

  std::uint64_t state_ = 1;
};

}  // namespace

std::uint64_t fingerprint(const System& system) {
  Digest add;
  const auto bond = [&](const System::Bond& b) { add(b.atoms, b.k, b.length); };
  const auto angle = [&](const auto& a) { add(a.atoms, a.k, a.angle); };
  add.list(1, system.atoms, [&](const auto& a) { add(a.lj_type, a.mass, a.charge, a.hydrogen); });
  add.list(2, system.lj, [&](const auto& lj) { add(lj.c6, lj.c12); });
  add.list(3, system.bonds, bond);
  add.list(4, system.urey_bradleys, bond);
  add.list(5, system.angles, angle);
  add.list(6, system.dihedrals, [&](const auto& d) { add(d.atoms, d.k, d.phase, d.periodicity); });
  add.list(7, system.polynomial_dihedrals, [&](const auto& d) { add(d.atoms, d.c); });
  add.list(8, system.impropers, angle);
  add.list(9, system.pairs, [&](const auto& p) { add(p.atoms, p.charge_product, p.lj.c6, p.lj.c12); });
  add.list(10, system.exclusions, [&](const auto& atoms) { add(atoms); });
  add.list(11, system.correction_maps, [&](const auto& map) { add(map.size, map.energy); });
  add.list(12, system.cross_terms, [&](const auto& c) { add(c.atoms, c.map); });
  add.list(13, system.constraints, [&](const auto& c) { add(c.atoms, c.length); });
  add.list(14, system.waters, [&](const auto& w) { add(w.atoms, w.oh, w.hh, w.always_rigid); });
  add.list(15, system.sites, [&](const auto& s) { add(s.atom, s.parents, static_cast<int>(s.rule.kind), s.rule.p); });
  add.list(16, system.position_restraints, [&](const auto& r) { add(r.atom, r.k, r.reference.value_or(Double3{})); });
  add.list(17, system.restraints,
           [&](const auto& r) { add(std::views::take(r.atoms, r.arity), r.k, r.lower, r.upper); });
  if (const auto& hippo = system.hippo) {
    add.list(18, hippo->atoms, [&](const auto& a) {
      add(a.core_charge, a.alpha, a.polarizability, a.dispersion, a.repulsion, a.repulsion_charge, a.zeta, a.transfer,
          a.transfer_rate, a.dipole, a.quadrupole.value, static_cast<int>(a.shape), a.frame);
    });
    add.list(19, hippo->exceptions, [&](const auto& e) {
      const auto& s = e.scales;
      add(s.permanent, s.direct, s.mutual, s.repulsion, s.dispersion, s.transfer);
    });
    add(hippo->coefficients, hippo->cutoff, hippo->tolerance);
    for (const auto& [beta, mesh] : {hippo->electrostatic, hippo->dispersion}) add(beta, mesh.x, mesh.y, mesh.z);
  }
  return add.value();
}

std::uint64_t fingerprint(const Coordinates& coordinates) {
  Digest add;
  add(coordinates.positions, coordinates.velocities);
  if (const auto& cell = coordinates.cell) add(cell->ax, cell->bx, cell->by, cell->cx, cell->cy, cell->cz);
  return add.value();
}

std::uint64_t noise_key(std::uint64_t seed, std::uint64_t coordinates) {
  Digest add;
  add(seed, coordinates);
  return add.value();
}

}  // namespace tessera
