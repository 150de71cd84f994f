// The readers among which `read_frames` chooses.
#pragma once

#include "src/formats/frames/frame_reader.hpp"

namespace tessera {

/// Each is null if the bytes do not start as its format does.
std::unique_ptr<FrameReader> read_dcd_frames(const FrameSource& source);
std::unique_ptr<FrameReader> read_xtc_frames(const FrameSource& source);
std::unique_ptr<FrameReader> read_trr_frames(const FrameSource& source);
std::unique_ptr<FrameReader> read_netcdf_frames(const FrameSource& source);

}  // namespace tessera
