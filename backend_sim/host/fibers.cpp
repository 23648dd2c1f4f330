#include "backend_sim/host/fibers.h"

// Boost's fiber class unwinds a stack that is dropped, which generated code cannot do.
#include <boost/context/detail/fcontext.hpp>

namespace twinwarp::sim::host {

using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::transfer_t;

namespace {

constexpr std::size_t kNativeCallBytes = 96 * 1024;  // Below the limit, for the C++ that generated code calls.
constexpr std::size_t kStagger = 5 * 64;             // So that the stacks' tops fall into different cache sets.

}  // namespace

struct FiberStart {
  static void run(transfer_t from) {
    auto& fibers = *static_cast<Fibers*>(from.data);
    fibers.scheduler_ = from.fctx;
    Strand& strand = *fibers.running_;
    fibers.entry_(&strand);
    fibers.finish(strand);
  }
};

void Fibers::reserve(std::uint32_t threads, std::size_t call_bytes) {
  stack_bytes_ = kNativeCallBytes + call_bytes;
  contexts_.resize(threads);
  if (stacks_.size() >= threads * stack_bytes_) return;
  stacks_ = Mapping(threads * stack_bytes_);
  madvise(stacks_.data(), stacks_.size(), MADV_NOHUGEPAGE);
}

void Fibers::create(Strand& strand, ThreadEntry entry) {
  entry_ = entry;
  std::byte* bottom = stacks_.data() + strand.first_thread * stack_bytes_;
  const std::size_t bytes = stack_bytes_ - strand.first_thread * kStagger % 2048;
  strand.stack_limit = bottom + kNativeCallBytes;
  contexts_[strand.first_thread] = make_fcontext(bottom + bytes, bytes, FiberStart::run);
}

void Fibers::resume(Strand& strand) {
  running_ = &strand;
  void*& context = contexts_[strand.first_thread];
  context = jump_fcontext(context, this).fctx;
}

void Fibers::suspend() { scheduler_ = jump_fcontext(scheduler_, nullptr).fctx; }

void Fibers::finish(Strand& strand) {
  strand.site = Strand::kFinished;
  suspend();
  __builtin_unreachable();
}

}  // namespace twinwarp::sim::host
