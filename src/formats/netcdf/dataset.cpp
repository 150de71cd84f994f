#include "src/formats/netcdf/dataset.hpp"

#include <bit>

#include "src/formats/netcdf/tags.hpp"
#include "src/formats/text.hpp"

namespace tessera::netcdf {
namespace {

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

class HeaderReader {
 public:
  explicit HeaderReader(const Source& source) : file_{source.name}, all_(source.bytes), rest_(source.bytes) {
    if (!is_classic(all_)) file_.fail("not a NetCDF file");
    version_ = take(4).back();
  }

  Dataset dataset() {
    Dataset result;
    result.records = count();
    for (std::uint64_t left = list(dimension_tag); left > 0; --left) {
      name();
      dimensions_.push_back(count());
    }
    attributes();
    for (std::uint64_t left = list(variable_tag); left > 0; --left) {
      const std::string_view key = name();
      result.variables[key] = variable();
    }
    return result;
  }

 private:
  void check(bool sound) const {
    if (!sound) file_.fail("the NetCDF header is damaged or cut off");
  }

  /// Items are padded to four bytes.
  std::string_view take(std::uint64_t items, std::size_t item_size = 1) {
    check(items <= rest_.size() && (items * item_size + 3) / 4 * 4 <= rest_.size());
    const std::string_view taken = rest_.substr(0, items * item_size);
    rest_.remove_prefix((taken.size() + 3) / 4 * 4);
    return taken;
  }

  std::uint64_t count() { return big_endian(take(version_ == 5 ? 8 : 4)); }
  std::string_view name() { return take(count()); }

  std::uint32_t type() {
    const std::uint64_t value = big_endian(take(4));
    check(value > 0 && value < type_sizes.size());
    return value;
  }

  /// The length of the list that starts here.
  std::uint64_t list(std::uint32_t tag) {
    const std::uint64_t found = big_endian(take(4));
    const std::uint64_t length = count();
    check(found == tag || (found == 0 && length == 0));
    return length;
  }

  Attributes attributes() {
    Attributes result;
    for (std::uint64_t left = list(attribute_tag); left > 0; --left) {
      Values& values = result[name()];
      values.type = type();
      values.bytes = take(count(), type_sizes[values.type]);
    }
    return result;
  }

  Variable variable() {
    Variable result;
    double items = 1;  // a real number, so that a damaged shape cannot overflow
    for (std::uint64_t axis = 0, rank = count(); axis < rank; ++axis) {
      const std::uint64_t dimension = count();
      check(dimension < dimensions_.size() && (axis == 0 || dimensions_[dimension] > 0));
      if (const std::uint64_t length = dimensions_[dimension]; length > 0) {
        result.shape.push_back(length);
        items *= static_cast<double>(length);
      } else {
        result.per_record = true;
      }
    }
    result.attributes = attributes();
    const std::uint32_t item_type = type();
    count();  // the padded size, which saturates for large variables
    const std::uint64_t begin = big_endian(take(version_ == 1 ? 4 : 8));
    const double size = items * static_cast<double>(type_sizes[item_type]);
    if (begin <= all_.size() && size <= static_cast<double>(all_.size() - begin)) {
      result.first_record = {item_type, all_.substr(begin, static_cast<std::size_t>(size))};
    }
    return result;
  }

  Place file_;
  std::string_view all_, rest_;
  char version_ = 0;
  std::vector<std::uint64_t> dimensions_;  // zero for the record dimension
};

}  // namespace

std::size_t Values::size() const { return bytes.size() / type_sizes[type]; }

bool Values::is_real() const { return type == float_type || type == double_type; }

double Values::real(std::size_t index) const {
  const std::uint64_t bits = big_endian(bytes.substr(index * type_sizes[type], type_sizes[type]));
  return type == double_type ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

bool is_classic(std::string_view bytes) {
  return bytes.starts_with("CDF\1") || bytes.starts_with("CDF\2") || bytes.starts_with("CDF\5");
}

Dataset parse_dataset(const Source& source) { return HeaderReader(source).dataset(); }

}  // namespace tessera::netcdf
