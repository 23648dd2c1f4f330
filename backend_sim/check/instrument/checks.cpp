#include "backend_sim/check/instrument/checks.h"

#include "backend_sim/check/instrument/matrix_shadows.h"
#include "backend_sim/check/instrument/rules.h"
#include "backend_sim/check/instrument/short_circuits.h"

namespace twinwarp::sim::check::instrument {
namespace {

// The base of an address operand: a register or a variable.
const ptx::Operand* base_of(const ptx::Operand& operand) {
  if (operand.kind == ptx::Operand::Kind::kAddress) return operand.items.empty() ? nullptr : &operand.items[0];
  return operand.indexed ? &operand : nullptr;
}

SyncForm sync_form_of(const Operands& in, ShadowRule rule) {
  using enum ShadowRule;
  SyncForm form{.scope = in.has("cluster") ? SyncScope::kCluster : SyncScope::kBlock,
                .is_relaxed = in.has("relaxed"),
                .only_arrives = in.has("arrive")};
  if (rule == kAlignedBarrier || (rule == kBarrier && in.has("aligned")))
    form.kind = in.b.exists() ? SyncForm::kWarpAligned : SyncForm::kBlockAligned;
  return form;
}

// Whether no native of the instruction reports an event or a fault, but for those of the checks.
bool needs_no_site(const Operands& in, ShadowRule rule) {
  using enum ShadowRule;
  if (is_load(rule) || rule == kStore || is_atomic(rule)) return !in.has("async");
  return rule == kBranch || rule == kReturn || rule == kFence || rule == kWarpBarrier || rule == kProductGroup ||
         rule == kGridDependency;
}

// Operands: the source lane, the undefined bits, their origin, and the origin to use if the source lane is not a
// member.
void shuffle_shadows(std::uint32_t members, const LaneWords* operands, LaneWords* results) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if ((members >> lane & 1) == 0) continue;
    const std::uint32_t source = operands[0][lane] % kWarpSize;
    const bool is_member = (members >> source & 1) != 0;
    results[0][lane] = is_member ? operands[1][source] : ~0U;
    results[1][lane] = is_member ? operands[2][source] : operands[3][lane];
  }
}

void rendezvous_only(std::uint32_t /*members*/, const LaneWords* /*operands*/, LaneWords* /*results*/) {}

}  // namespace

Checks::Checks(Routine& routine, const Variables& variables, const Idioms& idioms, ParameterShadow parameter_shadow)
    : routine_(routine),
      builder_(routine.builder()),
      shadows_(routine, variables, idioms.rules_of(routine.source())),
      accesses_(routine, shadows_, idioms, parameter_shadow) {}

void Checks::note_site(SyncForm form) {
  builder_.call_per_strand({"check_site", check_site}, line_, std::bit_cast<std::uint32_t>(form));
}

void Checks::use(Value origin, Use use) {
  if (origin.known() != 0)
    builder_.call_per_strand({"check_use", check_use, StrandTiming::kIfSet}, line_, static_cast<std::uint32_t>(use),
                             {origin});
}

void Checks::sync_warp() {
  builder_.collective({"check_meet", rendezvous_only, 0, NativeKind::kWarpSync}, builder_.u32(~0U), {}, line_);
}

Values Checks::order(OrderingEvent event, Value operand) {
  return builder_.call_per_strand({"check_ordering", check_ordering}, line_, static_cast<std::uint32_t>(event),
                                  {operand.exists() ? operand : builder_.u32(0)},
                                  event == OrderingEvent::kWaitForProducts ? 1 : 0);
}

void Checks::before_guard(const ptx::Instruction& instruction, const Row& row) {
  line_ = instruction.position.line;
  rule_ = row.shadow;
  shadows_.set_line(line_);
  if (instruction.guard && row.effect != Effect::kPure) {
    const Value origin = shadows_.origin({&*instruction.guard, 1});
    const Value matters = origin.known() != 0 ? short_circuit_matters(routine_, instruction) : Value();
    use(matters.exists() ? select(matters, origin, 0) : origin, Use::kBranch);
  }
  accesses_.before_guard(instruction);
}

void Checks::after_inputs(const Operands& in, const Row& row) {
  using enum ShadowRule;
  in_ = &in;
  if (row.effect == Effect::kPure) return;
  const std::span operands(in.instruction.operands);
  Values anchors;
  for (const ptx::Operand& operand : operands) {
    const ptx::Operand* base = base_of(operand);
    if (base == nullptr) continue;
    use(shadows_.origin({base, 1}), Use::kAddress);
    anchors.push_back(shadows_.anchor(*base));
  }
  if (rule_ == kIndirectBranch) use(shadows_.origin(operands), Use::kBranch);
  if (rule_ == kCopy && anchors.size() >= 2) {
    builder_.call_per_strand({"check_copy_anchors", check_copy_anchors}, line_, 0, {anchors[0], anchors[1]});
  } else if (rule_ == kCall) {
    caller_ = builder_.call_per_strand({"check_call", check_call}, line_, 0, {}, 1)[0];
  } else if (!needs_no_site(in, rule_)) {
    note_site(sync_form_of(in, rule_));
  }
  // The warp moves a matrix as one, whichever lane has which part. The lifter synchronises on the other side.
  if (rule_ == kMatrixAccess && !may_have_result(in.instruction)) sync_warp();
  accesses_.after_inputs(in, rule_, anchors.empty() ? builder_.u64(0) : anchors[0]);
}

