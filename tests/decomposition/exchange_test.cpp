// Migration, the halo and the executors' segment primitives, on items that are only numbers.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include "cpu/executor/host.hpp"
#include "tests/comm/rig/rig.hpp"
#include "tests/decomposition/bench_impl.hpp"
#include "tests/support/test_world.hpp"

namespace tessera::test {
namespace {

using transport_test::Variant;

/// Every rank throws the same dice, and so knows the whole truth.
class Exchange : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    if (!is_available(GetParam().memory)) GTEST_SKIP();
    rig_ = std::make_unique<transport_test::Rig>(GetParam());
#ifdef TESSERA_CUDA
    if (GetParam().memory == Memory::device) bench_ = make_device_bench(world_, *rig_->transport);
#endif
    if (!bench_) bench_ = std::make_unique<BenchImpl<cpu::Host>>(world_, *rig_->transport);
  }

  int below(int limit) { return static_cast<int>(dice_() % limit); }

  /// Scatters the patches over the ranks in [first_rank, size).
  Partition scattered(const PatchGrid& grid, int first_rank = 0) {
    Ints owner(grid.count());
    for (int& rank : owner) rank = first_rank + below(world_.size() - first_rank);
    return {grid, owner, world_.rank(), world_.size()};
  }
  Partition compact(const PatchGrid& grid) const {
    return {grid, assign_patches(grid, std::vector<std::int64_t>(grid.count(), 1), world_.size()), world_.rank(),
            world_.size()};
  }

  const World& world_ = test_world();
  std::mt19937_64 dice_{31};
  std::unique_ptr<transport_test::Rig> rig_;
  std::unique_ptr<Bench> bench_;
};

using Segments = Exchange;

TEST_P(Segments, AreScannedVisitedSelectedAndSortedAtEverySize) {
  Ints sizes{0, 1, 31, 32, 33, 0, 0, 127, 128, 129, 255, 256, 257, 512, 513, 1023, 1024, 1025, 2049, 5000};
  while (sizes.size() < 9000) sizes.push_back(below(4));
  sizes.push_back(0);
  Ints first(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), first.begin(), 0);
  EXPECT_EQ(bench_->scan(sizes), first);

  Ints visits, keep, numbers, counts, order(first.back());
  std::vector<std::uint64_t> keys;
  std::iota(order.begin(), order.end(), 0);
  for (int segment = 0; segment + 1 < std::ssize(first); ++segment) {
    counts.push_back(0);
    for (int item = first[segment]; item < first[segment + 1]; ++item) {
      visits.push_back(segment + 1);
      keep.push_back(below(3));
      numbers.push_back(keep.back() != 0 ? counts.back()++ : -1);
      keys.push_back(dice_() >> 62 << 62 | dice_() >> 24);  // many share their upper bits
    }
    std::sort(order.begin() + first[segment], order.begin() + first[segment + 1],
              [&](int a, int b) { return keys[a] < keys[b]; });
  }
  numbers.insert(numbers.end(), counts.begin(), counts.end());
  EXPECT_EQ(bench_->visit(first), visits);
  EXPECT_EQ(bench_->select(first, keep), numbers);
  EXPECT_EQ(bench_->sort(first, keys), order);
}

class Migrating : public Exchange {
 protected:
  using Rule = std::function<int(int patch)>;

  /// Makes up to `most` items of each kind but `absent`, in the patches that `rule` names.
  void start(const Partition& partition, int most, const Rule& rule, int absent = -1) {
    for (int kind = 0; kind < item_kinds; ++kind) {
      kind_.insert(kind_.end(), kind == absent ? 0 : most - below(most / 4), kind);
    }
    for (std::size_t item = 0; item < kind_.size(); ++item) patch_.push_back(rule(0));
    partition_ = partition;
    bench_->set_partition(partition);
    bench_->load(expected());
  }

