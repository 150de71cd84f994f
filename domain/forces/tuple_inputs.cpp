#include "domain/forces/tuple_inputs.hpp"

#include "core/bonded/all_forms.hpp"

namespace tessera {

FormKinds find_forms(const Model& model) {
  FormKinds kinds{};
  AllForms::for_each([&]<class Form>(Form, int number) {
    kinds.of_form[number] = static_cast<std::int8_t>(model.find(Form::kind) + 1);
  });
  return kinds;
}

std::vector<std::string_view> bonded_kind_names() {
  std::vector<std::string_view> names = {Exclusion::kind.name};
  AllForms::for_each([&]<class Form>(Form, int /*number*/) { names.push_back(Form::kind.name); });
  return names;
}

}  // namespace tessera
