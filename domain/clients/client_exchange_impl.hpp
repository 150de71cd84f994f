// The `ClientExchange`, written once.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "domain/atoms/streams.hpp"
#include "domain/clients/client_messages.hpp"
#include "domain/clients/pull_kernel_impl.hpp"

namespace tessera {

/// Only the root has the clients' buffers. On several ranks, one round of messages comes before the force field's work
/// and one after it. Both are on the main stream, so every rank meets them in the same order, also in a recording.
template <class Exec>
class ClientExchangeImpl final : public ClientExchange {
 public:
  ClientExchangeImpl(Exec& exec, const BackendSetup& setup)
      : exec_(exec), setup_(setup), alone_(setup.world.size() == 1), previous_(exec, setup) {
    exec.upload(records_, std::vector<exchange_steps::ClientRecord>(max_clients));
    exec.upload(last_time_, {0});
    if (!alone_) messages_.emplace(exec, setup, previous_.header());
  }

  Memory memory() const override { return exec_.stream() != nullptr ? Memory::device : Memory::host; }
  void forget() override { exec_.forget(); }

  void assign(int client, ClientAtoms order) override {
    planned_calls_.clear();
    Lists& lists = lists_[client];
    lists.order = std::move(order);
    for (int list = 0; list < 3; ++list) upload(lists.atoms[list], lists.order.atoms[list]);
    upload(lists.masses, lists.order.masses);
    upload(lists.charges, lists.order.charges);
  }

  void release(int client) override { exec_.zero(records_.data() + client, 1); }

  void begin(const Pass& pass, const ClientRound& round) override {
    if (round.calls.empty()) return;
    if (setup_.world.is_root()) lay_out(round);
    if (messages_) bring_values(pass, round, *messages_);
    exec_.fork(streams::clients, [&] {
      if (round.steady) visit_clients(pass, round);
    });
  }

  void finish(const Pass& pass, const ClientRound& round) override {
    if (!round.calls.empty()) {
      // Whatever may block the host comes after the force field's work is enqueued.
      if (!round.steady) exec_.resume(streams::clients, [&] { visit_clients(pass, round); });
      exec_.join(streams::clients);
    }
    if (!round.calls.empty() && messages_) return_forces(pass, round, *messages_);
  }

  void inspect(const Pass& pass, const ClientRound& round) override {
    if (round.keeps_forces && pass.moves) previous_.keep(pass);
  }

  std::vector<ClientAccount> accounts(int count, std::int64_t step) override {
    std::vector<ClientAccount> all;
    for (const exchange_steps::ClientRecord& record : exec_.download(records_.data(), count)) {
      ClientAccount& account = all.emplace_back(ClientAccount{{}, 1e-9 * static_cast<double>(record.nanoseconds)});
      if (const auto fault = FaultLog::decode(record.fault, step)) {
        account.fault = ClientFault{static_cast<ClientFault::Kind>(fault->kind), fault->step, fault->atom};
      }
    }
    return all;
  }

  PreviousForces previous_forces() override { return previous_.gather(); }
  void restore(const PreviousForces& kept) override { previous_.restore(kept); }

