#include "src/engine/runtime/lock_holder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace tessera {
namespace {

constexpr const char* none = "-";

std::string first_line(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : none;
}

struct ProcessStatus {
  char state = 0;
  std::string birth = none;
};

/// Fields 3 and 22 of /proc/PID/stat. Field 2 is the program's name in parentheses, and may have blanks.
ProcessStatus status_of(int process) {
  const std::string line = first_line(fmt::format("/proc/{}/stat", process));
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  ProcessStatus status;
  fields >> status.state;
  for (int field = 4; field <= 22; ++field) fields >> status.birth;
  return status;
}

}  // namespace

LockHolder LockHolder::this_process() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::error_code missing;
  return {.host = host.data(),
          .kernel = first_line("/proc/sys/kernel/random/boot_id") + '/' +
                    std::filesystem::read_symlink("/proc/self/ns/pid", missing).string(),
          .process = getpid(),
          .birth = status_of(getpid()).birth,
          .slurm_job = variable("SLURM_JOB_ID"),
          .slurm_restarts = std::atoi(variable("SLURM_RESTART_COUNT").c_str())};
}

std::string LockHolder::text() const {
  return fmt::format("host {}\nkernel {}\nprocess {}\nbirth {}\nslurm-job {}\nslurm-restarts {}\n", host, kernel,
                     process, birth, slurm_job, slurm_restarts);
}

std::optional<LockHolder> LockHolder::parse(const std::string& text) {
  LockHolder holder;
  std::string key;
  std::istringstream(text) >> key >> holder.host >> key >> holder.kernel >> key >> holder.process >> key >>
      holder.birth >> key >> holder.slurm_job >> key >> holder.slurm_restarts;
  return text.starts_with(holder.text()) ? std::optional(holder) : std::nullopt;
}

std::string LockHolder::description() const {
  return fmt::format("process {} on {}{}", process, host, slurm_job == none ? "" : ", of Slurm job " + slurm_job);
}

LockHolder::Life LockHolder::life() const {
  const LockHolder self = this_process();
  if (slurm_job != none && slurm_job == self.slurm_job && slurm_restarts < self.slurm_restarts) return Life::dead;
  if (host != self.host || kernel != self.kernel) return Life::unknown;
  if (kill(process, 0) != 0 && errno == ESRCH) return Life::dead;  // signal 0 only asks
  const ProcessStatus status = status_of(process);
  if (status.birth == none) return Life::unknown;  // other users' processes may be hidden
  return status.state == 'Z' || status.birth != birth ? Life::dead : Life::alive;
}

}  // namespace tessera
