// The stages of the distributed convolution. Each reads straight from an inbox and writes straight to the outboxes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "comm/transport.hpp"
#include "core/numeric/batch.hpp"
#include "domain/mesh/influence.hpp"
#include "domain/mesh/line_fft.hpp"
#include "domain/mesh/mesh_routes.hpp"

namespace tessera {

/// Sends four points of the window to their slab, and clears them. A window's planes have a multiple of four points.
struct SendWindow {
  const Route* planes;
  int plane_fours;
  FourPoints<std::int32_t>* charge;
  Outboxes outboxes;

  TESSERA_INLINE void operator()(int i) const {
    const FourPoints<std::int32_t> quanta = charge[i];
    const Route route = planes[i / plane_fours];
    outbox<FourPoints<std::int32_t>>(outboxes, route.rank)[route.offset / 4 + i % plane_fours] = quanta;
    charge[i] = {};
  }
};

struct ReceiveWindow {
  const Route* planes;
  int plane_fours;
  Inbox inbox;
  FourPoints<float>* potential;

  TESSERA_INLINE void operator()(int i) const {
    const Route route = planes[i / plane_fours];
    potential[i] = inbox.from<FourPoints<float>>(route.rank)[route.offset / 4 + i % plane_fours];
  }
};

/// The real lines of a slab, as the windows of all ranks hold them.
struct SharedLines {
  const std::int32_t* first_run;
  const Run* runs;
  int length;
  Inbox inbox;
  Outboxes outboxes;

  /// Requires zero quanta.
  template <int Step>
  TESSERA_INLINE void read(int line, Batch<Step> batch, std::int32_t (&quanta)[batch_size]) const {
    for (int i = first_run[line], end = first_run[line + 1]; i < end; ++i) {
      const Run run = runs[i];
      std::int32_t held[batch_size] = {};
      const std::int32_t* const source = inbox.from<std::int32_t>(run.rank) + run.offset;
      for_held(run, batch, [&](int k, int offset) { held[k] = source[offset]; });
      batch.each([&](int k, int /*z*/) { quanta[k] = static_cast<std::int32_t>(std::int64_t{quanta[k]} + held[k]); });
    }
  }

  template <int Step>
  TESSERA_INLINE void write(int line, Batch<Step> batch, const float (&values)[batch_size]) const {
    for (int i = first_run[line], end = first_run[line + 1]; i < end; ++i) {
      const Run run = runs[i];
      float* const target = outbox<float>(outboxes, run.rank) + run.offset;
      for_held(run, batch, [&](int k, int offset) { target[offset] = values[k]; });
    }
  }

  template <int Step, class Visit>
  TESSERA_INLINE void for_held(const Run& run, Batch<Step> batch, Visit visit) const {
    batch.each([&](int k, int z) {
      if (const int offset = z - run.origin + (z < run.origin ? length : 0); offset < run.length) visit(k, offset);
    });
  }
};

/// The same on a lone rank, whose window is its slab. Writing the potential clears the charge.
struct OwnLines {
  int length;
  std::int32_t* charge;
  float* potential;

  template <int Step>
  TESSERA_INLINE void read(int line, Batch<Step> batch, std::int32_t (&quanta)[batch_size]) const {
    const std::int32_t* const source = charge + std::ptrdiff_t{line} * length;
    batch.each([&](int k, int z) { quanta[k] = source[z]; });
  }

  template <int Step>
  TESSERA_INLINE void write(int line, Batch<Step> batch, const float (&values)[batch_size]) const {
    const std::ptrdiff_t start = std::ptrdiff_t{line} * length;
    batch.each([&](int k, int z) {
      potential[start + z] = values[k];
      charge[start + z] = 0;
    });
  }
};

/// The rows of a wave along z and of its opposite. The zero wave is its own opposite, and names the Nyquist row there.
struct alignas(8) WaveRows {
  std::int32_t row, opposite;
};

/// Two real lines are transformed as one complex line and separated by symmetry. Each keeps length / 2 waves, since
/// the Nyquist wave has no weight. A group is a plane.
struct AlongZ {
  LineFft fft;
  const WaveRows* waves;
  int lines;  // per plane
  Complex* spectrum;

  template <class Bundle>
  TESSERA_INLINE int line(const Bundle& bundle, int lane) const {
    return bundle.group * lines + 2 * (bundle.first + lane);
  }
};

template <class Lines>
struct ForwardAlongZ : AlongZ {
  Lines real;
  float charge_per_quantum;

