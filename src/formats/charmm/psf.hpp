// What a PSF lists, in any of its dialects, before parameters are assigned.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/system.hpp"
#include "src/formats/source.hpp"

namespace tessera::charmm {

struct Psf {
  template <std::size_t Arity>
  struct Tuple {
    std::array<int, Arity> atoms;
    std::int64_t line;
  };
  struct Type {
    std::string name;  // in upper case; may be a number that a MASS record resolves
    int first_atom;
    std::int64_t line;
  };

  /// Has the atoms, residues, lone pairs and explicit exclusions. An atom's `lj_type` is an index into `types`.
  System system;
  std::vector<Type> types;
  std::vector<Tuple<2>> bonds;
  std::vector<Tuple<3>> angles;
  std::vector<Tuple<4>> dihedrals, impropers;
  std::vector<Tuple<8>> cross_terms;
};

bool is_psf(std::string_view bytes);
Psf parse_psf(const Source& source);

}  // namespace tessera::charmm
