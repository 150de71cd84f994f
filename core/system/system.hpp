// What readers produce: a molecular system in the program's units, with atoms numbered from zero.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/bonded/restraint_tails.hpp"
#include "core/bonded/terms.hpp"
#include "core/constraints/site.hpp"
#include "core/geometry/cell.hpp"
#include "core/system/custom_forces.hpp"
#include "core/system/perturbed_law.hpp"
#include "core/system/settings.hpp"

namespace tessera {

/// The most atoms in a run, copies included. Sums of energies stay in range below it.
inline constexpr std::int64_t max_atoms = 250'000'000;
inline constexpr int max_lj_types = 4096;

/// The most atoms, copies included, whose charges or types may depend on lambda.
inline constexpr int max_perturbed_atoms = 2000;

enum class Family : std::uint8_t { amber, charmm, gromacs, openmm };

class NonbondedParameters;

struct System {
  struct Atom {
    std::string name;
    int residue = 0;  // index into `residues`
    int lj_type = 0;
    double mass = 0;  // zero for a virtual site, or for an atom that never moves
    double charge = 0;
    bool hydrogen = false;  // by element, type or name, since masses may be repartitioned
    Vec3<bool> frozen{};    // the axes along which it cannot move, unless they are all three
  };
  struct Residue {
    std::string name, segment;
    int number = 0;                     // as the user knows it
    char chain = ' ', insertion = ' ';  // as in a PDB file
  };
  /// U = c12 / r^12 - c6 / r^6.
  struct LennardJones {
    double c6 = 0, c12 = 0;
  };
  /// energy[i * size + j] is the value at phi = -pi + 2 pi i / size and psi = -pi + 2 pi j / size.
  struct CorrectionMap {
    int size;
    std::vector<double> energy;
  };
  struct Constraint {
    std::array<int, 2> atoms;
    double length;
  };
  /// A water molecule and its rigid geometry. Its bonds and angle, if the file has any, are listed like all others.
  struct Water {
    std::array<int, 3> atoms;  // oxygen first
    double oh, hh;
    bool always_rigid = false;  // the file has no flexible form of it
  };
  /// Its parents may be sites too.
  struct VirtualSite {
    int atom;
    std::array<int, 3> parents;  // -1 where the rule needs fewer
    SiteRule rule;
    /// For any number of parents. These then follow the first, in place of the other two.
    std::vector<WeightedParent> weighted_parents;
    bool unit_arms = false;  // the rule takes the directions of r1 and r2, and not their lengths

    std::vector<int> all_parents() const;
  };
  /// U = sum over axes of k/2 (x - reference)^2. With a radius, U = k/2 (d - |radius|)^2 beyond a positive one or
  /// within a negative one. There d is the distance along the axes that have a k, which must be the same for all of
  /// them.
  struct PositionRestraint {
    int atom;
    Double3 k;
    std::optional<Double3> reference;  // the starting position if absent
    double radius = 0;                 // nm
    /// 0 or 1 if it belongs to the state A or B alone, and so fades with the restraints' lambda. Otherwise -1.
    std::int8_t end_state = -1;
  };
  /// Zero from `lower` to `upper` and k/2 d^2 at d outside, for a distance, an angle or a dihedral.
  struct Restraint {
    int arity;
    std::array<int, 4> atoms;
    double k, lower, upper;
    RestraintTails tails;
    /// If it is not zero, U = k (1 - cos(multiplicity (angle - lower))) instead. The angle is that between the vectors
    /// from the first atom to the second and from the third to the fourth, or with two atoms that from the z axis.
    int multiplicity = 0;
    /// Further pairs of a distance restraint. The distance is then (sum of r^-6)^(-1/6) over all its pairs.
    std::vector<int> more_atoms;
    bool is_nmr = false;  // k is yet to be multiplied by the option nmr-force-constant

    std::vector<int> all_atoms() const;
    /// Whether its atoms come in pairs, whose places relative to each other do not matter.
    bool is_of_pairs() const { return multiplicity != 0 || !more_atoms.empty(); }
    /// Whether it is a parabola on each side of its bounds, in a distance, an angle or a dihedral.
    bool is_plain() const { return tails == RestraintTails{} && !is_of_pairs(); }
  };
  /// State B of an atom. Its pairs get a soft core even if only its mass changes, as in GROMACS.
  struct PerturbedAtom {
    int atom, lj_type;
    double mass, charge;
  };