  std::unique_ptr<PullKernel> make_pull_kernel(const PullModel& model) override {
    return std::make_unique<PullKernelImpl<Exec>>(exec_, model);
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  struct Lists {
    ClientAtoms order;
    std::array<Array<std::int32_t>, 3> atoms;
    Array<double> masses, charges;

    int size(tessera_list list) const { return static_cast<int>(order.atoms[list].size()); }
  };

  /// Offsets in doubles.
  struct Slice {
    std::size_t values, results;
  };

  template <class T>
  void upload(Array<T>& target, const std::vector<T>& values) {
    if (values.size() > target.capacity()) exec_.wait();  // enqueued work may still read what is freed
    exec_.upload(target, values);
  }

  /// Places a client's buffers at `values` and `results`, and returns the doubles that it takes of each. With null
  /// pointers it only measures.
  Slice place(const ClientCall& call, double* values, double* results, exchange_steps::ClientBuffers& buffers) const {
    const Lists& lists = lists_.at(call.client);
    buffers = {lists.size(TESSERA_READ_ATOMS), lists.size(TESSERA_TOTAL_FORCE_ATOMS), lists.size(TESSERA_PUSHED_ATOMS)};
    Slice used{};
    const auto take = [](auto*& part, double* base, std::size_t& at, std::size_t count) {
      if (base != nullptr && count > 0) part = reinterpret_cast<std::remove_reference_t<decltype(part)>>(base + at);
      at += divide_up(count * sizeof *part, sizeof(double));
    };
    take(buffers.moment, values, used.values, 1);
    if ((call.quantities & TESSERA_POSITIONS) != 0) take(buffers.positions, values, used.values, buffers.read);
    if ((call.quantities & TESSERA_IMAGES) != 0) take(buffers.images, values, used.values, buffers.read);
    if ((call.quantities & TESSERA_VELOCITIES) != 0) take(buffers.velocities, values, used.values, buffers.read);
    if ((call.quantities & TESSERA_TOTAL_FORCES) != 0) take(buffers.total_forces, values, used.values, buffers.total);
    take(buffers.result, results, used.results, 1);
    take(buffers.forces, results, used.results, buffers.pushed);
    return used;
  }

  void lay_out(const ClientRound& round) {
    slices_.assign(1, {});
    for (const ClientCall& call : round.calls) {
      exchange_steps::ClientBuffers unused{};
      const Slice size = place(call, nullptr, nullptr, unused), first = slices_.back();
      slices_.push_back({first.values + size.values, first.results + size.results});
    }
    const Slice total = slices_.back();
    if (total.values <= values_.capacity() && total.results <= results_.capacity()) return;
    exec_.wait();
    exec_.forget();
    if (values_.reserve(total.values)) exec_.zero(values_.data(), values_.capacity());
    if (results_.reserve(total.results)) exec_.zero(results_.data(), results_.capacity());
  }

  exchange_steps::ClientBuffers buffers_of(const ClientRound& round, std::size_t n) const {
    exchange_steps::ClientBuffers buffers{};
    place(round.calls[n], values_.data() + slices_[n].values, results_.data() + slices_[n].results, buffers);
    return buffers;
  }

  /// Whatever outdates the plan also drops the recordings, so planning never happens within one.
  void plan_messages(const Pass& pass, const ClientRound& round, ClientMessages<Exec>& messages) {
    if (pass.arrangement == planned_arrangement_ && std::ranges::equal(round.calls, planned_calls_)) return;
    planned_arrangement_ = pass.arrangement;
    planned_calls_.assign(round.calls.begin(), round.calls.end());
    std::vector<typename ClientMessages<Exec>::CallLists> calls;
    for (const ClientCall& call : round.calls) {
      const Lists& lists = lists_.at(call.client);
      auto& wanted = calls.emplace_back();
      for (const tessera_list list : {TESSERA_READ_ATOMS, TESSERA_TOTAL_FORCE_ATOMS, TESSERA_PUSHED_ATOMS}) {
        wanted[list] = {lists.atoms[list].data(), lists.size(list)};
      }
      if ((call.quantities & TESSERA_TOTAL_FORCES) == 0) wanted[TESSERA_TOTAL_FORCE_ATOMS].size = 0;
    }
    messages.plan(pass.atoms, calls);
  }

  void bring_values(const Pass& pass, const ClientRound& round, ClientMessages<Exec>& messages) {
    plan_messages(pass, round, messages);
    const std::size_t calls = setup_.world.is_root() ? round.calls.size() : 0;
    for (std::size_t n = 0; n < calls; ++n) collect(pass, round, n);
    messages.send_values(pass);
    for (std::size_t n = 0; n < calls; ++n) messages.take_values(pass, n, buffers_of(round, n));
  }

  void return_forces(const Pass& pass, const ClientRound& round, ClientMessages<Exec>& messages) {
    const std::size_t calls = setup_.world.is_root() ? round.calls.size() : 0;
    for (std::size_t n = 0; n < calls; ++n) messages.answer(n, buffers_of(round, n));
    messages.return_forces(pass);
    for (std::size_t n = 0; n < calls; ++n) deliver(pass, round, n);
  }

  void collect(const Pass& pass, const ClientRound& round, std::size_t n) {
    const Lists& lists = lists_.at(round.calls[n].client);
    const exchange_steps::Collect body{pass.atoms,
                                       buffers_of(round, n),
                                       lists.atoms[TESSERA_READ_ATOMS].data(),
                                       lists.atoms[TESSERA_TOTAL_FORCE_ATOMS].data(),
                                       previous_.header(),
                                       pass.halted,
                                       {alone_ ? last_time_.data() : nullptr, nullptr},
                                       setup_.integration.dt,
                                       pass.steps_on,
                                       round.purpose,
                                       setup_.model.open_axes};
    exec_.for_each(body.count(), body);
  }

  void deliver(const Pass& pass, const ClientRound& round, std::size_t n) {
    const ClientCall& call = round.calls[n];
    exchange_steps::ClientRecord* record = records_.data() + call.client;
    const exchange_steps::Deliver body{pass.atoms,
                                       buffers_of(round, n),
                                       lists_.at(call.client).atoms[TESSERA_PUSHED_ATOMS].data(),
                                       pass.halted,
                                       record,
                                       {alone_ && call.on_device != 0 ? last_time_.data() : nullptr, record},
                                       pass.steps_on,
                                       pass.wanted != Wanted::forces,
                                       static_cast<int>(round.calls.size())};
    exec_.template sum<evaluation_sums>(body.count(), pass.sums, body);
  }

  void visit_clients(const Pass& pass, const ClientRound& round) {
    if (!setup_.world.is_root()) return;
    for (std::size_t n = 0; n < round.calls.size(); ++n) {
      const ClientCall& call = round.calls[n];
      const bool times = !alone_ && call.on_device != 0;  // a lone rank's own kernels do that
      if (alone_) collect(pass, round, n);
      if (times) exec_.for_each(1, exchange_steps::Timer{last_time_.data(), nullptr});
      if (call.on_device != 0 || memory() == Memory::host) {
        const Lists& lists = lists_.at(call.client);
        round.serve(call.client, frame_of(call, buffers_of(round, n), lists.masses.data(), lists.charges.data()));
      } else {
        serve_through_host(round, n);
      }
      if (times) exec_.for_each(1, exchange_steps::Timer{last_time_.data(), records_.data() + call.client});
      if (alone_) deliver(pass, round, n);
    }
  }

  void serve_through_host(const ClientRound& round, std::size_t n) {
    const ClientCall& call = round.calls[n];
    const ClientAtoms& order = lists_.at(call.client).order;
    const Slice first = slices_[n], last = slices_[n + 1];
    std::vector<double> values = exec_.download(values_.data() + first.values, last.values - first.values);
    std::vector<double> results(last.results - first.results);
    exchange_steps::ClientBuffers buffers{};
    place(call, values.data(), results.data(), buffers);
    round.serve(call.client, frame_of(call, buffers, order.masses.data(), order.charges.data()));
    exec_.upload(results_.data() + first.results, std::span<const double>(results));
  }

  tessera_frame frame_of(const ClientCall& call, const exchange_steps::ClientBuffers& buffers, const double* masses,
                         const double* charges) const {
    const std::uint32_t given = buffers.read > 0 ? call.quantities : 0;
    return {buffers.read,
            buffers.total,
            buffers.pushed,
            buffers.moment,
            reinterpret_cast<const double*>(buffers.positions),
            reinterpret_cast<const std::int32_t*>(buffers.images),
            reinterpret_cast<const double*>(buffers.velocities),
            (given & TESSERA_MASSES) != 0 ? masses : nullptr,
            (given & TESSERA_CHARGES) != 0 ? charges : nullptr,
            reinterpret_cast<const double*>(buffers.total_forces),
            reinterpret_cast<double*>(buffers.forces),
            buffers.result,
            call.on_device != 0 ? exec_.stream() : nullptr};
  }

  Exec& exec_;
  BackendSetup setup_;
  bool alone_;
  PreviousForceStore<Exec> previous_;
  std::optional<ClientMessages<Exec>> messages_;  // on several ranks
  std::vector<ClientCall> planned_calls_;         // what they were planned for
  std::int64_t planned_arrangement_ = 0;
  std::map<int, Lists> lists_;
  std::vector<Slice> slices_;  // by call, and one past the last
  Array<double> values_;
  Array<double> results_;  // zero between evaluations
  Array<exchange_steps::ClientRecord> records_;
  Array<std::int64_t> last_time_;
};

template <class Exec>
std::shared_ptr<ClientExchange> make_client_exchange(Exec& exec, const BackendSetup& setup) {
  return std::make_shared<ClientExchangeImpl<Exec>>(exec, setup);
}

}  // namespace tessera
