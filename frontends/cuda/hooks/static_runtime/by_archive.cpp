// The archive holds one object, whose `.text` a linker copies whole, and changes only where a relocation says.
#include <algorithm>
#include <cstring>

#include "core/system/elf_file.h"
#include "core/system/files.h"
#include "frontends/cuda/hooks/static_runtime/runtime_copy.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::hooks {
namespace {

using internal::system::ElfFile;

struct Stretch {
  std::size_t start, end;

  std::size_t size() const { return end - start; }
};

// A linker may rewrite the whole of an instruction that reaches the GOT or thread-local storage (x86-64 psABI).
Stretch changed_by(const Elf64_Rela& relocation) {
  const auto around = [&](std::size_t before, std::size_t after) {
    return Stretch{relocation.r_offset - std::min(before, relocation.r_offset), relocation.r_offset + after};
  };
  switch (ELF64_R_TYPE(relocation.r_info)) {
    case R_X86_64_64:
      return around(0, 8);
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
    case R_X86_64_GOTTPOFF:
      return around(3, 4);
    case R_X86_64_TLSGD:
      return around(4, 12);
    case R_X86_64_TLSLD:
      return around(3, 10);
    default:
      return around(0, 4);
  }
}

class RuntimeObject {
 public:
  RuntimeObject(std::string_view bytes, const std::string& name) : elf_(bytes, name), code_(elf_.contents(".text")) {
    const std::string_view relocations = elf_.contents(".rela.text");
    std::vector<Stretch> changed = {{code_.size(), code_.size()}};
    for (std::size_t at = 0; at < relocations.size(); at += sizeof(Elf64_Rela))
      changed.push_back(changed_by(elf_.read<Elf64_Rela>(relocations, at)));
    std::ranges::sort(changed, {}, &Stretch::start);
    std::size_t start = 0;
    for (const Stretch& next : changed) {
      if (start < next.start && next.start <= code_.size()) fixed_.push_back({start, next.start});
      start = std::max(start, next.end);
    }
  }

  void find_in(std::string_view memory, std::vector<RuntimeCopy>& copies) const {
    if (fixed_.empty() || memory.size() < code_.size()) return;
    const Stretch anchor = *std::ranges::max_element(fixed_, {}, &Stretch::size);
    const char* const last = memory.data() + (memory.size() - code_.size());
    for (const char* start = memory.data(); start <= last; ++start) {
      const void* found =
          memmem(start + anchor.start, last - start + anchor.size(), &code_[anchor.start], anchor.size());
      if (found == nullptr) return;
      start = static_cast<const char*>(found) - anchor.start;
      if (is_at(start)) copies.push_back(functions_from(reinterpret_cast<std::uintptr_t>(start)));
    }
  }

 private:
  bool is_at(const char* start) const {
    return std::ranges::all_of(fixed_, [&](const Stretch& each) {
      return std::memcmp(start + each.start, &code_[each.start], each.size()) == 0;
    });
  }

  RuntimeCopy functions_from(std::uintptr_t start) const {
    RuntimeCopy copy;
    for (const ElfFile::Symbol& symbol : elf_.symbols()) {
      const bool is_code = symbol.st_shndx < elf_.sections().size() &&
                           elf_.sections()[symbol.st_shndx].name == ".text" && symbol.st_value < code_.size();
      if (is_code && has_runtime_prefix(symbol.name)) copy.emplace(symbol.name, start + symbol.st_value);
    }
    return copy;
  }

  ElfFile elf_;
  std::string_view code_;
  std::vector<Stretch> fixed_;
};

}  // namespace

std::vector<RuntimeCopy> copies_by_archive(const std::vector<std::string_view>& code, std::string_view archive) {
  const RuntimeObject object(archive.substr(std::min(archive.find(ELFMAG), archive.size())), "the archive");
  std::vector<RuntimeCopy> copies;
  for (const std::string_view segment : code) object.find_in(segment, copies);
  std::erase(copies, RuntimeCopy());
  return copies;
}

std::vector<RuntimeCopy> copies_by_archive(const LoadedFile& file, const std::filesystem::path& archive) try {
  const auto mapped = internal::system::SharedBytes::map(archive);
  return copies_by_archive(file.memory(PF_X), internal::text_of(mapped.bytes));
} catch (const Error&) {
  return {};
}

}  // namespace twinwarp::hooks
