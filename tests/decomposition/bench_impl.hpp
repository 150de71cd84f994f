// The `Bench` for one executor.
#pragma once

#include "decomposition/halo.hpp"
#include "decomposition/migration.hpp"
#include "tests/decomposition/bench.hpp"

namespace tessera::test {

struct MarkVisit {
  std::int32_t* marks;

  TESSERA_INLINE void operator()(int segment, int item) const { atomic_add(marks + item, segment + 1); }
};

struct NumberKept {
  const std::int32_t* keep;
  std::int32_t *numbers, *counts;

  TESSERA_INLINE bool keeps(int /*segment*/, int item) const { return keep[item] != 0; }
  TESSERA_INLINE void place(int item, int number) const { numbers[item] = number; }
  TESSERA_INLINE void finish(int segment, int count) const { counts[segment] = count; }
};

struct OrderByKey {
  const std::uint64_t* keys;
  std::int32_t* order;

  TESSERA_INLINE std::uint64_t key(int item) const { return keys[item]; }
  TESSERA_INLINE void place(int item, int position) const { order[position] = item; }
};

struct ListedItems {
  RecordLayout layout;
  const Word* words;
  const std::int32_t* patch_of_item;

  TESSERA_INLINE int destination(int kind, int item, int /*patch*/) const {
    return patch_of_item[words[layout.word(kind, item)]];
  }
  TESSERA_INLINE void write(int kind, int item, Word* record) const {
    for (int k = 0; k < layout.width[kind]; ++k) record[k] = words[layout.word(kind, item) + k];
  }
};

struct AddValue {
  using Value = std::int32_t;
  std::int32_t* values;

  TESSERA_INLINE Value read(int atom) const { return values[atom]; }
  TESSERA_INLINE void write(int atom, Value value) const { atomic_add(values + atom, value); }
};

template <class Exec>
class BenchImpl final : public Bench {
 public:
  template <class... ExecArguments>
  BenchImpl(const World& world, Transport& transport, ExecArguments&... arguments)
      : exec_(arguments...), migration_(exec_, world, transport, item_kinds), halo_(exec_, world, transport) {}

  Ints scan(const Ints& counts) override {
    return change(counts, [&](auto* data) { exec_.exclusive_scan(data, data, static_cast<int>(counts.size())); });
  }
  Ints visit(const Ints& first) override {
    return change(Ints(first.back()), [&](auto* marks) {
      exec_.for_each_in_segments(segments(first), exec_.upload(first_, first), MarkVisit{marks});
    });
  }
  Ints select(const Ints& first, const Ints& keep) override {
    return change(Ints(keep.size() + segments(first), -1), [&](auto* out) {
      exec_.select_in_segments(segments(first), exec_.upload(first_, first),
                               NumberKept{exec_.upload(input_, keep), out, out + keep.size()});
    });
  }
  Ints sort(const Ints& first, const std::vector<std::uint64_t>& keys) override {
    return change(Ints(keys.size(), -1), [&](auto* order) {
      exec_.sort_segments(segments(first), exec_.upload(first_, first), OrderByKey{exec_.upload(keys_, keys), order});
    });
  }

  void set_partition(const Partition& partition) override { migration_.set_partition(partition); }
  void load(const Records& records) override {
    migration_.load(records.layout, records.first, records.words);
    held_ = records;
  }
  Records migrate(const Ints& patch_of_item) override {
    migration_.run(ListedItems{held_.layout, exec_.upload(values_, held_.words), exec_.upload(input_, patch_of_item)});
    const RecordLayout layout = migration_.layout();
    held_ = {layout, exec_.download(migration_.first(), layout.segments() + 1),
             exec_.download(migration_.records(), layout.words())};
    return held_;
  }
  std::vector<std::int64_t> changed_rank() override { return migration_.changed_rank(); }

  Ints link_patches(const Partition& partition, const Ints& first_atom) override {
    exec_.wait();
    return halo_.link_patches(partition, first_atom);
  }
  Ints send_whole(const Ints& values) override {
    return change(values, [&](auto* data) { halo_.send_whole(halo::Copy<std::int32_t>{data}); });
  }
  void narrow(const Ints& used) override { halo_.narrow(exec_.upload(input_, used)); }
  Ints send_out(const Ints& values) override {
    return change(values, [&](auto* data) { halo_.send_out(halo::Copy<std::int32_t>{data}); });
  }
  Ints add_back(const Ints& values) override {
    return change(values, [&](auto* data) { halo_.send_back(AddValue{data}); });
  }

 private:
  static int segments(const Ints& first) { return static_cast<int>(first.size()) - 1; }

  template <class Work>
  Ints change(const Ints& values, Work work) {
    work(exec_.upload(values_, values));
    exec_.wait();
    return exec_.download(values_.data(), values.size());
  }

  Exec exec_;
  Migration<Exec> migration_;
  Halo<Exec> halo_;
  Records held_;
  typename Exec::template Array<std::int32_t> first_, input_, values_;
  typename Exec::template Array<std::uint64_t> keys_;
};

}  // namespace tessera::test
