// Moves, loads, stores and addresses. Cache hints change no value.
#include "backend_sim/lift/routine.h"

namespace twinwarp::sim {
namespace {

constexpr unsigned kWidestAccess = 128;

// `.cg` and `.cv` pass by the multiprocessor's own cache, so kernels poll with them.
bool is_ordered(const Operands& in) {
  if (in.has("cg")) return !in.has("nc");
  return in.has("volatile") || in.has("relaxed") || in.has("acquire") || in.has("release") || in.has("cv");
}

void require_width(const Operands& in) {
  if (in.type.element.bits * in.vector_size > kWidestAccess) throw Refusal("an H100 moves at most 128 bits at once");
}

Results lift_mov(const Operands& in) { return in.elements; }

Results lift_ld(const Operands& in) {
  require_width(in);
  return load(in.builder, in.location, in.type.element, in.vector_size, is_ordered(in));
}

Results lift_st(const Operands& in) {
  require_width(in);
  store(in.builder, in.location, in.elements, is_ordered(in));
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
  const auto asked = in.b.exists() ? in.b.known() : kStackStep;
  if (!asked) throw Refusal("the alignment must be a constant");
  const std::uint64_t alignment = std::max<std::uint64_t>(*asked, kStackStep);
  const Value start = (in.routine.stack_top() + (alignment - 1)) & -alignment;
  // A size beyond any stack must overflow it, and not wrap around.
  in.routine.set_stack_top(
      (start + min(in.a.to(kU64), kWindowBytes) * kStackScale + (kStackStep - 1)) & -std::int64_t{kStackStep},
      in.line());
  return start.to(in.type.element);
}

Results lift_stacksave(const Operands& in) { return in.routine.stack_top().to(in.type.element); }

Results lift_stackrestore(const Operands& in) {
  in.routine.set_stack_top(in.a.to(kU64), in.line());
  return {};
}

constexpr Row access(std::string_view form, Results (*lift)(const Operands&)) {
  return {.form = form, .lift = lift, .effect = Effect::kActs, .fit = Fit::kWider};
}

constexpr Row kRows[] = {
    {"mov{.v2|v4}.pred|VALUE|b128 {d}, {a}", lift_mov},
    access(
        "ld{.weak|volatile}{.SPACE}{.ca|cg|cs|lu|cv|EVICT}{.L2::cache_hint}{.PREFETCH}{.VECTOR}.DATA {d}, [a], policy?",
        lift_ld),
    access(
        "ld.relaxed|acquire.SCOPE{.mmio}{.SPACE}{.EVICT}{.L2::cache_hint}{.PREFETCH}{.VECTOR}.DATA {d}, [a], policy?",
        lift_ld),
    access("ld.global.nc{.ca|cg|cs|EVICT}{.L2::cache_hint}{.PREFETCH}{.VECTOR}.DATA {d}, [a], policy?", lift_ld),
    access("ldu{.global}{.v2|v4}.DATA {d}, [a]", lift_ld),
    access("st{.weak|volatile}{.global|SHARED|local|PARAM}{.wb|cg|cs|wt|EVICT}{.L2::cache_hint}{.VECTOR}.DATA [a], "
           "{b}, policy?",
           lift_st),
    access("st.relaxed|release.SCOPE{.mmio}{.global|SHARED}{.EVICT}{.L2::cache_hint}{.VECTOR}.DATA [a], {b}, policy?",
           lift_st),
    {"cvta{.to}.SPACE.u64 d, a", lift_cvta},
    {"isspacep.SPACE p, a:u64", lift_isspacep},
    {"prefetch{.global|local}.L1|L2|L2::evict_last|L2::evict_normal [a]", lift_hint},
    {"prefetchu.L1 [a]", lift_hint},
    {"setmaxnreg.inc|dec.sync.aligned.u32 count", lift_hint},
    {"pmevent{.mask} event", lift_hint},
    {"applypriority{.global}.L2::evict_normal [a], size", lift_hint},
    {"discard{.global}.L2 [a], size", lift_hint},
    {"createpolicy.fractional.PRIORITY{.PRIORITY}.b64 d, fraction?", lift_createpolicy},
    {"createpolicy.range{.global}.PRIORITY{.PRIORITY}.b64 d, [a], size, total", lift_createpolicy},
    {"createpolicy.cvt.L2.b64 d, a", lift_createpolicy},
    {"alloca{.local}.u32|u64 d, a, b?", lift_alloca, Effect::kActs},
    {"stacksave.u32|u64 d", lift_stacksave},
    {"stackrestore.u32|u64 a", lift_stackrestore, Effect::kActs},
};

}  // namespace

Family memory_family() { return {"Data movement", kRows}; }

}  // namespace twinwarp::sim
