// Lets one process look at the input files on behalf of many. Readers ask the file system only through `read_once`.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace tessera {

/// While a relay lives, it answers the calls of `read_once` on this thread. If relays are nested, the innermost does.
class InputRelay {
 public:
  using Read = std::function<std::string()>;

  InputRelay();
  virtual ~InputRelay();
  InputRelay(const InputRelay&) = delete;
  InputRelay& operator=(const InputRelay&) = delete;

  virtual std::string answer(std::string_view question, const std::filesystem::path& path, const Read& read) = 0;

 private:
  InputRelay* outer_;
};

/// Returns `read()`, or what that returned on the process that reads for this one. `question` tells it apart from other
/// things that are asked about `path`. If `read` throws, the caller must give up reading.
std::string read_once(std::string_view question, const std::filesystem::path& path, const InputRelay::Read& read);

/// The type of an input file, with links followed.
std::filesystem::file_type input_file_type(const std::filesystem::path& path);

}  // namespace tessera
