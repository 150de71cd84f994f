// HIPPO's radial functions.
//
// A ladder is a sequence with g[n + 1] = -(1/r) dg[n]/dr. Those here are reduced: rung n is multiplied by r^(2n + 1),
// which turns Coulomb's ladder into (2n - 1)!!.
//
// With x = c r and s = k^2 + c^2, the kth cloud is the function whose Fourier transform is 4 pi c^2k / s^(k + 1).
// Damping and overlap are sums of clouds. Their closed forms for two different decay rates cancel as the cube of the
// rates' difference, so close rates are expanded about their mean square c^2, in eta = (difference of squares) / (2
// c^2).
#pragma once

#include "core/hippo/functions.hpp"

namespace tessera::hippo {

template <class Real, int Rungs>
struct Ladder {
  Real rung[Rungs];

  TESSERA_INLINE Real& operator[](int n) { return rung[n]; }
  TESSERA_INLINE const Real& operator[](int n) const { return rung[n]; }
};

/// The ladder whose rung n is make(n).
template <class Real, int Rungs, class Make>
TESSERA_INLINE Ladder<Real, Rungs> ladder_of(Make make) {
  Ladder<Real, Rungs> ladder;
  TESSERA_UNROLL
  for (int n = 0; n < Rungs; ++n) ladder[n] = make(n);
  return ladder;
}

/// (2n - 1)!!
TESSERA_INLINE constexpr float coulomb_rung(int n) {
  return n < 2 ? 1.0F : n == 2 ? 3.0F : n == 3 ? 15.0F : n == 4 ? 105.0F : 945.0F;
}

/// Of erfc(x) / r, with x = beta r.
template <int Rungs, class Real>
TESSERA_INLINE Ladder<Real, Rungs> screened_coulomb(Real x) {
  const Real x2 = x * x, gaussian = decay(lesser(x2, Real(longest_decay)));
  Ladder<Real, Rungs> ladder;
  ladder[0] = gaussian * scaled_erfc(x);
  Real step = Real(1.12837917F) * x * gaussian;
  TESSERA_UNROLL
  for (int n = 1; n < Rungs; ++n) {
    ladder[n] = mul_add(Real(static_cast<float>(2 * n - 1)), ladder[n - 1], step);
    step = step * (x2 + x2);
  }
  return ladder;
}

/// The first clouds of one decay rate, each times 2^k k!. What a caller does not use costs nothing.
template <class Real>
class Clouds {
 public:
  static constexpr int count = 12;

  TESSERA_INLINE explicit Clouds(Real rate_times_r) {
    const Real x = lesser(rate_times_r, Real(longest_decay)), x2 = x * x;
    bessel_[0] = decay(x);
    bessel_[1] = mul_add(x, bessel_[0], bessel_[0]);
    TESSERA_UNROLL
    for (int m = 2; m < count - 1; ++m) {
      bessel_[m] = mul_add(Real(static_cast<float>(2 * m - 1)), bessel_[m - 1], x2 * bessel_[m - 2]);
    }
    power_[0] = Real(1.0F);
    power_[1] = x;
    power_[2] = x2;
    TESSERA_UNROLL
    for (int m = 3; m < count; ++m) power_[m] = power_[m - 2] * x2;
  }

  TESSERA_INLINE Real rung(int k, int n) const {
    return k <= n ? power_[2 * k] * bessel_[n - k] : power_[2 * n + 1] * bessel_[k - n - 1];
  }

  /// Rung n of the sum of weight[m] times cloud First + m Step.
  template <int First, int Step, int Terms>
  TESSERA_INLINE Real sum(const Real (&weight)[Terms], int n) const {
    Real total = weight[Terms - 1] * bessel_[First + (Terms - 1) * Step - n - 1];
    TESSERA_UNROLL
    for (int m = Terms - 2; m >= 0; --m) {
      if (const int k = First + m * Step; k > n) total = mul_add(weight[m], bessel_[k - n - 1], total);
    }
    total = total * power_[2 * n + 1];
    TESSERA_UNROLL
    for (int m = 0; m < Terms; ++m) {
      if (const int k = First + m * Step; k <= n) total = mul_add(weight[m] * power_[2 * k], bessel_[n - k], total);
    }
    return total;
  }

  /// Rung n of what smearing one of two charges takes from Coulomb's ladder.
  TESSERA_INLINE Real penetration(int n) const {
    return mul_add(Real(0.5F) * power_[n == 0 ? 1 : 2], bessel_[n == 0 ? 0 : n - 1], bessel_[n]);
  }

 private:
  Real bessel_[count - 1];  // the reverse Bessel polynomials times exp(-x)
  Real power_[count];
};

/// 1 / (2^k k!)
TESSERA_INLINE constexpr float cloud_norm(int k) {
  double norm = 1;
  for (int m = 1; m <= k; ++m) norm /= 2 * m;
  return static_cast<float>(norm);
}

template <int K>
inline constexpr float norm_of_cloud = cloud_norm(K);

/// Two decay rates.
template <class Real>
struct Rates {
  Real first2, second2, inverse_mean, mean, eta2;

