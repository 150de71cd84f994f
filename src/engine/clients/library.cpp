#include "src/engine/clients/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <exception>
#include <utility>

#include "core/error.hpp"

namespace tessera {
namespace {

/// The library stays loaded for good, since one with threads or a CUDA runtime of its own cannot be unloaded safely.
const tessera_client& open_library(const ClientRequest& request, FileRegistry& files) {
  const std::filesystem::path word = request.words.front(), local = "." / request.folder / word;
  std::error_code ignored;
  const std::string path = word.has_parent_path() || std::filesystem::exists(local, ignored) ? local : word;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError(fmt::format("{}; the built-in clients are pull and plumed", dlerror()));
  const auto entry = reinterpret_cast<decltype(&tessera_client_entry)>(dlsym(library, "tessera_client_entry"));
  const tessera_client* table = entry != nullptr ? entry() : nullptr;
  if (table == nullptr) throw InputError(fmt::format("{} is no client: it has no tessera_client_entry", path));
  if (Dl_info loaded{}; dladdr(reinterpret_cast<void*>(entry), &loaded) != 0) {
    files.add_input(loaded.dli_fname, "a client's library");
  }
  if (table->api_version != TESSERA_CLIENT_API_VERSION) {
    throw InputError(fmt::format("{} was built for version {} of the client API, and this program has version {}", path,
                                 table->api_version, TESSERA_CLIENT_API_VERSION));
  }
  return *table;
}

/// A library opens its inputs by itself, so each argument FILE or KEY=FILE that names a file counts as one.
void add_arguments_as_inputs(const ClientRequest& request, FileRegistry& files) {
  for (const std::string& word : std::span(request.words).subspan(1)) {
    const std::filesystem::path path = request.folder / word.substr(word.find('=') + 1);
    if (std::error_code missing; std::filesystem::is_regular_file(path, missing)) {
      files.add_input(path, "an argument of client " + request.name);
    }
  }
}

template <class T>
T* required(T* pointer, const char* what) {
  if (pointer == nullptr) throw InputError(fmt::format("it gave a null pointer for {}", what));
  return pointer;
}

std::string_view bytes_at(const void* bytes, std::size_t size) {
  return size == 0 ? std::string_view() : std::string_view(static_cast<const char*>(required(bytes, "bytes")), size);
}

class LibraryClient final : public Client {
 public:
  LibraryClient(ClientContext& context, const tessera_client& table)
      : context_(context),
        table_(table),
        folder_(("." / context.request.folder).lexically_normal()),
        server_(make_server()) {
    if (table.flags >= 2 * TESSERA_USES_TOTAL_FORCES)
      throw InputError(fmt::format("{} is no set of flags", table.flags));
    if (table.create == nullptr) throw InputError("it has no create");
    if ((table.flags & TESSERA_RECORDABLE) != 0 && table.plan != nullptr) {
      throw InputError("it is recordable, and so cannot have a plan");
    }
    if (on_device() || table.compute != nullptr) return;
    throw InputError(table.launch != nullptr ? "it runs only on the cuda back end" : "it has no compute and no launch");
  }
  ~LibraryClient() override {
    if (created_ && table_.destroy != nullptr) table_.destroy(self_);
  }
  LibraryClient(const LibraryClient&) = delete;
  LibraryClient& operator=(const LibraryClient&) = delete;

  void create(const std::optional<std::string>& state) {
    for (const std::string& word : context_.request.words) arguments_.push_back(word.c_str());
    const auto count = static_cast<int>(arguments_.size());
    arguments_.push_back(nullptr);
    call("create", [&] {
      const int status = table_.create(&server_, count, arguments_.data(), state ? state->data() : nullptr,
                                       state ? state->size() : 0, &self_);
      created_ = status == TESSERA_OK;
      return status;
    });
  }

  std::uint32_t flags() const override { return table_.flags; }
  bool on_device() const override { return table_.launch != nullptr && context_.exchange.memory() == Memory::device; }

  bool plan(std::int64_t step, tessera_purpose purpose) override {
    if (table_.plan == nullptr) return true;
    bool skips = false;
    call("plan", [&] {
      const int status = table_.plan(self_, step, purpose);
      skips = status == TESSERA_SKIP;
      return skips ? TESSERA_OK : status;
    });
    return !skips;
  }

  void serve(const tessera_frame& frame) override {
    const auto function = on_device() ? table_.launch : table_.compute;
    call(on_device() ? "launch" : "compute", [&] { return function(self_, &frame); });
  }

