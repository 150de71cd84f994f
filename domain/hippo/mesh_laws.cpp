#include "domain/hippo/mesh_laws.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "core/hippo/ewald.hpp"
#include "core/hippo/model.hpp"
#include "core/hippo/tables.hpp"

namespace tessera::hippo {
namespace {

constexpr double pi = std::numbers::pi, root_pi = 1 / std::numbers::inv_sqrtpi;

/// `screen` is an even function of u. Differences give its derivatives far more closely than floats hold them.
std::vector<ScreenPiece> tabulate(const std::function<double(double)>& screen) {
  constexpr double h = 1e-3;
  std::vector<ScreenPiece> pieces(ScreenPiece::count);
  for (int piece = 0; piece < ScreenPiece::count; ++piece) {
    const auto at = [&](int k) { return screen(std::abs(static_cast<double>(piece) / ScreenPiece::per_unit + k * h)); };
    pieces[piece] = {{static_cast<float>(at(0)), static_cast<float>((at(1) - at(-1)) / (2 * h)),
                      static_cast<float>((at(1) - 2 * at(0) + at(-1)) / (2 * h * h)),
                      static_cast<float>((at(2) - 2 * at(1) + 2 * at(-1) - at(-2)) / (12 * h * h * h))}};
  }
  return pieces;
}

/// Over all atoms of all copies.
double sum_over_atoms(const BackendSetup& setup, const std::function<double(const AtomType&)>& term) {
  double sum = 0;
  for (const std::int32_t species : setup.model.species_of_atom) sum += term(tables_of(setup.model).types[species]);
  return setup.copies * sum;
}

}  // namespace

MeshLaw electrostatic_law(const BackendSetup& setup) {
  const double beta = sums_of(setup.interactions).electrostatic.beta, width = 2 * beta * setup.interactions.cutoff;
  constexpr float quanta = 0x1p24F;  // a point holds 128 e
  return {spline_order, quanta, tabulate([&](double u) { return std::exp(-u * u / (width * width)); }), 0};
}

MeshLaw dispersion_law(const BackendSetup& setup) {
  const double beta = sums_of(setup.interactions).dispersion.beta, cutoff = setup.interactions.cutoff;
  const double strength = -pi * root_pi * beta * beta * beta / 3;
  // The influence function supplies Coulomb's law, which the screen undoes.
  const auto screen = [&](double u) {
    const double y = u / (2 * beta * cutoff), k = u / cutoff;
    const double shape = (1 - 2 * y * y) * std::exp(-y * y) + 2 * root_pi * y * y * y * std::erfc(y);
    return strength * shape * k * k / (4 * pi * units::coulomb);
  };
  double greatest = 1e-6;
  for (const AtomType& type : tables_of(setup.model).types) {
    greatest = std::max<double>(greatest, std::abs(type.amplitudes.dispersion));
  }
  const double total = sum_over_atoms(setup, [](const AtomType& type) { return type.amplitudes.dispersion; });
  return {spline_order, std::ldexp(1.0F, 22 - std::ilogb(greatest)), tabulate(screen), strength * total * total / 2};
}

SelfEnergies self_energies(const BackendSetup& setup) {
  const Sums& sums = sums_of(setup.interactions);
  const double beta = sums.electrostatic.beta, beta2 = beta * beta;
  const double squares = sum_over_atoms(setup, [&](const AtomType& type) {
    const Moments<float> moments = unpacked(type.dipole, type.quadrupole);
    const double charge = type.cloud.charge;
    double quadrupole = 0;
    for (const Float3& row : moments.row) quadrupole += norm2(vec_cast<double>(row));
    return charge * charge + 2 * beta2 / 3 * norm2(vec_cast<double>(moments.dipole)) + 1.6 * beta2 * beta2 * quadrupole;
  });
  const double amplitudes = sum_over_atoms(setup, [](const AtomType& type) {
    return static_cast<double>(type.amplitudes.dispersion) * type.amplitudes.dispersion;
  });
  const double net = setup.model.total_charge * setup.copies;
  return {-units::coulomb * beta / root_pi * squares, std::pow(sums.dispersion.beta, 6) / 12 * amplitudes,
          beta > 0 ? -units::coulomb * pi * net * net / (2 * beta2) : 0};
}

double self_field(double beta) { return 4 * beta * beta * beta / (3 * root_pi); }

}  // namespace tessera::hippo
