#include "src/engine/server/roster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <set>

#include "core/error.hpp"
#include "src/engine/output/prefix.hpp"
#include "src/engine/run_settings.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

/// The names of the clients in order, each followed by a blank.
constexpr const char* names_section = "clients";

std::string client_section(std::string_view name, const char* part) { return fmt::format("client.{}.{}", name, part); }

}  // namespace

Roster::Roster(const Problem& problem, Courier& courier, const Sections& saved)
    : problem_(problem), courier_(courier), extends_run_(saved.has(names_section) && !saved.has(unfinished_section)) {
  const std::vector<ClientRequest>& requests = problem.clients->requests;
  if (saved.has(names_section)) {
    restore(saved);
  } else {
    for (int origin = 0; origin < std::ssize(requests); ++origin) admit(requests[origin], origin, false, {});
  }
}

void Roster::restore(const Sections& saved) {
  const std::vector<ClientRequest>& requests = problem_.clients->requests;
  for (const std::string_view name : words(saved.text(names_section))) {
    const auto origin = saved.get<std::int32_t>(client_section(name, "origin"));
    const bool added = saved.has(client_section(name, "request"));
    ClientRequest request =
        added ? parse_client_request(saved.text(client_section(name, "request"))) : requests.at(origin);
    request.name = name;
    request.folder = requests.at(origin).folder;
    admit(std::move(request), origin, added, saved.text(client_section(name, "state")));
  }
}

void Roster::save(std::int64_t step, Sections& sections) {
  std::string& names = sections.content[names_section];
  for (Member& member : members_) {
    const std::string& name = member.seat.request.name;
    names += name + ' ';
    sections.put<std::int32_t>(client_section(name, "origin"), member.origin);
    if (member.added) sections.content[client_section(name, "request")] = member.seat.request.text();
    attempt(member, step, [&] { sections.content[client_section(name, "state")] = member.client->save(); });
  }
  if (failure_) throw SimulationError(failure_->message);
}

std::string Roster::free_name(const ClientRequest& request) const {
  const auto is_present = [&](const std::string& name) {
    return std::ranges::any_of(members_, [&](const Member& member) { return member.seat.request.name == name; });
  };
  if (is_present(request.name)) throw InputError(fmt::format("two clients are named {}", request.name));
  if (!request.name.empty()) return request.name;
  const std::string stem = default_client_name(request);
  std::string name = stem;
  for (int n = 2; is_present(name) || std::ranges::count(problem_.clients->requests, name, &ClientRequest::name) > 0;
       ++n) {
    name = fmt::format("{}{}", stem.substr(0, 56), n);
  }
  return name;
}

void Roster::admit(ClientRequest request, int origin, bool added, const std::optional<std::string>& state) {
  if (std::ssize(members_) == max_clients) throw InputError(fmt::format("there are over {} clients", max_clients));
  request.name = free_name(request);
  std::set<int> taken;
  for (const Member& member : members_) taken.insert(member.number);
  int number = 0;
  while (taken.contains(number)) ++number;

  Member& member = members_.emplace_back(Member{{request, problem_, courier_, output_}, number, origin, added});
  member.seat.extends_run = extends_run_;
  try {
    member.client = problem_.clients->make(member.seat, state);
  } catch (const std::exception& error) {
    members_.pop_back();
    throw InputError(fmt::format("client {}: {}", request.name, error.what()));
  }
  member.seat.recordable_ = (member.client->flags() & TESSERA_RECORDABLE) != 0;
  member.seat.log(fmt::format("{}, on the {}", request.text(), member.client->on_device() ? "device" : "host"));
}

void Roster::fail(const Member& member, std::int64_t step, std::string_view cause) {
  if (failure_ && failure_->step <= step) return;
  failure_ = {step, fmt::format("step {}: client {}: {}", step, member.seat.request.name, cause)};
}

template <class Work>
void Roster::attempt(Member& member, std::int64_t step, Work&& work) {
  if (failure_) return;
  const Clock::time_point start = Clock::now();
  try {
    work();
  } catch (const std::exception& error) {
    fail(member, step, error.what());
  }
  member.host_seconds += seconds_since(start);
}

