#include "src/engine/clients/client.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "src/formats/text.hpp"

namespace tessera {

void ClientContext::set_atoms(int list, std::span<const std::int32_t> atoms) {
  if (list < 0 || list >= std::ssize(atoms_)) throw InputError(fmt::format("there is no list number {}", list));
  if (std::ranges::equal(atoms, atoms_[list])) return;
  if (recordable_) throw InputError("it is recordable, and so cannot change its atoms");
  for (const std::int32_t atom : atoms) {
    if (atom >= 0 && atom < problem.atoms()) continue;
    throw InputError(
        fmt::format("there is no atom with the index {}: they run from 0 to {}", atom, problem.atoms() - 1));
  }
  atoms_[list].assign(atoms.begin(), atoms.end());
  atoms_changed_ = true;
}

void ClientContext::set_quantities(std::uint32_t quantities) {
  if (quantities >= 2 * TESSERA_TOTAL_FORCES) throw InputError(fmt::format("{} is no set of quantities", quantities));
  if (recordable_ && quantities != quantities_)
    throw InputError("it is recordable, and so cannot change its quantities");
  quantities_ = quantities;
}

std::vector<int> ClientContext::select(std::string_view selection) const {
  return problem.clients->selector.value().select(selection);
}

void ClientContext::write(std::string_view extension, std::string_view bytes) {
  if (!is_plain_name(extension)) {
    throw InputError(fmt::format("an extension has letters, digits, '_' and '-'; found {}", in_quotes(extension)));
  }
  if (!bytes.empty()) output_[fmt::format("{}.{}", request.name, extension)] += bytes;
}

void ClientContext::log(std::string_view line) const {
  problem.clients->log->line(fmt::format("Client {}: {}", request.name, trimmed(line)));
}

void ClientContext::add_client(std::string_view text) {
  require_step("add_client");
  ClientRequest invited = parse_client_request(text, problem.physics.integration.dt);
  if (invited.from != 0 || invited.until != ClientRequest::never || !invited.folder.empty()) {
    throw InputError("from, until and folder are not for add_client");
  }
  invited_.push_back(std::move(invited));
}

void ClientContext::leave() {
  require_step("leave");
  leaving_ = true;
}

void ClientContext::require_step(const char* function) const {
  if (stepping_ && !recordable_) return;
  throw InputError(fmt::format("{} is only for a TESSERA_STEP of a client that is not recordable", function));
}

double client_mass(const Problem& problem, std::int32_t atom) {
  const int in_copy = atom % problem.model.atoms();
  const Species& species = problem.model.species[problem.model.species_of_atom[in_copy]];
  return species.inverse_mass > 0 ? species.mass : problem.clients->system.atoms[in_copy].mass;
}

}  // namespace tessera
