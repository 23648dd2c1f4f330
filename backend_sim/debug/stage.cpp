#include "backend_sim/debug/stage.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <mutex>

#include "backend_sim/host/debugger_views.h"

twinwarp::sim::debug::GdbState twinwarp_debugger_state;
[[gnu::noinline]] void twinwarp_debugger_on_switch() { asm volatile("nop" ::: "memory"); }

namespace twinwarp::sim::debug {
namespace {

// There is one state for gdb, so the devices' workers take turns.
std::mutex& stage_mutex() {
  static auto& mutex = *new std::mutex;
  return mutex;
}

// While one lives, the generic addresses of shared, local and parameter memory have copies of what they stand for.
class Windows {
 public:
  Windows(exec::Block& block, std::uint32_t thread) : start_(reinterpret_cast<std::byte*>(block.windows)) {
    if (!block.grid().device->memory().contains(block.windows) ||
        !block.grid().device->memory().contains(block.windows + kAllBytes - 1) ||
        mprotect(start_, kAllBytes, PROT_READ | PROT_WRITE) != 0) {
      start_ = nullptr;
      return;
    }
    for (std::uint32_t rank = 0; rank < block.grid().cluster_blocks; ++rank) {
      if (const exec::Block* peer = block.peer(rank))
        show((rank + 1) * kClusterStep + kSharedStart, {peer->shared_memory, block.shared_bytes});
    }
    show(window_offset(Space::kShared) + kSharedStart, {block.shared_memory, block.shared_bytes});
    show(window_offset(Space::kLocal),
         {block.local_memory + std::size_t{thread} * block.local_bytes, block.local_bytes});
    show(window_offset(Space::kParam), {block.parameter_memory, block.parameter_bytes});
  }

  // The debugger may have changed them. A block's own shared memory is shown twice, and the plain window counts.
  ~Windows() {
    for (const auto& [copy, original] : shown_) std::copy_n(copy, original.size(), original.data());
    if (start_ != nullptr) mprotect(start_, kAllBytes, PROT_NONE);
  }

  Windows(const Windows&) = delete;
  Windows& operator=(const Windows&) = delete;

 private:
  static constexpr std::uint64_t kAllBytes = window_offset(Space::kParam) + kWindowBytes;

  void show(std::uint64_t offset, host::ByteSpan original) {
    std::ranges::copy(original, start_ + offset);
    shown_.emplace_back(start_ + offset, original);
  }

  std::byte* start_;
  std::vector<std::pair<std::byte*, host::ByteSpan>> shown_;
};

// Returns 0 for shared memory that this kernel does not have.
std::uint64_t generic_address(const StaticVariable& named, const exec::Block& block) {
  const jit::KernelSource& source = block.grid().info.kernel->source;
  const ptx::Function* function = named.function ? &source.module.functions[*named.function] : nullptr;
  if (function != nullptr && !source.plan->frames.contains(function)) return 0;
  const ptx::Variable& variable = (function != nullptr ? function->variables : source.module.variables)[named.index];
  if (variable.space == ptx::Space::kShared) {
    const auto found = source.plan->shared_addresses.find(&variable);
    return found != source.plan->shared_addresses.end() ? block.windows + found->second : 0;
  }
  if (variable.linkage == ptx::Linkage::kExtern) return 0;
  return (variable.space == ptx::Space::kConst ? block.constants : block.globals) + source.layout.offsets[named.index];
}

void publish(const Puppet& puppet, const exec::Block& block, std::uint32_t thread) {
  const std::uint32_t row = thread / block.block_size[0];
  puppet.builtins() = {{thread % block.block_size[0], row % block.block_size[1], row / block.block_size[1]},
                       std::to_array(block.block_id),
                       std::to_array(block.block_size),
                       std::to_array(block.grid_size),
                       kWarpSize};
  const std::vector<StaticVariable>& statics = puppet.map().statics;
  for (std::size_t index = 0; index < statics.size(); ++index)
    puppet.static_address(index) = generic_address(statics[index], block);
  GdbState& state = twinwarp_debugger_state;
  state.thread = thread;
  std::ranges::copy(block.block_id, state.block_id.begin());
  std::ranges::copy(block.block_size, state.block_size.begin());
  std::ranges::copy(block.grid_size, state.grid_size.begin());
}

// Writes a return address for each frame, and returns the stack pointer. gdb tells frames apart by their stack
// addresses, so each thread's are its own.
const void* build_stack(const Puppet& puppet, std::uint32_t thread, const Move& move) {
  static const auto& stack = *new host::Mapping(2 * kFrameDataDistance);
  auto* word = reinterpret_cast<std::uint64_t*>(stack.data() + kFrameDataDistance) - 2 * (1 + std::size_t{thread});
  const auto set_data = [&](Frame& frame) {
    word[kFrameDataDistance / sizeof *word] = reinterpret_cast<std::uint64_t>(frame.data.data());
  };
  std::uint64_t return_address = 0;
  for (Frame& frame : move.frames) {
    set_data(frame);
    *--word = return_address;
    return_address = puppet.address(frame.slot, cpu::puppet::kAfterCall);
  }
  if (move.callee != nullptr) set_data(*move.callee);
  *--word = puppet.address(move.from, cpu::puppet::kResume);
  return word;
}

}  // namespace

void perform(const Puppet& puppet, exec::Block& block, std::uint32_t thread, const Census& census, const Move& move) {
  const std::lock_guard lock(stage_mutex());
  const Windows windows(block, thread);
  const host::debugger_views::Writable writable;
  std::vector<std::vector<std::byte>> before;
  for (const Frame& frame : move.frames) before.push_back(frame.data);
  publish(puppet, block, thread);
  twinwarp_debugger_state.blocks = census.blocks.data();
  twinwarp_debugger_state.block_count = census.blocks.size();
  twinwarp_debugger_state.threads = census.threads.data();
  twinwarp_debugger_state.reason = move.reason;

  const auto enter = reinterpret_cast<cpu::puppet::Enter>(puppet.address(kEnterSlot, 0));
  enter(move.callee != nullptr ? puppet.address(move.callee->function->entry, 0) : 0, move.target,
        build_stack(puppet, thread, move), move.result);

  twinwarp_debugger_state.threads = nullptr;
  twinwarp_debugger_state.reason = nullptr;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (move.frames[i].data != before[i]) move.frames[i].data[FrameLayout::kIsChanged] = std::byte{1};
  }
}

void stop_on_host(const char* reason) {
  const std::lock_guard lock(stage_mutex());
  twinwarp_debugger_state.reason = reason;
  std::raise(SIGTRAP);
  twinwarp_debugger_state.reason = nullptr;
}

bool is_traced() {
  std::ifstream status("/proc/thread-self/status");
  for (std::string word; status >> word;) {
    if (word == "TracerPid:") return status >> word && word != "0";
  }
  return false;
}

}  // namespace twinwarp::sim::debug