  TESSERA_INLINE Rates(Real first, Real second) : first2(first * first), second2(second * second) {
    const Real mean2 = Real(0.5F) * (first2 + second2), root = inverse_sqrt(mean2);
    // Newton's step, since the mean goes into an exponent.
    inverse_mean = root;
    mean = mean2 * root;
    mean = mul_add(Real(0.5F) * root, mul_add(-mean, mean, mean2), mean);
    const Real eta = Real(0.5F) * (second2 - first2) * (root * root);
    eta2 = eta * eta;
  }
};

/// What smearing both charges takes from Coulomb's ladder. `first` and `second` are the clouds of the two rates.
template <int Rungs, class Real>
TESSERA_INLINE Ladder<Real, Rungs> mutual_penetration(const Rates<Real>& rates, const Clouds<Real>& first,
                                                      const Clouds<Real>& second, Real r) {
  // Where the series' remainder equals the closed form's rounding error.
  const auto close = rates.eta2 < Real(0.01F);
  Ladder<Real, Rungs> ladder{};
  if (any(close)) {
    const Real e = rates.eta2, one = e * (Real(2.0F) - e), two = e * e * mul_add(Real(-2.0F), e, Real(3.0F));
    const Real weight[] = {Real(1.0F),
                           Real(norm_of_cloud<1>),
                           Real(norm_of_cloud<2>),
                           Real(norm_of_cloud<3>),
                           Real(norm_of_cloud<4>) * one,
                           Real(norm_of_cloud<5>) * one,
                           Real(norm_of_cloud<6>) * two,
                           Real(norm_of_cloud<7>) * two};
    const Clouds<Real> mean(rates.mean * r);
    TESSERA_UNROLL
    for (int n = 0; n < Rungs; ++n) ladder[n] = mean.template sum<0, 1>(weight, n);
  }
  if (!all(close)) {
    const Real a = rates.second2 * reciprocal(rates.second2 - rates.first2), b = Real(1.0F) - a;
    TESSERA_UNROLL
    for (int n = 0; n < Rungs; ++n) {
      const Real apart = mul_add(a * a, mul_add(b + b, first.rung(0, n), first.penetration(n)),
                                 b * b * mul_add(a + a, second.rung(0, n), second.penetration(n)));
      ladder[n] = select(close, ladder[n], apart);
    }
  }
  return ladder;
}

/// Of the overlap of two normalised orbitals exp(-a r) and exp(-b r), in nm.
template <class Real>
TESSERA_INLINE Ladder<Real, 6> overlap(Real a, Real b, Real r) {
  const Rates<Real> rates(a, b);
  // The series serves up to an eta^2 of 0.04, and up to 0.13 at short range, where the closed form cancels most.
  const auto close = rates.eta2 * lesser(greater(rates.mean * r, Real(2.3F)), Real(7.5F)) < Real(0.3F);
  // 16 (a b)^(5/2) / mean^6
  const Real product = a * b * (rates.inverse_mean * rates.inverse_mean);
  const Real size = Real(16.0F) * rates.inverse_mean * (product * product) * (product * inverse_sqrt(product));
  Ladder<Real, 6> ladder{};
  if (any(close)) {
    const Real e = rates.eta2, size2 = size * (e * e);
    const Real weight[] = {Real(norm_of_cloud<3>) * size, Real(2 * norm_of_cloud<5>) * (size * e),
                           Real(3 * norm_of_cloud<7>) * size2, Real(4 * norm_of_cloud<9>) * (size2 * e),
                           Real(5 * norm_of_cloud<11>) * (size2 * (e * e))};
    const Clouds<Real> mean(rates.mean * r);
    TESSERA_UNROLL
    for (int n = 0; n < 6; ++n) ladder[n] = mean.template sum<3, 2>(weight, n);
  }
  if (!all(close)) {
    const Clouds<Real> first(a * r), second(b * r);
    const Real mean2 = rates.mean * rates.mean,
               inverse_eta = (mean2 + mean2) * reciprocal(rates.second2 - rates.first2);
    const Real scale = Real(0.25F) * size * (inverse_eta * inverse_eta), half = Real(0.5F) * mean2;
    const Real of_first = half * reciprocal(rates.first2), of_second = half * reciprocal(rates.second2);
    TESSERA_UNROLL
    for (int n = 0; n < 6; ++n) {
      const Real odd = inverse_eta * (second.rung(0, n) - first.rung(0, n));
      const Real apart = scale * mul_add(of_first, first.rung(1, n), mul_add(of_second, second.rung(1, n), odd));
      ladder[n] = select(close, ladder[n], apart);
    }
  }
  return ladder;
}

/// Of the square of a function, times r.
template <class Real>
TESSERA_INLINE Ladder<Real, 6> squared(const Ladder<Real, 6>& s) {
  const Real twice = s[0] + s[0];
  return {{s[0] * s[0], twice * s[1], mul_add(twice, s[2], (s[1] + s[1]) * s[1]),
           mul_add(twice, s[3], Real(6.0F) * s[1] * s[2]),
           mul_add(twice, s[4], mul_add(Real(8.0F) * s[1], s[3], Real(6.0F) * s[2] * s[2])),
           mul_add(twice, s[5], mul_add(Real(10.0F) * s[1], s[4], Real(20.0F) * s[2] * s[3]))}};
}

}  // namespace tessera::hippo
