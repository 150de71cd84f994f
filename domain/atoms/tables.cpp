#include "domain/atoms/tables.hpp"

namespace tessera {

std::vector<LjPair> make_lj_table(const Model& model, double cutoff) {
  std::vector<LjPair> table;
  table.reserve(model.lj.size());
  for (const auto& [c6, c12] : model.lj) table.push_back(make_lj_pair(c6, c12, cutoff));
  return table;
}

std::vector<WaterShape> make_water_shapes(const Model& model) {
  std::vector<WaterShape> shapes(model.group_types.size());
  for (std::size_t group = 0; group + 1 < model.group_first.size(); ++group) {
    const auto species = [&](int member) -> const Species& {
      return model.species[model.species_of_atom[model.group_atoms[model.group_first[group] + member]]];
    };
    const int index = species(0).group_type;
    const GroupType& type = model.group_types[index];
    if (type.shape != GroupShape::water || shapes[index].half_base != 0) continue;
    // The masses come from the rounded inverse masses that the integrator uses, so that constraints conserve momentum.
    shapes[index] =
        make_water_shape(type.length[0], type.length[2], 1.0 / species(0).inverse_mass, 1.0 / species(1).inverse_mass);
  }
  return shapes;
}

}  // namespace tessera
