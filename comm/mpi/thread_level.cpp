#include "comm/mpi/thread_level.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <array>
#include <cstdint>
#include <sstream>
#include <string>

namespace tessera::comm {

int heartbeat_thread_level(std::string_view library_version) {
  constexpr std::string_view open_mpi = "Open MPI v";
  if (!library_version.starts_with(open_mpi)) return MPI_THREAD_SERIALIZED;
  using Version = std::array<int, 3>;
  Version version{};
  char next = 0;
  std::istringstream text{std::string(library_version.substr(open_mpi.size()))};
  text >> version[0] >> next >> version[1] >> next >> version[2] >> next;
  // Vendors ship snapshots such as 4.1.7a1, which come before the release of that number and may lack its fixes.
  if (next == 'a') --version[2];
  const bool mended = version >= (version[0] < 5 ? Version{4, 1, 7} : Version{5, 0, 4});
  return mended ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE;
}

int heartbeat_thread_level() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return heartbeat_thread_level(text.data());
}

bool ucx_lacks_threads() {
  void* library = dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
  constexpr int multi_thread_mode = 2;
  struct Attributes {  // UCX's ucp_lib_attr_t
    std::uint64_t field_mask = 1;
    int max_thread_level = multi_thread_mode;
  } attributes;
  if (const auto query = reinterpret_cast<int (*)(Attributes*)>(dlsym(library, "ucp_lib_query"))) query(&attributes);
  dlclose(library);
  return attributes.max_thread_level < multi_thread_mode;
}

}  // namespace tessera::comm
