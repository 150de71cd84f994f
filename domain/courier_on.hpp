// The `Courier`, written once.
#pragma once

#include <algorithm>
#include <map>
#include <utility>

#include "domain/courier_steps.hpp"
#include "domain/puller_on.hpp"

namespace tessera {

namespace lane {
inline constexpr int clients = 3;
}

/// The parcels of one evaluation lie side by side, so on several ranks one sum brings all values to the root, and one
/// more takes all results from it.
template <class Exec>
class CourierOn final : public Courier {
 public:
  CourierOn(Exec& exec, const BackendSetup& setup)
      : exec_(exec), setup_(setup), alone_(setup.world.size() == 1), keeper_(exec, setup) {
    exec.upload(ledgers_, std::vector<courier::Ledger>(max_clients));
    exec.upload(last_time_, {0});
  }

  Memory memory() const override { return exec_.stream() != nullptr ? Memory::device : Memory::host; }
  void forget() override { exec_.forget(); }

  void assign(int client, Order order) override {
    Lists& lists = lists_[client];
    lists.order = std::move(order);
    for (int list = 0; list < 3; ++list) upload(lists.atoms[list], lists.order.atoms[list]);
    upload(lists.masses, lists.order.masses);
    upload(lists.charges, lists.order.charges);
  }

  void release(int client) override { exec_.zero(ledgers_.data() + client, 1); }

  void begin(const Pass& pass, const Round& round) override {
    if (round.calls.empty()) return;
    lay_out(round);
    if (!alone_) {
      for (std::size_t n = 0; n < round.calls.size(); ++n) collect(pass, round, n);
      sum(values_.data(), slices_.back().values);
    }
    exec_.fork(lane::clients, [&] {
      if (round.steady) visit_clients(pass, round);
    });
  }

  void finish(const Pass& pass, const Round& round) override {
    if (!round.calls.empty()) {
      // Whatever may block the host comes after the force field's work is enqueued.
      if (!round.steady) exec_.resume(lane::clients, [&] { visit_clients(pass, round); });
      exec_.join(lane::clients);
    }
    if (!round.calls.empty() && !alone_) {
      sum(results_.data(), slices_.back().results);
      for (std::size_t n = 0; n < round.calls.size(); ++n) deliver(pass, round, n);
    }
    if (round.keeps_forces && pass.moves) keeper_.keep(pass);
  }

  std::vector<ClientAccount> accounts(int count, std::int64_t step) override {
    std::vector<ClientAccount> all;
    for (const courier::Ledger& ledger : exec_.download(ledgers_.data(), count)) {
      ClientAccount& account = all.emplace_back(ClientAccount{{}, 1e-9 * static_cast<double>(ledger.nanoseconds)});
      if (const auto fault = FaultLog::decode(ledger.fault, step)) {
        account.fault = ClientFault{static_cast<ClientFault::Kind>(fault->kind), fault->step, fault->atom};
      }
    }
    return all;
  }

  KeptForces kept_forces() override { return keeper_.gather(); }
  void restore(const KeptForces& kept) override { keeper_.restore(kept); }

