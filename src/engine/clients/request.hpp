// What asks for a client: "[name=NAME] [from=STEP] [until=STEP] [folder=FOLDER] LIBRARY_OR_BUILTIN ARGUMENT...".
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

struct ClientRequest {
  static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

  std::string name;  // empty for one that follows from the library's
  std::int64_t from = 0, until = never;
  std::string from_time, until_time;  // in their place, while the time step is not known
  std::filesystem::path folder;       // where its relative paths start
  std::vector<std::string> words;     // the library and its arguments

  /// As `parse_client_request` reads it, but without the folder.
  std::string text() const;
};

/// Blanks part the words, except within single or double quotes. Times become steps if `dt`, in ps, is given. Throws
/// InputError with the cause alone.
ClientRequest parse_client_request(std::string_view text, std::optional<double> dt = {});
/// A number of steps, or a time with its unit. Throws InputError with the cause alone.
std::int64_t parse_steps(std::string_view text, double dt);
/// The word as `parse_client_request` would need it.
std::string quoted_word(std::string_view word);

/// Whether it has only letters, digits, '_' and '-', and is fit to be part of a file's name.
bool is_plain_name(std::string_view name);
/// "foo" for lib/libfoo.so.1.
std::string default_client_name(const ClientRequest& request);

}  // namespace tessera
