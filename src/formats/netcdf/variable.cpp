#include "src/formats/netcdf/variable.hpp"

#include <fmt/core.h>

#include <functional>
#include <numeric>

#include "src/formats/netcdf/library.hpp"

namespace tessera::netcdf {
namespace {

bool is_real(nc_type type) { return type == NC_FLOAT || type == NC_DOUBLE; }

struct Attribute {
  nc_type type = NC_NAT;
  std::size_t length = 0;
};

std::optional<Attribute> find_attribute(int dataset, int variable, const char* name) {
  const Library nc;
  Attribute attribute;
  const int status = nc->inq_att(dataset, variable, name, &attribute.type, &attribute.length);
  if (status == NC_ENOTATT) return {};
  nc.check(status);
  return attribute;
}

}  // namespace

std::optional<Variable> Variable::find(const Dataset& dataset, const char* name) {
  const Library nc;
  int id = 0;
  const int status = nc->inq_varid(dataset.id(), name, &id);
  if (status == NC_ENOTVAR) return {};
  nc.check(status);
  return Variable(dataset.id(), id);
}

Variable::Variable(int dataset, int id) : dataset_(dataset), id_(id) {
  const Library nc;
  int rank = 0, unlimited = 0;
  nc.check(nc->inq_var(dataset, id, nullptr, &type_, &rank, nullptr, nullptr));
  std::vector<int> dimensions(rank);
  nc.check(nc->inq_var(dataset, id, nullptr, nullptr, nullptr, dimensions.data(), nullptr));
  for (const int dimension : dimensions) nc.check(nc->inq_dimlen(dataset, dimension, &shape_.emplace_back()));
  nc.check(nc->inq_unlimdim(dataset, &unlimited));
  has_records_ = rank > 0 && dimensions.front() == unlimited;
}

bool Variable::holds_reals() const { return is_real(type_); }

std::vector<double> Variable::read() const {
  std::vector<double> values(std::accumulate(shape_.begin(), shape_.end(), std::size_t{1}, std::multiplies()));
  const Library nc;
  nc.check_reading(nc->get_var_double(dataset_, id_, values.data()));
  return values;
}

std::vector<double> Variable::read_record(std::size_t index) const {
  std::vector<std::size_t> start(shape_.size()), counts = shape_;
  start.at(0) = index;
  counts.at(0) = 1;
  std::vector<double> values(std::accumulate(counts.begin(), counts.end(), std::size_t{1}, std::multiplies()));
  const Library nc;
  nc.check_reading(nc->get_vara_double(dataset_, id_, start.data(), counts.data(), values.data()));
  return values;
}

std::optional<std::string> Variable::text_attribute(const char* name) const {
  const std::optional<Attribute> attribute = find_attribute(dataset_, id_, name);
  if (!attribute) return {};
  const Library nc;
  // NetCDF-4 has a string type besides arrays of characters.
  if (attribute->type == NC_STRING && attribute->length == 1) {
    char* stored = nullptr;
    nc.check(nc->get_att_string(dataset_, id_, name, &stored));
    std::string text = stored != nullptr ? stored : "";
    nc->free_string(1, &stored);
    return text;
  }
  if (attribute->type != NC_CHAR) throw Error(fmt::format("its attribute {} is not text", name));
  std::string text(attribute->length, '\0');
  nc.check(nc->get_att_text(dataset_, id_, name, text.data()));
  return text;
}

std::optional<double> Variable::real_attribute(const char* name) const {
  const std::optional<Attribute> attribute = find_attribute(dataset_, id_, name);
  if (!attribute) return {};
  if (!is_real(attribute->type) || attribute->length != 1) {
    throw Error(fmt::format("its attribute {} is not one real number", name));
  }
  const Library nc;
  double value = 0;
  nc.check(nc->get_att_double(dataset_, id_, name, &value));
  return value;
}

}  // namespace tessera::netcdf
