#include "cpu/pairs/shell.hpp"

#include <algorithm>
#include <bit>

namespace tessera::cpu {
namespace {

Box<float> box_around(std::span<const StagedAtom> atoms) {
  Box<float> box = box_at(atoms[0].position);
  for (const StagedAtom& atom : atoms) box.include(atom.position);
  return box;
}

}  // namespace

void Shell::collect(const ForceInputs& inputs, const ClusterOrder& order, int patch, float radius) {
  patch_ = inputs.patch[patch];
  own_atoms_ = static_cast<int>(order.of(patch_.shell[0]).size());
  const int width = kernels_.width;
  std::size_t room = 1;
  for (const int local : patch_.shell) room += order.of(local).size() + width;
  slots_.resize(std::max(slots_.size(), room));
  positions_.reserve(room);
  row_low_.reserve(room / width + widest_row);
  row_high_.reserve(room / width + widest_row);
  lj_lanes_.resize(room / width);

  Box<float> own{};
  int rows = 0;
  for (int n = 0; n < shell_size; ++n) {
    const std::span<const StagedAtom> atoms = stage_patch(inputs, order, patch, n);
    if (n == 0 && !atoms.empty()) own = box_around(atoms);
    for (std::size_t first = 0; first < atoms.size(); first += width) {
      const std::span<const StagedAtom> row = atoms.subspan(first, std::min<std::size_t>(width, atoms.size() - first));
      const Box<float> box = box_around(row);
      if (own.gap2(box) < radius * radius) set_row(rows++, row, &staged_slots_[first], box);
    }
    end_[n] = rows * width;
  }
  index_by_id(inputs);
}

/// The atoms of the shell's nth patch; their slots are left in `staged_slots_`.
std::span<const StagedAtom> Shell::stage_patch(const ForceInputs& inputs, const ClusterOrder& order, int patch, int n) {
  const Patch home = patch_;
  const Long3 displacement = shell_displacement(inputs.grid, home, n);
  const std::span<const Slot> slots = order.of(home.shell[n]);
  staged_slots_.assign(slots.begin(), slots.end());
  for (Slot& slot : staged_slots_) slot.image = image_in_shell(home, displacement, inputs.particle[slot.atom].position);
  staged_.resize(std::max(staged_.size(), slots.size() + widest_row));
  kernels_.stage(inputs, patch, 0, staged_slots_.data(), static_cast<int>(slots.size()), staged_.data());
  return std::span(staged_).first(slots.size());
}

void Shell::set_row(int row, std::span<const StagedAtom> atoms, const Slot* slots, const Box<float>& box) {
  const int width = kernels_.width, count = static_cast<int>(atoms.size());
  unsigned lj_lanes = 0;
  for (int lane = 0; lane < count; ++lane) {
    slots_[row * width + lane] = slots[lane];
    positions_.set(row * width + lane, atoms[lane].position);
    lj_lanes |= (slots[lane].lj_type != 0 ? 1U : 0U) << lane;
  }
  for (int lane = count; lane < width; ++lane) {
    slots_[row * width + lane] = slots[0];
    positions_.set(row * width + lane, {far_away, far_away, far_away});
  }
  lj_lanes_[row] = static_cast<Lanes>(lj_lanes);
  row_low_.set(row, box.low);
  row_high_.set(row, box.high);
}

void Shell::index_by_id(const ForceInputs& inputs) {
  const int bits = static_cast<int>(std::bit_width(static_cast<unsigned>(size()))) + 1;
  bucket_shift_ = 32 - bits;
  last_in_bucket_.assign(std::size_t{1} << bits, -1);
  earlier_in_bucket_.resize(size());
  for (int j = 0; j < size(); ++j) {
    std::int32_t& last = last_in_bucket_[bucket(inputs.identity[slots_[j].atom].id)];
    earlier_in_bucket_[j] = last;
    last = j;
  }
}

}  // namespace tessera::cpu
