#include "src/formats/charmm/psf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "core/numeric/units.hpp"
#include "src/formats/text.hpp"

namespace tessera::charmm {
namespace {

/// Donors, acceptors, groups, molecule numbers, and the flags by which CHARMM generated the angles and dihedrals that
/// the file lists.
constexpr std::array<std::string_view, 5> sections_without_energy = {"NDON", "NACC", "NGRP", "MOLNT", "AUTOGEN"};

/// A line such as "  12  3 !NUMLP NUMLPH".
struct Header {
  std::string tag;
  std::vector<int> counts;
};

std::optional<Header> parse_header(std::string_view line) {
  const std::size_t mark = line.find('!');
  if (mark == std::string_view::npos) return std::nullopt;
  std::string_view after = line.substr(mark + 1);
  const std::string_view tag = take_word(after);
  Header header{upper_case(tag.substr(0, tag.find_first_of(":,"))), {}};
  for (const std::string_view field : words(line.substr(0, mark))) {
    const std::optional<int> count = parse_integer(field);
    if (!count || *count < 0) return std::nullopt;
    header.counts.push_back(*count);
  }
  return header.counts.empty() ? std::nullopt : std::optional(header);
}

/// The site lies `distance` from its first parent and at `angle` to the second, or to the midpoint of the second and
/// third if `distance` is negative. `dihedral` turns it about that axis, from the third.
SiteRule relative_rule(double distance, double angle, double dihedral) {
  const double r = std::abs(distance), third = distance < 0 ? 0.5 : 0;
  const double across = r * std::sin(angle);
  return {
      SiteKind::local_frame,
      {0, 0, 1 - third, third, 0, 1, r * std::cos(angle), across * std::cos(dihedral), -across * std::sin(dihedral)}};
}

class PsfParser {
 public:
  explicit PsfParser(const Source& source) : cursor_(source) {}

  Psf parse() {
    std::string flags;
    while (trimmed(flags).empty()) flags = upper_case(cursor_.require("the header"));
    if (flags.find("DRUDE") != std::string::npos) cursor_.fail("Drude particles are not supported");
    while (cursor_.next()) {
      if (const std::optional<Header> header = parse_header(cursor_.current())) read_section(*header);
    }
    for (const char* tag : {"NATOM", "NBOND", "NTHETA", "NPHI", "NIMPHI"}) {
      if (!seen_.contains(tag)) cursor_.fail(fmt::format("the file has no !{} section; is it cut off?", tag));
    }
    if (flags.find("CMAP") != std::string::npos && !seen_.contains("NCRTERM") && has_inner_amino_acid()) {
      cursor_.fail("the header says CMAP, but the file has no !NCRTERM section; is it cut off?");
    }
    return std::move(psf_);
  }

 private:
  void read_section(const Header& header) {
    const int count = header.counts[0];
    tag_ = header.tag;
    if (tag_ != "NATOM" && !seen_.contains("NATOM")) return;  // the title
    if (!seen_.insert(tag_).second) cursor_.fail(fmt::format("a second !{} section", tag_));
    if (tag_ == "NATOM") {
      read_atoms(count);
    } else if (tag_ == "NBOND") {
      read_tuples(count, psf_.bonds);
    } else if (tag_ == "NTHETA") {
      read_tuples(count, psf_.angles);
    } else if (tag_ == "NPHI") {
      read_tuples(count, psf_.dihedrals);
    } else if (tag_ == "NIMPHI") {
      read_tuples(count, psf_.impropers);
    } else if (tag_ == "NCRTERM") {
      read_tuples(count, psf_.cross_terms);
    } else if (tag_ == "NNB") {
      read_exclusions(count);
    } else if (tag_ == "NUMLP") {
      read_lone_pairs(count, header.counts.back());
    } else if (count > 0 && std::ranges::count(sections_without_energy, tag_) == 0) {
      cursor_.fail(fmt::format("the section {} is not supported", in_quotes("!" + tag_)));
    }
  }

  /// The next field of the section, on whatever line.
  std::string_view next_field() {
    while (true) {
      if (const std::string_view field = take_word(unread_); !field.empty()) return field;
      unread_ = next_line();
    }
  }

  std::string_view next_line() {
    while (cursor_.next() && !parse_header(cursor_.current())) {
      if (!trimmed(cursor_.current()).empty()) return cursor_.current();
    }
    cursor_.fail(fmt::format("the !{} section has fewer entries than its header says; is the file cut off?", tag_));
  }

  void expect_end() {
    LineCursor ahead = cursor_;
    while (trimmed(unread_).empty() && ahead.next() && ahead.current().find('!') == std::string_view::npos) {
      unread_ = ahead.current();
    }
    if (parse_integer(take_word(unread_))) {
      ahead.fail(fmt::format("the !{} section has more entries than its header says", tag_));
    }
    unread_ = {};
  }

  int next_atom() {
    const int number = cursor_.integer(next_field(), "an atom number");
    if (number < 1 || number > std::ssize(psf_.system.atoms)) cursor_.fail(fmt::format("there is no atom {}", number));
    return number - 1;
  }

