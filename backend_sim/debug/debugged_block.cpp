#include "backend_sim/debug/debugged_block.h"

#include <algorithm>
#include <cstring>

namespace twinwarp::sim::debug {
namespace {

using namespace cpu::puppet;

// What one worker remembers across its blocks.
struct WorkerMemory {
  std::vector<const DebuggedBlock*> running;
  DebuggedBlock* latest = nullptr;
  const DebuggedBlock* shown_block = nullptr;  // With the thread that gdb has seen last, until that exits.
  std::uint32_t shown_thread = 0;
};
thread_local WorkerMemory worker;

std::uint64_t flatten(const auto& id, const auto& size) {
  return (std::uint64_t{id[2]} * size[1] + id[1]) * size[0] + id[0];
}

}  // namespace

DebuggedBlock::~DebuggedBlock() {
  set_running(false);
  if (worker.latest == this) worker.latest = nullptr;
  if (worker.shown_block == this) worker.shown_block = nullptr;
}

DebuggedBlock& DebuggedBlock::of(const BlockContext* context) {
  return *(worker.latest = static_cast<DebuggedBlock*>(context->observer_states[kSlot]));
}

DebuggedBlock* DebuggedBlock::latest() { return worker.latest; }
void DebuggedBlock::forget_latest() { worker.latest = nullptr; }

void DebuggedBlock::on_begin(const observe::LaunchInfo& launch, std::uint64_t /*index*/,
                             const observe::Attachments* /*cluster*/) {
  block_.observer_states[kSlot] = this;
  if (worker.shown_block == this) worker.shown_block = nullptr;
  has_stopped_for_failure_ = false;
  set_running(true);
  const jit::KernelSource& source = launch.kernel->source;
  puppet_ = launch.kernel->module.attachments.get<ModulePuppet>().puppet;
  threads_.resize(block_.grid().threads);
  for (Thread& thread : threads_) {
    thread.depth = 0;
    thread.has_exited = false;
    push(thread, &source.function - source.module.functions.data());
  }
}

void DebuggedBlock::set_running(bool is_running) {
  if (std::exchange(is_running_, is_running) == is_running) return;
  is_running ? ++twinwarp_debugger_state.running : --twinwarp_debugger_state.running;
  is_running ? worker.running.push_back(this) : void(std::erase(worker.running, this));
}

void DebuggedBlock::push(Thread& thread, std::uint32_t function) {
  if (thread.depth++ == thread.frames.size()) thread.frames.emplace_back();
  Frame& frame = thread.top();
  frame.function = &puppet_->map().functions.at(function);
  frame.slot = frame.function->prologue();
  frame.data.assign(frame.function->frame.bytes, {});
}

// To step over a call, gdb puts a breakpoint at its return address. In a puppet, every line is such a call.
bool DebuggedBlock::is_awaited(const Thread& thread) const {
  return std::any_of(thread.frames.begin(), thread.frames.begin() + thread.depth, [&](const Frame& frame) {
    return is_resumed_at(frame.slot) || puppet_->has_breakpoint(frame.slot, kAfterCall);
  });
}

// While gdb steps one thread, or waits for one, the others pass their breakpoints.
bool DebuggedBlock::may_show(std::uint32_t thread) const {
  if (twinwarp_debugger_state.has_request != 0) return false;
  const DebuggedBlock* shown = worker.shown_block;
  return shown == nullptr || (shown == this && worker.shown_thread == thread) ||
         !shown->is_awaited(shown->threads_[worker.shown_thread]);
}

std::vector<ThreadRecord> DebuggedBlock::list_threads(std::uint32_t running) {
  std::vector<ThreadRecord> records;
  const exec::Strands& strands = block_.strands();
  for (std::uint32_t index = 0; index < threads_.size(); ++index) {
    Thread& thread = threads_[index];
    ThreadState state = thread.has_exited ? ThreadState::kExited : ThreadState::kReady;
    if (!thread.has_exited && index != running && strands.plan().needs_fibers && !strands.plan().sites.empty()) {
      const Strand& strand = strands[index];
      const auto kind = strand.site != Strand::kFinished ? std::optional(strands.site_of(strand).kind) : std::nullopt;
      if (kind == WaitSite::Kind::kBarrier) state = ThreadState::kAtBarrier;
      if (kind == WaitSite::Kind::kCollective || kind == WaitSite::Kind::kActiveMask)
        state = ThreadState::kAtCollective;
    }
    records.push_back({puppet_->address(thread.top().slot, kInside), state});
  }
  for (const Strand* ready : strands.ready()) {
    if (strands.plan().needs_fibers) records[ready->first_thread].state = ThreadState::kReady;
  }
  return records;
}

void DebuggedBlock::present(std::uint32_t thread, const Move& move) {
  worker.shown_block = this;
  worker.shown_thread = thread;
  Census census{list_threads(running_)};
  for (const DebuggedBlock* each : worker.running) {
    if (&each->block_.grid() == &block_.grid())
      census.blocks.push_back(flatten(each->block_.block_id, block_.grid_size));
  }
  perform(*puppet_, block_, thread, census, move);
}

void DebuggedBlock::show(std::uint32_t thread, const Move& move) {
  running_ = thread;
  present(thread, move);
  serve_requests(thread);
}

// If gdb were resuming a step, it would take the trap for that step's own.
Move DebuggedBlock::trap_in(std::uint32_t thread, const char* reason) {
  const SlotId slot = threads_[thread].top().slot;
  return {.frames = threads_[thread].stack(),
          .from = kSpareSlot,
          .target = puppet_->address(slot, kTrap),
          .reason = reason};
}

void DebuggedBlock::serve_requests(std::uint32_t thread) {
  GdbState& state = twinwarp_debugger_state;
  const auto is_wanted = [&] {
    return state.wanted_block == GdbState::kAny || state.wanted_block == flatten(block_.block_id, block_.grid_size);
  };
  while (state.has_request != 0 && is_wanted()) {
    const std::uint32_t wanted = state.wanted_thread < threads_.size() ? state.wanted_thread : thread;
    state.has_request = 0;
    state.switch_address = puppet_->address(threads_[wanted].top().slot, kInside);
    twinwarp_debugger_on_switch();
    present(wanted, {threads_[wanted].stack(), kSpareSlot, state.switch_address});
  }
}

void DebuggedBlock::poll() {
  if (*block_.must_stop) host::Trap::raise({.kind = FaultKind::kInterrupt});
}

std::byte* DebuggedBlock::enter(std::uint32_t index, std::uint32_t function) {
  poll();
  Thread& thread = threads_[index];
  const bool is_kernel = puppet_->map().functions.at(function).is_kernel;
  const SlotId from = thread.top().slot;
  if (!is_kernel) push(thread, function);
  Frame& frame = thread.top();
  if ((is_resumed_at(from) || puppet_->has_breakpoint_at_entry(frame.function->entry)) && may_show(index)) {
    show(index, is_kernel ? Move{thread.stack(), from, puppet_->address(frame.function->entry, 0)}
                          : Move{thread.stack().first(thread.depth - 1), from, puppet_->address(from, kCall), &frame});
  }
  return frame.data.data();
}

void DebuggedBlock::reach(std::uint32_t index, SlotId slot, bool may_break) {
  poll();
  running_ = index;
  if (twinwarp_debugger_state.has_request != 0) serve_requests(index);
  if (slot == kNoSlot) return;
  Thread& thread = threads_[index];
  const SlotId from = std::exchange(thread.top().slot, slot);
  if (!(may_break && puppet_->has_breakpoint(slot, kStart)) && !is_resumed_at(from)) return;
  if (may_show(index)) show(index, {thread.stack(), from, puppet_->address(slot, kStart)});
}

void DebuggedBlock::leave(std::uint32_t index) {
  Thread& thread = threads_[index];
  const std::span<Frame> frames = thread.stack();
  const Frame& frame = frames.back();
  --thread.depth;
  if (!(is_resumed_at(frame.slot) || puppet_->has_breakpoint(thread.top().slot, kAfterCall)) || !may_show(index))
    return;
  const std::byte* bytes = &frame.data[FrameLayout::kResult];
  auto result = reinterpret_cast<std::uint64_t>(bytes);
  if (frame.function->frame.result_bytes <= sizeof result) std::memcpy(&result, bytes, sizeof result);
  show(index,
       {.frames = frames, .from = frame.slot, .target = puppet_->address(frame.slot, kReturn), .result = result});
}

void DebuggedBlock::exit(std::uint32_t index) {
  Thread& thread = threads_[index];
  thread.has_exited = true;
  if (worker.shown_block != this || worker.shown_thread != index) return;
  // The step that gdb is in the middle of must not go on in another thread.
  if (is_awaited(thread)) show(index, {thread.stack().first(1), kSpareSlot, puppet_->address(kExitEntry, 0)});
  if (worker.shown_thread == index) worker.shown_block = nullptr;
}

bool DebuggedBlock::stop(std::uint32_t thread, const std::string& reason) {
  if (!is_traced()) return false;
  twinwarp_debugger_state.has_request = 0;
  show(thread, trap_in(thread, reason.c_str()));
  return true;
}

void DebuggedBlock::stop_at_exception(std::uint32_t thread) {
  if (!std::exchange(has_stopped_for_failure_, true))
    stop(thread, "an assertion has failed, or the kernel raises an exception");
}

void DebuggedBlock::on_fault(const Fault& fault, std::span<const std::uint32_t> waiting) {
  set_running(false);
  if (!is_traced()) return;
  has_stopped_for_failure_ = true;
  worker.latest = this;  // The checks are about to report the fault as a finding.
  const std::string reason = block_.error_of(fault).cause();
  if (!fault.is_deadlock() || waiting.empty())
    return void(stop(fault.thread.value_or(block_.running_thread()), reason));
  // In a deadlock, no thread is running.
  twinwarp_debugger_state.has_request = 0;
  running_ = threads_.size();
  present(waiting[0], trap_in(waiting[0], reason.c_str()));
  serve_requests(waiting[0]);
}

// It stops in a thread that the finding names: if possible, in one that is still at its line.
void DebuggedBlock::stop_at_finding(const backend::Finding& finding, const std::string& text) {
  if (has_stopped_for_failure_) return;
  std::vector<std::pair<std::uint32_t, SlotId>> candidates;
  for (const backend::Place& place : finding.places) {
    if (!place.block || !place.thread || place.kernel != block_.grid().kernel_symbol()) continue;
    const std::uint64_t thread =
        flatten(std::array{place.thread->x, place.thread->y, place.thread->z}, block_.block_size);
    if (std::array{place.block->x, place.block->y, place.block->z} == std::to_array(block_.block_id) &&
        thread < threads_.size())
      candidates.emplace_back(thread, threads_[thread].top().function->slot_at(place.ptx.number));
  }
  const std::uint32_t running = block_.running_thread();
  const auto rank = [&](const auto& each) {
    return std::pair(threads_[each.first].top().slot != each.second, each.first != running);
  };
  const auto [thread, slot] = candidates.empty() ? std::pair(running, kNoSlot) : std::ranges::min(candidates, {}, rank);
  SlotId& shown = threads_[thread].top().slot;
  const SlotId actual = std::exchange(shown, slot != kNoSlot ? slot : shown);
  stop(thread, text);
  shown = actual;
}

}  // namespace twinwarp::sim::debug
