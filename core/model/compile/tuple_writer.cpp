#include "core/model/compile/tuple_writer.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/error.hpp"
#include "core/numeric/graph.hpp"

namespace tessera::compile {

int TupleWriter::add_parameters(std::span<const std::byte> parameters) {
  if (parameters.empty()) return 0;
  return distinct_.add_all(parameters).index([&] {
    return append_all(set_.parameters, parameters) / std::ssize(parameters);
  });
}

void TupleWriter::add(std::span<const int> atoms, std::span<const std::byte> parameters) {
  append_all(set_.words, atoms);
  set_.words.push_back(add_parameters(parameters));
}

void TupleWriter::finish(Model& model) {
  if (std::ssize(model.tuples) == max_tuple_kinds) {
    throw InputError(fmt::format("the system has more than {} kinds of bonded term", max_tuple_kinds));
  }
  const std::vector<std::int32_t> unsorted = std::exchange(set_.words, {});
  const std::size_t width = set_.kind.arity + 1;
  const Buckets<const std::int32_t*> sorted(model.atoms(), [&](auto put) {
    for (std::size_t at = 0; at < unsorted.size(); at += width) put(unsorted[at], &unsorted[at]);
  });
  set_.words.reserve(unsorted.size());
  for (const std::int32_t* tuple : sorted.all()) append_all(set_.words, std::span(tuple, width));
  model.tuples.push_back(std::move(set_));
}

}  // namespace tessera::compile
