#include "backend_sim/jit/own_library.h"

#include <elf.h>

#include <span>

// The linker's name for the library's first byte.
extern "C" [[gnu::visibility("hidden")]] Elf64_Ehdr own_elf_header __asm__("__ehdr_start");

namespace twinwarp::sim::jit {
namespace {

std::uintptr_t base() { return reinterpret_cast<std::uintptr_t>(&own_elf_header); }

std::span<const Elf64_Phdr> segments() {
  return {static_cast<const Elf64_Phdr*>(address_in_own_library(own_elf_header.e_phoff)), own_elf_header.e_phnum};
}

}  // namespace

std::string_view own_build_id() {
  for (const Elf64_Phdr& segment : segments()) {
    if (segment.p_type != PT_NOTE) continue;
    const auto align = [&](std::uint64_t at) { return (at + segment.p_align - 1) & ~(segment.p_align - 1); };
    for (std::uint64_t at = segment.p_vaddr; at < segment.p_vaddr + segment.p_memsz;) {
      const auto& note = *static_cast<const Elf64_Nhdr*>(address_in_own_library(at));
      const std::uint64_t value = align(at + sizeof note + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID)
        return {static_cast<const char*>(address_in_own_library(value)), note.n_descsz};
      at = align(value + note.n_descsz);
    }
  }
  return {};
}

std::optional<std::uint64_t> offset_in_own_library(const void* address) {
  const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(address) - base();
  for (const Elf64_Phdr& segment : segments()) {
    const bool is_constant = segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0;
    if (is_constant && offset - segment.p_vaddr < segment.p_memsz) return offset;
  }
  return std::nullopt;
}

void* address_in_own_library(std::uint64_t offset) { return reinterpret_cast<void*>(base() + offset); }

}  // namespace twinwarp::sim::jit
