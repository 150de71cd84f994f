#include "domain/atoms/initial_share.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <stdexcept>

#include "domain/atoms/atom_records.hpp"

namespace tessera {
namespace {

class ShareBuilder {
 public:
  ShareBuilder(const Model& model, const Partition& partition, int rank)
      : model_(model),
        partition_(partition),
        rank_(rank),
        segments_((model.tuples.size() + 1) * partition.owned),
        patch_of_atom_(model.atoms()) {}

  void add_copy(int copy, std::span<const AtomState> atoms) {
    const int first_id = copy * model_.atoms();
    for (std::size_t group = 0; group + 1 < model_.group_first.size(); ++group) {
      const int begin = model_.group_first[group];
      add_group(std::span(model_.group_atoms).subspan(begin, model_.group_first[group + 1] - begin), first_id, atoms);
    }
    for (int kind = 0; kind < std::ssize(model_.tuples); ++kind) add_tuples(kind, first_id);
  }

  InitialShare finish() {
    RecordLayout& layout = share_.layout;
    layout.patches = partition_.owned;
    layout.kinds = static_cast<int>(model_.tuples.size()) + 1;
    std::int64_t items = 0;
    for (int kind = 0; kind < layout.kinds; ++kind) {
      layout.width[kind] = kind == 0 ? atom_record_words : model_.tuples[kind - 1].kind.arity + 1;
      layout.first_item[kind] = static_cast<std::int32_t>(items);
      for (int patch = 0; patch < layout.patches; ++patch) {
        share_.first.push_back(static_cast<std::int32_t>(items));
        items += std::ssize(segments_[kind * layout.patches + patch]) / layout.width[kind];
      }
    }
    if (items > std::numeric_limits<std::int32_t>::max()) {
      throw std::overflow_error("a rank holds over 2^31 atoms and tuples; use more ranks");
    }
    share_.first.push_back(layout.first_item[layout.kinds] = static_cast<std::int32_t>(items));
    layout.place_words();
    share_.records.reserve(layout.words());
    for (std::vector<Word>& segment : segments_) {
      share_.records.insert(share_.records.end(), segment.begin(), segment.end());
      segment = std::vector<Word>();
    }
    return std::move(share_);
  }

 private:
  /// Null if another rank owns the patch.
  std::vector<Word>* segment(int kind, int patch) {
    const auto [rank, slot] = partition_.address[patch];
    return rank == rank_ ? &segments_[kind * partition_.owned + slot] : nullptr;
  }

  void add_group(std::span<const std::int32_t> members, int first_id, std::span<const AtomState> atoms) {
    const auto anchor = [&](int k) {
      return atoms[members[k]].position - vec_cast<std::int64_t>(atoms[members[k]].drift);
    };
    const int size = static_cast<int>(members.size());
    const Placement placement = place_group(partition_.grid, size, [&](int k) { return wrapped(anchor(k)); });
    std::vector<Word>* words = segment(0, partition_.grid.index(placement.patch.coordinates()));
    for (int k = 0; k < size; ++k) {
      const int atom = members[k];
      patch_of_atom_[atom] = placement.patch;
      if (words == nullptr) continue;
      const auto record = std::bit_cast<std::array<Word, atom_record_words>>(
          make_atom_record(placement, first_id + members[0], k, first_id + atom, model_.species_of_atom[atom],
                           anchor(k), atoms[atom].drift, atoms[atom].velocity));
      words->insert(words->end(), record.begin(), record.end());
      if (const AtomState& state = atoms[atom]; state.list_drift != state.drift) {
        share_.list_anchors.push_back(
            {first_id + atom, wrapped(state.position - vec_cast<std::int64_t>(state.list_drift))});
      }
    }
  }

  void add_tuples(int kind, int first_id) {
    const int arity = model_.tuples[kind].kind.arity;
    const std::vector<Word>& tuples = model_.tuples[kind].words;
    for (std::size_t at = 0; at < tuples.size(); at += arity + 1) {
      DownstreamPatch downstream(partition_.grid, patch_of_atom_[tuples[at]].coordinates());
      for (int k = 1; k < arity; ++k) downstream.add(patch_of_atom_[tuples[at + k]].coordinates());
      std::vector<Word>* words = segment(kind + 1, downstream.index());
      if (words == nullptr) continue;
      for (int k = 0; k < arity; ++k) words->push_back(first_id + tuples[at + k]);
      words->push_back(tuples[at + arity]);
    }
  }

  const Model& model_;
  const Partition& partition_;
  int rank_;
  std::vector<std::vector<Word>> segments_;
  std::vector<PackedPatch> patch_of_atom_;
  InitialShare share_;
};

}  // namespace

InitialShare make_initial_share(const Model& model, int copies, const Partition& partition, int rank,
                                const AtomSource& source) {
  ShareBuilder builder(model, partition, rank);
  std::vector<AtomState> atoms(model.atoms());
  for (int copy = 0; copy < copies; ++copy) {
    source(copy, atoms);
    builder.add_copy(copy, atoms);
  }
  return builder.finish();
}

}  // namespace tessera
