#include "src/engine/clients/plumed/replica_input.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/formats/output/file.hpp"
#include "src/formats/text.hpp"
#include "src/options/placeholders.hpp"

namespace tessera {
namespace {

/// PLUMED would take each replica for the only one, and say nothing.
void refuse_mpi_keywords(const Source& source) {
  for (LineCursor cursor(source); cursor.next();) {
    const std::string line = upper_case(cursor.current().substr(0, cursor.current().find('#')));
    if (line.find("WALKERS_MPI") != std::string::npos) {
      cursor.fail(
          "WALKERS_MPI is not supported; share the hills with WALKERS_N=N WALKERS_ID={replica} WALKERS_DIR=. "
          "WALKERS_RSTRIDE=100");
    }
    if (line.find("@REPLICAS:") != std::string::npos) {
      cursor.fail("@replicas is not supported; write {replica}, or give each replica a file of its own");
    }
  }
}

}  // namespace

ReplicaInput::ReplicaInput(const Source& source, int replica) {
  refuse_mpi_keywords(source);
  // Other braces are PLUMED's own.
  const std::string text = fill_placeholders(source.bytes, [&](std::string_view name) {
    const std::string number = replica_placeholder(name, replica);
    return number.empty() ? fmt::format("{{{}}}", name) : number;
  });
  descriptor_ = memfd_create("plumed-input", MFD_CLOEXEC);
  if (descriptor_ < 0) throw InputError(fmt::format("cannot keep {} in memory", source.name));
  OutputFile(path()).append(fmt::format("_SET_SUFFIX .{}\n{}", replica, text));
}

ReplicaInput::~ReplicaInput() { ::close(descriptor_); }

}  // namespace tessera
