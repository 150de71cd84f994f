// NCCL is loaded when it is first needed, so that the program also starts on machines without it.
#pragma once

#include <nccl.h>

#include <string>

namespace tessera::comm {

struct NcclLibrary {
  std::string obstacle;  // if not empty, why the functions are missing
  decltype(&ncclGetVersion) get_version;
  decltype(&ncclGetErrorString) get_error_string;
  decltype(&ncclGetUniqueId) get_unique_id;
  decltype(&ncclCommInitRank) comm_init_rank;
  decltype(&ncclCommDestroy) comm_destroy;
  decltype(&ncclCommAbort) comm_abort;
  decltype(&ncclCommGetAsyncError) comm_get_async_error;
  decltype(&ncclGroupStart) group_start;
  decltype(&ncclGroupEnd) group_end;
  decltype(&ncclSend) send;
  decltype(&ncclRecv) receive;
  decltype(&ncclAllReduce) all_reduce;
};

const NcclLibrary& nccl();

}  // namespace tessera::comm