  void migrate(const Rule& rule, const Partition* next = nullptr) {
    const Ints owner_before = partition_.owner;
    if (next != nullptr) bench_->set_partition(partition_ = *next);
    for (std::size_t item = 0; item < patch_.size(); ++item) {
      const int rank_before = owner_before[patch_[item]];
      patch_[item] = rule(patch_[item]);
      changed_[kind_[item]] += rank_before != partition_.owner[patch_[item]] ? 1 : 0;
    }
    const Records found = bench_->migrate(patch_), due = expected();
    ASSERT_EQ(found.first, due.first);
    ASSERT_EQ(found.words.size(), due.words.size());
    EXPECT_EQ(in_order(found), due.words);
    EXPECT_EQ(bench_->changed_rank(), changed_);
  }

  Rule anywhere() {
    return [this](int) { return below(partition_.grid.count()); };
  }
  Rule wander() {
    return [this](int patch) {
      const PatchGrid& grid = partition_.grid;
      return below(3) > 0 ? patch : grid.index(grid.coordinates(patch) + shell_offset(below(27) - 13));
    };
  }

 private:
  static int width(int kind) { return kind == 0 ? 13 : 1 + kind; }

  /// This rank's records, in order of their numbers within each segment.
  Records expected() const {
    std::vector<Ints> segments(std::size_t{item_kinds} * partition_.owned);
    for (int item = 0; item < std::ssize(kind_); ++item) {
      const auto [rank, slot] = partition_.address[patch_[item]];
      if (rank == world_.rank()) segments[kind_[item] * partition_.owned + slot].push_back(item);
    }
    Records records{{.patches = partition_.owned, .width = {}, .first_item = {}, .first_word = {}}, {0}, {}};
    for (int kind = 0; kind < item_kinds; ++kind) {
      for (int slot = 0; slot < partition_.owned; ++slot) {
        const Ints& items = segments[kind * partition_.owned + slot];
        records.first.push_back(records.first.back() + static_cast<int>(items.size()));
        for (const int item : items) {
          for (int k = 0; k < width(kind); ++k) records.words.push_back(item + (k << 20));
        }
      }
      records.layout.kinds = item_kinds;
      records.layout.width[kind] = width(kind);
      records.layout.first_item[kind + 1] = records.first.back();
    }
    records.layout.place_words();
    return records;
  }

  static Ints in_order(const Records& records) {
    Ints words;
    for (int segment = 0; segment < records.layout.segments(); ++segment) {
      const int kind = segment / records.layout.patches;
      std::vector<const Word*> starts;
      for (int item = records.first[segment]; item < records.first[segment + 1]; ++item) {
        starts.push_back(&records.words[records.layout.word(kind, item)]);
      }
      std::ranges::sort(starts, {}, [](const Word* start) { return *start; });
      for (const Word* start : starts) words.insert(words.end(), start, start + width(kind));
    }
    return words;
  }

  Partition partition_;
  Ints kind_, patch_;
  std::vector<std::int64_t> changed_ = std::vector<std::int64_t>(item_kinds);
};

TEST_P(Migrating, KeepsEveryItemInThousandsOfMostlyEmptyPatches) {
  const PatchGrid grid{{17, 13, 11}};
  start(compact(grid), 1000, [&](int) { return below(grid.count()); });
  for (int round = 0; round < 3; ++round) migrate(wander());
  migrate([](int patch) { return patch; });
}

TEST_P(Migrating, GrowsBuffersWhenEverythingCrowdsIntoOnePatch) {
  start(compact({{4, 3, 3}}), 2000, [](int) { return 0; });
  migrate([](int) { return 35; });
  migrate(wander());
  migrate(anywhere());
  migrate([](int) { return 17; });
}

