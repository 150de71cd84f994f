#include "src/formats/output/structure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "core/numeric/units.hpp"
#include "src/formats/amber/restart.hpp"
#include "src/formats/output/file.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

/// Collects text, and writes it a block at a time.
class Page {
 public:
  explicit Page(const std::filesystem::path& path) : file_(path) { file_.cut_back(0); }

  template <class... Values>
  void print(fmt::format_string<Values...> format, Values&&... values) {
    constexpr std::size_t block_bytes = std::size_t{1} << 20;
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
    if (text_.size() > block_bytes) file_.append(std::exchange(text_, {}));
  }

  /// Each component in exactly `width` columns.
  void columns(const Double3& vector, int width, int most_decimals) {
    for (int axis = 0; axis < 3; ++axis) {
      std::string field;
      int decimals = most_decimals;
      do {
        if (decimals < 0) {
          throw OutputError(fmt::format("cannot write {}: {:g} does not fit the format's {} columns",
                                        file_.path().string(), vector[axis], width));
        }
        field = fmt::format("{:#{}.{}f}", vector[axis], width, decimals--);
      } while (std::ssize(field) > width);
      text_ += field;
    }
  }

  void finish() {
    file_.append(text_);
    file_.sync();
  }

 private:
  OutputFile file_;
  std::string text_;
};

struct Label {
  std::string_view atom, residue, segment;
  std::int64_t residue_number;
  char chain = ' ', insertion = ' ';
  bool ends_molecule;
};

/// Residues of later copies are numbered on from the first's. Without residues, each molecule is one.
Label label_of(const Structure& structure, std::int64_t index) {
  const std::int64_t count = std::ssize(structure.atoms), copy = index / count, at = index % count;
  const System::Atom& atom = structure.atoms[at];
  const std::span<const int> molecules = structure.molecule_of_atom;
  const bool named = !structure.residues.empty();
  Label label{.atom = atom.name.empty() ? std::string_view("X") : atom.name,
              .residue = "UNK",
              .residue_number = molecules[at] + 1 + copy * (molecules.back() + 1),
              .ends_molecule = at + 1 == count || (molecules[at + 1] != molecules[at] &&
                                                   (!named || structure.atoms[at + 1].residue != atom.residue))};
  if (!named) return label;
  const System::Residue& residue = structure.residues[atom.residue];
  if (!residue.name.empty()) label.residue = residue.name;
  label.segment = residue.segment;
  label.chain = residue.chain;
  label.insertion = residue.insertion;
  label.residue_number = residue.number + copy * std::ssize(structure.residues);
  return label;
}

/// A number that fits the columns of `modulus - 1`, counting a minus sign.
std::int64_t wrapped_number(std::int64_t number, std::int64_t modulus) {
  return number % (number < 0 ? modulus / 10 : modulus);
}

void print_pdb(Page& page, const Structure& structure) {
  page.print("TITLE     Written by tessera at t= {:.15g} ps\n", structure.time);
  if (structure.cell) {
    page.print("CRYST1");
    page.columns((1 / units::angstrom) * edge_lengths(*structure.cell), 9, 3);
    page.columns(edge_degrees(*structure.cell), 7, 2);
    page.print(" P 1           1\n");
  }
  for (std::int64_t index = 0; index < std::ssize(structure.positions); ++index) {
    const Label label = label_of(structure, index);
    const std::string name = (label.atom.size() < 4 ? " " : "") + std::string(label.atom);
    page.print("ATOM  {:5} {:<4.4} {:<4.4}{}{:4}{}   ", wrapped_number(index + 1, 100'000), name, label.residue,
               label.chain, wrapped_number(label.residue_number, 10'000), label.insertion);
    page.columns((1 / units::angstrom) * structure.positions[index], 8, 3);
    page.print("  1.00  0.00      {:<4.4}    \n{}", label.segment, label.ends_molecule ? "TER\n" : "");
  }
  page.print("END\n");
}

void print_gro(Page& page, const Structure& structure) {
  page.print("Written by tessera at t= {:.15g}\n{:5}\n", structure.time, structure.positions.size());
  for (std::int64_t index = 0; index < std::ssize(structure.positions); ++index) {
    const Label label = label_of(structure, index);
    page.print("{:5}{:<5.5}{:>5.5}{:5}", wrapped_number(label.residue_number, 100'000), label.residue, label.atom,
               wrapped_number(index + 1, 100'000));
    page.columns(structure.positions[index], 8, 3);
    if (!structure.velocities.empty()) page.columns(structure.velocities[index], 8, 4);
    page.print("\n");
  }
  const Cell cell = structure.cell.value_or(Cell{});
  std::vector<double> box = {cell.ax, cell.by, cell.cz};
  if (cell.bx != 0 || cell.cx != 0 || cell.cy != 0) box.insert(box.end(), {0, 0, cell.bx, 0, cell.cx, cell.cy});
  page.print(" {:9.5f}\n", fmt::join(box, " "));
}

void print_amber_restart(Page& page, const Structure& structure) {
  const auto print_pairs = [&](std::span<const Double3> vectors, double unit) {
    for (std::size_t index = 0; index < vectors.size(); ++index) {
      page.columns((1 / unit) * vectors[index], 12, 7);
      if (index % 2 == 1 || index + 1 == vectors.size()) page.print("\n");
    }
  };
  page.print("Written by tessera\n{:5}{:15.7e}\n", structure.positions.size(), structure.time);
  print_pairs(structure.positions, units::angstrom);
  print_pairs(structure.velocities, amber_velocity_unit);
  if (!structure.cell) return;
  print_pairs(std::array{(1 / units::angstrom) * edge_lengths(*structure.cell), edge_degrees(*structure.cell)}, 1);
}

struct Format {
  std::string_view extension;
  void (*print)(Page&, const Structure&);
};

constexpr Format formats[] = {
    {".pdb", print_pdb},
    {".gro", print_gro},
    {".rst7", print_amber_restart},
    {".rst", print_amber_restart},
    {".inpcrd", print_amber_restart},
};

const Format* format_of(const std::filesystem::path& path) {
  const std::string extension = upper_case(path.extension().string());
  const auto* found =
      std::ranges::find(formats, extension, [](const Format& format) { return upper_case(format.extension); });
  return found == std::end(formats) ? nullptr : found;
}

}  // namespace

std::vector<std::string_view> structure_extensions() {
  std::vector<std::string_view> extensions;
  for (const Format& format : formats) extensions.push_back(format.extension);
  return extensions;
}

bool names_structure_format(const std::filesystem::path& path) { return format_of(path) != nullptr; }

void write_structure(const std::filesystem::path& path, const Structure& structure) {
  const Format* format = format_of(path);
  if (format == nullptr) throw std::logic_error("no structure format for " + path.string());
  const std::filesystem::path draft = draft_of(path);
  try {
    Page page(draft);
    format->print(page, structure);
    page.finish();
    rename_durably(draft, path);
  } catch (const OutputError&) {
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
    throw;
  }
}

}  // namespace tessera
