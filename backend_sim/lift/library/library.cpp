#include "backend_sim/lift/library/library.h"

#include <string>

#include "backend_sim/abi/library_calls.h"
#include "backend_sim/lift/library/grid_sync.h"

namespace twinwarp::sim::lift::library {
namespace {

Value emit_printf(Builder& builder, const Values& in) {
  return builder.call_native("printf", NativeKind::kSideEffects, builtins::device_printf, builder.block(),
                             builder.thread_index(), in[0], in[1]);
}

Value emit_assertion(Builder& builder, const Values& in) {
  builder.call_native("assert", NativeKind::kSideEffects, builtins::fail_assertion, builder.block(),
                      builder.thread_index(), in[0], in[1], in[2], in[3]);
  builder.exit();
  builder.enter(builder.new_block());
  return {};
}

Value emit_aligned_malloc(Builder& builder, const Values& in) {
  return builder.call_native("malloc", NativeKind::kSideEffects, allocate_on_heap, builder.block(),
                             builder.thread_index(), in[0], in[1]);
}

Value emit_malloc(Builder& builder, const Values& in) { return emit_aligned_malloc(builder, {in[0], builder.u64(1)}); }

Value emit_free(Builder& builder, const Values& in) {
  return builder.call_native("free", NativeKind::kSideEffects, free_on_heap, builder.block(), builder.thread_index(),
                             in[0]);
}

// Our driver's conditional handle is the address of the value.
Value emit_set_condition(Builder& builder, const Values& in) {
  builder.store({Space::kGlobal}, in[0], {in[1]});
  return {};
}

}  // namespace

std::span<const LibraryFunction> library_functions() {
  static const LibraryFunction kFunctions[] = {
      {"vprintf", {kS32}, {kU64, kU64}, emit_printf},
      {"__assertfail", {}, {kU64, kU64, kU32, kU64, kU64}, emit_assertion},
      {"malloc", {kU64}, {kU64}, emit_malloc},
      {"__cuda_syscall_aligned_malloc", {kU64}, {kU64, kU64}, emit_aligned_malloc},
      {"free", {}, {kU64}, emit_free},
      {"cudaCGGetIntrinsicHandle", {kU64}, {kU32}, emit_grid_handle},
      {"cudaCGSynchronize", {kU32}, {kU64, kU32}, emit_grid_sync},
      {"cudaCGSynchronizeGrid", {kU32}, {kU64, kU32}, emit_grid_sync},
      {"cudaGraphSetConditional", {}, {kU64, kU32}, emit_set_condition},
  };
  return kFunctions;
}

}  // namespace twinwarp::sim::lift::library
