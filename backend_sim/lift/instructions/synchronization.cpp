// Barriers and warp collectives. Whatever a lane can compute alone is IR, and the natives only move values between
// lanes.
#include "backend_sim/lift/instructions/synchronization.h"

#include <bit>
#include <functional>

#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/routine.h"
#include "backend_sim/lift/special_registers.h"

namespace twinwarp::sim::lift::instructions::synchronization {
namespace {

void for_each_lane(std::uint32_t members, const auto& visit) {
  for (std::uint32_t rest = members; rest != 0; rest &= rest - 1) visit(std::countr_zero(rest));
}

void broadcast(std::uint32_t members, std::uint32_t word, LaneWords& to) {
  for_each_lane(members, [&](int lane) { to[lane] = word; });
}

void rendezvous_only(std::uint32_t /*members*/, const LaneWords* /*operands*/, LaneWords* /*results*/) {}

constexpr NamedCollective kWarpSync = {"warp_sync", rendezvous_only, 0, NativeKind::kWarpSync};

// A source lane that is not a member yields 0.
void permute(std::uint32_t members, const LaneWords* operands, LaneWords* results) {
  if (members == ~0U) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < kWarpSize; ++lane) results[0][lane] = operands[0][operands[1][lane] % kWarpSize];
    return;
  }
  for_each_lane(members, [&](int lane) {
    const std::uint32_t source = operands[1][lane] % kWarpSize;
    results[0][lane] = (members >> source & 1) != 0 ? operands[0][source] : 0;
  });
}

void ballot(std::uint32_t members, const LaneWords* operands, LaneWords* results) {
  std::uint32_t votes = 0;
  for_each_lane(members, [&](int lane) { votes |= operands[0][lane] << lane; });
  broadcast(members, votes, results[0]);
}

// Results: the mask of lanes with the same two words, and whether that is all members.
void match(std::uint32_t members, const LaneWords* operands, LaneWords* results) {
  for (std::uint32_t rest = members; rest != 0;) {
    const int first = std::countr_zero(rest);
    std::uint32_t peers = 0;
    for_each_lane(rest, [&](int lane) {
      if (operands[0][lane] == operands[0][first] && operands[1][lane] == operands[1][first]) peers |= 1U << lane;
    });
    broadcast(peers, peers, results[0]);
    broadcast(peers, peers == members, results[1]);
    rest &= ~peers;
  }
}

template <class Combine, std::uint32_t Identity>
void reduce(std::uint32_t members, const LaneWords* operands, LaneWords* results) {
  std::uint32_t total = Identity;
  for_each_lane(members, [&](int lane) { total = Combine()(total, operands[0][lane]); });
  broadcast(members, total, results[0]);
}

struct Greater {
  std::uint32_t operator()(std::uint32_t a, std::uint32_t b) const { return std::max(a, b); }
};

Value vote(const Operands& in, Value members, Value yes) {
  return in.builder.collective({"ballot", ballot, 1, NativeKind::kBallot}, members, {yes.to(kU32)}, in.line())[0];
}

Results lift_shfl(const Operands& in) {
  const Value lane = lane_id(in.builder), offset = in.b & 31, segment = (in.c >> 8) & 31;
  const Value first = lane & segment;
  const Value bound = (first | (in.c & 31 & ~segment)).as_signed();
  const auto source_lane = [&] {
    if (in.has("idx")) return first | (offset & ~segment);
    if (in.has("bfly")) return lane ^ offset;
    return in.has("up") ? lane - offset : lane + offset;
  };
  const Value source = source_lane();
  const Value in_range = in.has("up") ? bound <= source : bound >= source;
  const Value chosen = select(in_range, source, lane);
  return {in.builder.collective({"permute", permute, 1, NativeKind::kShuffle}, in.e, {in.a, chosen}, in.line())[0],
          in_range};
}

Results lift_vote(const Operands& in) {
  if (in.has("all")) return vote(in, in.b, !in.a) == 0;
  const Value votes = vote(in, in.b, in.a);
  return in.has("any") ? votes != 0 : votes;
}

