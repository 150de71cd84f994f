// The CPU's executor: the operations from which `domain/` builds a step. `gpu/executor/device.cuh` has the same
// members.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "comm/operation_log.hpp"
#include "comm/transport.hpp"
#include "core/numeric/block.hpp"
#include "core/numeric/exact_sum.hpp"
#include "cpu/executor/backlog.hpp"
#include "cpu/executor/bundle.hpp"
#include "cpu/executor/instruction_set.hpp"
#include "cpu/executor/shares.hpp"
#include "cpu/executor/spin.hpp"

namespace tessera::cpu {

template <class T>
class HostArray {
 public:
  /// Growing discards the contents and leaves the new ones unset. Returns whether it grew.
  bool reserve(std::size_t size) {
    if (size <= capacity_) return false;
    capacity_ = capacity_ == 0 ? size : size + size / 8;
    data_.reset();
    data_ = std::make_unique_for_overwrite<T[]>(capacity_);
    return true;
  }
  T* data() const { return data_.get(); }
  std::size_t capacity() const { return capacity_; }

 private:
  std::unique_ptr<T[]> data_;
  std::size_t capacity_ = 0;
};

/// On the device these operations are enqueued, and only `download` and `wait` block.
class Host {
 public:
  template <class T>
  using Array = HostArray<T>;

  /// Of the kernels that are made for this executor.
  InstructionSet instructions = chosen_instruction_set();
  /// The device has neither of these two. Loops that may run beside each other add to the forces of a local patch's
  /// atoms only while they hold its lock.
  Backlog backlog;
  PartLocks force_locks;

  /// Calls body(i) for i in [0, count), in any order.
  template <class Body>
  void for_each(int count, Body body) {
    count_launch(count);
    parallel_for(count, chunk, body);
  }

  /// Calls body(i, tally) likewise, and adds what it tallies to totals[0 .. N).
  template <int N, class Body>
  void sum(int count, ExactSum* totals, Body body) {
    count_launch(count);
    Shares shares(count, chunk);
    in_parallel(count > 2 * chunk, [&] {
      Tally<N> tally{totals};
      shares.take([&](int i) { body(i, tally); });
      tally.flush();
    });
  }

  /// Calls body(s, i) for each item i of each segment s, whose items are [first[s], first[s + 1]).
  template <class Body>
  void for_each_in_segments(int segments, const std::int32_t* first, Body body) {
    count_launch(segments);
    parallel_for(segments, segment_chunk, [&](int segment) {
      for (int i = first[segment]; i < first[segment + 1]; ++i) body(segment, i);
    });
  }

  /// Numbers the items of each segment for which body.keeps(s, i) holds, in order, through body.place(i, number).
  /// Then calls body.finish(s, count).
  template <class Body>
  void select_in_segments(int segments, const std::int32_t* first, Body body) {
    count_launch(segments);
    parallel_for(segments, segment_chunk, [&](int segment) {
      int count = 0;
      for (int i = first[segment]; i < first[segment + 1]; ++i) {
        if (body.keeps(segment, i)) body.place(i, count++);
      }
      body.finish(segment, count);
    });
  }

  /// Calls body.place(i, j), where item i is the jth once each segment is ordered by the distinct body.key(i). If the
  /// body has place_all(a segment's items in order, j of the first), the CPU calls that instead.
  template <class Body>
  void sort_segments(int segments, const std::int32_t* first, Body body) {
    count_launch(segments);
    Shares shares(segments);
    in_parallel(segments > 2 * segment_chunk, [&] {
      std::vector<std::pair<std::uint64_t, int>> order;
      std::vector<int> items;
      shares.take([&](int segment) {
        order.clear();
        for (int i = first[segment]; i < first[segment + 1]; ++i) order.emplace_back(body.key(i), i);
        std::ranges::sort(order);
        items.clear();
        for (const auto& [key, i] : order) items.push_back(i);
        if constexpr (requires { body.place_all(items, 0); }) {
          body.place_all(items, first[segment]);
        } else {
          for (int position = first[segment]; const int i : items) body.place(i, position++);
        }
      });
    });
  }

