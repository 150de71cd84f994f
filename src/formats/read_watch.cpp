#include "src/formats/read_watch.hpp"

#include <utility>

namespace tessera {
namespace {

thread_local const ReadWatch* innermost = nullptr;

}  // namespace

ReadWatch::ReadWatch(Listener listener) : listener_(std::move(listener)), outer_(std::exchange(innermost, this)) {}

ReadWatch::~ReadWatch() { innermost = outer_; }

void ReadWatch::report(const std::filesystem::path& path) {
  if (innermost != nullptr) innermost->listener_(path);
}

}  // namespace tessera
