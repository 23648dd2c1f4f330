// Branches, calls and waits, and the operations that read the context.
#include <algorithm>
#include <array>
#include <atomic>

#include "backend_sim/abi/device_calls.h"
#include "backend_sim/abi/lane_bits.h"
#include "backend_sim/abi/strand_calls.h"
#include "backend_sim/bytecode/handlers.h"
#include "backend_sim/bytecode/machine.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::bytecode {
namespace {

template <class T>
void copy_all(T* __restrict to, const T* __restrict from) {
  // The compiler would call memcpy, which uses narrower vectors for so few bytes.
  T zero = 0;
  __asm__("" : "+r"(zero));
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kWarpSize; ++lane) to[lane] = from[lane] | zero;
}

template <class T>
void copy_some(T* __restrict to, const T* __restrict from, std::uint32_t lanes) {
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const T kept = -static_cast<T>((lanes & kLaneBits[lane]) == 0);
    to[lane] = (to[lane] & kept) | (from[lane] & ~kept);
  }
}

// Returns the end of the edge's list.
const std::uint32_t* take_edge(const Machine& machine, const std::uint32_t* list, std::uint32_t lanes) {
  const std::uint32_t* end = list + 1 + 3 * list[0];
  const bool is_whole = lanes == machine.strand->lanes;
  for (const std::uint32_t* move = list + 1; lanes != 0 && move != end; move += 3) {
    const auto copy = [&]<class T>(T) {
      is_whole ? copy_all(machine.lanes<T>(move[0]), machine.lanes<T>(move[1]))
               : copy_some(machine.lanes<T>(move[0]), machine.lanes<T>(move[1]), lanes);
    };
    if (move[2] == sizeof(std::uint32_t)) {
      copy(std::uint32_t{});
    } else if (move[2] == sizeof(std::uint64_t)) {
      copy(std::uint64_t{});
    } else {
      copy_some(machine.lanes<U128>(move[0]), machine.lanes<U128>(move[1]), lanes);
    }
  }
  return end;
}

void wait_at(Positions& positions, std::uint32_t position, std::uint32_t lanes) {
  std::uint32_t below = positions.top;
  while (positions.waiting[below].position < position) --below;
  if (positions.waiting[below].position == position) {
    positions.waiting[below].lanes |= lanes;
    return;
  }
  for (std::uint32_t i = positions.top++; i > below; --i) positions.waiting[i + 1] = positions.waiting[i];
  positions.waiting[below + 1] = {position, lanes};
}

const Op* go_to(Machine& machine, std::uint32_t position) {
  Positions& positions = *machine.positions;
  if (position < positions.waiting[positions.top].position) return machine.ops + position;
  wait_at(positions, position, machine.mask);
  return take_earliest(machine);
}

const Op* run_jump(const Op* op, Machine& machine) {
  machine.block.work += op->immediate;
  take_edge(machine, machine.lists + op->d, machine.mask);
  return go_to(machine, op->b);
}

const Op* run_branch(const Op* op, Machine& machine) {
  machine.block.work += op->immediate;
  const auto* conditions = machine.lanes<std::uint32_t>(op->a);
  std::uint32_t taken = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) taken |= -(conditions[lane] & 1) & kLaneBits[lane];
  taken &= machine.mask;
  const std::uint32_t others = machine.mask & ~taken;
  take_edge(machine, take_edge(machine, machine.lists + op->d, taken), others);
  if (taken == 0 || others == 0) return go_to(machine, taken != 0 ? op->b : op->c);
  wait_at(*machine.positions, op->b, taken);
  wait_at(*machine.positions, op->c, others);
  return take_earliest(machine);
}

const Op* run_call(const Op* op, Machine& machine) {
  machine.stop_if_asked();
  const auto after = static_cast<std::uint32_t>(op + 1 - machine.ops);
  machine.positions->waiting[++machine.positions->top] = {after | Positions::kReturnFlag, machine.mask};
  return machine.ops + op->b;
}

// The call has noted its lanes already.
const Op* run_return(const Op* /*op*/, Machine& machine) { return take_earliest(machine); }

const Op* run_exit(const Op* /*op*/, Machine& machine) {
  machine.strand->lanes &= ~machine.mask;
  return take_earliest(machine);
}

const Op* run_block(const Op* op, Machine& machine) {
  std::fill_n(machine.lanes<const BlockContext*>(op->d), kWarpSize, &machine.block);
  return op + 1;
}

void count_from(std::uint32_t first, std::uint32_t* lanes) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes[lane] = first + lane;
}

const Op* run_thread_index(const Op* op, Machine& machine) {
  count_from(machine.strand->first_thread, machine.lanes<std::uint32_t>(op->d));
  return op + 1;
}

const Op* run_thread_id(const Op* op, Machine& machine) {
  const std::uint32_t* size = machine.block.block_size;
  const std::uint32_t first = machine.strand->first_thread, row = first / size[0];
  std::uint32_t id[] = {first % size[0], row % size[1], row / size[1]};
  auto* ids = machine.lanes<std::uint32_t>(op->d);
  if (id[0] + kWarpSize <= size[0]) {
    op->a == 0 ? count_from(id[0], ids) : void(std::fill_n(ids, kWarpSize, id[op->a]));
    return op + 1;
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    ids[lane] = id[op->a];
    for (unsigned axis = 0; ++id[axis] == size[axis] && axis < 2; ++axis) id[axis] = 0;
  }
  return op + 1;
}

const Op* run_note_loop(const Op* op, Machine& machine) {
  std::atomic_ref(machine.block.loop_line).store(op->a, std::memory_order_relaxed);
  machine.stop_if_asked();
  return op + 1;
}

