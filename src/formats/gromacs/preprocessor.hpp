// The lines of a GROMACS topology after includes, conditionals, macros, continuations and comments.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "src/formats/includes.hpp"
#include "src/formats/input.hpp"
#include "src/formats/text.hpp"

namespace tessera::gromacs {

struct Define {
  std::string name, value;
};
/// Each entry is NAME or NAME=VALUE, or as in an .mdp file "-DA -DB=1". Throws InputError.
std::vector<Define> parse_defines(const std::vector<std::string>& entries);

class Preprocessor {
 public:
  /// An include is sought beside the file that names it, then in `input.include_dirs`, beside `top`, in GMXLIB, in
  /// GMXDATA/top and beside a gmx on the PATH. The arguments other than `input` must outlive this object.
  Preprocessor(const Source& top, const TopologyInput& input, Includes& includes, std::vector<std::string>& notes);

  /// Moves to the next line that is not blank. Returns false at the end.
  bool next();
  /// Trimmed, and valid until the next call of `next`.
  std::string_view line() const { return trimmed(line_); }
  /// Where the line starts.
  const Place& place() const { return place_; }
  bool defined(std::string_view name);
  /// Every name that a conditional or `defined` has asked about so far, in order.
  std::vector<std::string> tested_macros() const { return {tested_.begin(), tested_.end()}; }

 private:
  struct Conditional {
    Place place;
    bool outer_active, condition, in_else = false;
  };
  struct File {
    LineCursor cursor;
    std::vector<Conditional> conditionals;

    bool active() const;
  };
  struct Macro {
    std::string value;
    bool expanding = false;
  };

  std::string_view join_continuations(LineCursor& cursor);
  void obey(std::string_view directive);
  bool obey_conditional(std::string_view name, std::string_view argument);
  void include(std::string_view argument);
  void append_expanded(std::string_view text, int depth);

  Includes* includes_;
  std::vector<std::string>* notes_;
  std::vector<std::filesystem::path> search_path_;
  std::vector<File> files_;
  std::map<std::string, Macro, std::less<>> macros_;
  std::set<std::string, std::less<>> tested_;
  std::string joined_, line_;
  Place place_;
};

}  // namespace tessera::gromacs