  template <class Bundle>
  TESSERA_INLINE void operator()(const Bundle& bundle) const {
    bundle.along(fft.length, [&](auto batch, int lane) {
      std::int32_t first[batch_size] = {}, second[batch_size] = {};
      real.read(line(bundle, lane), batch, first);
      real.read(line(bundle, lane) + 1, batch, second);
      batch.each([&](int k, int z) {
        bundle.set(z, lane, {static_cast<float>(first[k]), static_cast<float>(second[k])});
      });
    });
    transform<Direction::forward>(bundle, fft);
    const int depth = fft.length / 2;
    const float scale = 0.5F * charge_per_quantum;
    bundle.along(depth, [&](auto batch, int lane) {
      Complex* const target = spectrum + std::ptrdiff_t{line(bundle, lane)} * depth;
      batch.each([&](int /*k*/, int z) {
        const WaveRows rows = waves[z];
        const Complex wave = bundle.get(rows.row, lane),
                      mirrored = conjugate(bundle.get(z == 0 ? 0 : rows.opposite, lane));
        target[z] = scale * (wave + mirrored);
        target[depth + z] = scale * times_i(mirrored - wave);
      });
    });
  }
};

template <class Lines>
struct BackwardAlongZ : AlongZ {
  Lines real;

  template <class Bundle>
  TESSERA_INLINE void operator()(const Bundle& bundle) const {
    const int depth = fft.length / 2;
    bundle.along(depth, [&](auto batch, int lane) {
      const Complex* const source = spectrum + std::ptrdiff_t{line(bundle, lane)} * depth;
      Complex first[batch_size] = {}, second[batch_size] = {};
      batch.each([&](int k, int z) {
        first[k] = source[z];
        second[k] = source[depth + z];
      });
      batch.each([&](int k, int z) {
        const WaveRows rows = waves[z];
        const Complex even{first[k].re, second[k].re}, odd{-second[k].im, first[k].im};
        bundle.set(rows.row, lane, z == 0 ? even : even + odd);
        bundle.set(rows.opposite, lane, z == 0 ? Complex{} : even - odd);
      });
    });
    transform<Direction::backward>(bundle, fft);
    bundle.along(fft.length, [&](auto batch, int lane) {
      float first[batch_size] = {}, second[batch_size] = {};
      batch.each([&](int k, int z) {
        const Complex pair = bundle.get(z, lane);
        first[k] = pair.re;
        second[k] = pair.im;
      });
      real.write(line(bundle, lane), batch, first);
      real.write(line(bundle, lane) + 1, batch, second);
    });
  }
};

/// Lines along x or y whose rows come from or go to the slabs of other ranks.
struct SharedRows {
  const Route* rows;
  Inbox inbox;
  Outboxes outboxes;

  TESSERA_INLINE Complex read(int group, int row, int line) const {
    return inbox.from<Complex>(rows[row].rank)[rows[row].offset + group * rows[row].stride + line];
  }
  TESSERA_INLINE void write(int group, int row, int line, Complex value) const {
    const Route route = rows[row];
    outbox<Complex>(outboxes, route.rank)[route.offset + group * route.stride + line] = value;
  }
};

/// The same in this rank's own spectrum.
struct OwnRows {
  Complex* spectrum;
  int group_stride, row_stride;

  TESSERA_INLINE Complex read(int group, int row, int line) const {
    return spectrum[group * group_stride + row * row_stride + line];
  }
  TESSERA_INLINE void write(int group, int row, int line, Complex value) const {
    spectrum[group * group_stride + row * row_stride + line] = value;
  }
};

template <class Bundle, class Rows>
TESSERA_INLINE void read_rows(const Bundle& bundle, int length, const Rows& rows) {
  bundle.across(length,
                [&](int row, int lane) { bundle.set(row, lane, rows.read(bundle.group, row, bundle.first + lane)); });
}

template <class Bundle, class Rows>
TESSERA_INLINE void write_rows(const Bundle& bundle, int length, const Rows& rows) {
  bundle.across(length,
                [&](int row, int lane) { rows.write(bundle.group, row, bundle.first + lane, bundle.get(row, lane)); });
}

/// A group is a plane.
template <Direction Way, class Source, class Target>
struct AlongY {
  LineFft fft;
  Source source;
  Target target;

  template <class Bundle>
  TESSERA_INLINE void operator()(const Bundle& bundle) const {
    read_rows(bundle, fft.length, source);
    transform<Way>(bundle, fft);
    write_rows(bundle, fft.length, target);
  }
};

/// There and back, with the influence function between. A group is a row of y.
template <class Rows>
struct ConvolveAlongX {
  LineFft fft;
  Rows rows;
  InfluenceView influence;
  Wanted wanted;
  ExactSum* sums;

  template <class Bundle>
  TESSERA_INLINE void operator()(const Bundle& bundle) const {
    const int first = bundle.group * influence.depth + bundle.first;
    read_rows(bundle, fft.length, rows);
    transform<Direction::forward>(bundle, fft);
    if (wanted != Wanted::forces) {
      EvaluationTally tally{sums};
      bundle.across(fft.length, [&](int x, int lane) {
        influence.add_terms(x * influence.columns + first + lane, bundle.get(x, lane), wanted, tally);
      });
      tally.flush();
    }
    bundle.across(fft.length, [&](int x, int lane) {
      bundle.set(x, lane, influence.factor[x * influence.columns + first + lane] * bundle.get(x, lane));
    });
    transform<Direction::backward>(bundle, fft);
    write_rows(bundle, fft.length, rows);
  }
};

}  // namespace tessera
