#include "cpu/pair_list.hpp"

#include <algorithm>
#include <span>

namespace tessera::cpu {
namespace {

// Rows name a list's slots in 16 bits. The first limit also lets threads share a large patch.
constexpr int most_own_atoms = 64 * cluster_size, most_listed_atoms = (1 << 16) / slot_stride - most_own_atoms - 1;

/// Keeps the target's capacity close to what it holds, since lists are much of a rank's memory.
template <class T>
void resize_tightly(std::vector<T>& target, std::size_t size) {
  if (size > target.capacity() || size < target.capacity() / 2) {
    target = std::vector<T>();
    target.reserve(size + size / 16);
  }
  target.resize(size);
}

}  // namespace

void PairListBuilder::build(const Scene& scene, int patch, std::vector<PairList>& lists) {
  shell_.collect(scene, patch, radius_);
  const int own = shell_.own_atoms(), all = shell_.size();
  const std::size_t room = std::min(all, most_listed_atoms) + widest_row;
  for (auto* scratch : {&found_, &with_lj_, &plain_, &mask_of_, &slot_of_}) {
    scratch->resize(std::max(scratch->size(), room));
  }
  std::size_t count = 0;
  for (int i = 0; i < own; i += most_own_atoms) {
    for (int j = i; j < all; j += most_listed_atoms) {
      if (count == lists.size()) lists.emplace_back();
      build_list(scene, {i, std::min(own, i + most_own_atoms)}, {j, std::min(all, j + most_listed_atoms)},
                 lists[count++]);
    }
  }
  lists.resize(count);
}

void PairListBuilder::build_list(const Scene& scene, Range own, Range listed, PairList& list) {
  list.clusters.clear();
  list.entries = 0;
  list.self_slots = listed.first == own.first ? own.last - own.first : 0;
  rows_.clear();
  std::fill_n(slot_of_.begin(), listed.last - listed.first, 0);
  for (int first = own.first; first < own.last; first += cluster_size) {
    const Range atoms{first, std::min(own.last, first + cluster_size)};
    mask_pairs(scene, atoms, listed);
    Cluster cluster = append_rows(atoms, listed, list);
    cluster.first_slot = static_cast<std::uint16_t>(first - own.first);
    list.clusters.push_back(cluster);
  }
  assign_slots(own, listed, list);
}

/// Fills `masked_` and sets those atoms' masks. A pair of the patch's own atoms belongs to the earlier one.
void PairListBuilder::mask_pairs(const Scene& scene, Range cluster, Range listed) {
  masked_.clear();
  const auto mark = [&](int j, int bit) {
    if (j < std::max(cluster.first, listed.first) || j >= listed.last) return;
    const auto place = static_cast<std::uint16_t>(j - listed.first);
    if (mask_of_[place] == 0) masked_.push_back(place);
    mask_of_[place] |= 1U << bit;
  };
  for (int i = cluster.first; i < cluster.last; ++i) {
    for (int j = cluster.first; j <= i; ++j) mark(j, absent_bit + i - cluster.first);
    shell_.for_each_near_exclusion(scene, i, [&](int j) {
      if (j > i) mark(j, excluded_bit + i - cluster.first);
    });
  }
}

/// Searches, appends the cluster's rows to `rows_`, flags their atoms in `slot_of_`, and clears the masks.
Cluster PairListBuilder::append_rows(Range cluster, Range listed, PairList& list) {
  const int atoms = cluster.last - cluster.first, width = kernels_.width;
  Float3 positions[cluster_size];
  int lj_atoms = 0;
  for (int i = 0; i < atoms; ++i) {
    positions[i] = shell_.position(cluster.first + i);
    lj_atoms += shell_.slot(cluster.first + i).lj_type != 0 ? 1 : 0;
  }
  const int filler = listed.last - listed.first;
  const int found = kernels_.search(positions, atoms, radius_, shell_.columns(listed.first),
                                    std::max(cluster.last - listed.first, 0), filler, found_.data());
  int with_lj = 0, plain = 0;
  for (const std::uint16_t place : std::span(found_).first(found)) {
    const int unmasked = mask_of_[place] == 0 ? 1 : 0, lj = shell_.slot(listed.first + place).lj_type != 0 ? 1 : 0;
    with_lj_[with_lj] = plain_[plain] = place;
    with_lj += unmasked & lj;
    plain += unmasked & (1 - lj);
    slot_of_[place] = 1;
  }

  const int masked = static_cast<int>(masked_.size()), entries = masked + with_lj + plain;
  const int masked_rows = divide_up(masked, width), all_rows = divide_up(entries, width);
  const int lj_rows = lj_atoms > 0 ? divide_up(masked + with_lj, width) - masked_rows : 0;
  std::uint16_t* const sequence = found_.data();
  std::uint16_t* end = std::ranges::copy(masked_, sequence).out;
  end = std::copy_n(plain_.data(), plain, std::copy_n(with_lj_.data(), with_lj, end));
  end = std::fill_n(end, all_rows * width - entries, filler);
  const std::uint16_t* row = sequence;
  for (int n = 0; n < masked_rows; ++n, row += width) {
    rows_.insert(rows_.end(), row, row + width);
    for (int lane = 0; lane < width; ++lane) rows_.push_back(mask_of_[row[lane]]);
  }
  rows_.insert(rows_.end(), row, static_cast<const std::uint16_t*>(end));
  for (const std::uint16_t place : masked_) {
    mask_of_[place] = 0;
    slot_of_[place] = 1;
  }
  list.entries += entries;
  return {.atoms = static_cast<std::uint8_t>(atoms),
          .lj_atoms = static_cast<std::uint8_t>(lj_atoms),
          .masked_rows = static_cast<std::uint16_t>(masked_rows),
          .lj_rows = static_cast<std::uint16_t>(lj_rows),
          .plain_rows = static_cast<std::uint16_t>(all_rows - masked_rows - lj_rows)};
}

/// Gives slots to the atoms that the rows name, and stores the rows in terms of them.
void PairListBuilder::assign_slots(Range own, Range listed, PairList& list) {
  // Where the ranges overlap, each own atom is in its cluster's list and so already has its slot in order.
  const int leading = own.last - own.first - list.self_slots, places = listed.last - listed.first;
  resize_tightly(list.slots, leading + std::count(slot_of_.begin(), slot_of_.begin() + places, 1) + 1);
  int count = 0;
  for (; count < leading; ++count) list.slots[count] = shell_.slot(own.first + count);
  list.runs.assign(1, {shell_.local_patch(0), count});
  for (int n = 0, j = listed.first; n < shell_size; ++n) {
    for (; j < std::min(shell_.end_of_patch(n), listed.last); ++j) {
      const int used = slot_of_[j - listed.first];
      slot_of_[j - listed.first] = static_cast<std::uint16_t>(slot_stride * count);
      list.slots[count] = shell_.slot(j);
      count += used;
    }
    if (count > list.runs.back().end) list.runs.push_back({shell_.local_patch(n), count});
  }
  slot_of_[places] = static_cast<std::uint16_t>(slot_stride * count);
  list.slots[count] = {};

  resize_tightly(list.rows, rows_.size());
  const int width = kernels_.width;
  const auto renumber = [&](std::uint16_t place) { return slot_of_[place]; };
  auto source = rows_.cbegin();
  auto target = list.rows.begin();
  for (const Cluster& cluster : list.clusters) {
    for (int n = 0; n < cluster.masked_rows; ++n, source += std::ptrdiff_t{2} * width) {
      target = std::copy_n(source + width, width, std::transform(source, source + width, target, renumber));
    }
    const int rest = (cluster.lj_rows + cluster.plain_rows) * width;
    target = std::transform(source, source + rest, target, renumber);
    source += rest;
  }
}

}  // namespace tessera::cpu
