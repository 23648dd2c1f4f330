#include "backend_sim/lift/library/grid_sync.h"

namespace twinwarp::sim::lift::library {
namespace {

// Cooperative groups keep their counter in the workspace's second word. This barrier uses the third.
constexpr unsigned kArrivalsOffset = 8;

void sync_block(Builder& builder) {
  builder.barrier(BarrierMode::kSync, builder.u32(0), builder.u32(0), builder.constant(kBool, 0), 0);
}

Value block_count(Builder& builder) {
  Value count = builder.u64(1);
  for (unsigned axis = 0; axis < 3; ++axis) {
    const std::size_t offset = offsetof(BlockContext, grid_size) + axis * sizeof(std::uint32_t);
    count = count * builder.context_field(kU32, offset).to(kU64);
  }
  return count;
}

}  // namespace

Value emit_grid_handle(Builder& builder, const Values& /*arguments*/) {
  return builder.context_field(kU64, offsetof(BlockContext, grid_workspace));
}

// The counter only grows. A barrier phase completes at each multiple of the number of blocks.
Value emit_grid_sync(Builder& builder, const Values& arguments) {
  const Value arrivals = arguments[0] + kArrivalsOffset;
  sync_block(builder);
  builder.when(builder.thread_index() == 0, [&] {
    builder.fence(Scope::kDevice);
    const Value cell = builder.resolve(Space::kGlobal, arrivals, sizeof(std::uint64_t));
    const Value before = builder.atomic(AtomicOp::kAdd, cell, builder.u64(1), Scope::kDevice);
    builder.finish_atomics();
    const Value blocks = block_count(builder);
    const Value complete = before - before % blocks + blocks;

    const BlockRef poll = builder.new_block(), done = builder.new_block();
    builder.jump(poll);
    builder.enter(poll);
    builder.branch(builder.load({Space::kGlobal, Ordering::kRelaxed}, arrivals, kU64, 1)[0] < complete, poll, done);
    builder.enter(done);
    builder.fence(Scope::kDevice);
  });
  sync_block(builder);
  return builder.u32(0);
}

}  // namespace twinwarp::sim::lift::library