Values match_lanes(const Operands& in) {
  return in.builder.collective({"match", match, 2}, in.b, split(in.a.to(kU64), 2), in.line());
}

Results lift_vote_uni(const Operands& in) { return match_lanes(in)[1] != 0; }

Results lift_match(const Operands& in) {
  const Values found = match_lanes(in);
  if (in.has("any")) return found[0];
  return {select(found[1] != 0, found[0], 0), found[1] != 0};
}

Results lift_redux(const Operands& in) {
  static constexpr NamedCollective kReductions[] = {
      {"add", reduce<std::plus<>, 0>, 1, NativeKind::kReduceAdd},
      {"and", reduce<std::bit_and<>, ~0U>, 1, NativeKind::kReduceAnd},
      {"or", reduce<std::bit_or<>, 0>, 1, NativeKind::kReduceOr},
      {"xor", reduce<std::bit_xor<>, 0>, 1, NativeKind::kReduceXor},
      {"min", reduce<Greater, 0>, 1, NativeKind::kReduceUnsignedMax},
      {"max", reduce<Greater, 0>, 1, NativeKind::kReduceUnsignedMax},
  };
  // Flipping these bits turns each minimum or maximum into an unsigned maximum.
  const Scalar type = in.type.element;
  std::uint64_t flip = 0;
  if (in.has("min")) flip = type.max_value();
  if (in.has("max")) flip = type.min_value();
  return in.builder.collective(*in.find(kReductions), in.b, {in.a ^ flip}, in.line())[0] ^ flip;
}

Results lift_elect(const Operands& in) {
  const Value leader = trailing_zeros(vote(in, in.a, in.builder.u32(1)));
  return {leader, leader == lane_id(in.builder)};
}

// Without `.sync`, the members are the lanes that happen to be active.
template <Row::Lift Lift, Value Operands::* Members>
Results lift_among_active(const Operands& in) {
  Operands with_members = in;
  with_members.*Members = in.builder.active_mask(in.line());
  return Lift(with_members);
}

Results lift_activemask(const Operands& in) { return in.builder.active_mask(in.line()); }
Results lift_warp_barrier(const Operands& in) { return in.builder.collective(kWarpSync, in.a, {}, in.line()); }

Value barrier(const Operands& in, BarrierMode mode, Value vote) {
  return in.builder.barrier(mode, in.a, in.b.exists() ? in.b : in.builder.u32(0), vote, in.line());
}

Results lift_barrier(const Operands& in) {
  return barrier(in, in.has("sync") ? BarrierMode::kSync : BarrierMode::kArrive, in.builder.constant(kBool, 0));
}

Results lift_barrier_reduction(const Operands& in) {
  if (in.has("and")) return barrier(in, BarrierMode::kCount, !in.c) == 0;
  const Value count = barrier(in, BarrierMode::kCount, in.c);
  return in.has("or") ? count != 0 : count;
}

Results lift_nanosleep(const Operands& in) {
  in.builder.yield();
  return {};
}

// A grid starts only after its predecessor in the stream has finished, so there is nothing to signal or wait for.
Results lift_griddepcontrol(const Operands& /*in*/) { return {}; }

