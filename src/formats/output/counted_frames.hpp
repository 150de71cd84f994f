// Trajectories whose header counts their frames, which all have one size.
#pragma once

#include <algorithm>
#include <string>

#include "src/formats/output/file.hpp"
#include "src/formats/output/trajectory.hpp"

namespace tessera {

class CountedFrameWriter : public TrajectoryWriter {
 public:
  explicit CountedFrameWriter(const std::filesystem::path& path) : file_(path) {}

  void cut_back(std::int64_t size) final {
    const std::int64_t start = std::ssize(header(0));
    set_count(std::max<std::int64_t>(size - start, 0) / frame_bytes());
    file_.cut_back(start + frames_ * frame_bytes());
  }

  void write(const TrajectoryFrame& frame) final {
    append(file_, frame);
    set_count(frames_ + 1);  // last, so that it never counts a frame that is not there
  }

  void sync() final { file_.sync(); }
  const OutputFile& file() const final { return file_; }
  std::int64_t changing_bytes() const final { return std::ssize(header(0)); }

 protected:
  std::int64_t frames() const { return frames_; }

 private:
  /// All that precedes the first frame. Its length must not depend on the count.
  virtual std::string header(std::int64_t count) const = 0;
  virtual std::int64_t frame_bytes() const = 0;
  virtual void append(OutputFile& file, const TrajectoryFrame& frame) const = 0;

  void set_count(std::int64_t count) {
    frames_ = count;
    const std::string bytes = header(count);
    file_.overwrite(0, std::as_bytes(std::span(bytes)));
  }

  OutputFile file_;
  std::int64_t frames_ = 0;
};

}  // namespace tessera
