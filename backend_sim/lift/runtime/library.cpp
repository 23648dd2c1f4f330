#include "backend_sim/lift/runtime/library.h"

#include <fmt/format.h>

#include <cstring>
#include <string>

#include "backend_sim/abi/assertion_calls.h"
#include "backend_sim/lift/runtime/grid_sync.h"
#include "backend_sim/lift/runtime/printf.h"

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

void fail_assertion(const BlockContext* block, std::uint32_t thread, std::uint64_t condition_at, std::uint64_t file_at,
                    std::uint32_t line, std::uint64_t function_at) {
  const ThreadMemory memory(block, thread);
  thread_local std::string condition, file, function;
  for (const auto& [text, address] :
       {std::pair(&condition, condition_at), {&file, file_at}, {&function, function_at}}) {
    text->clear();
    memory.append_string(address, *text);
  }
  const std::uint32_t* size = block->block_size;
  const std::uint32_t* id = block->block_id;
  note_failed_assertion(block, thread,
                        fmt::format("assertion `{}` failed at {}:{} in {}", condition, file, line, function),
                        fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n", file,
                                    line, function, id[0], id[1], id[2], thread % size[0], thread / size[0] % size[1],
                                    thread / size[0] / size[1], condition));
}

Value emit_printf(Builder& builder, const Values& in) {
  return builder.call_native("printf", Purity::kImpure, device_printf, builder.block(), builder.thread_index(), in[0],
                             in[1]);
}

Value emit_assertion(Builder& builder, const Values& in) {
  builder.call_native("assert", Purity::kImpure, fail_assertion, builder.block(), builder.thread_index(), in[0], in[1],
                      in[2], in[3]);
  builder.exit();
  builder.enter(builder.new_block());
  return {};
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
