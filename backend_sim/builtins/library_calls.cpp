#include "backend_sim/abi/library_calls.h"
#include <fmt/core.h>
#include <cstring>
#include <string>
#include <utility>
#include "backend_sim/abi/assertion_calls.h"
#include "backend_sim/builtins/printf_format.h"

namespace twinwarp::sim::builtins {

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

}  // namespace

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

}  // namespace twinwarp::sim::builtins
