// Reading a file once although many replicas name it.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/formats/frames/frame_reader.hpp"
#include "src/formats/input.hpp"
#include "src/formats/output/checkpoint.hpp"

namespace tessera {

/// Keeps the last topology, coordinates and checkpoint that were asked for, and hands out copies. The caller's
/// `ReadWatch` hears of the files each time, as if they had been read again.
class InputCache {
 public:
  System topology(const TopologyInput& input);
  Coordinates coordinates(const std::filesystem::path& path);
  CheckpointReader checkpoint(const std::filesystem::path& path);
  /// What `find` returns, which depends on nothing but the key.
  std::string answer(std::string key, const std::function<std::string()>& find);

  /// One of `count` frames that are evenly spaced and end with the last. It is quickest if the numbers ascend.
  StoredFrame spaced_frame(const std::filesystem::path& path, std::int64_t atoms, int number, int count);

 private:
  template <class Value>
  struct Kept {
    std::string key;
    std::optional<Value> value;
    std::vector<std::filesystem::path> files;

    template <class Read>
    Value get(std::string wanted, const Read& read);
  };

  Kept<System> topology_;
  Kept<Coordinates> coordinates_;
  Kept<CheckpointReader> checkpoint_;
  Kept<std::string> answer_;

  struct OpenFrames {
    std::filesystem::path path;
    std::int64_t count = 0, next = 0;
    std::unique_ptr<FrameReader> reader;
  };
  OpenFrames frames_;
};

/// The checkpoint at `path`, or the replica's part of it. `cache` may be null.
CheckpointReader open_earlier_stage(const std::filesystem::path& path, std::optional<int> replica, InputCache* cache);

}  // namespace tessera
