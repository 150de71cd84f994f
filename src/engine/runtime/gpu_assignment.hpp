// Which GPU each rank of a host takes. A launcher may show each rank other GPUs, or the same ones in another order, so
// GPUs are known by their PCI bus IDs and not by their indices.
#pragma once

#include <string>
#include <vector>

namespace tessera {

/// The bus IDs of the GPUs that one rank sees, in the order of its device indices.
using VisibleGpus = std::vector<std::string>;

/// For each rank of a host, an index into its own list. The ranks are spread as evenly as their lists allow, so two
/// share a GPU only if no exchange of GPUs among the ranks would put an idle one to use. Ranks with equal lists take
/// the GPUs in turn.
///
/// An empty list stands for a rank that cannot be asked, since it is in another part of a split world. It is taken to
/// see what the nearest rank with a list sees. At least one list must not be empty.
std::vector<int> assign_gpus(const std::vector<VisibleGpus>& ranks);

/// Sentences for the log about the GPUs that are shared and those that are idle. `choices` is from `assign_gpus`.
std::vector<std::string> describe_gpu_use(const std::vector<VisibleGpus>& ranks, const std::vector<int>& choices);

}  // namespace tessera
