#include "src/engine/clients/plumed/kernel.hpp"

#include <dlfcn.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "core/error.hpp"
#include "src/engine/clients/plumed/imports.hpp"
#include "src/engine/clients/plumed/isolation.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

struct ErrorHandler {
  void* context;
  void (*handle)(void* context, int code, const char* message, const void* details);
};

/// The start of the kernel's `plumed_symbol_table`, as of its version 2, which came with PLUMED 2.5.
struct SymbolTable {
  int version;
  void* (*create)();
  void (*command_that_throws)(void*, const char*, const void*);
  void (*finalize)(void*);
  void (*command)(void*, const char*, const void*, ErrorHandler);
};

}  // namespace

/// The kernel gets a link map of its own, with its own C, C++ and MPI libraries: conda-forge's builds need a newer C++
/// library than most systems have, and a process can otherwise hold only one.
struct PlumedKernel::Library {
  Library() {
    const char* path = std::getenv("PLUMED_KERNEL");
    if (path == nullptr || *path == '\0') throw InputError("set PLUMED_KERNEL to the path of libplumedKernel.so");
    void* handle = load_isolated(path);
    if (handle == nullptr) throw InputError(fmt::format("PLUMED_KERNEL cannot be loaded: {}", dlerror()));
    table = static_cast<const SymbolTable*>(dlsym(handle, "plumed_symbol_table"));
    if (table == nullptr || table->version < 2) {
      throw InputError(fmt::format("PLUMED_KERNEL is {}, which is not the kernel of PLUMED 2.5 or later", path));
    }
    find_function(handle, open_stream, "fopencookie");
    find_function(handle, flush, "fflush");
    find_function(handle, close, "fclose");
    FileCalls::intercept(handle);
  }

  const SymbolTable* table;
  std::FILE* (*open_stream)(void*, const char*, cookie_io_functions_t);
  int (*flush)(std::FILE*);
  int (*close)(std::FILE*);
};

const PlumedKernel::Library& PlumedKernel::library() {
  static const Library loaded;
  return loaded;
}

PlumedKernel::PlumedKernel(std::function<void(std::string_view)> log, FileGate& gate)
    : log_(std::move(log)), file_calls_(gate) {
  const auto write = [](void* self, const char* bytes, std::size_t size) {
    static_cast<PlumedKernel*>(self)->log_({bytes, size});
    return static_cast<ssize_t>(size);
  };
  log_stream_ = library().open_stream(this, "w", {.write = write});
  instance_ = library().table->create();
  command("setLog", log_stream_);
}

PlumedKernel::~PlumedKernel() {
  const FileCalls::Scope scope(file_calls_);
  library().table->finalize(instance_);
  library().close(log_stream_);
}

void PlumedKernel::command(const char* key, const void* value) {
  std::optional<std::string> failure;
  const auto note = [](void* context, int /*code*/, const char* message, const void* /*details*/) {
    *static_cast<std::optional<std::string>*>(context) = message;
  };
  const FileCalls::Scope scope(file_calls_);
  library().table->command(instance_, key, value, {&failure, note});
  if (failure) throw SimulationError(fmt::format("{}", fmt::join(words(*failure), " ")));
}

void PlumedKernel::complete_files() const {
  if (!file_calls_.finish_compressed()) throw SimulationError("one of PLUMED's compressed files cannot be written");
  flush_files();
}

void PlumedKernel::flush_files() const {
  if (library().flush(nullptr) != 0) throw SimulationError("one of PLUMED's files cannot be written");
}

}  // namespace tessera
