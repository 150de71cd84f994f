// The exchange's kernels on the root. They look atoms up by global index each time, so a migration changes nothing.
#pragma once

#include "core/numeric/early_start.hpp"
#include "domain/clients/previous_forces.hpp"

namespace tessera::exchange_steps {

/// What is known of a client in back-end memory.
struct ClientRecord {
  std::int64_t fault;  // a FaultLog's word, whose kind is a ClientFault's
  std::int64_t nanoseconds;
};

/// Times a client's work on the device, where replayed graphs leave no place for events.
struct Timer {
  static constexpr bool starts_in_turn = true;
  std::int64_t* last;
  ClientRecord* charged;  // null to restart

  TESSERA_INLINE void operator()(int /*item*/) const {
#ifdef __CUDA_ARCH__
    if (last == nullptr) return;
    std::int64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    if (charged != nullptr) charged->nanoseconds += now - *last;
    *last = now;
#endif
  }
};

/// Where a client's values and results are, in one evaluation. What it has not asked for is null.
struct ClientBuffers {
  int read, total, pushed;
  tessera_moment* moment;
  Double3 *positions, *velocities, *total_forces;
  Int3* images;
  tessera_result* result;
  Double3* forces;

  /// Sets the values of a read atom.
  TESSERA_INLINE void write(int entry, const Cell& cell, const Vec3<bool>& open, const Unwrapped& at,
                            const Float3& velocity) const {
    if (positions != nullptr) positions[entry] = cell((1 / counts_per_edge) * vec_cast<double>(at));
    if (images != nullptr) {
      images[entry] =
          vec_cast<std::int32_t>(Long3{open.x ? 0 : at.x >> 32, open.y ? 0 : at.y >> 32, open.z ? 0 : at.z >> 32});
    }
    if (velocities != nullptr) velocities[entry] = vec_cast<double>(velocity);
  }
};

/// False for NaN.
TESSERA_INLINE bool is_usable(double size) { return size < 1e60; }

TESSERA_INLINE Float3 in_quanta(const Double3& force) { return vec_cast<float>(double{quanta_per_force} * force); }

/// Writes the values of the root's own atoms. Those of other ranks arrive by `ClientMessages`.
struct Collect {
  static constexpr bool starts_in_turn = true;  // it follows the integrator
  AtomView atoms;
  ClientBuffers buffers;
  const std::int32_t *read, *total;
  const previous::Header* kept;
  const std::int32_t* halted;
  Timer timer;
  double dt;
  int steps_on, purpose;
  Vec3<bool> open;

  int count() const { return greater(1, greater(buffers.read, buffers.total_forces != nullptr ? buffers.total : 0)); }

  TESSERA_INLINE void operator()(int entry) const {
    const std::int64_t step = *atoms.faults.clock + steps_on;
    if (entry == 0) {
      timer(0);
      *buffers.moment = moment(step);
    }
    if (buffers.total_forces != nullptr && entry < buffers.total) {
      buffers.total_forces[entry] = kept->serves(step) ? vec_cast<double>(kept->of(total[entry])) : Double3{};
    }
    if (entry >= buffers.read) return;
    const int atom = find_owned(atoms.index, atoms.identity, atoms.home_atoms, read[entry]);
    if (atom < 0) return;
    buffers.write(entry, atoms.matrices->cell, open, unwrapped(atoms.particle[atom].position, atoms.anchor[atom]),
                  atoms.velocity[atom].value);
  }

  TESSERA_INLINE tessera_moment moment(std::int64_t step) const {
    const Cell cell = atoms.matrices->cell;
    return {
        step,
        static_cast<double>(step) * dt,
        {{open.x ? 0 : cell.ax, 0, 0}, {cell.bx, open.y ? 0 : cell.by, 0}, {cell.cx, cell.cy, open.z ? 0 : cell.cz}},
        halted != nullptr && *halted != 0 ? TESSERA_TRIAL : purpose,
        kept->serves(step) ? 1 : 0};
  }
};

/// Checks a client's results, adds its forces to the root's atoms, and leaves the results zero.
struct Deliver {
  AtomView atoms;
  ClientBuffers buffers;
  const std::int32_t* pushed;
  const std::int32_t* halted;
  ClientRecord* record;
  Timer timer;
  int steps_on;
  bool tallied;
  int clients;  // that are called in this evaluation

  int count() const { return greater(1, buffers.pushed); }

  TESSERA_INLINE void operator()(int entry, EvaluationTally& tally) const {
    let_next_kernels_start();
    if (entry == 0) take_result(tally);
    if (entry >= buffers.pushed) return;
    const Double3 force = buffers.forces[entry];
    buffers.forces[entry] = {};
    const std::int32_t id = pushed[entry];
    if (!is_usable(norm2(force))) return report(ClientFault::Kind::force, id < 0 ? ~id : id);
    const int atom = id < 0 ? -1 : find_owned(atoms.index, atoms.identity, atoms.home_atoms, id);
    if (atom >= 0) atoms.forces.add_one_of(static_cast<float>(clients) * buffers.pushed, atom, in_quanta(force));
  }

  TESSERA_INLINE void take_result(EvaluationTally& tally) const {
    timer(0);
    const tessera_result result = *buffers.result;
    *buffers.result = {};
    const auto& w = result.virial;
    const Symmetric<double> virial{
        {w[0][0], w[1][1], w[2][2], (w[0][1] + w[1][0]) / 2, (w[0][2] + w[2][0]) / 2, (w[1][2] + w[2][1]) / 2}};
    double size = std::abs(result.energy);
    for (const double component : virial.value) size += std::abs(component);
    if (result.error != 0) return report(ClientFault::Kind::code, static_cast<std::int32_t>(result.error & 0x7fffffff));
    if (!is_usable(size)) return report(ClientFault::Kind::energy, 0);
    if (!tallied) return;
    tally.add(term::external, result.energy);
    tally.add(term::virial, virial);
  }

  TESSERA_INLINE void report(ClientFault::Kind kind, std::int32_t detail) const {
    if (halted != nullptr && *halted != 0) return;
    FaultLog{&record->fault, atoms.faults.clock}.report(static_cast<Fault::Kind>(kind), detail, steps_on);
  }
};

}  // namespace tessera::exchange_steps