  /// Divides each group's lines into bundles of `length` rows, and calls body(bundle) for each.
  template <class Body>
  void for_each_bundle(int groups, int lines, int length, const Body& body) {
    count_launch(groups);
    each_bundle(groups, lines, length, body);
  }

  /// Calls body(i, block) for i in [0, count), each with a block of its own; see core/numeric/block.hpp.
  template <class Body>
  void for_each_block(int count, BlockShape shape, Body body) {
    count_launch(count);
    const int at_once = divide_up(chunk, shape.width);
    Shares shares(count, at_once);
    in_parallel(count > at_once, [&] {
      const auto scratch = std::make_unique_for_overwrite<std::byte[]>(shape.scratch_bytes);
      shares.take([&](int i) { body(i, SerialBlock{scratch.get()}); });
    });
  }

  /// offsets[i] is the sum of counts[0 .. i), for i in [0, count).
  void exclusive_scan(const std::int32_t* counts, std::int32_t* offsets, int count) {
    count_launch(count);
    std::exclusive_scan(counts, counts + count, offsets, 0);
  }

  template <class T>
  void zero(T* target, std::size_t count) {
    count_launch(count);
    std::fill_n(target, count, T{});
  }

  /// Within back-end memory.
  template <class T>
  void copy(T* target, const T* source, std::size_t count) {
    count_launch(count);
    std::copy_n(source, count, target);
  }

  /// `values` may be freed as soon as this returns.
  template <class T>
  void upload(T* target, std::span<const T> values) {
    count_launch(values.size());
    std::ranges::copy(values, target);
  }

  template <class T>
  T* upload(Array<T>& target, const std::vector<T>& values) {
    target.reserve(values.size());
    upload(target.data(), std::span(values));
    return target.data();
  }

  template <class T>
  std::vector<T> download(const T* source, std::size_t count) {
    wait();
    return {source, source + count};
  }

  /// Host memory that `copy` can write to. The host may read it after `wait`.
  static std::shared_ptr<void> allocate_on_host(std::size_t bytes) {
    return std::make_unique_for_overwrite<std::byte[]>(bytes);
  }

  void wait() { OperationLog::count(Operation::wait); }
  Stream stream() const { return nullptr; }
  static bool is_filled_by(int /*blocks*/) { return false; }

  /// Runs `work` beside what follows, until `join`. Streams are numbered from 1, and lower ones have priority.
  template <class Work>
  void fork(int /*number*/, Work&& work) {
    OperationLog::count(Operation::stream_order);
    work();
  }
  /// Adds `work` to a forked stream, without waiting for what the caller has enqueued since the fork.
  template <class Work>
  void resume(int /*number*/, Work&& work) {
    work();
  }
  void join(int /*number*/) { OperationLog::count(Operation::stream_order); }

  /// Runs `work`, which the device records once per key and then replays. It must not block or allocate.
  template <class Work>
  void replay(int /*key*/, Work&& work) {
    work();
  }
  /// Renews the recording of a key that has been replayed before, and runs nothing. The host can do that while it would
  /// wait anyway.
  template <class Work>
  void record_ahead(int /*key*/, Work&& /*work*/) {}
  /// Drops the recordings, whose pointers and counts are out of date.
  void forget() {}

  /// Runs `work` to its end and returns the seconds that it took.
  template <class Work>
  double time(Work&& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  /// Of device memory.
  std::int64_t bytes_in_use() const { return 0; }

 private:
  static constexpr int chunk = 256, segment_chunk = 2;  // what a thread takes at a time

  /// Operations are counted as a device would do them, so that ranks on the CPU can stand for ranks on GPUs.
  static void count_launch(std::size_t items) {
    if (items > 0) OperationLog::count(Operation::launch);
  }
};

}  // namespace tessera::cpu
