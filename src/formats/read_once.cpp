#include "src/formats/read_once.hpp"

#include <utility>

namespace tessera {
namespace {

thread_local InputRelay* innermost = nullptr;

}  // namespace

InputRelay::InputRelay() : outer_(std::exchange(innermost, this)) {}

InputRelay::~InputRelay() { innermost = outer_; }

std::string read_once(std::string_view question, const std::filesystem::path& path, const InputRelay::Read& read) {
  return innermost != nullptr ? innermost->answer(question, path, read) : read();
}

std::filesystem::file_type input_file_type(const std::filesystem::path& path) {
  const std::string type = read_once("type", path, [&] {
    std::error_code ignored;
    return std::to_string(static_cast<int>(std::filesystem::status(path, ignored).type()));
  });
  return static_cast<std::filesystem::file_type>(std::stoi(type));
}

}  // namespace tessera
