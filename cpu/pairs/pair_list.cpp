#include "cpu/pairs/pair_list.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace tessera::cpu {
namespace {

// Both are whole rows, and leave a slot for filling up rows. The first also lets threads share a large patch.
constexpr int most_own_atoms = 64 * cluster_size, most_listed_atoms = most_slots - most_own_atoms - widest_row;

}  // namespace

void PairListBuilder::build(const ForceInputs& inputs, const ClusterOrder& order, int patch,
                            std::vector<PairList>& lists) {
  shell_.collect(inputs, order, patch, radius_);
  const int own = shell_.own_atoms(), all = shell_.size();
  const std::size_t room = std::min(all, most_listed_atoms) + widest_row;
  for (auto* scratch : {&with_lj_, &plain_, &mask_of_, &slot_of_, &skipped_, &used_}) {
    scratch->resize(std::max(scratch->size(), room));
  }
  std::size_t count = 0;
  for (int i = 0; i < own; i += most_own_atoms) {
    for (int j = i; j < all; j += most_listed_atoms) {
      if (count == lists.size()) lists.emplace_back();
      build_list(inputs, {i, std::min(own, i + most_own_atoms)}, {j, std::min(all, j + most_listed_atoms)},
                 lists[count++]);
    }
  }
  lists.resize(count);
}

void PairListBuilder::build_list(const ForceInputs& inputs, Range own, Range listed, PairList& list) {
  list.clusters.clear();
  list.entries = 0;
  list.self_slots = listed.first == own.first ? own.last - own.first : 0;
  rows_.clear();
  std::fill_n(used_.begin(), (listed.last - listed.first) / kernels_.width, 0);
  for (int first = own.first; first < own.last; first += cluster_size) {
    const Range atoms{first, std::min(own.last, first + cluster_size)};
    mask_pairs(inputs, atoms, listed);
    Cluster cluster = append_rows(atoms, listed, list);
    cluster.first_slot = static_cast<std::uint16_t>(first - own.first);
    list.clusters.push_back(cluster);
  }
  assign_slots(own, listed, list);
  store_rows(list);
}

/// Fills `masked_` and sets those atoms' masks. A pair of the patch's own atoms belongs to the earlier one.
void PairListBuilder::mask_pairs(const ForceInputs& inputs, Range cluster, Range listed) {
  masked_.clear();
  const auto mark = [&](int j, int bit) {
    if (j < std::max(cluster.first, listed.first) || j >= listed.last) return;
    const auto place = static_cast<std::uint16_t>(j - listed.first);
    if (mask_of_[place] == 0) masked_.push_back(place);
    mask_of_[place] |= 1U << bit;
  };
  for (int i = cluster.first; i < cluster.last; ++i) {
    for (int j = cluster.first; j <= i; ++j) mark(j, absent_bit + i - cluster.first);
    shell_.for_each_near_exclusion(inputs, i, [&](int j) {
      if (j > i) mark(j, excluded_bit + i - cluster.first);
    });
  }
}

/// Fills `with_lj_` and `plain_` with the near atoms that follow the cluster and have no mask.
Found PairListBuilder::search(Range cluster, Range listed) {
  const int width = kernels_.width, first = std::max(cluster.last - listed.first, 0);
  const int lane_bits = std::countr_zero(static_cast<unsigned>(width));
  SearchTask task{.radius = radius_,
                  .candidates = shell_.candidates(listed.first),
                  .first_row = first / width,
                  .last_row = (listed.last - listed.first) / width,
                  .skipped = skipped_.data(),
                  .used = used_.data()};
  for (int i = 0; i < cluster_size; ++i)
    task.cluster[i] = shell_.position(std::min(cluster.first + i, cluster.last - 1));
  skipped_[task.first_row] = static_cast<Lanes>((1U << first % width) - 1);
  for (const int place : masked_) {
    const unsigned lane = 1U << (place & (width - 1));
    skipped_[place >> lane_bits] |= lane;
    used_[place >> lane_bits] |= lane;
  }
  const Found found = kernels_.search(task, {with_lj_.data(), plain_.data()});
  skipped_[task.first_row] = 0;
  for (const int place : masked_) skipped_[place >> lane_bits] = 0;
  return found;
}

