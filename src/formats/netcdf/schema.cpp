#include "src/formats/netcdf/schema.hpp"

#include <algorithm>
#include <span>

#include "src/formats/output/big_endian.hpp"

namespace tessera::netcdf {
namespace {

void put_word(std::string& out, auto value) { big_endian::put(out, static_cast<std::uint32_t>(value)); }

void put_text(std::string& out, std::string_view text) {
  put_word(out, text.size());
  big_endian::put_padded(out, text);
}

void start_list(std::string& out, std::uint32_t tag, std::size_t length) {
  put_word(out, length > 0 ? tag : 0);
  put_word(out, length);
}

void put_attributes(std::string& out, std::span<const Schema::Attribute> attributes) {
  start_list(out, attribute_tag, attributes.size());
  for (const auto& [name, text] : attributes) {
    put_text(out, name);
    put_word(out, text_type);
    put_text(out, text);
  }
}

std::size_t index_of(const Schema& schema, std::string_view dimension) {
  return std::ranges::find(schema.dimensions, dimension, &Schema::Dimension::name) - schema.dimensions.begin();
}

std::int64_t length_of(const Schema& schema, std::string_view dimension) {
  return schema.dimensions.at(index_of(schema, dimension)).length;
}

bool is_per_record(const Schema& schema, const Schema::Variable& variable) {
  return !variable.dimensions.empty() && length_of(schema, variable.dimensions.front()) == 0;
}

/// Of one record, if it is per record.
std::int64_t padded_bytes(const Schema& schema, const Schema::Variable& variable) {
  auto bytes = static_cast<std::int64_t>(type_sizes.at(variable.type));
  for (const std::string_view name : variable.dimensions) bytes *= std::max<std::int64_t>(length_of(schema, name), 1);
  return (bytes + 3) / 4 * 4;
}

std::string header_for(const Schema& schema, std::int32_t records, std::int64_t data_offset) {
  std::string out = "CDF\2";
  put_word(out, records);
  start_list(out, dimension_tag, schema.dimensions.size());
  for (const auto& [name, length] : schema.dimensions) {
    put_text(out, name);
    put_word(out, length);
  }
  put_attributes(out, schema.attributes);
  start_list(out, variable_tag, schema.variables.size());
  for (const Schema::Variable& variable : schema.variables) {
    put_text(out, variable.name);
    put_word(out, variable.dimensions.size());
    for (const std::string_view name : variable.dimensions) put_word(out, index_of(schema, name));
    const Schema::Attribute units{"units", variable.units};
    put_attributes(out, {&units, variable.units.empty() ? 0U : 1U});
    put_word(out, variable.type);
    put_word(out, padded_bytes(schema, variable));
    big_endian::put(out, data_offset);
    data_offset += padded_bytes(schema, variable);
  }
  return out;
}

}  // namespace

std::string Schema::header(std::int32_t records) const {
  return header_for(*this, records, std::ssize(header_for(*this, 0, 0)));
}

std::int64_t Schema::record_bytes() const {
  std::int64_t bytes = 0;
  for (const Variable& variable : variables)
    bytes += is_per_record(*this, variable) ? padded_bytes(*this, variable) : 0;
  return bytes;
}

}  // namespace tessera::netcdf