  void read_atoms(int count) {
    if (count < 1 || count > max_atoms) cursor_.fail(fmt::format("expected 1 to {} atoms, found {}", max_atoms, count));
    System& system = psf_.system;
    std::map<std::string, int, std::less<>> type_indices;
    std::array<std::string_view, 3> residue;
    int fixed = 0;
    for (int atom = 0; atom < count; ++atom) {
      std::vector<std::string_view> f = words(next_line());
      // The segment may be blank, which puts the charge where the type would be.
      if (f.size() > 6 && f[5].find('.') != std::string_view::npos && parse_real(f[5])) f.insert(f.begin() + 1, "");
      if (f.size() < 8) cursor_.fail("expected an atom's number, segment, residue, names, type, charge and mass");
      if (const std::array labels{f[1], f[2], f[3]}; labels != residue) {
        residue = labels;
        const int number = parse_integer(f[2].substr(0, f[2].find_last_of("0123456789") + 1)).value_or(0);
        system.residues.push_back({std::string(f[3]), std::string(f[1]), number});
      }
      const auto [type, added] = type_indices.try_emplace(upper_case(f[5]), psf_.types.size());
      if (added) psf_.types.push_back({type->first, atom, cursor_.line});
      const double charge = cursor_.real(f[6], "a charge"), mass = cursor_.real(f[7], "a mass");
      if (mass < 0) cursor_.fail("the mass is negative");
      if (type->first.starts_with("DRUD") || (f[4].starts_with('D') && mass > 0 && mass < 0.9)) {
        cursor_.fail(fmt::format("Drude particles such as {} are not supported", in_quotes(f[4])));
      }
      system.atoms.push_back(
          {std::string(f[4]), static_cast<int>(system.residues.size()) - 1, type->second, mass, charge});
      fixed += static_cast<int>(f.size() > 8 && f[8] == "1");
    }
    if (fixed > 0) {
      system.notes.push_back(fmt::format("{} marks {} atoms as fixed; as in NAMD, they move", cursor_.file, fixed));
    }
    expect_end();
  }

  template <std::size_t Arity>
  void read_tuples(int count, std::vector<Psf::Tuple<Arity>>& tuples) {
    for (int n = 0; n < count; ++n) {
      std::array<int, Arity> atoms{};
      for (std::size_t k = 0; k < Arity; ++k) {
        atoms[k] = next_atom();
        // A cross-term is two dihedrals, which share atoms.
        if (std::count(atoms.begin() + k / 4 * 4, atoms.begin() + k, atoms[k]) > 0)
          cursor_.fail("an atom is named twice");
      }
      tuples.push_back({atoms, cursor_.line});
    }
    expect_end();
  }

  /// The partners of all atoms, then for each atom where its own end.
  void read_exclusions(int count) {
    if (count == 0) return;
    std::vector<int> partners;
    while (std::ssize(partners) < count) partners.push_back(next_atom());
    int first = 0;
    for (int atom = 0; atom < std::ssize(psf_.system.atoms); ++atom) {
      const int end = cursor_.integer(next_field(), "an index into the exclusions");
      if (end < first || end > count) cursor_.fail("the index into the exclusions is out of order");
      for (; first < end; ++first) {
        if (partners[first] != atom) psf_.system.exclusions.push_back({atom, partners[first]});
      }
    }
    expect_end();
  }

  void read_lone_pairs(int count, int listed_atoms) {
    struct Record {
      Place place;
      int hosts, first;  // `first` points at the lone pair itself, which its hosts follow
      SiteRule rule;
    };
    std::vector<Record> records;
    while (std::ssize(records) < count) {
      const int hosts = cursor_.integer(next_field(), "a lone pair's number of hosts");
      const int first = cursor_.integer(next_field(), "an index into the hosts");
      const bool weighted = upper_case(next_field()) != "F";
      std::array<double, 3> v{};
      for (double& value : v) value = cursor_.real(next_field(), "a lone pair's parameter");
      if (weighted || v[0] == 0 || (hosts != 3 && (hosts != 2 || v[1] != 0))) {
        cursor_.fail("of lone pairs, only relative, bisector and unscaled collinear ones are supported");
      }
      if (first < 1 || first > listed_atoms - hosts) cursor_.fail("the index into the hosts is out of range");
      const double distance = v[0] * units::angstrom;
      records.push_back({cursor_.place(), hosts, first - 1,
                         hosts == 2 ? SiteRule{SiteKind::fixed_distance, {1, 0, -distance}}
                                    : relative_rule(distance, v[1] * units::degree, v[2] * units::degree)});
    }
    std::vector<int> atoms;
    while (count > 0 && std::ssize(atoms) < listed_atoms) atoms.push_back(next_atom());
    for (const Record& record : records) {
      const auto own = std::span(atoms).subspan(record.first, record.hosts + 1);
      if (std::set(own.begin(), own.end()).size() != own.size()) record.place.fail("the lone pair names an atom twice");
      psf_.system.sites.push_back({own[0], {own[1], own[2], record.hosts == 3 ? own[3] : -1}, record.rule});
    }
    expect_end();
  }

  /// Whether some residue has peptide bonds on both sides, and so would have a cross-term.
  bool has_inner_amino_acid() const {
    const std::vector<System::Atom>& atoms = psf_.system.atoms;
    std::vector<int> peptide_bonds(psf_.system.residues.size());
    return std::ranges::any_of(psf_.bonds, [&](const Psf::Tuple<2>& bond) {
      const System::Atom &a = atoms[bond.atoms[0]], &b = atoms[bond.atoms[1]];
      const bool peptide = a.residue != b.residue && std::min(a.name, b.name) == "C" && std::max(a.name, b.name) == "N";
      return peptide && (++peptide_bonds[a.residue] > 1 || ++peptide_bonds[b.residue] > 1);
    });
  }

  LineCursor cursor_;
  std::string_view unread_;  // of the current line
  std::string tag_;
  std::set<std::string, std::less<>> seen_;
  Psf psf_;
};

}  // namespace

bool is_psf(std::string_view bytes) { return upper_case(take_word(bytes).substr(0, 4)) == "PSF"; }

Psf parse_psf(const Source& source) { return PsfParser(source).parse(); }

}  // namespace tessera::charmm