  std::unique_ptr<Puller> make_puller(const PullModel& model) override {
    return std::make_unique<PullerOn<Exec>>(exec_, model);
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  struct Lists {
    Order order;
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

  /// Places a parcel at `values` and `results`, and returns the doubles that it takes of each. Null only measures.
  Slice place(const Call& call, double* values, double* results, courier::Parcel& parcel) const {
    const Lists& lists = lists_.at(call.client);
    parcel = {lists.size(TESSERA_READ_ATOMS), lists.size(TESSERA_TOTAL_FORCE_ATOMS), lists.size(TESSERA_PUSHED_ATOMS)};
    Slice used{};
    const auto take = [](auto*& part, double* base, std::size_t& at, std::size_t count) {
      if (base != nullptr && count > 0) part = reinterpret_cast<std::remove_reference_t<decltype(part)>>(base + at);
      at += divide_up(count * sizeof *part, sizeof(double));
    };
    take(parcel.moment, values, used.values, 1);
    if ((call.quantities & TESSERA_POSITIONS) != 0) take(parcel.positions, values, used.values, parcel.read);
    if ((call.quantities & TESSERA_IMAGES) != 0) take(parcel.images, values, used.values, parcel.read);
    if ((call.quantities & TESSERA_VELOCITIES) != 0) take(parcel.velocities, values, used.values, parcel.read);
    if ((call.quantities & TESSERA_TOTAL_FORCES) != 0) take(parcel.total_forces, values, used.values, parcel.total);
    take(parcel.result, results, used.results, 1);
    take(parcel.forces, results, used.results, parcel.pushed);
    return used;
  }

  void lay_out(const Round& round) {
    slices_.assign(1, {});
    for (const Call& call : round.calls) {
      courier::Parcel unused{};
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

  courier::Parcel parcel_of(const Round& round, std::size_t n) const {
    courier::Parcel parcel{};
    place(round.calls[n], values_.data() + slices_[n].values, results_.data() + slices_[n].results, parcel);
    return parcel;
  }

  void sum(double* data, std::size_t count) {
    setup_.transport.sum({reinterpret_cast<std::int32_t*>(data), 2 * count}, exec_.stream());
  }

  void collect(const Pass& pass, const Round& round, std::size_t n) {
    const Lists& lists = lists_.at(round.calls[n].client);
    const courier::Collect body{pass.atoms,
                                parcel_of(round, n),
                                lists.atoms[TESSERA_READ_ATOMS].data(),
                                lists.atoms[TESSERA_TOTAL_FORCE_ATOMS].data(),
                                keeper_.header(),
                                pass.halted,
                                {alone_ ? last_time_.data() : nullptr, nullptr},
                                setup_.integration.dt,
                                pass.steps_on,
                                round.purpose,
                                setup_.model.open_axes,
                                setup_.world.is_root()};
    exec_.for_each(body.count(), body);
  }

  void deliver(const Pass& pass, const Round& round, std::size_t n) {
    const Call& call = round.calls[n];
    courier::Ledger* ledger = ledgers_.data() + call.client;
    const courier::Deliver body{pass.atoms,
                                parcel_of(round, n),
                                lists_.at(call.client).atoms[TESSERA_PUSHED_ATOMS].data(),
                                pass.halted,
                                ledger,
                                {alone_ && call.on_device != 0 ? last_time_.data() : nullptr, ledger},
                                pass.steps_on,
                                pass.wanted != Wanted::forces && setup_.world.is_root()};
    exec_.template sum<evaluation_sums>(body.count(), pass.sums, body);
  }

  void visit_clients(const Pass& pass, const Round& round) {
    if (!setup_.world.is_root()) return;
    for (std::size_t n = 0; n < round.calls.size(); ++n) {
      const Call& call = round.calls[n];
      const bool times = !alone_ && call.on_device != 0;  // a lone rank's own kernels do that
      if (alone_) collect(pass, round, n);
      if (times) exec_.for_each(1, courier::Timer{last_time_.data(), nullptr});
      if (call.on_device != 0 || memory() == Memory::host) {
        const Lists& lists = lists_.at(call.client);
        round.serve(call.client, frame_of(call, parcel_of(round, n), lists.masses.data(), lists.charges.data()));
      } else {
        serve_through_host(round, n);
      }
      if (times) exec_.for_each(1, courier::Timer{last_time_.data(), ledgers_.data() + call.client});
      if (alone_) deliver(pass, round, n);
    }
  }

  void serve_through_host(const Round& round, std::size_t n) {
    const Call& call = round.calls[n];
    const Order& order = lists_.at(call.client).order;
    const Slice first = slices_[n], last = slices_[n + 1];
    std::vector<double> values = exec_.download(values_.data() + first.values, last.values - first.values);
    std::vector<double> results(last.results - first.results);
    courier::Parcel parcel{};
    place(call, values.data(), results.data(), parcel);
    round.serve(call.client, frame_of(call, parcel, order.masses.data(), order.charges.data()));
    exec_.upload(results_.data() + first.results, std::span<const double>(results));
  }

  tessera_frame frame_of(const Call& call, const courier::Parcel& parcel, const double* masses,
                         const double* charges) const {
    const std::uint32_t given = parcel.read > 0 ? call.quantities : 0;
    return {parcel.read,
            parcel.total,
            parcel.pushed,
            parcel.moment,
            reinterpret_cast<const double*>(parcel.positions),
            reinterpret_cast<const std::int32_t*>(parcel.images),
            reinterpret_cast<const double*>(parcel.velocities),
            (given & TESSERA_MASSES) != 0 ? masses : nullptr,
            (given & TESSERA_CHARGES) != 0 ? charges : nullptr,
            reinterpret_cast<const double*>(parcel.total_forces),
            reinterpret_cast<double*>(parcel.forces),
            parcel.result,
            call.on_device != 0 ? exec_.stream() : nullptr};
  }

  Exec& exec_;
  BackendSetup setup_;
  bool alone_;
  ForceKeeper<Exec> keeper_;
  std::map<int, Lists> lists_;
  std::vector<Slice> slices_;  // by call, and one past the last
  Array<double> values_;
  Array<double> results_;  // zero between evaluations
  Array<courier::Ledger> ledgers_;
  Array<std::int64_t> last_time_;
};

template <class Exec>
std::shared_ptr<Courier> make_courier(Exec& exec, const BackendSetup& setup) {
  return std::make_shared<CourierOn<Exec>>(exec, setup);
}

}  // namespace tessera
