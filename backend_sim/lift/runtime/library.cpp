#include "lift/runtime/library.h"

#include <fmt/format.h>

#include <cstring>
#include <string>

#include "lift/runtime/grid_sync.h"
#include "lift/runtime/printf.h"

namespace twinwarp::sim {
namespace {

// A bad address ends the launch without unwinding, so all text is kept in thread-local strings.
class ThreadMemory final : public PrintfMemory {
 public:
  ThreadMemory(const BlockContext* block, std::uint32_t thread) : block_(block), thread_(thread) {}

  std::uint64_t read(std::uint64_t address, unsigned bytes) const override {
    std::uint64_t value = 0;
    std::memcpy(&value, resolve(block_, thread_, Space::kGeneric, address, bytes), bytes);
    return value;
  }

 private:
  const BlockContext* block_;
  std::uint32_t thread_;
};

std::int32_t device_printf(const BlockContext* block, std::uint32_t thread, std::uint64_t format,
                           std::uint64_t arguments) {
  if (format == 0) return -1;
  thread_local std::string text;
  text.clear();
  const int count = format_printf(ThreadMemory(block, thread), format, arguments, text);
  print(block, text);
  return count;
}

void fail_assertion(const BlockContext* block, std::uint32_t thread, std::uint64_t condition, std::uint64_t file,
                    std::uint32_t line, std::uint64_t function) {
  const ThreadMemory memory(block, thread);
  thread_local std::string text;
  text = "assertion `";
  memory.append_string(condition, text);
  text += "` failed at ";
  memory.append_string(file, text);
  fmt::format_to(std::back_inserter(text), ":{} in ", line);
  memory.append_string(function, text);
  fail(block, thread, Code::kAssert, text);
}

Value emit_printf(Builder& builder, const Values& in) {
  return builder.call_native("printf", Purity::kImpure, device_printf, builder.block(), builder.thread_index(), in[0],
                             in[1]);
}

Value emit_assertion(Builder& builder, const Values& in) {
  return builder.call_native("assert", Purity::kImpure, fail_assertion, builder.block(), builder.thread_index(), in[0],
                             in[1], in[2], in[3]);
}

Value emit_aligned_malloc(Builder& builder, const Values& in) {
  return builder.call_native("malloc", Purity::kImpure, allocate_on_heap, builder.block(), builder.thread_index(),
                             in[0], in[1]);
}

Value emit_malloc(Builder& builder, const Values& in) { return emit_aligned_malloc(builder, {in[0], builder.u64(1)}); }

Value emit_free(Builder& builder, const Values& in) {
  return builder.call_native("free", Purity::kImpure, free_on_heap, builder.block(), builder.thread_index(), in[0]);
}

// Our driver's handle is the address of the value.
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

}  // namespace twinwarp::sim