/// Lets those leave and join whose time has come.
void Roster::settle(std::int64_t step) {
  for (auto member = members_.begin(); member != members_.end();) {
    for (ClientRequest& request : std::exchange(member->seat.invited_, {})) {
      request.from = step;
      request.folder = member->seat.request.folder;
      attempt(*member, step, [&] { admit(std::move(request), member->origin, true, {}); });
    }
    if (!member->seat.leaving_ && step < member->seat.request.until) {
      ++member;
      continue;
    }
    const ClientAccount account = audit(step)[member->number];
    attempt(*member, step, [&] { member->client->flush(); });
    member->seat.log(fmt::format("leaves at step {}", step));
    log_time(*member, account);
    courier_.release(member->number);
    courier_.forget();
    member = members_.erase(member);
  }
}

Agenda Roster::plan(std::int64_t step, std::optional<tessera_purpose> purpose) {
  settle(step);
  Agenda agenda;
  for (Member& member : members_) {
    Seat& seat = member.seat;
    const bool keeps_forces = (member.client->flags() & TESSERA_USES_TOTAL_FORCES) != 0;
    const bool on_device = member.client->on_device();
    agenda.keeps_forces |= keeps_forces;
    if (step < seat.request.from) continue;
    agenda.steady &= seat.recordable_ && (on_device || courier_.memory() == Memory::host);
    bool takes_part = seat.recordable_;
    attempt(member, step, [&] {
      seat.stepping_ = purpose == TESSERA_STEP;
      if (purpose && !seat.recordable_) takes_part = member.client->plan(step, *purpose);
      if ((seat.quantities_ & TESSERA_TOTAL_FORCES) != 0 && !keeps_forces) {
        throw InputError("it asks for total forces without the flag TESSERA_USES_TOTAL_FORCES");
      }
    });
    seat.stepping_ = false;
    if (!takes_part) continue;
    agenda.calls.push_back({member.number, seat.quantities_, on_device ? 1 : 0});
    if (std::exchange(seat.atoms_changed_, false)) agenda.new_atoms[member.number] = seat.atoms_;
  }
  return agenda;
}

void Roster::serve(int number, std::int64_t step, tessera_purpose purpose, const tessera_frame& frame) {
  Member& member = *std::ranges::find(members_, number, &Member::number);
  member.seat.stepping_ = purpose == TESSERA_STEP;
  member.client->expect_checkpoint(checkpoint_step_);
  attempt(member, step, [&] { member.client->serve(frame); });
  member.seat.stepping_ = false;
}

/// Waits for the device, and notes the results that it could not use.
std::vector<ClientAccount> Roster::audit(std::int64_t step) {
  int numbers = 0;
  for (const Member& member : members_) numbers = std::max(numbers, member.number + 1);
  std::vector<ClientAccount> accounts = courier_.accounts(numbers, step);
  for (Member& member : members_) {
    if (const auto& fault = accounts[member.number].fault) fail(member, fault->step, describe(*fault, member));
  }
  return accounts;
}

std::string Roster::describe(const ClientFault& fault, Member& member) const {
  if (fault.kind == ClientFault::Kind::energy) return "its energy or virial is not finite";
  if (fault.kind == ClientFault::Kind::force) {
    return fmt::format("its force on {} is not finite", problem_.describe(fault.detail));
  }
  const std::string meaning = member.client->explain(fault.detail);
  return meaning.empty() ? fmt::format("it failed with the code {}", fault.detail) : meaning;
}

void Roster::check(std::int64_t step, std::int64_t last_sound_step) {
  settle(step);
  audit(step);
  if (std::exchange(flushed_at_, step) != step) {
    for (Member& member : members_) attempt(member, step, [&] { member.client->flush(); });
  }
  if (failure_ && failure_->step <= last_sound_step) throw SimulationError(failure_->message);
}

void Roster::log_time(const Member& member, const ClientAccount& account) const {
  std::string line = fmt::format("took {:.3f} s on the host", member.host_seconds);
  if (member.client->on_device()) line += fmt::format(" and {:.3f} s on the device", account.device_seconds);
  member.seat.log(line);
}

void Roster::log_times(std::int64_t step) {
  const std::vector<ClientAccount> accounts = audit(step);
  for (const Member& member : members_) log_time(member, accounts[member.number]);
}

}  // namespace tessera
