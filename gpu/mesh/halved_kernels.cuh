// Spreading and gathering for a halved mesh on the GPU.
#pragma once

#include "domain/atoms/force_inputs.hpp"
#include "domain/mesh/mesh_window.hpp"
#include "gpu/executor/device.cuh"

namespace tessera::gpu {

void spread_halved(Device& device, const ForceInputs& inputs, const MeshView& mesh);
void gather_halved(Device& device, const ForceInputs& inputs, const MeshView& mesh);

}  // namespace tessera::gpu
