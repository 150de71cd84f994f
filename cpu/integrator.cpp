#include "cpu/integrator.hpp"

#include <span>

#include "cpu/step_kernels.hpp"

namespace tessera::cpu {
namespace {

using Columns3 = Vec3<GroupBatch::Column>;

TESSERA_INLINE Float3 get(const Columns3& columns, int lane) {
  return {columns.x[lane], columns.y[lane], columns.z[lane]};
}

TESSERA_INLINE void set(Columns3& columns, int lane, const Float3& value) {
  columns.x[lane] = value.x;
  columns.y[lane] = value.y;
  columns.z[lane] = value.z;
}

/// One thread's tool.
class BatchIntegrator {
 public:
  BatchIntegrator(const StepKernels& kernels, const AtomView& atoms, const dynamics::Integrate& operation)
      : kernels_(kernels), atoms_(atoms), operation_(operation) {}

  /// None of them may be general.
  void integrate(std::span<const GroupRef> groups) {
    while (!groups.empty()) {
      batch_.shape = static_cast<GroupShape>(groups[0].shape);
      const auto fits = [&](GroupRef group) {
        return group.shape == groups[0].shape && (batch_.shape != GroupShape::water || group.type == groups[0].type);
      };
      std::size_t count = 1;
      while (count < std::min<std::size_t>(groups.size(), GroupBatch::size) && fits(groups[count])) ++count;
      switch (batch_.shape) {
        case GroupShape::water: integrate_batch<GroupShape::water>(groups.first(count)); break;
        case GroupShape::star: integrate_batch<GroupShape::star>(groups.first(count)); break;
        default: integrate_batch<GroupShape::single>(groups.first(count));
      }
      groups = groups.subspan(count);
    }
  }

 private:
  template <GroupShape Shape>
  [[gnu::flatten]] void integrate_batch(std::span<const GroupRef> groups) {
    const int count = static_cast<int>(groups.size());
    if constexpr (Shape == GroupShape::water) batch_.water = atoms_.tables.waters[groups[0].type];
    for (int lane = 0; lane < GroupBatch::size; ++lane) fill<Shape>(lane, groups[std::min(lane, count - 1)]);
    const unsigned constrained = kernels_.advance(operation_, operation_.current_step(atoms_), batch_);
    for (int lane = 0; lane < count; ++lane) finish<Shape>(lane, groups[lane], (constrained >> lane & 1) != 0);
  }

  template <GroupShape Shape>
  void fill(int lane, GroupRef ref) {
    const Group<Shape> group(atoms_, ref);
    typename Group<Shape>::Vectors force{};
    group.read_forces(force);
    TESSERA_UNROLL
    for (int k = 0; k < Group<Shape>::capacity; ++k) {
      set(batch_.x[k], lane, group.x[k]);
      set(batch_.v[k], lane, group.v[k]);
      set(batch_.force[k], lane, force[k]);
      batch_.w[k][lane] = group.w[k];
      if (Shape == GroupShape::star && k > 0) {
        batch_.arm_length[k - 1][lane] = atoms_.tables.group_types[ref.type].length[k - 1];
      }
    }
    group.each([&](int k) { batch_.id[k][lane] = group.id(k); });
  }

  template <GroupShape Shape>
  void finish(int lane, GroupRef ref, bool constrained) const {
    Group<Shape> group(atoms_, ref);
    typename Group<Shape>::Vectors force{}, free_step{}, step{};
    group.each([&](int k) {
      group.v[k] = get(batch_.v[k], lane);
      force[k] = get(batch_.force[k], lane);
      free_step[k] = get(batch_.free_step[k], lane);
      step[k] = get(batch_.step[k], lane);
    });
    operation_.finish(atoms_, group, force, free_step, step, constrained);
  }

  GroupBatch batch_{};
  const StepKernels& kernels_;
  const AtomView atoms_;
  const dynamics::Integrate operation_;
};

}  // namespace

void for_each_group(Host& host, const AtomView& atoms, const dynamics::Integrate& operation) {
  if (operation.is_halted()) return;
  constexpr int chunk = 8 * GroupBatch::size;
  const int count = atoms.groups - atoms.general_groups;
#pragma omp parallel if (count > 4 * chunk)
  {
    BatchIntegrator integrator(*host.instructions.steps, atoms, operation);
#pragma omp for schedule(static, 1) nowait
    for (int first = 0; first < count; first += chunk) {
      integrator.integrate({atoms.group + first, atoms.group + std::min(count, first + chunk)});
    }
  }
  const EachGroup<dynamics::Integrate, true> general{atoms, operation};
  host.for_each(general.count(), general);
}

}  // namespace tessera::cpu
