// A short digest of numbers, by which a checkpoint recognises its own input. It must never change.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <ranges>
#include <vector>

#include "core/numeric/vec.hpp"
#include "core/system/fields.hpp"

namespace tessera {

/// A field that decides only under which name an energy is reported, and so has no part in a digest.
struct ReportingFlag {
  bool value = false;
  operator bool() const { return value; }  // NOLINT(google-explicit-constructor): it stands for a bool
};

/// Real numbers count in single precision, so that another machine's mathematical library gives the same digest.
class Digest {
 public:
  std::uint64_t value() const { return state_; }

  /// Takes numbers, ranges and structs of them. All of a struct's fields count, so none can be forgotten.
  template <class... Values>
  void operator()(const Values&... values) {
    (add(values), ...);
  }

  /// An empty list leaves no trace, so kinds of term can be added without changing the digests of older systems.
  template <class Item, class Fields>
  void list(int tag, const std::vector<Item>& items, Fields fields) {
    if (!items.empty()) (*this)(tag, items.size());
    for (const Item& item : items) fields(item);
  }

 private:
  template <class Value>
  void add(const Value& value) {
    if constexpr (std::integral<Value>) {
      state_ = (state_ ^ static_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15U;
      state_ ^= state_ >> 29;
    } else if constexpr (std::floating_point<Value>) {
      add(std::bit_cast<std::uint32_t>(static_cast<float>(value) + 0.0F));
    } else if constexpr (std::ranges::range<const Value>) {
      for (const auto& element : value) add(element);
    } else if constexpr (!std::same_as<Value, ReportingFlag>) {
      visit_fields(value, *this);
    }
  }

  std::uint64_t state_ = 1;
};

}  // namespace tessera
