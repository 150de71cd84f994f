// What a file in core/bonded/forms/ must define. The build lists those files, and the fingerprint, the counts, the
// copies of molecules and the kernels of both back ends follow from them. `morse_bond.hpp` is the shortest example.
//
// A form is a struct that is named as its file is, with these members:
//
//   plural     What `tessera info` counts its terms as.
//   kind       Its `TupleKind`.
//   Term       A term as readers state it: `atoms`, and then its constants in the program's units.
//   Values<R>  The constants as kernels use them, in fours of type R: a float, or a vector pack on the CPU.
//   compile    `void compile(const Term&, TupleSink&)`, which gives the sink a tuple unless the term has no force.
//   forces     `void forces(values, coefficients, x, f, add_energy)`. `x` holds the atoms' positions in nm from any
//              nearby origin, and `f` receives their forces in kJ/mol/nm. `add_energy(term::Index, Real)` receives
//              kJ/mol, under an index that is known at compile time. It has no branches on the positions, since `Real`
//              may be a pack. Results are finite for any geometry; a force whose direction is undefined is zero.
//   bond       `ChemicalBond bond(const Term&)`, if its connectivity is that of a bond.
//
// A form may instead have:
//
//   Parameters   in place of `Values`, if it needs integers, such as an index into the table of `coefficients`.
//   compile_all  `void compile_all(const System&, TupleSink&)` in place of `compile`, if terms are merged.
//   Tuple        in place of `Values` and `forces`: another form, whose tuples it compiles to.
//   tag          its place in the fingerprint, if released checkpoints have one for it.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <limits>
#include <span>

#include "core/bonded/tuple_kind.hpp"
#include "core/system/energy.hpp"

namespace tessera {

/// A bond of any form, for all that needs only to know what holds a molecule together.
struct ChemicalBond {
  std::array<int, 2> atoms;
  double length, stiffness;                                         // at rest, in nm and kJ/mol/nm^2
  double breaking_force = std::numeric_limits<double>::infinity();  // kJ/mol/nm
};

template <class Form>
concept HasVectorLoop = requires {
  typename Form::template Values<float>;
};

template <class Form>
concept HasFormula = !requires {
  typename Form::Tuple;
};

template <class Form>
struct StoredParameters {
  using Type = typename Form::Parameters;
};
template <HasVectorLoop Form>
struct StoredParameters<Form> {
  using Type = typename Form::template Values<float>;
};
/// An entry of a form's parameter table. It has no padding, so that equal entries have equal bytes.
template <class Form>
using ParametersOf = typename StoredParameters<Form>::Type;

/// Takes the tuples that terms compile to.
class TupleSink {
 public:
  /// `reported` are the energies that such a tuple adds to.
  template <class Form>
  void add(const std::array<int, Form::kind.arity>& atoms, const ParametersOf<Form>& parameters,
           std::initializer_list<term::Index> reported) {
    add_tuple(Form::kind, atoms, std::as_bytes(std::span(&parameters, 1)), reported);
  }
  /// Returns where they start in the model's table. Equal lists are stored once.
  virtual int add_coefficients(std::span<const float> coefficients) = 0;
  /// Whether constraints take the place of a term. Every bond must be asked about once, in order.
  virtual bool is_constrained(Connectivity connectivity, std::span<const int> atoms) = 0;

 protected:
  ~TupleSink() = default;
  virtual void add_tuple(const TupleKind& kind, std::span<const int> atoms, std::span<const std::byte> parameters,
                         std::initializer_list<term::Index> reported) = 0;
};

inline float narrow(double value) { return static_cast<float>(value); }

/// Reports an energy under one of two indices. Vector loops give forces only, and report nothing.
template <class Flag, class Real, class AddEnergy>
TESSERA_INLINE void report_either(Flag second_applies, term::Index first, term::Index second, Real energy,
                                  AddEnergy& add_energy) {
  if constexpr (Scalar<Real>) second_applies != 0 ? add_energy(second, energy) : add_energy(first, energy);
}

}  // namespace tessera
