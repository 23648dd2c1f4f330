#include <algorithm>

#include "core/system/elf_file.h"
#include "core/system/files.h"
#include "frontends/cuda/hooks/static_runtime/runtime_copy.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::hooks {
namespace {

using internal::system::ElfFile;

// The path may name another file by now, or the dynamic loader if that was run as a program.
bool is_the_one_loaded(const ElfFile& elf, std::string_view bytes, const LoadedFile& file) {
  const std::string_view loaded = internal::text_of(std::as_bytes(file.segments()));
  return elf.slice(bytes, elf.header().e_phoff, loaded.size()) == loaded;
}

std::vector<ElfFile::Symbol> functions_in_order(const ElfFile& elf) {
  std::vector<ElfFile::Symbol> functions;
  std::ranges::copy_if(elf.symbols(), std::back_inserter(functions), [](const ElfFile::Symbol& symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
  });
  std::ranges::sort(functions, {}, &Elf64_Sym::st_value);
  return functions;
}

bool is_private_to_runtime(std::string_view name) {
  return name.starts_with("libcudart_static_") || name.starts_with("__cudart");
}

}  // namespace

// A runtime's code is contiguous, and starts and ends with private functions. So its public ones are those that lie
// between two of them, whatever we or the program may define by such a name.
std::vector<RuntimeCopy> copies_by_symbols(const ElfFile& elf, std::uintptr_t bias) {
  std::vector<RuntimeCopy> copies;
  std::optional<RuntimeCopy> since_private;
  for (const ElfFile::Symbol& symbol : functions_in_order(elf)) {
    if (is_private_to_runtime(symbol.name)) {
      if (since_private && !since_private->empty()) {
        if (copies.empty() || copies.back().contains(since_private->begin()->first)) copies.emplace_back();
        copies.back().merge(*since_private);
      }
      since_private.emplace();
    } else if (since_private && has_runtime_prefix(symbol.name)) {
      since_private->emplace(symbol.name, bias + symbol.st_value);
    } else {
      since_private.reset();
    }
  }
  // A file may keep only some of its symbols.
  std::erase_if(copies, [](const RuntimeCopy& copy) {
    return !copy.contains("__cudaRegisterFatBinary") || !copy.contains("cudaGetExportTable");
  });
  return copies;
}

std::vector<RuntimeCopy> copies_by_symbols(const LoadedFile& file) try {
  const auto mapped = internal::system::SharedBytes::map(file.is_program() ? "/proc/self/exe" : file.path());
  const std::string_view bytes = internal::text_of(mapped.bytes);
  const ElfFile elf(bytes, file.path());
  return is_the_one_loaded(elf, bytes, file) ? copies_by_symbols(elf, file.bias()) : std::vector<RuntimeCopy>();
} catch (const Error&) {
  return {};
}

}  // namespace twinwarp::hooks