/// Appends the cluster's rows to `rows_`, and clears the masks.
Cluster PairListBuilder::append_rows(Range cluster, Range listed, PairList& list) {
  const int atoms = cluster.last - cluster.first, width = kernels_.width;
  int lj_atoms = 0;
  for (int i = cluster.first; i < cluster.last; ++i) lj_atoms += shell_.slot(i).lj_type != 0 ? 1 : 0;
  const Found found = search(cluster, listed);
  const int with_lj = static_cast<int>(found.with_lj - with_lj_.data());
  const int plain = static_cast<int>(found.plain - plain_.data());
  const int masked = static_cast<int>(masked_.size()), entries = masked + with_lj + plain;
  const int masked_rows = divide_up(masked, width), all_rows = divide_up(entries, width);
  const int lj_rows = lj_atoms > 0 ? divide_up(masked + with_lj, width) - masked_rows : 0;

  // The entries are put behind room for the masks, and the masked rows then move forward to make way for theirs.
  const std::size_t start = rows_.size(), room = static_cast<std::size_t>(masked_rows) * width;
  rows_.resize(start + room);
  rows_.insert(rows_.end(), masked_.begin(), masked_.end());
  rows_.insert(rows_.end(), with_lj_.data(), found.with_lj);
  rows_.insert(rows_.end(), plain_.data(), found.plain);
  rows_.insert(rows_.end(), all_rows * width - entries, static_cast<std::uint16_t>(listed.last - listed.first));
  for (std::size_t k = 0; k < room; k += width) {
    std::uint16_t* const row = &rows_[start + 2 * k];
    std::copy_n(&rows_[start + room + k], width, row);
    std::transform(row, row + width, row + width, [&](std::uint16_t place) { return mask_of_[place]; });
  }
  for (const std::uint16_t place : masked_) mask_of_[place] = 0;
  list.entries += entries;
  return {.atoms = static_cast<std::uint8_t>(atoms),
          .lj_atoms = static_cast<std::uint8_t>(lj_atoms),
          .masked_rows = static_cast<std::uint16_t>(masked_rows),
          .lj_rows = static_cast<std::uint16_t>(lj_rows),
          .plain_rows = static_cast<std::uint16_t>(all_rows - masked_rows - lj_rows)};
}

/// Gives slots to the atoms that the rows name.
void PairListBuilder::assign_slots(Range own, Range listed, PairList& list) {
  // Where the ranges overlap, each own atom is in its cluster's list and so already gets its slot in order.
  const int leading = own.last - own.first - list.self_slots, places = listed.last - listed.first;
  const int width = kernels_.width;
  int size = leading + 1;
  for (const Lanes lanes : std::span(used_).first(places / width)) size += std::popcount(lanes);
  resize_tightly(list.slots, size);
  int count = 0;
  for (; count < leading; ++count) list.slots[count] = shell_.slot(own.first + count);
  list.runs.assign(1, {shell_.local_patch(0), count});
  for (int n = 0, row = 0; n < shell_size; ++n) {
    for (; listed.first + row * width < std::min(shell_.end_of_patch(n), listed.last); ++row) {
      for (unsigned lanes = used_[row]; lanes != 0; lanes &= lanes - 1) {
        const int place = row * width + std::countr_zero(lanes);
        slot_of_[place] = static_cast<std::uint16_t>(slot_stride * count);
        list.slots[count++] = shell_.slot(listed.first + place);
      }
    }
    if (count > list.runs.back().end) list.runs.push_back({shell_.local_patch(n), count});
  }
  slot_of_[places] = static_cast<std::uint16_t>(slot_stride * count);
  list.slots[count] = {};
}

/// Copies `rows_` with slots instead of places.
void PairListBuilder::store_rows(PairList& list) const {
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
