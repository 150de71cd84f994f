// A client that tells the tests what it sees, and misbehaves on request. Its first argument is one of:
//
//   watch             writes every quantity of every atom at each step
//   wander            the same for lists and quantities that change, and pushes atoms that it picks likewise
//   tether ATOM...    ties atoms to the origin
//   mislead           pushes two atoms along x, and reports an energy that rises as they yield
//   invite STEP TEXT  adds a client at that step, and leaves
//   keys              fails if the thread-specific values that it found at its start have changed
//   FAULT STEP        see `misbehave`
//
// Variables that start with PROBE_ change its table. With PROBE_LAUNCH it takes frames in device memory.
#include <pthread.h>
#include <tessera/client.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#ifdef TESSERA_CUDA
#include <cuda_runtime.h>
#endif

namespace {

struct Probe {
  const tessera_server* server;
  std::vector<std::string> arguments;
  std::vector<std::int32_t> lists[3];
  std::int64_t next_step = -1;  // the state
  int purposes_seen = 0;        // bits
  std::vector<void*> first_thread_values;

  bool is(const char* mode) const { return arguments.at(1) == mode; }
  bool is_due(const tessera_moment& moment) const {
    return moment.purpose == TESSERA_STEP && moment.step == std::stoll(arguments.at(2));
  }
  void set_atoms(int list, const std::vector<std::int32_t>& atoms) {
    lists[list] = atoms;
    server->set_atoms(server, list, atoms.data(), static_cast<std::int32_t>(atoms.size()));
  }
};

template <class T>
std::string json_entry(const char* name, const T* values, int count) {
  if (values == nullptr) return "";
  std::string text = std::string(",\"") + name + "\":[";
  for (int k = 0; k < count; ++k) {
    char number[32];
    std::snprintf(number, sizeof number, k == 0 ? "%.17g" : ",%.17g", static_cast<double>(values[k]));
    text += number;
  }
  return text + ']';
}

void write_frame(const Probe& probe, const tessera_frame& frame) {
  const tessera_moment& moment = *frame.moment;
  const int read = frame.read_count;
  const std::string line =
      "{\"step\":" + std::to_string(moment.step) + ",\"has_total_forces\":" + std::to_string(moment.has_total_forces) +
      json_entry("time", &moment.time, 1) + json_entry("cell", &moment.cell[0][0], 9) +
      json_entry("read", probe.lists[0].data(), read) +
      json_entry("total", probe.lists[1].data(), frame.total_force_count) +
      json_entry("pushed", probe.lists[2].data(), frame.pushed_count) +
      json_entry("positions", frame.positions, 3 * read) + json_entry("images", frame.images, 3 * read) +
      json_entry("velocities", frame.velocities, 3 * read) + json_entry("masses", frame.masses, read) +
      json_entry("charges", frame.charges, read) +
      json_entry("total_forces", frame.total_forces, 3 * frame.total_force_count) +
      json_entry("forces", frame.forces, 3 * frame.pushed_count) + "}\n";
  probe.server->write(probe.server, "json", line.data(), line.size());
}

void tether(const tessera_frame& frame) {
  constexpr double k = 10;
  for (int i = 0; i < 3 * frame.read_count; ++i) {
    const double x = frame.positions[i];
    frame.forces[i] = -k * x;
    frame.result->energy += k / 2 * x * x;
    for (int row = 0; row < 3; ++row) frame.result->virial[row][i % 3] -= k * x * frame.positions[i / 3 * 3 + row];
  }
}

void mislead(const tessera_frame& frame) {
  for (int x = 0; x < 3 * frame.read_count; x += 3) {
    frame.forces[x] = 100;
    frame.result->energy += 20 * frame.positions[x];
  }
}

/// This thread's values of all keys up to a few that the first call takes.
std::vector<void*> thread_values() {
  static const pthread_key_t last = [] {
    pthread_key_t key = 0;
    for (int taken = 0; taken < 8; ++taken) pthread_key_create(&key, nullptr);
    return key;
  }();
  std::vector<void*> values(last + 1);
  for (pthread_key_t key = 0; key <= last; ++key) values[key] = pthread_getspecific(key);
  return values;
}

int misbehave(Probe& probe, const tessera_frame& frame) {
  const tessera_server* server = probe.server;
  if (probe.is("nan-force")) frame.forces[4] = NAN;
  if (probe.is("nan-energy")) frame.result->energy = NAN;
  if (probe.is("infinite-virial")) frame.result->virial[2][1] = INFINITY;
  if (probe.is("code")) frame.result->error = 7;
  if (probe.is("unknown-atom")) probe.set_atoms(TESSERA_PUSHED_ATOMS, {static_cast<std::int32_t>(server->atoms)});
  if (probe.is("escape")) server->write(server, "../csv", "x", 1);
  if (probe.is("reason")) return server->fail(server, "it has had enough");
  return probe.is("status") ? TESSERA_FAILED : TESSERA_OK;
}

int create(const tessera_server* server, int argc, const char* const* argv, const void* state, size_t size,
           void** self) {
  if (argc < 2) return server->fail(server, "it needs a mode");
  auto* probe = new Probe{server, {argv, argv + argc}};
  *self = probe;
  if (probe->is("keys")) probe->first_thread_values = thread_values();
  if (state != nullptr) std::memcpy(&probe->next_step, state, size);
  std::vector<std::int32_t> atoms = {0, 1};
  if (probe->is("watch")) {
    atoms.resize(server->atoms);
    std::iota(atoms.begin(), atoms.end(), 0);
    server->set_quantities(server, 2 * TESSERA_TOTAL_FORCES - 1);
  } else if (probe->is("tether")) {
    atoms.clear();
    for (int k = 2; k < argc; ++k) atoms.push_back(std::atoi(argv[k]));
  }
  for (int list = 0; list < 3; ++list) probe->set_atoms(list, atoms);
  return TESSERA_OK;
}

int plan(void* self, std::int64_t step, int /*purpose*/) {
  auto& probe = *static_cast<Probe*>(self);
  if (!probe.is("wander")) return TESSERA_OK;
  auto random = static_cast<std::uint64_t>(step / 2);
  const auto below = [&](std::int64_t limit) {
    random = random * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::int32_t>((random >> 33) % limit);
  };
  for (int list = 0; list < 3; ++list) {
    std::vector<std::int32_t> atoms(below(8) == 0 ? 0 : below(2 * probe.server->atoms));
    for (std::int32_t& atom : atoms) atom = below(probe.server->atoms);
    probe.set_atoms(list, atoms);
  }
  probe.server->set_quantities(probe.server, below(2L * TESSERA_TOTAL_FORCES));
  return step % 5 == 4 ? TESSERA_SKIP : TESSERA_OK;
}

int compute(void* self, const tessera_frame* frame) {
  auto& probe = *static_cast<Probe*>(self);
  const tessera_server* server = probe.server;
  const tessera_moment& moment = *frame->moment;
  const bool steps = moment.purpose == TESSERA_STEP;
  probe.purposes_seen |= 1 << moment.purpose;
  if (steps && !probe.is("wander")) {
    if (probe.next_step >= 0 && moment.step != probe.next_step) return server->fail(server, "a step is out of order");
    probe.next_step = moment.step + 1;
  }
  if (probe.is("wander")) {
    for (int k = 0; k < 3 * frame->pushed_count; ++k)
      frame->forces[k] = static_cast<double>((k + moment.step) % 11 - 5);
  }
  if (probe.is("watch") || probe.is("wander")) {
    if (steps) write_frame(probe, *frame);
  } else if (probe.is("tether")) {
    tether(*frame);
  } else if (probe.is("mislead")) {
    mislead(*frame);
  } else if (probe.is("keys")) {
    if (thread_values() != probe.first_thread_values) return server->fail(server, "a thread-specific value changed");
  } else if (probe.is("invite") && probe.is_due(moment)) {
    server->add_client(server, probe.arguments.at(3).c_str());
    server->leave(server);
  } else if (probe.is_due(moment)) {
    return misbehave(probe, *frame);
  }
  return TESSERA_OK;
}

#ifdef TESSERA_CUDA
/// Copies the frame to the host and the results back, which fails unless they are in device memory.
int launch(void* self, const tessera_frame* on_device) {
  auto* stream = static_cast<cudaStream_t>(on_device->stream);
  tessera_frame frame = *on_device;
  std::vector<std::vector<double>> copies;
  bool copied = true;
  const auto copy = [&](void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
    copied &=
        cudaMemcpyAsync(to, from, bytes, kind, stream) == cudaSuccess && cudaStreamSynchronize(stream) == cudaSuccess;
  };
  const auto fetch = [&]<class T>(T*& values, int count) {
    if (values == nullptr) return;
    void* host = copies.emplace_back(count * sizeof(T) / sizeof(double) + 1).data();
    copy(host, values, count * sizeof(T), cudaMemcpyDeviceToHost);
    values = static_cast<T*>(host);
  };
  fetch(frame.moment, 1);
  fetch(frame.positions, 3 * frame.read_count);
  fetch(frame.images, 3 * frame.read_count);
  fetch(frame.velocities, 3 * frame.read_count);
  fetch(frame.masses, frame.read_count);
  fetch(frame.charges, frame.read_count);
  fetch(frame.total_forces, 3 * frame.total_force_count);
  fetch(frame.forces, 3 * frame.pushed_count);
  fetch(frame.result, 1);
  const int status = copied ? compute(self, &frame) : TESSERA_FAILED;
  copy(on_device->forces, frame.forces, 3 * sizeof(double) * frame.pushed_count, cudaMemcpyHostToDevice);
  copy(on_device->result, frame.result, sizeof *frame.result, cudaMemcpyHostToDevice);
  return copied ? status : TESSERA_FAILED;
}
#else
int launch(void* /*self*/, const tessera_frame* /*frame*/) { return TESSERA_FAILED; }
#endif

int save(void* self) {
  const auto& probe = *static_cast<Probe*>(self);
  return probe.server->keep(probe.server, &probe.next_step, sizeof probe.next_step);
}

void destroy(void* self) {
  const auto* probe = static_cast<Probe*>(self);
  std::string line = "purposes";
  for (int purpose = 0; purpose < 4; ++purpose) {
    if ((probe->purposes_seen >> purpose & 1) != 0) line += ' ' + std::to_string(purpose);
  }
  probe->server->log(probe->server, (line + '.').c_str());
  delete probe;
}

std::uint32_t setting(const char* variable, std::uint32_t fallback) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::atoi(text) : fallback;
}

}  // namespace

const tessera_client* tessera_client_entry() {
  const std::uint32_t flags = setting("PROBE_FLAGS", TESSERA_USES_TOTAL_FORCES);
  const bool launches = setting("PROBE_LAUNCH", 0) != 0;
  static const tessera_client table{
      .api_version = setting("PROBE_API_VERSION", TESSERA_CLIENT_API_VERSION),
      .flags = flags,
      .create = create,
      .plan = (flags & TESSERA_RECORDABLE) != 0 ? nullptr : plan,
      .compute = launches ? nullptr : compute,
      .launch = launches ? launch : nullptr,
      .save = save,
      .explain = [](void* /*self*/, std::int32_t code) { return code == 7 ? "seven is unlucky" : nullptr; },
      .destroy = destroy};
  return &table;
}
