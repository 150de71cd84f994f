// Loading a library in a link map of its own, with its own copies of the C library and all else that it needs.
#pragma once

namespace tessera {

/// Returns the library's handle, or null with the cause in `dlerror`. A process can load one library in this way.
void* load_isolated(const char* path);

}  // namespace tessera