const Op* run_native(const Op* op, Machine& machine) {
  const Native native = machine.natives[op->a];
  const std::uint32_t* list = machine.lists + op->b;
  for_each_active(machine, [&](unsigned lane) {
    std::uint64_t arguments[kMaxNativeParameters];
    for (std::uint32_t i = 0; i < list[0]; ++i) {
      const Register argument = list[1 + 2 * i];
      arguments[i] = list[2 + 2 * i] == sizeof(std::uint32_t) ? machine.lanes<std::uint32_t>(argument)[lane]
                                                              : machine.lanes<std::uint64_t>(argument)[lane];
    }
    const std::uint64_t result = native.invoke(native.function, arguments);
    if (op->c == sizeof(std::uint32_t)) machine.lanes<std::uint32_t>(op->d)[lane] = result;
    if (op->c == sizeof(std::uint64_t)) machine.lanes<std::uint64_t>(op->d)[lane] = result;
  });
  return op + 1;
}

const Op* run_per_strand(const Op* op, Machine& machine) {
  const std::uint32_t *head = machine.lists + op->b, *list = head + 4;
  StrandOperands operands;
  operands.uniform = head[3];
  for (std::uint32_t i = 0; i < head[2]; ++i, list += 2)
    operands.rows[i] = operands.is_uniform(i) ? list : machine.lanes<std::uint32_t>(*list);
  const LaneWords* results = reinterpret_cast<StrandNative>(machine.natives[op->a].function)(
      &machine.block, machine.strand->first_thread, machine.mask, head[0], head[1], &operands);
  for (std::uint32_t i = 0; i < op->c; ++i) copy_all(machine.lanes<std::uint32_t>(list[i]), results[i]);
  return op + 1;
}

const Op* run_per_strand_if_set(const Op* op, Machine& machine) {
  const auto* words = machine.lanes<std::uint32_t>(op->d);
  std::uint32_t set = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    set |= -static_cast<std::uint32_t>(words[lane] != 0) & kLaneBits[lane];
  return (set & machine.mask) == 0 ? op + 1 : run_per_strand(op, machine);
}

template <bool kWrites>
const Op* run_rows(const Op* op, Machine& machine) {
  std::uint32_t* row = machine.strand->row(op->a, kWarpSize);
  for (const std::uint32_t *each = machine.lists + op->b, *end = each + op->c; each != end; ++each, row += kWarpSize) {
    auto* words = machine.lanes<std::uint32_t>(*each);
    kWrites ? copy_all(row, words) : copy_all(words, row);
  }
  return op + 1;
}

void arrive(const Op* op, const Machine& machine) {
  machine.strand->site = op->a;
  machine.strand->active = machine.mask;
}

const Op* stop(const Op* op, Machine& machine, std::uint32_t outcome) {
  arrive(op, machine);
  machine.positions->resumption = op + 1 - machine.ops;
  machine.outcome |= outcome;
  return nullptr;
}

const Op* run_barrier(const Op* op, Machine& machine) {
  const bool is_together = machine.sites[op->a].operands == 0 && machine.mask == machine.strand->lanes;
  return stop(op, machine, is_together ? kAtBlockBarrier : kStoppedOtherwise);
}

const Op* run_collective(const Op* op, Machine& machine) {
  arrive(op, machine);
  const bool can_wait = machine.mask != machine.strand->lanes || machine.strand->has_siblings != 0;
  return try_collective(&machine.block, machine.strand, can_wait) != 0 ? op + 1 : stop(op, machine, kStoppedOtherwise);
}

const Op* run_warp_sync(const Op* op, Machine& machine) {
  if ((op->immediate & machine.strand->lanes) == machine.mask && machine.strand->has_siblings == 0) return op + 1;
  std::fill_n(machine.strand->row(0, kWarpSize), kWarpSize, op->immediate);
  return run_collective(op, machine);
}

const Op* run_active_mask(const Op* op, Machine& machine) {
  if (machine.strand->has_siblings != 0) return stop(op, machine, kStoppedOtherwise);
  *machine.strand->row(0, kWarpSize) = machine.mask;
  return op + 1;
}

const Op* run_read_mask(const Op* op, Machine& machine) {
  std::fill_n(machine.lanes<std::uint32_t>(op->d), kWarpSize, *machine.strand->row(0, kWarpSize));
  return op + 1;
}

const Op* run_yield(const Op* op, Machine& machine) {
  return ++machine.strand->polls % tuning::kPollsPerYield != 0 ? op + 1 : stop(op, machine, kStoppedOtherwise);
}

const Op* run_pause(const Op* op, Machine& machine) { return stop(op, machine, kPaused); }

}  // namespace

Handler control(Control operation) {
  // In the order of Control.
  static const Handler kHandlers[] = {
      widest<run_block>(),
      widest<run_thread_index>(),
      widest<run_thread_id>(),
      run_note_loop,
      run_native,
      widest<run_per_strand>(),
      widest<run_per_strand_if_set>(),
      widest<run_jump>(),
      widest<run_branch>(),
      run_call,
      run_return,
      run_exit,
      widest<run_rows<true>>(),
      widest<run_rows<false>>(),
      widest<run_read_mask>(),
      run_barrier,
      run_collective,
      run_warp_sync,
      run_active_mask,
      run_yield,
      run_pause,
  };
  static_assert(std::size(kHandlers) == static_cast<std::size_t>(Control::kPause) + 1);
  return kHandlers[static_cast<std::size_t>(operation)];
}

}  // namespace twinwarp::sim::bytecode
