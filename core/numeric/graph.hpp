// Linear-time building blocks for graphs of atoms.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace tessera::compile {

/// Items sorted by a key, and in their original order within one.
template <class Item>
class Buckets {
 public:
  /// `produce(put)` runs twice, and calls `put(key, item)` for every item.
  template <class Produce>
  Buckets(std::size_t keys, Produce&& produce) : first_(keys + 2) {
    produce([&](int key, const Item& /*item*/) { ++first_[key + 2]; });
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    items_.resize(first_.back());
    produce([&](int key, const Item& item) { items_[first_[key + 1]++] = item; });
  }

  std::span<Item> operator[](int key) { return {items_.data() + first_[key], first_[key + 1] - first_[key]}; }
  std::span<const Item> operator[](int key) const {
    return {items_.data() + first_[key], first_[key + 1] - first_[key]};
  }
  const std::vector<Item>& all() const { return items_; }

 private:
  std::vector<std::size_t> first_;
  std::vector<Item> items_;
};

/// The connected components of a growing graph.
class Components {
 public:
  explicit Components(std::size_t atoms) : parent_(atoms) { std::iota(parent_.begin(), parent_.end(), 0); }

  /// Returns false if the two were connected already.
  bool join(int a, int b) {
    const int first = lowest(a), second = lowest(b);
    parent_[std::max(first, second)] = std::min(first, second);
    return first != second;
  }

  /// Labels each atom with its component, in order of their first atoms, and returns how many there are.
  int number(std::vector<int>& labels) const {
    labels.resize(parent_.size());
    int count = 0;
    for (int atom = 0; atom < std::ssize(parent_); ++atom) {
      labels[atom] = parent_[atom] == atom ? count++ : labels[parent_[atom]];
    }
    return count;
  }

 private:
  int lowest(int atom) {
    while (parent_[atom] != atom) atom = parent_[atom] = parent_[parent_[atom]];
    return atom;
  }

  std::vector<int> parent_;  // never above the atom itself
};

}  // namespace tessera::compile
