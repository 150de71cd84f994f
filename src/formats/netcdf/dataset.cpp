#include "src/formats/netcdf/dataset.hpp"

#include <cstdlib>
#include <memory>
#include <utility>

#include "src/formats/netcdf/library.hpp"

namespace tessera::netcdf {
namespace {

/// The library fetches a name that looks like a URL, so files in memory never go by the user's name.
constexpr const char* name_in_memory = "dataset";

}  // namespace

Dataset Dataset::view(std::string_view bytes) {
  const Library nc;
  int id = closed;
  nc.check_reading(nc->open_mem(name_in_memory, NC_NOWRITE, bytes.size(), const_cast<char*>(bytes.data()), &id));
  return Dataset(id);
}

Dataset Dataset::extend(const std::filesystem::path& path) {
  const Library nc;
  int id = closed;
  nc.check(nc->open(path.c_str(), NC_WRITE, &id));
  return Dataset(id);
}

Dataset Dataset::create() {
  const Library nc;
  int id = closed;
  nc.check(nc->create_mem(name_in_memory, NC_64BIT_OFFSET, 0, &id));
  return Dataset(id);
}

Dataset::~Dataset() {
  if (id_ != closed) Library()->close(id_);
}

std::string Dataset::take_bytes() {
  const Library nc;
  NC_memio file{};
  nc.check(nc->close_memio(std::exchange(id_, closed), &file));
  const std::unique_ptr<void, decltype(&std::free)> owner(file.memory, std::free);
  return {static_cast<const char*>(file.memory), file.size};
}

}  // namespace tessera::netcdf
