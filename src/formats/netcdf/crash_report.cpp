#include "src/formats/netcdf/crash_report.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <tuple>

namespace tessera::netcdf {
namespace {

thread_local std::string_view message_on_crash;

void report_crash(int signal) {
  constexpr int bad_input = 2;
  if (message_on_crash.empty()) {
    std::raise(signal);  // another thread has crashed, and the default action is in force again
    return;
  }
  std::ignore = ::write(STDERR_FILENO, message_on_crash.data(), message_on_crash.size());
  ::_exit(bad_input);
}

}  // namespace

CrashReport::CrashReport(std::string_view file)
    : message_(fmt::format("error: {}: the NetCDF file is damaged, and netCDF-C crashed on it\n", file)) {
  message_on_crash = message_;
  struct sigaction action {};
  action.sa_handler = report_crash;
  action.sa_flags = SA_RESETHAND;
  for (std::size_t k = 0; k < signals.size(); ++k) sigaction(signals[k], &action, &previous_[k]);
}

CrashReport::~CrashReport() {
  for (std::size_t k = 0; k < signals.size(); ++k) sigaction(signals[k], &previous_[k], nullptr);
  message_on_crash = {};
}

}  // namespace tessera::netcdf
