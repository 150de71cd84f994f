#include <fmt/ranges.h>

#include <utility>

#include "src/engine/clients/library.hpp"
#include "src/engine/clients/plumed/client.hpp"
#include "src/engine/clients/pull/arguments.hpp"
#include "src/engine/runtime/content_mark.hpp"
#include "src/engine/settings/groups.hpp"
#include "src/engine/settings/replicas.hpp"
#include "src/formats/source.hpp"
#include "src/options/field_lists.hpp"

namespace tessera {
namespace {

std::string canonical_client(std::string_view text, const std::filesystem::path& folder) {
  const ClientRequest request = parse_client_request(text);
  const std::filesystem::path start = folder / request.folder;
  return start.empty() ? request.text() : fmt::format("folder={} {}", quoted_word(start.string()), request.text());
}

std::unique_ptr<Client> make_client(ClientContext& context, const std::optional<std::string>& state) {
  if (asks_for_pull(context.request))
    return make_pull_client(context, read_pull_arguments(context.problem, context.request), state);
  if (asks_for_plumed(context.request)) return make_plumed_client(context, state);
  return load_library_client(context, state);
}

/// Makes PLUMED's input file part of the run's identity. Older checkpoints lack its checksum, and are taken on trust.
/// The client itself checks the files that the input includes.
void add_plumed_inputs(const std::vector<ClientRequest>& requests, RunIdentity& identity) {
  std::vector<std::string> checksums;
  for (const ClientRequest& request : requests) {
    if (!asks_for_plumed(request) || request.words.size() != 2) continue;
    checksums.push_back(fmt::format("{:08x}", checksum_of(load_file(request.folder / request.words[1]).bytes)));
  }
  if (checksums.empty()) return;
  identity.settings[plumed_setting] = {fmt::format("{}", fmt::join(checksums, " ")), true};
}

}  // namespace

// These options are marked may_change because `add_clients` itself puts the clients into the run's identity. It leaves
// out their folders, which may move.
OptionGroup client_options() {
  return {"Clients (forces from outside the force field, whose energy is the term external)",
          {
              {"client", value::repeated({"\"LIBRARY ARGS\"", canonical_client}), "", OnResume::may_change,
               "a library or the built-in pull, with its arguments: \"pull distance protein 'resname LIG' k=1000 "
               "target=1.2\". name=NAME, from=STEP and until=STEP may come first"},
              {"plumed", value::path(), "", OnResume::may_change,
               "a PLUMED input file; the variable PLUMED_KERNEL names libplumedKernel.so"},
          }};
}

std::shared_ptr<ClientSetup> choose_clients(const Options& options, const Input& input, bool is_root, Log& log) {
  if (!options.has("client") && !options.has("plumed")) return nullptr;
  auto clients = std::make_shared<ClientSetup>();
  for_each_value(options, "client", [&](const std::string& text) {
    clients->requests.push_back(parse_client_request(text, options.number("dt")));
  });
  if (options.has("plumed")) {
    const std::filesystem::path file = options.text("plumed");
    clients->requests.push_back({.folder = file.parent_path(), .words = {"plumed", file.filename()}});
  }
  clients->make = make_client;
  clients->log = &log;
  clients->replica = replica_number(options);
  if (!is_root) return clients;
  clients->system = input.system;
  clients->selector.emplace(make_selector(options, clients->system));
  return clients;
}

void add_clients(std::shared_ptr<ClientSetup> clients, const Start& start, Problem& problem, RunIdentity& identity) {
  std::vector<std::string> texts;
  for (const ClientRequest& request : clients->requests) texts.push_back(request.text());
  identity.settings["client"] = {fmt::format("{}", fmt::join(texts, "; ")), false};
  if (clients->selector) {
    clients->start = start.coordinates().positions;
    add_plumed_inputs(clients->requests, identity);
  }
  problem.model.has_term[term::external] = true;
  problem.clients = std::move(clients);
}

}  // namespace tessera
