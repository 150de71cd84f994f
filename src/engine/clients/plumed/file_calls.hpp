// Following the calls by which a library opens, closes and renames files, which its own interface does not reveal.
#pragma once

#include <map>
#include <set>
#include <string>

namespace tessera {

/// Decides what the library may do to files. Its members are called from inside the library, and must not throw.
class FileGate {
 public:
  virtual ~FileGate() = default;
  /// The library has taken bytes from the file, and closed it.
  virtual void has_read(const std::string& path) = 0;
  /// If the answer is no, the library writes to /dev/null instead.
  virtual bool may_write(const std::string& path, bool appends) = 0;
  /// If the answer is no, the file stays, and the library is told that it has succeeded.
  virtual bool may_rename(const std::string& path) = 0;
};

/// The calls of one user of the library.
class FileCalls {
 public:
  /// Once, for a library that dlmopen has loaded with its own C library. Throws InputError.
  static void intercept(void* library);

  /// While it lives, the library's calls on this thread pass the gate of `calls`.
  class Scope {
   public:
    explicit Scope(FileCalls& calls);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    FileCalls* outer_;
  };

  /// Borrows the gate.
  explicit FileCalls(FileGate& gate) : gate_(gate) {}
  /// Ends the present gzip member of each compressed file, so that the file can be cut there.
  bool finish_compressed() const;

 private:
  struct Replacements;

  FileGate& gate_;
  std::map<void*, std::string> reading_;  // paths by stream
  std::set<void*> compressing_;
};

}  // namespace tessera
