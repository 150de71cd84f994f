#include "cpu/pairs/list_pruner.hpp"

#include <algorithm>
#include <utility>

namespace tessera::cpu {
namespace {

/// Calls visit(entry) for each place in the rows that holds a slot rather than a mask.
template <class Visitor>
void for_each_entry(const std::vector<Cluster>& clusters, int width, std::uint16_t* entry, Visitor visit) {
  const auto visit_rows = [&](int rows) {
    for (const std::uint16_t* const end = entry + std::ptrdiff_t{rows} * width; entry < end; entry += narrowest_row) {
      TESSERA_UNROLL
      for (int k = 0; k < narrowest_row; ++k) visit(entry[k]);
    }
  };
  for (const Cluster& cluster : clusters) {
    for (int n = 0; n < cluster.masked_rows; ++n, entry += width) visit_rows(1);
    visit_rows(cluster.lj_rows + cluster.plain_rows);
  }
}

}  // namespace

void ListPruner::prune(const ForceInputs& inputs, int patch, const PairList& outer, PairList& list) {
  const int width = kernels_.width, filler = static_cast<int>(outer.slots.size()) - 1;
  staged_.resize(std::max<std::size_t>(staged_.size(), filler + widest_row));
  kernels_.stage(inputs, patch, 0, outer.slots.data(), filler, staged_.data());
  staged_[filler] = {{far_away, far_away, far_away}};
  rows_.resize(std::max(rows_.size(), outer.rows.size() + widest_row));
  size_ = 0;

  list.clusters = outer.clusters;
  list.self_slots = outer.self_slots;
  list.entries = 0;
  const std::uint16_t* source = outer.rows.data();
  for (Cluster& cluster : list.clusters) {
    const int masked = 2 * cluster.masked_rows * width, outer_lj = cluster.lj_rows * width;
    std::copy_n(source, masked, rows_.data() + size_);
    size_ += masked;
    const int with_lj = append_near(cluster, source + masked, cluster.lj_rows);
    const int entries = with_lj + append_near(cluster, source + masked + outer_lj, cluster.plain_rows);
    source += masked + outer_lj + std::ptrdiff_t{cluster.plain_rows} * width;
    for (int k = entries; k % width != 0; ++k) rows_[size_++] = static_cast<std::uint16_t>(slot_stride * filler);
    cluster.lj_rows = static_cast<std::uint16_t>(divide_up(with_lj, width));
    cluster.plain_rows = static_cast<std::uint16_t>(divide_up(entries, width) - cluster.lj_rows);
    list.entries += masked / 2 + entries;
  }

  slot_of_.assign(outer.slots.size(), 0);
  std::uint32_t* const slot_of = slot_of_.data();
  for_each_entry(list.clusters, width, rows_.data(), [=](std::uint16_t entry) { at_entry(slot_of, entry) = 1; });
  assign_slots(outer, list);
  for_each_entry(list.clusters, width, rows_.data(), [=](std::uint16_t& entry) { entry = at_entry(slot_of, entry); });
  resize_tightly(list.rows, size_);
  std::copy_n(rows_.begin(), size_, list.rows.begin());
}

/// Returns how many entries it appended.
int ListPruner::append_near(const Cluster& cluster, const std::uint16_t* rows, int count) {
  const int kept = kernels_.keep_near(staged_.data(), cluster, radius_, rows, count, rows_.data() + size_);
  size_ += kept;
  return kept;
}

void ListPruner::assign_slots(const PairList& outer, PairList& list) {
  const Cluster& last = outer.clusters.back();
  std::fill_n(slot_of_.begin(), last.first_slot + last.atoms, 1);
  slot_of_.back() = 1;
  resize_tightly(list.slots, std::ranges::count(slot_of_, 1));
  list.runs.clear();
  int slot = 0, count = 0;
  for (const PairList::Run& run : outer.runs) {
    const int before = count;
    for (; slot < run.end; ++slot) {
      list.slots[count] = outer.slots[slot];
      count += static_cast<int>(std::exchange(slot_of_[slot], slot_stride * count));
    }
    if (count > before) list.runs.push_back({run.patch, count});
  }
  slot_of_.back() = slot_stride * count;
  list.slots[count] = {};
}

}  // namespace tessera::cpu
