// Deduplication of table entries.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <unordered_map>

namespace tessera::compile {

/// Remembers an index for each distinct key. A key is the bytes of its parts, which must have no padding.
class Interner {
 public:
  template <class T>
  requires std::is_trivially_copyable_v<T> Interner& add(const T& part) { return add_all(std::span(&part, 1)); }

  template <class Range>
  Interner& add_all(const Range& parts) {
    const auto bytes = std::as_bytes(std::span(parts));
    key_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return *this;
  }

  /// Ends the key. `store()` runs if it is new, and returns its index.
  template <class Store>
  std::int32_t index(Store&& store) {
    const auto [entry, is_new] = indices_.try_emplace(key_);
    key_.clear();
    if (is_new) entry->second = static_cast<std::int32_t>(store());
    return entry->second;
  }

 private:
  std::string key_;
  std::unordered_map<std::string, std::int32_t> indices_;
};

/// Appends one entry and returns its index.
template <class Table>
std::int32_t append(Table& table, const typename Table::value_type& entry) {
  table.push_back(entry);
  return static_cast<std::int32_t>(table.size() - 1);
}

/// Appends entries and returns the index of the first.
template <class Table, class Range>
std::int32_t append_all(Table& table, const Range& entries) {
  const auto first = static_cast<std::int32_t>(table.size());
  table.insert(table.end(), entries.begin(), entries.end());
  return first;
}

}  // namespace tessera::compile