  /// If it is a chemical bond, `terms` has that too, with the length of state A and no force.
  struct PerturbedTerm {
    int arity;
    std::array<int, 4> atoms;
    PerturbedLaw law;
  };

  /// Like a `Pair14`, whose energy is mixed from those in the two states.
  struct PerturbedPair {
    std::array<int, 2> atoms;
    EndValues charge_product;
    std::array<LennardJones, 2> lj;
    bool has_soft_core;
    double c4 = 0;  // in both states
  };

  /// The Monte Carlo barostat of an OpenMM System.
  struct Barostat {
    std::string source;  // such as "the MonteCarloBarostat at system.xml:90"
    double pressure = 0, temperature = 0;
    int every = 0;            // steps
    std::string coupling;     // a value of the option pressure-coupling
    std::string unsupported;  // what it asks for that cannot be done, if anything
  };
  /// Settings that the file itself states or that its force field expects. Options override them.
  struct Preferences {
    std::optional<Electrostatics> electrostatics;
    std::optional<LjModifier> lj_modifier;
    std::optional<double> cutoff, switch_distance, rf_dielectric;
    std::optional<bool> dispersion_correction, constrain_hydrogen_bonds, rigid_water;
    std::optional<double> relative_permittivity, dt, compressibility;
    std::optional<bool> rf_excluded_pairs, lj_pme;
    bool is_open = false;  // there is a cutoff, and yet no axis is periodic
    std::string source;    // completes "chosen because ..." in the log
  };

  Family family = Family::amber;
  std::vector<Atom> atoms;
  std::vector<Residue> residues;
  bool unnamed = false;  // no file has named the atoms, so `residues` only tell water from the rest
  int lj_types = 0;
  std::vector<LennardJones> lj;  // lj_types^2, symmetric
  std::vector<double> c4;        // likewise, or empty: pairs within the cutoff also have U = -c4 / r^4

  BondedTerms terms;
  std::vector<std::array<int, 2>> exclusions;  // every pair left out of the nonbonded sum; any order, repeats allowed
  std::vector<CorrectionMap> correction_maps;
  std::shared_ptr<const NonbondedParameters> nonbonded;  // null for point charges and Lennard-Jones terms

  std::vector<Constraint> constraints;  // those that the file demands whatever the options say
  std::vector<Water> waters;
  std::vector<VirtualSite> sites;
  std::vector<PositionRestraint> position_restraints;
  std::vector<Restraint> restraints;
  CustomForces custom;

  // What differs in state B. All else describes state A, or both.
  std::vector<PerturbedAtom> perturbed_atoms;  // in order of their atoms
  std::vector<PerturbedTerm> perturbed_terms;
  std::vector<PerturbedPair> perturbed_pairs;
  std::vector<Constraint> perturbed_constraints;

  std::optional<Cell> cell;  // that of the coordinate file overrides it
  Preferences preferences;
  std::optional<Barostat> barostat;
  std::optional<double> thermostat_temperature;  // K, of an OpenMM System's Andersen thermostat
  std::vector<std::string> notes;                // for the log: overridden parameters, unused data
  std::vector<std::string> tested_macros;        // those that a GROMACS topology asks about, in order of name
  std::string element_mismatch;                  // says where the coordinates have other elements, if they do

  bool has_state_b() const;
};

struct Coordinates {
  std::vector<Double3> positions;
  std::vector<Double3> velocities;  // empty if the file has none
  std::vector<std::string> names;   // empty if the file has none
  std::optional<Cell> cell;
  std::map<std::string, double> parameters;  // an OpenMM State's
  std::vector<System::Residue> residues;     // empty if the file has none
  std::vector<int> residue_of_atom;          // indices into `residues`
  std::vector<std::string> elements;         // a PDB file's symbols, which may be blank
  std::string stored_names;                  // a checkpoint's; see src/formats/atom_names.hpp
  std::vector<std::string> notes;            // for the log
};

/// The most atoms that constraints and virtual sites may tie together.
inline constexpr int max_group_atoms = 12;
/// The longest chain of virtual sites that are each built on the one before.
inline constexpr int max_site_depth = 8;

/// "atom 17 (HB2 of ALA 2)", counting from one as users do. An index past the end names a copy's atom.
std::string describe_atom(const System& system, std::int64_t atom);

/// "atom 1 (...), atom 2 (...) and atom 3 (...)". A long list is cut short.
std::string describe_atoms(const System& system, std::span<const int> atoms);

}  // namespace tessera
