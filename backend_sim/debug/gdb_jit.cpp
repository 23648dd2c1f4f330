#include "backend_sim/debug/gdb_jit.h"

#include <llvm/ExecutionEngine/Orc/TargetProcess/JITLoaderGDB.h>

#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
// LLVM has these two as well, but its symbols are hidden, and gdb would not find them in a stripped library. So the
// linker wraps the one reference to LLVM's, which only its debugging plugins would call.
extern "C" {
[[gnu::visibility("protected")]] jit_descriptor __jit_debug_descriptor = {1, JIT_NOACTION, nullptr, nullptr};
[[gnu::visibility("protected"), gnu::noinline]] void __jit_debug_register_code() { asm volatile("" ::: "memory"); }
void __wrap_llvm_orc_registerJITLoaderGDBAllocAction() { std::abort(); }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

void twinwarp::sim::debug::register_with_gdb(std::string_view symbol_file) {
  auto* entry = new jit_code_entry{__jit_debug_descriptor.first_entry, nullptr, symbol_file.data(), symbol_file.size()};
  if (entry->next_entry != nullptr) entry->next_entry->prev_entry = entry;
  __jit_debug_descriptor.first_entry = __jit_debug_descriptor.relevant_entry = entry;
  __jit_debug_descriptor.action_flag = JIT_REGISTER_FN;
  __jit_debug_register_code();
}
