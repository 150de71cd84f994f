#include <fmt/core.h>

#include <array>

#include "src/engine/settings/groups.hpp"

namespace tessera {
namespace {

constexpr std::array<std::string_view, 4> transport_names = {"auto", "p2p", "nccl", "mpi"};  // as TransportKind
constexpr std::array<std::string_view, 3> mesh_choices = {"auto", "replicated", "distributed"};

}  // namespace

OptionGroup machine_options() {
  using enum OnResume;
  return {"Machine and tuning",
          {
              {"backend", value::one_of(backend_names), "auto", may_change, "auto uses GPUs if every rank has one"},
              {"transport", value::one_of(transport_names), "auto", may_change, "how ranks exchange data"},
              {"threads", value::integer(1, 1024), "", may_change,
               "per rank on the CPU; by default OMP_NUM_THREADS, or the rank's share of the cores"},
              {"instruction-set", value::one_of(instruction_set_names), "auto", may_change,
               "of the CPU's vector units; auto is the fastest that every rank has"},
              {"rebalance", value::boolean(), "true", may_change, "move patches between ranks to even out the work"},
              {"mesh", value::one_of(mesh_choices), "auto", must_match,
               "how the ranks share the Ewald mesh; auto goes by its size"},
              {"list-radius", value::number(least_cutoff, 2 * greatest_cutoff, value::length), "", must_match,
               "of the pair lists; by default it follows from a bound on the energy drift"},
              {"rebuild-interval", value::steps(1, schedule_period), "", must_match,
               "steps between new pair lists; it must divide 100"},
              {"migration-interval", value::steps(1, schedule_period), "", must_match,
               "steps between migrations and pair searches; a multiple of rebuild-interval that divides 100"},
          }};
}

MachineRequest choose_machine(Options& options) {
  MachineRequest request{.backend = options.choice<BackendKind>("backend"),
                         .transport = options.choice<TransportKind>("transport"),
                         .instruction_set = options.choice<int>("instruction-set"),
                         .rebalance = options.boolean("rebalance")};
  if (options.has("threads")) request.threads = static_cast<int>(options.integer("threads"));
  if (options.command() == Command::info) return request;  // it must not refuse, since it shows what is wrong
  request.on_unused_gpus = [&options](const std::string& cause) {
    options.refuse(Check::no_gpu, cause + ". Check the build and the driver with tessera info, or give --backend cpu");
  };
  return request;
}

void choose_layout(Options& options, Physics& physics) {
  LayoutRequest& layout = physics.layout;
  if (physics.interactions.electrostatics != Electrostatics::ewald) {
    options.ignore("mesh", "there are no Ewald sums");
  } else if (options.text("mesh") != "auto") {
    layout.distributed_mesh = options.text("mesh") == "distributed";
  }
  if (physics.interactions.electrostatics == Electrostatics::direct) {
    options.ignore("list-radius", "direct sums have no cutoff");
    options.ignore("migration-interval", "direct sums have no lists");
  }
  layout.list_radius = options.optional_number("list-radius");
  if (layout.list_radius && *layout.list_radius < physics.interactions.cutoff) {
    options.fail("list-radius", fmt::format("it must be at least the cutoff of {:g} nm", physics.interactions.cutoff));
  }
  if (options.has("rebuild-interval")) {
    layout.rebuild_interval = static_cast<int>(options.integer("rebuild-interval"));
    if (schedule_period % *layout.rebuild_interval != 0) options.fail("rebuild-interval", "it must divide 100");
  }
  if (options.has("migration-interval"))
    layout.migration_interval = static_cast<int>(options.integer("migration-interval"));
}

}  // namespace tessera