constexpr Row kRows[] = {
    {"bar{.cta}.sync a:u32, b:u32?", lift_barrier, ShadowRule::kAlignedBarrier, Effect::kSideEffects},
    {"bar{.cta}.arrive a:u32, b:u32", lift_barrier, ShadowRule::kAlignedBarrier, Effect::kSideEffects},
    {"bar{.cta}.red.popc.u32 d, a, c:pred", lift_barrier_reduction, ShadowRule::kAlignedBarrier, Effect::kSideEffects},
    {"bar{.cta}.red.popc.u32 d, a, b, c:pred", lift_barrier_reduction, ShadowRule::kAlignedBarrier,
     Effect::kSideEffects},
    {"bar{.cta}.red.and|or.pred p, a:u32, c", lift_barrier_reduction, ShadowRule::kAlignedBarrier,
     Effect::kSideEffects},
    {"bar{.cta}.red.and|or.pred p, a:u32, b:u32, c", lift_barrier_reduction, ShadowRule::kAlignedBarrier,
     Effect::kSideEffects},
    {"bar.warp.sync a:u32", lift_warp_barrier, ShadowRule::kWarpBarrier, Effect::kSideEffects},
    {"barrier{.cta}.sync{.aligned} a:u32, b:u32?", lift_barrier, ShadowRule::kBarrier, Effect::kSideEffects},
    {"barrier{.cta}.arrive{.aligned} a:u32, b:u32", lift_barrier, ShadowRule::kBarrier, Effect::kSideEffects},
    {"barrier{.cta}.red.popc{.aligned}.u32 d, a, c:pred", lift_barrier_reduction, ShadowRule::kBarrier,
     Effect::kSideEffects},
    {"barrier{.cta}.red.popc{.aligned}.u32 d, a, b, c:pred", lift_barrier_reduction, ShadowRule::kBarrier,
     Effect::kSideEffects},
    {"barrier{.cta}.red.and|or{.aligned}.pred p, a:u32, c", lift_barrier_reduction, ShadowRule::kBarrier,
     Effect::kSideEffects},
    {"barrier{.cta}.red.and|or{.aligned}.pred p, a:u32, b:u32, c", lift_barrier_reduction, ShadowRule::kBarrier,
     Effect::kSideEffects},
    {"shfl.sync.up|down|bfly|idx.b32 d|p, a, b, c, e:u32", lift_shfl, ShadowRule::kShuffle, Effect::kSideEffects},
    {"vote.sync.all|any.pred p, a, b:u32", lift_vote, ShadowRule::kArithmetic, Effect::kSideEffects},
    {"vote.sync.uni.pred p, a, b:u32", lift_vote_uni, ShadowRule::kArithmetic, Effect::kSideEffects},
    {"vote.sync.ballot.b32 d, a:pred, b:u32", lift_vote, ShadowRule::kBallot, Effect::kSideEffects},
    {"shfl.up|down|bfly|idx.b32 d|p, a, b, c", lift_among_active<lift_shfl, &Operands::e>, ShadowRule::kShuffle,
     Effect::kSideEffects},
    {"vote.all|any.pred p, a", lift_among_active<lift_vote, &Operands::b>, ShadowRule::kArithmetic,
     Effect::kSideEffects},
    {"vote.uni.pred p, a", lift_among_active<lift_vote_uni, &Operands::b>, ShadowRule::kArithmetic,
     Effect::kSideEffects},
    {"vote.ballot.b32 d, a:pred", lift_among_active<lift_vote, &Operands::b>, ShadowRule::kBallot,
     Effect::kSideEffects},
    {"match.any.sync.b32|b64 d:u32, a, b:u32", lift_match, ShadowRule::kOpaque, Effect::kSideEffects},
    {"match.all.sync.b32|b64 d:u32|p, a, b:u32", lift_match, ShadowRule::kOpaque, Effect::kSideEffects},
    {"redux.sync.add|min|max.s32|u32 d, a, b:u32", lift_redux, ShadowRule::kArithmetic, Effect::kSideEffects},
    {"redux.sync.BOOL.b32 d:u32, a:u32, b:u32", lift_redux, ShadowRule::kArithmetic, Effect::kSideEffects},
    {"elect.sync d:u32|p, a:u32", lift_elect, ShadowRule::kOpaque, Effect::kSideEffects},
    {"activemask.b32 d", lift_activemask, ShadowRule::kOpaque, Effect::kSideEffects},
    {"griddepcontrol.launch_dependents|wait", lift_griddepcontrol, ShadowRule::kGridDependency, Effect::kSideEffects},
    {"nanosleep.u32 a", lift_nanosleep, ShadowRule::kOpaque, Effect::kSideEffects},
};

}  // namespace

void sync_warp(const Operands& in) { in.builder.collective(kWarpSync, in.builder.u32(~0U), {}, in.line()); }

Family family() { return {"Barriers and warp collectives", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::synchronization
