// Telling a command which files its readers open, however deep in includes they are.
#pragma once

#include <filesystem>
#include <functional>

namespace tessera {

/// While a watch lives, its listener is told of each file that `load_file` opens on this thread. If watches are nested,
/// only the innermost is told.
class ReadWatch {
 public:
  using Listener = std::function<void(const std::filesystem::path&)>;

  explicit ReadWatch(Listener listener);
  ~ReadWatch();
  ReadWatch(const ReadWatch&) = delete;
  ReadWatch& operator=(const ReadWatch&) = delete;

  /// Passes on what the listener throws.
  static void report(const std::filesystem::path& path);

 private:
  Listener listener_;
  const ReadWatch* outer_;
};

}  // namespace tessera
