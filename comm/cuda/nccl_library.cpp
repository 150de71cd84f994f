#include "comm/cuda/nccl_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace tessera::comm {
namespace {

NcclLibrary load() {
  NcclLibrary library{};
  void* handle = dlopen("libnccl.so.2", RTLD_NOW);
  if (handle == nullptr) {
    library.obstacle = fmt::format("cannot load NCCL: {}", dlerror());
    return library;
  }
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) library.obstacle = fmt::format("has an NCCL without {}", name);
  };
  find(library.get_version, "ncclGetVersion");
  find(library.get_error_string, "ncclGetErrorString");
  find(library.get_unique_id, "ncclGetUniqueId");
  find(library.comm_init_rank, "ncclCommInitRank");
  find(library.comm_destroy, "ncclCommDestroy");
  find(library.comm_abort, "ncclCommAbort");
  find(library.comm_get_async_error, "ncclCommGetAsyncError");
  find(library.group_start, "ncclGroupStart");
  find(library.group_end, "ncclGroupEnd");
  find(library.send, "ncclSend");
  find(library.receive, "ncclRecv");
  find(library.all_reduce, "ncclAllReduce");
  return library;
}

}  // namespace

const NcclLibrary& nccl() {
  static const NcclLibrary library = load();
  return library;
}

}  // namespace tessera::comm
