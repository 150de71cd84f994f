#include "src/formats/charmm/statements.hpp"

#include <utility>

namespace tessera::charmm {

bool Statements::next() {
  if (std::exchange(put_back_, false)) return true;
  text_.clear();
  while (cursor_.next()) {
    const std::string_view line = trimmed(cursor_.current().substr(0, cursor_.current().find('!')));
    if (text_.empty() && (line.empty() || line.starts_with('*'))) continue;
    if (!line.ends_with(" -") && !line.ends_with("\t-")) {
      text_ += line;
      break;
    }
    text_ += line.substr(0, line.size() - 1);
  }
  upper_ = upper_case(text_);
  fields_ = words(upper_);
  return !fields_.empty();
}

}  // namespace tessera::charmm
