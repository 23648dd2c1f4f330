// Atomics, reductions and fences. All are sequentially consistent, which is at least as strong as any order that PTX
// asks for.
#include <atomic>
#include <bit>
#include <cmath>

#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/row.h"
#include "backend_sim/numerics/soft_float.h"

namespace twinwarp::sim::lift::instructions::atomic {
namespace {

using numerics::Bits;
using numerics::Format;
using numerics::kSingle;

template <class Word>
Word update(void* cell, const auto& change) {
  const std::atomic_ref<Word> word(*static_cast<Word*>(cell));
  Word old = word.load(std::memory_order_relaxed);
  while (!word.compare_exchange_weak(old, change(old))) {
  }
  return old;
}

std::uint32_t flushed(std::uint32_t bits) { return (bits & kSingle.infinity()) == 0 ? bits & kSingle.sign() : bits; }

std::uint32_t single_sum(std::uint32_t a, std::uint32_t b) {
  const auto sum = std::bit_cast<std::uint32_t>(std::bit_cast<float>(a) + std::bit_cast<float>(b));
  return (sum & ~kSingle.sign()) > kSingle.infinity() ? kSingle.nan() : sum;
}

// Global memory flushes subnormals, unless `.noftz` keeps them. Shared memory does not, and belongs to one worker.
std::uint32_t add_single(void* cell, std::uint32_t operand, std::uint32_t is_shared, std::uint32_t keeps_subnormals) {
  auto& word = *static_cast<std::uint32_t*>(cell);
  if (is_shared != 0) return std::exchange(word, single_sum(word, operand));
  if (keeps_subnormals != 0)
    return update<std::uint32_t>(cell, [&](std::uint32_t old) { return single_sum(old, operand); });
  return update<std::uint32_t>(cell,
                               [&](std::uint32_t old) { return flushed(single_sum(flushed(old), flushed(operand))); });
}

// In global memory a NaN propagates unchanged, and the operand's takes precedence. In shared memory it is quieted, and
// the stored one takes precedence.
std::uint64_t add_double(void* cell, double operand, std::uint32_t is_shared) {
  auto& number = *static_cast<double*>(cell);
  if (is_shared != 0) {
    return std::bit_cast<std::uint64_t>(std::exchange(number, number + (std::isnan(number) ? 0 : operand)));
  }
  return update<std::uint64_t>(cell, [&](std::uint64_t bits) {
    const auto old = std::bit_cast<double>(bits);
    if (std::isnan(operand)) return std::bit_cast<std::uint64_t>(operand);
    return std::isnan(old) ? bits : std::bit_cast<std::uint64_t>(old + operand);
  });
}

Bits combine_halves(AtomicOp op, Format format, Bits a, Bits b) {
  if (op == AtomicOp::kAdd) return numerics::add(format, a, b, numerics::Rounding::kNearestEven);
  return op == AtomicOp::kMin ? numerics::minimum(format, a, b) : numerics::maximum(format, a, b);
}

template <class Word>
std::uint32_t update_halves(void* cell, std::uint32_t operand, AtomicOp op, std::uint32_t is_bfloat) {
  const Format format = is_bfloat != 0 ? numerics::kBfloat : numerics::kHalf;
  return update<Word>(cell, [&](Word old) {
    Word result = 0;
    for (unsigned shift = 0; shift < 8 * sizeof(Word); shift += 16) {
      result |= combine_halves(op, format, old >> shift & 0xffff, operand >> shift & 0xffff) << shift;
    }
    return result;
  });
}

Scope scope_of(const Operands& in) { return in.location.space == Space::kShared ? Scope::kBlock : Scope::kDevice; }

Value resolve_cell(const Operands& in, unsigned offset, unsigned bytes) {
  const Location& at = in.location;
  if (at.kind != Location::Kind::kMemory || at.space == Space::kLocal)
    throw Refusal("the address is not in global or shared memory");
  return in.builder.resolve(at.space, at.address + offset, bytes);
}

Value apply(const Operands& in, AtomicOp op, Value cell, Value operand) {
  Builder& builder = in.builder;
  if (operand.type().is_float()) {
    const Value is_shared = in.location.space == Space::kGeneric
                                ? is_in_window(ptx::Space::kShared, in.location.address)
                                : builder.u32(scope_of(in) == Scope::kBlock);
    if (operand.type() == kF64) {
      return builder.call_native("atomic_add_f64", NativeKind::kAtomic, add_double, cell, operand, is_shared);
    }
    return builder.call_native("atomic_add_f32", NativeKind::kAtomic, add_single, cell, operand.bits(), is_shared,
                               builder.u32(in.has("noftz")));
  }
  if (!in.type.is_float()) return builder.atomic(op, cell, operand, scope_of(in));
  const bool is_pair = in.type.count == 2;
  const Value old = builder.call_native(is_pair ? "atomic_halves" : "atomic_half", NativeKind::kAtomic,
                                        is_pair ? update_halves<std::uint32_t> : update_halves<std::uint16_t>, cell,
                                        operand, builder.u32(static_cast<std::uint32_t>(op)),
                                        builder.u32(in.type.format == numerics::kBfloat));
  return old.to(operand.type());
}

// Each element of a vector is atomic on its own, but the whole vector must be aligned.
Results lift_update(const Operands& in) {
  struct Named {
    std::string_view name;
    AtomicOp op;
  };
  static constexpr Named kOperations[] = {
      {"add", AtomicOp::kAdd}, {"exch", AtomicOp::kExchange}, {"min", AtomicOp::kMin},
      {"max", AtomicOp::kMax}, {"and", AtomicOp::kAnd},       {"or", AtomicOp::kOr},
      {"xor", AtomicOp::kXor}, {"inc", AtomicOp::kIncrement}, {"dec", AtomicOp::kDecrement},
  };
  const unsigned bytes = in.type.scalar().bits / 8;
  Results old;
  for (unsigned i = 0; i < in.vector_size; ++i) {
    const Value cell = resolve_cell(in, i * bytes, i == 0 ? in.vector_size * bytes : bytes);
    old.push_back(apply(in, in.find(kOperations)->op, cell, in.elements[i]));
  }
  in.builder.finish_atomics();
  return old;
}

Results lift_cas(const Operands& in) {
  const Value old = in.builder.compare_exchange(resolve_cell(in, 0, in.b.width() / 8), in.b, in.c, scope_of(in));
  in.builder.finish_atomics();
  return old;
}

Results lift_fence(const Operands& in) {
  in.builder.fence(in.has("cta") ? Scope::kBlock : Scope::kDevice);
  return {};
}

#define TWINWARP_ATOM "atom{.SEMANTICS}{.SCOPE}{.global|SHARED}{.L2::cache_hint}"
#define TWINWARP_RED "red{.relaxed|release}{.SCOPE}{.global|SHARED}{.L2::cache_hint}"
#define TWINWARP_RELEASING "red.async{.mmio}.release.gpu|sys{.global}"

constexpr Row kRows[] = {
    {TWINWARP_ATOM ".add.u32|s32|u64|f32|f64 {d}, [a], {b}, policy?", lift_update, ShadowRule::kAtomic,
     Effect::kSideEffects},
    {TWINWARP_ATOM ".min|max.WORD {d}, [a], {b}, policy?", lift_update, ShadowRule::kAtomic, Effect::kSideEffects},
    {TWINWARP_ATOM ".inc|dec.u32 {d}, [a], {b}, policy?", lift_update, ShadowRule::kAtomic, Effect::kSideEffects},
    {TWINWARP_ATOM ".BOOL.b32|b64 {d}, [a], {b}, policy?", lift_update, ShadowRule::kAtomic, Effect::kSideEffects},
    {TWINWARP_ATOM ".exch.b32|b64|b128 {d}, [a], {b}, policy?", lift_update, ShadowRule::kAtomic, Effect::kSideEffects},
    {TWINWARP_ATOM ".cas.BITS|b128 d, [a], b, c", lift_cas, ShadowRule::kAtomic, Effect::kSideEffects},
    {TWINWARP_ATOM ".add.noftz.HALF|BFLOAT|f32 {d}, [a], {b}, policy?", lift_update, ShadowRule::kAtomic,
     Effect::kSideEffects},
    {TWINWARP_ATOM ".add{.noftz}.v2|v4.f32 {d}, [a], {b}, policy?", lift_update, ShadowRule::kAtomic,
     Effect::kSideEffects},
    {TWINWARP_ATOM ".add|min|max.noftz.VECTOR.HALF|BFLOAT {d}, [a], {b}, policy?", lift_update, ShadowRule::kAtomic,
     Effect::kSideEffects},
    {TWINWARP_RED ".add.u32|s32|u64|f32|f64 [a], {b}, policy?", lift_update, ShadowRule::kReduction,
     Effect::kSideEffects},
    {TWINWARP_RED ".min|max.WORD [a], {b}, policy?", lift_update, ShadowRule::kReduction, Effect::kSideEffects},
    {TWINWARP_RED ".inc|dec.u32 [a], {b}, policy?", lift_update, ShadowRule::kReduction, Effect::kSideEffects},
    {TWINWARP_RED ".BOOL.b32|b64 [a], {b}, policy?", lift_update, ShadowRule::kReduction, Effect::kSideEffects},
    {TWINWARP_RED ".add.noftz.HALF|BFLOAT|f32 [a], {b}, policy?", lift_update, ShadowRule::kReduction,
     Effect::kSideEffects},
    {TWINWARP_RED ".add{.noftz}.v2|v4.f32 [a], {b}, policy?", lift_update, ShadowRule::kReduction,
     Effect::kSideEffects},
    {TWINWARP_RED ".add|min|max.noftz.VECTOR.HALF|BFLOAT [a], {b}, policy?", lift_update, ShadowRule::kReduction,
     Effect::kSideEffects},
    {TWINWARP_RELEASING ".add.WORD [a], {b}", lift_update, ShadowRule::kReduction, Effect::kSideEffects},
    {TWINWARP_RELEASING ".min|max.I32 [a], {b}", lift_update, ShadowRule::kReduction, Effect::kSideEffects},
    {TWINWARP_RELEASING ".inc|dec.u32 [a], {b}", lift_update, ShadowRule::kReduction, Effect::kSideEffects},
    {TWINWARP_RELEASING ".BOOL.b32 [a], {b}", lift_update, ShadowRule::kReduction, Effect::kSideEffects},
    {"membar.cta|gl|sys", lift_fence, ShadowRule::kFence, Effect::kSideEffects},
    {"fence{.sc|acq_rel|acquire|release}.SCOPE", lift_fence, ShadowRule::kFence, Effect::kSideEffects},
};

}  // namespace

Family family() { return {"Atomics and fences", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::atomic