  void flush() override {
    if (table_.flush != nullptr) call("flush", [&] { return table_.flush(self_); });
  }

  std::string save() override {
    kept_.emplace();
    if (table_.save != nullptr) call("save", [&] { return table_.save(self_); });
    return std::exchange(kept_, {}).value();
  }

  std::string explain(std::int32_t code) override {
    const char* meaning = table_.explain != nullptr ? table_.explain(self_, code) : nullptr;
    return meaning != nullptr ? meaning : "";
  }

 private:
  template <class Function>
  void call(const char* name, const Function& function) {
    const int status = function();
    if (failure_) throw SimulationError(*failure_);
    if (status != TESSERA_OK) throw SimulationError(fmt::format("its {} failed with the status {}", name, status));
  }

  /// No exception may pass through the library, so the failure waits for its return.
  template <class Work>
  static int offer(const tessera_server* server, const Work& work) {
    auto& client = *static_cast<LibraryClient*>(server->internal);
    try {
      work(client);
      return TESSERA_OK;
    } catch (const std::exception& error) {
      if (!client.failure_) client.failure_ = error.what();
      return TESSERA_FAILED;
    }
  }

  tessera_server make_server() {
    using Server = const tessera_server*;
    const Physics& physics = context_.problem.physics;
    const Vec3<bool>& periodic = physics.boundaries.periodic;
    return {
        .name = context_.request.name.c_str(),
        .folder = folder_.c_str(),
        .atoms = context_.problem.atoms(),
        .dt = physics.integration.dt,
        .temperature = physics.integration.temperature.final,
        .periodic = {periodic.x, periodic.y, periodic.z},
        .on_device = on_device(),
        .set_atoms =
            [](Server server, int list, const std::int32_t* atoms, std::int32_t count) {
              return offer(server, [&](LibraryClient& client) {
                if (count < 0) throw InputError(fmt::format("a list cannot have {} atoms", count));
                client.context_.set_atoms(list, {count > 0 ? required(atoms, "atoms") : nullptr, std::size_t(count)});
              });
            },
        .set_quantities =
            [](Server server, std::uint32_t quantities) {
              return offer(server, [&](LibraryClient& client) { client.context_.set_quantities(quantities); });
            },
        .select =
            [](Server server, const char* selection, const std::int32_t** atoms, std::int32_t* count) {
              return offer(server, [&](LibraryClient& client) {
                client.selected_ = client.context_.select(required(selection, "a selection"));
                *required(atoms, "atoms") = client.selected_.data();
                *required(count, "a count") = static_cast<std::int32_t>(client.selected_.size());
              });
            },
        .write =
            [](Server server, const char* extension, const void* bytes, std::size_t size) {
              return offer(server, [&](LibraryClient& client) {
                client.context_.write(required(extension, "an extension"), bytes_at(bytes, size));
              });
            },
        .keep =
            [](Server server, const void* bytes, std::size_t size) {
              return offer(server, [&](LibraryClient& client) {
                if (!client.kept_) throw InputError("keep is only for save");
                client.kept_->append(bytes_at(bytes, size));
              });
            },
        .log =
            [](Server server, const char* line) {
              return offer(server, [&](LibraryClient& client) { client.context_.log(required(line, "a line")); });
            },
        .fail =
            [](Server server, const char* reason) {
              return offer(server, [&](LibraryClient&) { throw SimulationError(required(reason, "a reason")); });
            },
        .add_client =
            [](Server server, const char* text) {
              return offer(server,
                           [&](LibraryClient& client) { client.context_.add_client(required(text, "a client")); });
            },
        .leave = [](Server server) { return offer(server, [](LibraryClient& client) { client.context_.leave(); }); },
        .internal = this,
    };
  }

  ClientContext& context_;
  const tessera_client table_;
  const std::string folder_;
  const tessera_server server_;
  std::vector<const char*> arguments_;
  void* self_ = nullptr;
  bool created_ = false;
  std::vector<int> selected_;
  std::optional<std::string> kept_, failure_;
};

}  // namespace

std::unique_ptr<Client> load_library_client(ClientContext& context, const std::optional<std::string>& state) {
  FileRegistry& files = *context.problem.clients->files;
  add_arguments_as_inputs(context.request, files);
  auto client = std::make_unique<LibraryClient>(context, open_library(context.request, files));
  client->create(state);
  return client;
}

}  // namespace tessera
