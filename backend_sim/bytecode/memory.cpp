// The operations that read or write memory. They touch it only for active lanes.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "backend_sim/abi/lane_access.h"
#include "backend_sim/bytecode/handlers.h"
#include "backend_sim/bytecode/machine.h"
#include "backend_sim/x86/wide_atomics.h"

namespace twinwarp::sim::bytecode {
namespace {

template <class T>
using LaneOf = std::conditional_t<sizeof(T) < sizeof(std::uint32_t), std::uint32_t, T>;

template <class Element, unsigned kCount, bool kIsStore>
const Op* run_access(const Op* op, Machine& machine) {
  LaneTransfer<Element, kCount, kIsStore, LaneOf<Element>> transfer{machine.block, machine.strand->first_thread,
                                                                    static_cast<Space>(op->b)};
  for (unsigned i = 0; i < kCount; ++i) transfer.rows[i] = machine.lanes<LaneOf<Element>>(machine.lists[op->c + i]);
  transfer.run(machine.mask, machine.lanes<std::uint64_t>(op->a), op->immediate);
  return op + 1;
}

const Op* run_resolution(const Op* op, Machine& machine) {
  const auto* addresses = machine.lanes<std::uint64_t>(op->a);
  for_each_active(machine, [&](unsigned lane) {
    machine.lanes<std::byte*>(op->d)[lane] = resolve_to_write(
        &machine.block, machine.strand->first_thread + lane, static_cast<Space>(op->b), addresses[lane], op->immediate);
  });
  return op + 1;
}

template <class T>
T updated(Atomic operation, T old, T operand, T expected) {
  constexpr T kSign = T{1} << (8 * sizeof(T) - 1);
  switch (operation) {
    case Atomic::kExchange:
      return operand;
    case Atomic::kAdd:
      return old + operand;
    case Atomic::kAnd:
      return old & operand;
    case Atomic::kOr:
      return old | operand;
    case Atomic::kXor:
      return old ^ operand;
    case Atomic::kMin:
      return std::min(old, operand);
    case Atomic::kMax:
      return std::max(old, operand);
    case Atomic::kIncrement:
      return old >= operand ? 0 : old + 1;
    case Atomic::kDecrement:
      return old == 0 || old > operand ? operand : old - 1;
    case Atomic::kSignedMin:
      return (old ^ kSign) < (operand ^ kSign) ? old : operand;
    case Atomic::kSignedMax:
      return (old ^ kSign) > (operand ^ kSign) ? old : operand;
    default:
      return old == expected ? operand : old;
  }
}

// As compare_exchange_strong.
template <class T>
bool swap_if_equal(T& cell, T& expected, T desired) {
  if constexpr (sizeof(T) == sizeof(U128)) {
    return cpu::compare_exchange(cell, expected, desired);
  } else {
    return std::atomic_ref(cell).compare_exchange_strong(expected, desired);
  }
}

// Neighbouring lanes with one address update a copy in turn, and one atomic operation publishes the result.
template <class T, bool kIsBlockPrivate>
const Op* run_atomic(const Op* op, Machine& machine) {
  T* const* cells = machine.lanes<T*>(op->a);
  const auto *operands = machine.lanes<LaneOf<T>>(op->b), *expected = machine.lanes<LaneOf<T>>(op->c);
  auto* results = machine.lanes<LaneOf<T>>(op->d);
  for (std::uint32_t left = machine.mask; left != 0;) {
    T& cell = *cells[std::countr_zero(left)];
    T old = *static_cast<volatile T*>(&cell), value;
    std::uint32_t rest = 0;
    do {
      value = old;
      for (rest = left; rest != 0 && cells[std::countr_zero(rest)] == &cell; rest &= rest - 1) {
        const unsigned lane = std::countr_zero(rest);
        results[lane] = value;
        value = updated<T>(static_cast<Atomic>(op->immediate), value, operands[lane], expected[lane]);
      }
    } while (!kIsBlockPrivate && !swap_if_equal(cell, old, value));
    if (kIsBlockPrivate) cell = value;
    left = rest;
  }
  return op + 1;
}

const Op* run_fence(const Op* op, Machine& /*machine*/) {
  cpu::full_fence();
  return op + 1;
}

const Op* run_cell_address(const Op* op, Machine& machine) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) machine.lanes<std::uint64_t>(op->d)[lane] = op->a + lane * op->b;
  return op + 1;
}

template <class T, bool kIsStore>
const Op* run_cell_access(const Op* op, Machine& machine) {
  const auto* offsets = machine.lanes<std::uint64_t>(op->a);
  auto* values = machine.lanes<LaneOf<T>>(op->d);
  for_each_active(machine, [&, registers = machine.registers](unsigned lane) {
    T value = static_cast<T>(values[lane]);
    if (kIsStore) return void(std::memcpy(registers + offsets[lane], &value, sizeof value));
    std::memcpy(&value, registers + offsets[lane], sizeof value);
    values[lane] = value;
  });
  return op + 1;
}

template <class T, Source kSource>
const Op* run_uniform_read(const Op* op, Machine& machine) {
  const std::byte* base = kSource == Source::kParameter ? machine.block.parameter_memory
                                                        : reinterpret_cast<const std::byte*>(&machine.block);
  T value = 0;
  op->b == sizeof value ? std::memcpy(&value, base + op->a, sizeof value) : std::memcpy(&value, base + op->a, op->b);
  std::fill_n(machine.lanes<T>(op->d), kWarpSize, value);
  return op + 1;
}

template <class Visit>
Handler with_size(unsigned bytes, const Visit& visit) {
  switch (bytes) {
    case 1:
      return visit(std::uint8_t{});
    case 2:
      return visit(std::uint16_t{});
    case 4:
      return visit(std::uint32_t{});
    case 8:
      return visit(std::uint64_t{});
    default:
      return bytes == sizeof(U128) ? visit(U128{}) : nullptr;
  }
}

}  // namespace

Handler access(bool is_store, unsigned element_bytes, unsigned count) {
  return with_access_shape(element_bytes, count, [&]<class Element, class Count>(Element, Count) {
    return is_store ? widest<run_access<Element, Count::value, true>>()
                    : widest<run_access<Element, Count::value, false>>();
  });
}

Handler resolution() { return run_resolution; }

Handler atomic(unsigned bytes, bool is_block_private) {
  return with_size(
      bytes, [&]<class T>(T) -> Handler { return is_block_private ? run_atomic<T, true> : run_atomic<T, false>; });
}

Handler fence() { return run_fence; }
Handler cell_address() { return run_cell_address; }

Handler cell_access(bool is_store, unsigned bytes) {
  return with_size(
      bytes, [&]<class T>(T) -> Handler { return is_store ? run_cell_access<T, true> : run_cell_access<T, false>; });
}

Handler uniform_read(Source source, Type type) {
  return with_size(lane_bytes(type), [&]<class T>(T) {
    return source == Source::kParameter ? widest<run_uniform_read<LaneOf<T>, Source::kParameter>>()
                                        : widest<run_uniform_read<LaneOf<T>, Source::kContextField>>();
  });
}

}  // namespace twinwarp::sim::bytecode
