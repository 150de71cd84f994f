#include "core/model/contacts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "core/geometry/nearest_image.hpp"
#include "core/numeric/graph.hpp"

namespace tessera {
namespace {

using Contact = std::array<int, 2>;

/// Pairs of atoms of different molecules that lie in the same box of about 0.4 nm, or in neighbouring ones. They
/// connect all molecules that touch, but are far fewer than the pairs that do.
std::vector<Contact> find_contacts(const Model& model, std::span<const int> atoms, const Cell& lattice,
                                   std::span<const Double3> positions) {
  constexpr double box_width = 0.4;
  const Double3 height = heights(lattice);
  Long3 boxes{};
  for (int axis = 0; axis < 3; ++axis) boxes[axis] = std::max(std::llround(height[axis] / box_width), 1LL);
  const auto box_of = [&](int atom) {
    const Double3 at = lattice.inverse()(positions[atom]);
    Long3 box{};
    for (int axis = 0; axis < 3; ++axis) box[axis] = std::llround(at[axis] * static_cast<double>(boxes[axis]));
    return box;
  };
  const auto key = [&](const Long3& box) {
    std::int64_t bits = 0;  // the boxes along an open axis differ in their low bits
    for (int axis = 0; axis < 3; ++axis)
      bits = bits << 20 | ((box[axis] % boxes[axis] + boxes[axis]) % boxes[axis] & 0xFFFFF);
    return bits;
  };
  std::vector<Contact> contacts;
  const auto add = [&](int a, int b) {
    if (model.molecule_of_atom[a] != model.molecule_of_atom[b]) contacts.push_back({a, b});
  };
  std::unordered_map<std::int64_t, int> first_in_box;
  std::vector<int> firsts;
  for (const int atom : atoms) {
    const auto [found, is_new] = first_in_box.try_emplace(key(box_of(atom)), atom);
    is_new ? firsts.push_back(atom) : add(atom, found->second);
  }
  for (const int atom : firsts) {
    const Long3 box = box_of(atom);
    for (int n = 14; n < 27; ++n) {
      const auto found = first_in_box.find(key(box + Long3{n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1}));
      if (found != first_in_box.end()) add(atom, found->second);
    }
  }
  return contacts;
}

}  // namespace

void gather_molecules(const Model& model, std::span<const int> atoms, const Cell& lattice,
                      std::span<Double3> positions) {
  const std::vector<std::int32_t>& molecule_of = model.molecule_of_atom;
  std::vector<bool> is_chosen(model.molecules);
  std::vector<int> chosen;
  for (const int atom : atoms) {
    if (!is_chosen[molecule_of[atom]]) chosen.push_back(molecule_of[atom]);
    is_chosen[molecule_of[atom]] = true;
  }
  if (chosen.size() < 2) return;
  const compile::Buckets<int> members(model.molecules, [&](auto put) {
    for (int atom = 0; atom < model.atoms(); ++atom) {
      if (is_chosen[molecule_of[atom]]) put(molecule_of[atom], atom);
    }
  });
  const std::vector<Contact> all_contacts = find_contacts(model, members.all(), lattice, positions);
  const compile::Buckets<Contact> contacts(model.molecules, [&](auto put) {
    for (const auto [a, b] : all_contacts) {
      put(molecule_of[a], {a, b});
      put(molecule_of[b], {b, a});
    }
  });

  std::vector<bool> is_placed(model.molecules);
  std::vector<int> placed;
  const auto place = [&](int molecule, const Double3& offset) {
    const Double3 shift = nearest_lattice_vector(lattice, offset);
    for (const int atom : members[molecule]) positions[atom] -= shift;
    is_placed[molecule] = true;
    placed.push_back(molecule);
  };
  std::ranges::stable_sort(chosen, std::greater(), [&](int molecule) { return members[molecule].size(); });
  std::optional<Double3> middle;
  for (const int seed : chosen) {
    if (is_placed[seed]) continue;
    Double3 centre{};
    for (const int atom : members[seed]) centre += (1.0 / static_cast<double>(members[seed].size())) * positions[atom];
    if (!middle) middle = centre;
    std::size_t next = placed.size();
    for (place(seed, centre - *middle); next < placed.size(); ++next) {
      for (const auto [own, other] : contacts[placed[next]]) {
        if (!is_placed[molecule_of[other]]) place(molecule_of[other], positions[other] - positions[own]);
      }
    }
  }
}

}  // namespace tessera