TEST_P(Migrating, FollowsChangesOfOwnership) {
  const PatchGrid grid{{5, 4, 3}};
  start(
      compact(grid), 300, [&](int) { return below(grid.count()); }, 3);
  for (const int first_rank : {0, world_.size() - 1, world_.size() / 2, 0}) {
    const Partition next = scattered(grid, first_rank);
    migrate(wander(), &next);
    migrate(wander());
  }
}

TEST_P(Migrating, WorksWithOnePatch) {
  const PatchGrid grid{{1, 1, 1}};
  start(compact(grid), 100, [](int) { return 0; });
  migrate(wander());
  const Partition next = scattered(grid, world_.size() - 1);
  migrate(wander(), &next);
}

TEST_P(Migrating, WorksWithTwoPatchesASide) {
  start(
      compact({{2, 1, 2}}), 100, [&](int) { return below(4); }, item_kinds - 1);
  for (int round = 0; round < 3; ++round) migrate(wander());
}

class Copying : public Exchange {
 protected:
  static constexpr int most_atoms = 2048;

  static int label(int patch, int atom) { return patch * most_atoms + atom; }
  /// Odd ranks use nothing of even patches, so that some messages vanish.
  static bool uses(int rank, int name) {
    return (name + rank) % 3 != 0 && (rank % 2 == 0 || name / most_atoms % 2 == 1);
  }

  void check(const Partition& partition) {
    Ints sizes(partition.grid.count()), first{0}, labels;
    for (int& size : sizes) size = below(3) == 0 ? 0 : below(20);
    sizes[below(partition.grid.count())] = 1500;
    for (const int patch : partition.local) {
      first.push_back(first.back() + sizes[patch]);
      for (int atom = 0; atom < sizes[patch]; ++atom) labels.push_back(label(patch, atom));
    }
    ASSERT_EQ(bench_->link_patches(partition, {first.begin(), first.begin() + partition.owned + 1}), first);

    const int home = first[partition.owned];
    Ints owned = labels, used(labels.size()), narrowed = labels, forces(labels.size());
    for (int atom = home; atom < std::ssize(labels); ++atom) {
      used[atom] = uses(world_.rank(), labels[atom]) ? 1 : 0;
      owned[atom] = -1;
      narrowed[atom] = used[atom] == 1 ? labels[atom] : -1;
      forces[atom] = 1 << world_.rank();
    }
    Ints sums = forces;
    for (int atom = 0; atom < home; ++atom) sums[atom] = users(partition, labels[atom]);

    EXPECT_EQ(bench_->send_whole(owned), labels);
    bench_->narrow(used);
    for (int round = 0; round < 2; ++round) {
      EXPECT_EQ(bench_->send_out(owned), narrowed);
      EXPECT_EQ(bench_->add_back(forces), sums);
    }
  }

 private:
  /// A bit for each other rank that has the atom in a shell, and uses it.
  int users(const Partition& partition, int name) const {
    const PatchGrid& grid = partition.grid;
    int bits = 0;
    for (int n = 1; n < shell_size; ++n) {
      const int rank = partition.owner[grid.index(grid.coordinates(name / most_atoms) - shell_offset(n))];
      if (rank != world_.rank() && uses(rank, name)) bits |= 1 << rank;
    }
    return bits;
  }
};

TEST_P(Copying, ReachesExactlyTheUsedAtomsOfEachShell) {
  for (const Int3 size : {Int3{1, 1, 1}, Int3{2, 2, 1}, Int3{12, 11, 10}}) check(compact({size}));
  check(scattered({{3, 4, 2}}));
  check(scattered({{3, 3, 3}}, world_.size() / 2));
}

const auto every_variant = testing::ValuesIn(transport_test::variants());
INSTANTIATE_TEST_SUITE_P(, Segments,
                         testing::Values(Variant{"host", TransportKind::automatic, Memory::host},
                                         Variant{"device", TransportKind::automatic, Memory::device}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Migrating, every_variant, testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Copying, every_variant, testing::PrintToStringParamName());

}  // namespace
}  // namespace tessera::test
