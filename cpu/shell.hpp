// The atoms that a patch's own may pair with, as they lie at a rebuild.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/pair_kernels.hpp"
#include "domain/scene.hpp"

namespace tessera::cpu {

/// The patch's own atoms come first, and every eight of them are a cluster. The others follow patch by patch.
class Shell {
 public:
  /// Leaves out atoms that are further than `radius` cutoffs from the box around the patch's own.
  void collect(const Scene& scene, int patch, float radius);

  int size() const { return end_[shell_size - 1]; }
  int own_atoms() const { return end_[0]; }
  int end_of_patch(int n) const { return end_[n]; }
  int local_patch(int n) const { return patch_.shell[n]; }
  const Slot& slot(int j) const { return slots_[j]; }
  Float3 position(int j) const { return {x_[j], y_[j], z_[j]}; }
  Columns columns(int first) const { return {&x_[first], &y_[first], &z_[first]}; }

  /// Calls visit(j) for each atom whose pair with atom i is to be masked.
  template <class Visitor>
  void for_each_near_exclusion(const Scene& scene, int i, Visitor visit) const {
    const int atom = slots_[i].atom;
    const Identity identity = scene.identity[atom];
    const Species& species = scene.species[identity.species];
    for (const int offset : std::span(scene.exclusion_offsets + species.first_exclusion, species.exclusions)) {
      const int id = identity.id + offset;
      for (int j = last_in_bucket_[bucket(id)]; j >= 0; j = earlier_in_bucket_[j]) {
        const int partner = slots_[j].atom;
        // Images are two cutoffs apart or more, so only the nearest of a near pair is within one.
        if (scene.identity[partner].id == id && norm2(position(i) - position(j)) < 1 &&
            is_near_exclusion(*scene.frame, scene.particle[atom].position, scene.particle[partner].position)) {
          visit(j);
        }
      }
    }
  }

 private:
  struct Atom {
    Float3 position;
    Slot slot;
  };

  static void form_clusters(std::span<Atom> atoms);
  void put(int j, const Atom& atom);
  void index_by_id(const Scene& scene);
  std::uint32_t bucket(int id) const { return static_cast<std::uint32_t>(id) * 0x9E3779B1U >> bucket_shift_; }

  Patch patch_{};
  int end_[shell_size] = {};
  std::vector<Atom> own_;
  std::vector<Slot> slots_;
  std::vector<float> x_, y_, z_;
  std::vector<std::int32_t> last_in_bucket_, earlier_in_bucket_;
  int bucket_shift_ = 0;
};

}  // namespace tessera::cpu
