// Moves, loads, stores and address conversions. Cache hints do not affect values.
#include <fmt/core.h>
#include "backend_sim/lift/faults.h"
#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/routine.h"

namespace twinwarp::sim::lift::instructions::data_movement {
namespace {

void require_width(const Operands& in) {
  const unsigned max_bits = in.routine.program().model.max_access_bits;
  if (in.type.element.bits * in.vector_size > max_bits)
    throw Refusal(fmt::format("the simulated device accesses at most {} bits at once", max_bits));
}

Results lift_mov(const Operands& in) { return in.elements; }

Results lift_ld(const Operands& in) {
  require_width(in);
  return load(in.builder, in.location, in.type.element, in.vector_size, ordering_of(in.instruction));
}

void store_around_sinks(const Operands& in) {
  const unsigned bytes = in.type.element.bits / 8;
  if (in.location.kind != Location::Kind::kMemory) throw Refusal("the address is not in global memory");
  in.builder.when((in.location.address & (bytes * in.vector_size - 1)) != 0,
                  [&] { raise(in.builder, FaultKind::kMisalignedVector, in.line()); });
  for (unsigned i = 0; i < in.vector_size; ++i) {
    const Location to = {.space = in.location.space, .address = in.location.address + i * bytes};
    if (in.elements[i].exists()) store(in.builder, to, {in.elements[i]}, ordering_of(in.instruction));
  }
}

Results lift_st(const Operands& in) {
  require_width(in);
  if (std::ranges::all_of(in.elements, &Value::exists)) {
    store(in.builder, in.location, in.elements, ordering_of(in.instruction));
  } else {
    store_around_sinks(in);
  }
  return {};
}

// A loop of ordinary stores, so that every check sees them.
Results lift_bulk_zero(const Operands& in) {
  Builder& builder = in.builder;
  const ptx::Operand& size = in.instruction.operands[1];
  const ptx::Variable* holder = in.routine.variable_of(size);
  const Value bytes = read_operand(in.routine, size, unsigned_of(holder ? scalar_of(*holder).bits : 64)).to(kU64) & -8;
  if (in.location.kind != Location::Kind::kMemory) throw Refusal("the address is not in shared memory");
  const Value counter = builder.new_cell(kU64);
  builder.write_cell(counter, builder.u64(0));
  const BlockRef test = builder.new_block(), body = builder.new_block(), done = builder.new_block();
  builder.jump(test);
  builder.enter(test);
  const Value offset = builder.read_cell(counter, kU64);
  builder.branch(offset < bytes, body, done);
  builder.enter(body);
  builder.store({in.location.space}, in.location.address + offset, {builder.u64(0)});
  builder.write_cell(counter, offset + 8);
  builder.jump(test);
  builder.enter(done);
  return {};
}

Results lift_cvta(const Operands& in) {
  ptx::Space space = *state_space_of(in.instruction);
  // A device function's parameter lies in its frame once its address is taken.
  if (space == ptx::Space::kParam && !in.routine.source().is_kernel && !in.has("param::entry"))
    space = ptx::Space::kLocal;
  const Value base = generic_base(in.builder, space);
  return in.has("to") ? in.a - base : base + in.a;
}

Value is_in(const Operands& in, ptx::Space space) {
  if (space != ptx::Space::kConst) return is_in_window(space, in.a);
  return in.a - generic_base(in.builder, space) < in.routine.program().layout.constant_bytes;
}

// The window of the kernel's parameters counts as global.
Results lift_isspacep(const Operands& in) {
  const ptx::Space space = *state_space_of(in.instruction);
  if (space == ptx::Space::kShared && !in.has("shared::cluster")) {
    return in.a - generic_base(in.builder, space) < kClusterStep;
  }
  if (space != ptx::Space::kGlobal) return is_in(in, space);
  return !(is_in(in, ptx::Space::kShared) | is_in(in, ptx::Space::kLocal) | is_in(in, ptx::Space::kConst));
}

Results lift_hint(const Operands& /*in*/) { return {}; }
Results lift_createpolicy(const Operands& in) { return in.builder.u64(0); }

Results lift_alloca(const Operands& in) {
  const auto asked = in.b.exists() ? in.b.known() : layout::kStackStep;
  if (!asked) throw Refusal("the alignment must be a constant");
  const std::uint64_t alignment = std::max<std::uint64_t>(*asked, layout::kStackStep);
  const Value start = (in.routine.stack_top() + (alignment - 1)) & -alignment;
  // A size beyond any stack must overflow it, and not wrap around.
  in.routine.set_stack_top((start + min(in.a.to(kU64), kWindowBytes) * layout::kStackScale + (layout::kStackStep - 1)) &
                               -std::int64_t{layout::kStackStep},
                           in.line());
  return start.to(in.type.element);
}

Results lift_stacksave(const Operands& in) { return in.routine.stack_top().to(in.type.element); }

Results lift_stackrestore(const Operands& in) {
  in.routine.set_stack_top(in.a.to(kU64), in.line());
  return {};
}

constexpr Row access(std::string_view form, Row::Lift lift, ShadowRule shadow) {
  return {form, lift, shadow, Effect::kSideEffects, Fit::kWider};
}

#define TWINWARP_L2 "{.EVICT2}{.L2::cache_hint}"

constexpr Row kRows[] = {
    {"mov{.v2|v4}.pred|VALUE|b128 {d}, {a}", lift_mov, ShadowRule::kMove},
    access("ld{.weak|volatile}{.SPACE}{.ca|cg|cs|lu|cv|EVICT}" TWINWARP_L2
           "{.PREFETCH}{.VECTOR}.DATA {d}, [a], policy?",
           lift_ld, ShadowRule::kLoad),
    access("ld.relaxed|acquire.SCOPE{.mmio}{.SPACE}{.EVICT}" TWINWARP_L2 "{.PREFETCH}{.VECTOR}.DATA {d}, [a], policy?",
           lift_ld, ShadowRule::kLoad),
    access("ld.global.nc{.ca|cg|cs|EVICT}" TWINWARP_L2 "{.PREFETCH}{.VECTOR}.DATA {d}, [a], policy?", lift_ld,
           ShadowRule::kLoad),
    access("ld{.global}.proxy::readonly{.v2|v4}.b8|s8|u8|VALUE {d}, [a]", lift_ld, ShadowRule::kLoad),
    access("ldu{.global}{.v2|v4}.DATA {d}, [a]", lift_ld, ShadowRule::kUniformLoad),
    access("st{.weak|volatile}{.global|SHARED|local|PARAM}{.wb|cg|cs|wt|EVICT}" TWINWARP_L2
           "{.VECTOR}.DATA [a], {b}, policy?",
           lift_st, ShadowRule::kStore),
    access("st.relaxed|release.SCOPE{.mmio}{.global|SHARED}{.EVICT}" TWINWARP_L2 "{.VECTOR}.DATA [a], {b}, policy?",
           lift_st, ShadowRule::kStore),
    {"st.async{.mmio}.release.gpu|sys{.global}.b8|s8|u8|VALUE [a], {b}", lift_st, ShadowRule::kStore,
     Effect::kSideEffects},
    {"st.bulk{.weak}{.shared::cta} [a], size, zero", lift_bulk_zero, ShadowRule::kOpaque, Effect::kSideEffects},
    {"cvta{.to}.SPACE.u64 d, a", lift_cvta, ShadowRule::kAddressConversion},
    {"isspacep.SPACE p, a:u64", lift_isspacep, ShadowRule::kArithmetic},
    {"prefetch{.global|local}.L1|L2|L2::evict_last|L2::evict_normal [a]", lift_hint, ShadowRule::kOpaque},
    {"prefetch{.global}.L1::32B.valid_addr [a]", lift_hint, ShadowRule::kOpaque},
    {"prefetchu.L1 [a]", lift_hint, ShadowRule::kOpaque},
    {"setmaxnreg.inc|dec.sync.aligned.u32 count", lift_hint, ShadowRule::kOpaque},
    {"pmevent{.mask} event", lift_hint, ShadowRule::kOpaque},
    {"applypriority{.global}.L2::evict_normal [a], size", lift_hint, ShadowRule::kOpaque},
    {"discard{.global}.L2 [a], size", lift_hint, ShadowRule::kOpaque},
    {"createpolicy.fractional.PRIORITY{.PRIORITY}.b64 d, fraction?", lift_createpolicy, ShadowRule::kArithmetic},
    {"createpolicy.range{.global}.PRIORITY{.PRIORITY}.b64 d, [a], size, total", lift_createpolicy,
     ShadowRule::kArithmetic},
    {"createpolicy.cvt.L2.b64 d, a", lift_createpolicy, ShadowRule::kArithmetic},
    {"alloca{.local}.u32|u64 d, a, b?", lift_alloca, ShadowRule::kOpaque, Effect::kSideEffects},
    {"stacksave.u32|u64 d", lift_stacksave, ShadowRule::kArithmetic},
    {"stackrestore.u32|u64 a", lift_stackrestore, ShadowRule::kOpaque, Effect::kSideEffects},
};

}  // namespace

Family family() { return {"Data movement", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::data_movement
