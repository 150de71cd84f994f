#include "cpu/shell.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace tessera::cpu {
namespace {

struct Box {
  Float3 low{far_away, far_away, far_away}, high{-far_away, -far_away, -far_away};

  void include(const Float3& r) {
    low = {lesser(low.x, r.x), lesser(low.y, r.y), lesser(low.z, r.z)};
    high = {greater(high.x, r.x), greater(high.y, r.y), greater(high.z, r.z)};
  }
  int longest_axis() const {
    const Float3 size = high - low;
    if (size.x >= size.y && size.x >= size.z) return 0;
    return size.y >= size.z ? 1 : 2;
  }
  float distance2(const Float3& r) const {
    const auto outside = [](float x, float least, float most) { return x - lesser(greater(x, least), most); };
    return norm2(Float3{outside(r.x, low.x, high.x), outside(r.y, low.y, high.y), outside(r.z, low.z, high.z)});
  }
};

}  // namespace

void Shell::collect(const Scene& scene, int patch, float radius) {
  patch_ = scene.patch[patch];
  std::size_t room = widest_row;
  for (const int local : patch_.shell) room += scene.first_atom[local + 1] - scene.first_atom[local];
  if (room > slots_.size()) {
    slots_.resize(room);
    for (auto* column : {&x_, &y_, &z_}) column->resize(room);
  }
  const Triangular<float> scale = scene.frame->cutoffs;
  const auto for_each_atom = [&](int n, auto visit) {
    const Long3 displacement = shell_displacement(scene.grid, patch_, n);
    for (int atom = scene.first_atom[patch_.shell[n]]; atom < scene.first_atom[patch_.shell[n] + 1]; ++atom) {
      const Fraction position = scene.particle[atom].position;
      const Image image = image_in_shell(patch_, displacement, position);
      const auto lj_type = static_cast<std::uint16_t>(scene.species[scene.identity[atom].species].lj_type);
      visit(Atom{staged_position(scale, patch_.centre, image, position), {atom, image, lj_type}});
    }
  };

  own_.clear();
  for_each_atom(0, [&](const Atom& atom) { own_.push_back(atom); });
  form_clusters(own_);
  Box box;
  int count = 0;
  for (const Atom& atom : own_) {
    box.include(atom.position);
    put(count++, atom);
  }
  end_[0] = count;
  for (int n = 1; n < shell_size; ++n) {
    for_each_atom(n, [&](const Atom& atom) {
      put(count, atom);
      count += box.distance2(atom.position) < radius * radius ? 1 : 0;
    });
    end_[n] = count;
  }
  for (int lane = 0; lane < widest_row; ++lane) put(count + lane, {{far_away, far_away, far_away}, {}});
  index_by_id(scene);
}

/// Halves the atoms along their longest extent until clusters remain. Ties go by the order within the patch.
void Shell::form_clusters(std::span<Atom> atoms) {
  const int clusters = divide_up(static_cast<int>(atoms.size()), cluster_size);
  if (clusters <= 1) {
    std::ranges::sort(atoms, {}, [](const Atom& atom) { return std::pair(-atom.slot.lj_type, atom.slot.atom); });
    return;
  }
  Box box;
  for (const Atom& atom : atoms) box.include(atom.position);
  const int axis = box.longest_axis(), lower = clusters / 2 * cluster_size;
  std::ranges::nth_element(atoms, atoms.begin() + lower, {},
                           [axis](const Atom& atom) { return std::pair(atom.position[axis], atom.slot.atom); });
  form_clusters(atoms.first(lower));
  form_clusters(atoms.subspan(lower));
}

void Shell::put(int j, const Atom& atom) {
  slots_[j] = atom.slot;
  x_[j] = atom.position.x;
  y_[j] = atom.position.y;
  z_[j] = atom.position.z;
}

void Shell::index_by_id(const Scene& scene) {
  const int bits = static_cast<int>(std::bit_width(static_cast<unsigned>(size()))) + 1;
  bucket_shift_ = 32 - bits;
  last_in_bucket_.assign(std::size_t{1} << bits, -1);
  earlier_in_bucket_.resize(size());
  for (int j = 0; j < size(); ++j) {
    std::int32_t& last = last_in_bucket_[bucket(scene.identity[slots_[j].atom].id)];
    earlier_in_bucket_[j] = last;
    last = j;
  }
}

}  // namespace tessera::cpu
