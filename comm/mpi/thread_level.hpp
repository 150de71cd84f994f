// The thread support that MPI must give, so that the heartbeat's thread and the main one can take turns in it.
#pragma once

#include <string_view>

namespace tessera::comm {

/// One of MPI's levels, for the library that describes itself so in MPI_Get_library_version.
///
/// MPI_THREAD_SERIALIZED should do, and needs no locks inside MPI. But Open MPI before 4.1.7, and 5.0.0 to 5.0.3, grant
/// it and then run UCX in its single-thread mode, which does not flush one thread's stores to the network card before
/// another takes over (https://github.com/open-mpi/ompi/pull/12577). Those need MPI_THREAD_MULTIPLE.
int heartbeat_thread_level(std::string_view library_version);

/// The same for the library in use. May be called before MPI has started.
int heartbeat_thread_level();

/// Whether MPI has loaded a UCX that was built without locks. Under MPI_THREAD_MULTIPLE, Open MPI passes such a UCX
/// over without a word, and may be left with TCP.
bool ucx_lacks_threads();

}  // namespace tessera::comm
