// PLUMED's kernel library, which the variable PLUMED_KERNEL names.
#pragma once

#include <cstdio>
#include <functional>
#include <string_view>

#include "src/engine/clients/plumed/file_calls.hpp"

namespace tessera {

/// One instance of PLUMED. Members throw SimulationError with PLUMED's message.
class PlumedKernel {
 public:
  /// `log` gets what PLUMED would print. Its files pass the gate, which is borrowed.
  PlumedKernel(std::function<void(std::string_view)> log, FileGate& gate);
  ~PlumedKernel();
  PlumedKernel(const PlumedKernel&) = delete;
  PlumedKernel& operator=(const PlumedKernel&) = delete;

  /// PLUMED keeps the pointers of arrays, and writes through those of results.
  void command(const char* key, const void* value = nullptr);
  template <class T>
  void set(const char* key, T value) {
    command(key, &value);
  }
  template <class T>
  T get(const char* key) {
    T value{};
    command(key, &value);
    return value;
  }

  /// Hands all that PLUMED has written to the system.
  void flush_files() const;
  /// The same, and so that even compressed files can be cut at their present ends.
  void complete_files() const;

 private:
  struct Library;
  static const Library& library();

  std::function<void(std::string_view)> log_;
  FileCalls file_calls_;
  std::FILE* log_stream_;  // of PLUMED's own C library
  void* instance_;
};

}  // namespace tessera
