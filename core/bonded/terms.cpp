#include "core/bonded/terms.hpp"

namespace tessera {

std::int64_t BondedTerms::size() const {
  std::int64_t count = 0;
  for (const auto& list : lists_) count += list->size();
  return count;
}

std::vector<ChemicalBond> BondedTerms::bonds() const {
  std::vector<ChemicalBond> all;
  for (const auto& list : lists_) list->list_bonds(all);
  return all;
}

void BondedTerms::append(const BondedTerms& other, int shift) {
  for (const auto& list : other.lists_) list->append_to(*this, shift);
}

std::vector<std::unique_ptr<TermList>>::const_iterator BondedTerms::place_of(int tag) const {
  return std::ranges::lower_bound(lists_, tag, {}, &TermList::tag);
}

}  // namespace tessera
