#include "src/engine/clients/pull/client.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "core/error.hpp"
#include "core/numeric/units.hpp"
#include "domain/clients/pull_kernel.hpp"
#include "src/engine/clients/pull/model.hpp"

namespace tessera {
namespace {

/// Checkpoints store it as it lies in memory.
struct SavedPull {
  PullState state;
  std::uint64_t digest;  // of the atoms, since index files and references may change under the same options
};
static_assert(sizeof(SavedPull) == 48);

std::uint64_t digest_of(std::span<const std::int32_t> indices, std::span<const PullAtom> atoms) {
  std::vector<Float3> references;
  for (const PullAtom& atom : atoms) references.push_back(vec_cast<float>(atom.reference));
  const auto add = [](uLong digest, std::span<const std::byte> bytes) {
    return crc32_z(digest, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  return add(add(0, std::as_bytes(indices)), std::as_bytes(std::span(references)));
}

/// The period in ps with which a pulled distance or RMSD vibrates in its well.
double period_of(const Problem& problem, std::span<const std::int32_t> indices, const PullModel& pull) {
  double mobility = 0;  // the squared gradient of the coordinate, by inverse mass
  for (std::size_t k = 0; k < indices.size(); ++k) {
    const double share = pull.atoms[k].weight / pull_group_weight;
    const double inverse_mass = problem.model.species[problem.model.species_of_atom[indices[k]]].inverse_mass;
    mobility = pull.rule.kind == PullKind::rmsd ? std::max(mobility, share * inverse_mass)
                                                : mobility + share * share * inverse_mass;
  }
  return 2 * std::numbers::pi / std::sqrt(pull.rule.well.k * mobility);
}

class PullClient final : public Client {
 public:
  PullClient(ClientContext& context, const PullRequest& request, const std::optional<std::string>& state)
      : context_(context),
        own_bias_{request.rule.well, request.rule.force},
        unit_(is_angular(request.rule.kind) ? units::degree : 1) {
    if (!request.reference.empty()) context.problem.clients->files->add_input(request.reference, "a pull's reference");
    const PullModel model = make_pull_model(context.problem, request);
    std::vector<std::int32_t> indices;
    for (const std::vector<int>& group : request.groups) indices.insert(indices.end(), group.begin(), group.end());
    context.set_atoms(TESSERA_READ_ATOMS, indices);
    context.set_atoms(TESSERA_PUSHED_ATOMS, indices);
    digest_ = digest_of(indices, model.atoms);
    if (!is_angular(model.rule.kind)) warn_if_stiff(period_of(context.problem, indices, model));
    kernel_ = context.exchange.make_pull_kernel(model);
    if (state) {
      restore(*state);
    } else if (request.rule.every > 0) {
      write_header(request.rule);
    }
  }

  std::uint32_t flags() const override { return TESSERA_RECORDABLE; }
  bool on_device() const override { return context_.exchange.memory() == Memory::device; }
  void serve(const tessera_frame& frame) override { kernel_->pull(frame); }

  void flush() override {
    for (const PullSample& s : kernel_->take_samples()) {
      context_.write("dat", fmt::format("{:.15g} {:.10g} {:.10g} {:.10g} {:.10g} {:.10g}\n", s.time, s.value / unit_,
                                        s.target / unit_, s.force + 0.0, s.energy, s.work));
    }
  }

  std::string save() override {
    const SavedPull saved{kernel_->state(), digest_};
    return {reinterpret_cast<const char*>(&saved), sizeof saved};
  }

  void set_bias(const std::optional<PullBias>& bias) override { kernel_->set_bias(bias.value_or(own_bias_)); }
  std::vector<double> energy_changes(std::span<const PullBias> biases, std::int64_t step) override {
    return kernel_->energy_changes(biases, step);
  }

  std::string explain(std::int32_t /*code*/) override {
    return "two of its groups are almost half a cell apart along the pulled axes, where their nearest images change; "
           "use a longer cell or fewer axes";
  }

 private:
  void warn_if_stiff(double period) const {
    constexpr int least_steps = 5;
    const double dt = context_.problem.physics.integration.dt;
    if (period >= least_steps * dt) return;
    context_.problem.clients->log->warn(
        fmt::format("client {} is too stiff for steps of {:g} fs: its period is {:.3g} fs; lower k or shorten dt",
                    context_.request.name, 1e3 * dt, 1e3 * period));
  }

  void restore(const std::string& bytes) {
    SavedPull saved{};
    if (bytes.size() == sizeof saved) std::memcpy(&saved, bytes.data(), sizeof saved);
    if (saved.digest != digest_) throw InputError("its groups or its reference are not those of the checkpoint");
    kernel_->restore(saved.state);
  }

  void write_header(const PullRule& rule) {
    const bool angular = is_angular(rule.kind);
    context_.write("dat",
                   fmt::format("# U = k/2 d^2 with k = {0:.10g} kJ/mol/{2}^2\n"
                               "# time/ps value/{1} target/{1} force/(kJ/mol/{2}) energy/(kJ/mol) work/(kJ/mol)\n",
                               rule.well.k, angular ? "deg" : "nm", angular ? "rad" : "nm"));
  }

  ClientContext& context_;
  PullBias own_bias_;
  double unit_;
  std::uint64_t digest_;
  std::unique_ptr<PullKernel> kernel_;
};

}  // namespace

std::unique_ptr<Client> make_pull_client(ClientContext& context, const PullRequest& request,
                                         const std::optional<std::string>& state) {
  return std::make_unique<PullClient>(context, request, state);
}

}  // namespace tessera
