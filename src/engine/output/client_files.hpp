// PREFIX.NAME.EXTENSION, the files that clients write through the force server.
#pragma once

#include "src/engine/output/reporter.hpp"

namespace tessera {

/// The names of these files are not known until a client first writes to them, so the reporter declares none.
std::unique_ptr<Reporter> make_client_files();

inline ReportFile client_file(std::string extension) { return {std::move(extension), "a client's output"}; }

}  // namespace tessera
