#include "src/engine/ensemble/messages.hpp"

#include <concepts>
#include <cstring>

#include "core/numeric/math.hpp"

namespace tessera {
namespace {

using Words = std::vector<std::int32_t>;

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

/// Lists each type's fields once, for a `Packer` and an `Unpacker` alike.
template <class Archive>
struct Fields {
  template <class... Values>
  void all(Values&... values) {
    (static_cast<Archive*>(this)->transfer(values), ...);
  }
  void transfer(Report::Text& text) { all(text.file.extension, text.file.role, text.bytes, text.is_provisional); }
  void transfer(Report::Frame& frame) {
    all(frame.extension, frame.step, frame.cell, frame.positions, frame.velocities, frame.forces);
  }
  void transfer(ReplicaPart& part) { all(part.replica, part.sections, part.atoms); }
  void transfer(StateOutput& sent) {
    StepOutput& output = sent.output;
    bool has_checkpoint = output.checkpoint.has_value();
    all(sent.state, output.step, output.report.texts, output.report.frames, has_checkpoint);
    if (has_checkpoint) all(output.checkpoint ? *output.checkpoint : output.checkpoint.emplace(), output.atoms);
  }
};

/// Appends values to a message of 32-bit words.
struct Packer : Fields<Packer> {
  using Fields::transfer;
  Words words;

  void copy(const void* bytes, std::size_t size) {
    const std::size_t end = words.size();
    words.resize(end + divide_up(size, sizeof(std::int32_t)));
    if (size > 0) std::memcpy(words.data() + end, bytes, size);
  }
  template <Plain T>
  void transfer(const T& value) {
    copy(&value, sizeof value);
  }
  void transfer(const std::string& text) {
    transfer(text.size());
    copy(text.data(), text.size());
  }
  template <class Value>
  void transfer(const Gathering<Value>& gathering) {
    const std::span values(*gathering);
    transfer(values.size());
    copy(values.data(), values.size_bytes());
  }
  void transfer(const Sections& sections) {
    transfer(sections.content.size());
    for (const auto& [name, bytes] : sections.content) all(name, bytes);
  }
  template <class T>
  void transfer(std::vector<T>& items) {
    transfer(items.size());
    for (T& item : items) transfer(item);
  }
};

struct Unpacker : Fields<Unpacker> {
  using Fields::transfer;
  std::span<const std::byte> rest;

  void copy(void* bytes, std::size_t size) {
    if (size > 0) std::memcpy(bytes, rest.data(), size);
    rest = rest.subspan(divide_up(size, sizeof(std::int32_t)) * sizeof(std::int32_t));
  }
  std::size_t count() {
    std::size_t value = 0;
    transfer(value);
    return value;
  }
  template <Plain T>
  void transfer(T& value) {
    copy(&value, sizeof value);
  }
  void transfer(std::string& text) {
    text.resize(count());
    copy(text.data(), text.size());
  }
  template <class Value>
  void transfer(Gathering<Value>& gathering) {
    std::vector<Value> values(count());
    copy(values.data(), std::span(values).size_bytes());
    gathering = Gathering<Value>::of(std::move(values));
  }
  void transfer(Sections& sections) {
    for (std::size_t left = count(); left > 0; --left) {
      std::string name;
      transfer(name);
      transfer(sections.content[name]);
    }
  }
  template <class T>
  void transfer(std::vector<T>& items) {
    items.resize(count());
    for (T& item : items) transfer(item);
  }
};

template <class T>
void unpack_all(std::span<const std::byte> message, std::vector<T>& items) {
  for (Unpacker unpacker{.rest = message}; !unpacker.rest.empty();) unpacker.transfer(items.emplace_back());
}

}  // namespace

std::vector<StateOutput> send_home(const World& world, const Placement& placement, std::vector<StateOutput> outputs) {
  std::vector<StateOutput> mine;
  std::vector<Packer> by_rank(world.size());
  for (StateOutput& output : outputs) {
    const int home = placement.home_of(output.state);
    if (home == world.rank()) {
      mine.push_back(std::move(output));
    } else {
      by_rank[home].transfer(output);
    }
  }
  Words words;
  std::vector<std::int64_t> sent;
  for (const Packer& packer : by_rank) {
    words.insert(words.end(), packer.words.begin(), packer.words.end());
    sent.push_back(std::ssize(packer.words));
  }
  const Words arrivals = world.exchange_with_neighbours(words, sent, world.all_to_all(sent));
  unpack_all(std::as_bytes(std::span(arrivals)), mine);
  return mine;
}

std::vector<ReplicaPart> gather_parts(const World& world, std::vector<ReplicaPart> parts) {
  Packer packer;
  if (!world.is_root()) {
    for (ReplicaPart& part : parts) packer.transfer(part);
    parts.clear();
  }
  for (const std::vector<std::byte>& message : world.gather_bytes(std::as_bytes(std::span(packer.words)))) {
    unpack_all(message, parts);
  }
  return parts;
}

}  // namespace tessera
