#include "src/options/field_lists.hpp"

#include <fmt/ranges.h>

#include "core/error.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

std::string canonical_words(std::string_view text, const std::filesystem::path& /*folder*/) {
  std::vector<std::string> fields;
  for (const std::string_view field : fields_of(text))
    fields.push_back(fmt::format("{}", fmt::join(words(field), " ")));
  return fmt::format("{}", fmt::join(fields, ", "));
}

}  // namespace

ValueType field_list(std::string_view form) { return value::repeated({std::string(form), canonical_words}); }

std::vector<std::string_view> fields_of(std::string_view text) {
  std::vector<std::string_view> fields;
  for (std::size_t comma = 0; comma != std::string_view::npos; text.remove_prefix(comma + 1)) {
    comma = text.find(',');
    fields.push_back(trimmed(text.substr(0, comma)));
  }
  return fields;
}

void fail_form(std::string_view form, std::string_view text) {
  throw InputError(fmt::format("expected {} as one word or in quotes, found {}", form, in_quotes(text)));
}

void for_each_value(const Options& options, std::string_view name,
                    const std::function<void(const std::string&)>& read) {
  for (const std::string& text : options.texts(name)) {
    try {
      read(text);
    } catch (const InputError& error) {
      options.fail(name, error.what());
    }
  }
}

}  // namespace tessera
