// Follows each thread of a block through the source, and shows it to gdb wherever that has a breakpoint.
#pragma once

#include <vector>

#include "backend_sim/debug/stage.h"
#include "backend_sim/observe/block_observer.h"
#include "core/backend_api/checks.h"

namespace twinwarp::sim::debug {

// Hangs on a module.
struct ModulePuppet {
  const Puppet* puppet = nullptr;
};

class DebuggedBlock final : public observe::BlockObserver {
 public:
  explicit DebuggedBlock(BlockContext& context) : block_(exec::Block::of(&context)) {}
  ~DebuggedBlock() override;
  DebuggedBlock(const DebuggedBlock&) = delete;
  DebuggedBlock& operator=(const DebuggedBlock&) = delete;

  static DebuggedBlock& of(const BlockContext* context);
  // The block that the calling worker has run last, in its present stretch of work. May be null.
  static DebuggedBlock* latest();
  static void forget_latest();

  void on_begin(const observe::LaunchInfo& launch, std::uint64_t index, const observe::Attachments* cluster) override;
  void on_end() override { set_running(false); }
  void on_fault(const Fault& fault, std::span<const std::uint32_t> waiting) override;

  // Generated code calls these. `enter` returns the frame's data, and `reach` takes kNoSlot for the head of a loop.
  std::byte* enter(std::uint32_t thread, std::uint32_t function);
  // A thread that returns to a line from its inlined call does not break there again.
  void reach(std::uint32_t thread, SlotId slot, bool may_break = true);
  void place_silently(std::uint32_t thread, SlotId slot) { threads_[thread].top().slot = slot; }
  void leave(std::uint32_t thread);
  void exit(std::uint32_t thread);
  // Returns false if no debugger is attached.
  bool stop(std::uint32_t thread, const std::string& reason);
  // Only the block's first exception stops it.
  void stop_at_exception(std::uint32_t thread);

  void stop_at_finding(const backend::Finding& finding, const std::string& text);

 private:
  struct Thread {
    Frame& top() { return frames[depth - 1]; }
    std::span<Frame> stack() { return {frames.data(), depth}; }

    std::vector<Frame> frames;  // Those beyond `depth` keep their memory for the next call.
    std::size_t depth = 0;
    bool has_exited = false;
  };

  static inline const unsigned kSlot = observe::reserve_state_slot();

  void set_running(bool is_running);
  void push(Thread& thread, std::uint32_t function);
  void poll();
  bool is_awaited(const Thread& thread) const;
  bool may_show(std::uint32_t thread) const;
  bool is_resumed_at(SlotId slot) const { return puppet_->has_breakpoint(slot, cpu::puppet::kResume); }
  std::vector<ThreadRecord> list_threads(std::uint32_t running);
  void present(std::uint32_t thread, const Move& move);
  void show(std::uint32_t thread, const Move& move);
  Move trap_in(std::uint32_t thread, const char* reason);
  void serve_requests(std::uint32_t thread);

  exec::Block& block_;
  const Puppet* puppet_ = nullptr;
  std::vector<Thread> threads_;
  std::uint32_t running_ = 0;  // The thread.
  bool is_running_ = false;
  bool has_stopped_for_failure_ = false;
};

}  // namespace twinwarp::sim::debug