void Checks::add_fences(const Operands& in) {
  using enum OrderingEvent;
  if (in.has("alias")) return;
  if (in.has("mbarrier_init")) return void(order(kMbarrierInitFence));
  if (!in.has("async")) order(in.has("cta") ? kBlockFence : in.has("cluster") ? kClusterFence : kDeviceFence);
  if (in.has("tensormap::generic") && in.has("acquire")) order(kTensorMapFence);
  if (in.has("async::generic") || (in.has("async") && !in.has("global"))) order(kSharedProxyFence);
  if (in.has("async") && !in.has("shared::cta") && !in.has("shared::cluster")) order(kGlobalProxyFence);
}

void Checks::add_ordering(const Operands& in) {
  using enum OrderingEvent;
  const bool commits = in.has("commit_group");
  if (rule_ == ShadowRule::kFence) {
    add_fences(in);
  } else if (rule_ == ShadowRule::kGridDependency) {
    order(in.has("wait") ? kWaitForPrimary : kLaunchDependents);
  } else if (rule_ == ShadowRule::kProductGroup) {
    const Values completed =
        commits ? order(kCommitProducts) : order(kWaitForProducts, builder_.u32(in.instruction.operands[0].integer));
    if (!commits) shadows_.set_completed_products(completed[0]);
  } else if (rule_ == ShadowRule::kCopyGroup) {
    if (in.has("bulk")) order(commits ? kCommitBulk : in.has("read") ? kWaitForBulkReads : kWaitForBulk, in.a);
  } else if (in.has("async")) {
    note_site();  // The lanes' copies are checked together, here.
  }
}

void Checks::after_results(const Operands& in, const Match& match, const Results& results) {
  accesses_.after_results(in, results);
  if (may_have_result(in.instruction) && match.row->effect != Effect::kTerminator) write_result(in, match);
  if (match.row->effect == Effect::kPure || !builder_.is_open()) return;
  add_ordering(in);
  if (rule_ == ShadowRule::kMatrixAccess && may_have_result(in.instruction)) sync_warp();
  if (rule_ != ShadowRule::kCall) return;
  builder_.call_per_strand({"check_return", check_return}, line_, 0, {caller_});
  shadows_.set_completed_products(builder_.u32(~0U));  // The callee may have waited.
}

void Checks::write_result(const Operands& in, const Match& match) {
  using enum ShadowRule;
  if (rule_ == kProduct || rule_ == kAsyncProduct) return;
  const std::span operands(in.instruction.operands);
  const ptx::Operand& result = operands[0];
  // The assembler gives both sides of such a move one register.
  shadows_.write_ticket(result, rule_ == kMove ? shadows_.ticket(operands[1]) : builder_.u32(0));
  if (is_load(rule_) || rule_ == kAtomic) return;
  if (computes_from_operands(rule_)) {
    propagate_undefined_bits(shadows_, in, match);
    return propagate_anchor(shadows_, in, rule_);
  }
  shadows_.write_anchor(result, builder_.u64(0));
  if (rule_ == kMatrixMove) {
    const WordShadow word{shadows_.undefined_bits(operands[1], kU32), shadows_.origin(operands.subspan(1))};
    const WordShadow moved = move_tile_shadows(in, {word}, TileLayout::kFragment, TileLayout::kTransposedFragment)[0];
    shadows_.write(result, moved.bits, moved.origin);
  } else if (rule_ != kShuffle && rule_ != kMatrixAccess) {
    shadows_.write_whole(result, builder_.u32(0));
  }
}

// A second shuffle moves the shadows.
void Checks::before_collective(NativeKind kind, Value members, const Values& shuffled) {
  if (kind == NativeKind::kWarpSync) note_site(SyncForm{.kind = SyncForm::kWarpSync});
  if (kind != NativeKind::kShuffle) return;
  const std::span operands(in_->instruction.operands);
  const Value source_lane = shuffled[1];
  const Values inputs = {source_lane, shadows_.undefined_bits(operands[1], kU32),
                         shadows_.origin(operands.subspan(1, 1)), shadows_.site() | (kFromNonMember | kComputed)};
  const Values fetched =
      builder_.collective({"check_shuffle", shuffle_shadows, 2, NativeKind::kInstrumentation}, members, inputs, line_);
  const bool is_pair = operands[0].kind == ptx::Operand::Kind::kPair;
  shadows_.write(is_pair ? operands[0].items[0] : operands[0], fetched[0], fetched[1]);
  if (is_pair) shadows_.write_whole(operands[0].items[1], builder_.u32(0));
}

void Checks::after_collective(NativeKind kind, Value members) {
  if (kind == NativeKind::kWarpSync)
    builder_.call_per_strand({"check_warp_synced", check_warp_synced}, line_, 0, {members});
}

void Checks::before_matrix(NativeKind kind, const MatrixConstants& constants, const Values& operands) {
  if (kind == NativeKind::kMatrix) propagate_product(shadows_, *in_, std::bit_cast<tensor::Mma>(constants), operands);
}

// For the fences within other instructions, and within the device runtime's functions.
void Checks::after_fence(Scope scope) {
  if (rule_ != ShadowRule::kFence)
    order(scope == Scope::kBlock ? OrderingEvent::kBlockFence : OrderingEvent::kDeviceFence);
}

}  // namespace twinwarp::sim::check::instrument
