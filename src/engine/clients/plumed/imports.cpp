#include "src/engine/clients/plumed/imports.hpp"

#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>
#include <utility>

#include "core/error.hpp"

namespace tessera {

void replace_imports(const link_map& library, const std::map<std::string_view, void*>& replacements) {
  std::map<Elf64_Sxword, std::uintptr_t> dynamic;  // the loader has made its addresses absolute
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry)
    dynamic[entry->d_tag] = entry->d_un.d_ptr;
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(dynamic[DT_SYMTAB]);
  const auto* names = reinterpret_cast<const char*>(dynamic[DT_STRTAB]);
  const auto page_bytes = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));

  for (const auto& [table, size] : {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
    const std::span relocations(reinterpret_cast<const Elf64_Rela*>(dynamic[table]),
                                dynamic[size] / sizeof(Elf64_Rela));
    for (const Elf64_Rela& relocation : relocations) {
      const auto found = replacements.find(names + symbols[ELF64_R_SYM(relocation.r_info)].st_name);
      if (found == replacements.end()) continue;
      const std::uintptr_t slot = library.l_addr + relocation.r_offset;
      if (mprotect(reinterpret_cast<void*>(slot - slot % page_bytes), page_bytes, PROT_READ | PROT_WRITE) != 0) {
        throw InputError(fmt::format("the calls of {} to {} cannot be followed", library.l_name, found->first));
      }
      *reinterpret_cast<void**>(slot) = found->second;
    }
  }
}

}  // namespace tessera
