// Asynchronous copies. They have several addresses, each in its own state space, so they read their operands
// themselves.
#include "backend_sim/abi/async_calls.h"
#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/instructions/synchronization.h"
#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/routine.h"

namespace twinwarp::sim::lift::instructions::async_copy {
namespace {

using Kind = ptx::Operand::Kind;

const ptx::Operand& operand_at(const Operands& in, std::size_t index) {
  if (index >= in.instruction.operands.size()) throw Refusal("an operand is missing");
  return in.instruction.operands[index];
}

// The operand's address in `space`, or its generic address if `space` is empty.
Value address_at(const Operands& in, std::size_t index, std::optional<ptx::Space> space) {
  const ptx::Operand& operand = operand_at(in, index);
  if (!operand.indexed && (operand.kind != Kind::kAddress || operand.items.empty()))
    throw Refusal("expected an address");
  const ptx::Operand& base = operand.indexed ? operand : operand.items[0];
  const ptx::Variable* variable = in.routine.variable_of(base);
  if (!variable) throw Refusal("the base of an address must be a register or a variable");
  const std::int64_t offset = operand.indexed ? 0 : operand.integer;
  if (variable->space == ptx::Space::kReg)
    return (read_operand(in.routine, base, unsigned_of(scalar_of(*variable).bits)) + offset).to(kU64);
  if (space && space != variable->space) throw Refusal("'" + variable->name + "' is in a different state space");
  const Value address = read_operand(in.routine, base, kU64) + offset;
  return space ? address : generic_base(in.builder, variable->space) + address;
}

Value shared_at(const Operands& in, std::size_t index) {
  if (state_space_of(in.instruction)) return address_at(in, index, ptx::Space::kShared);
  return address_at(in, index, std::nullopt) - generic_base(in.builder, ptx::Space::kShared);
}

Value global_at(const Operands& in, std::size_t index) { return address_at(in, index, ptx::Space::kGlobal); }

Value constant(const Operands& in, auto enumerator) { return in.builder.u32(static_cast<std::uint32_t>(enumerator)); }

Value call(const Operands& in, std::string_view name, auto native, auto... arguments) {
  Builder& builder = in.builder;
  return builder.call_native(name, NativeKind::kSideEffects, native, builder.block(), builder.thread_index(),
                             arguments...);
}

template <class Meaning>
struct Named {
  std::string_view name;
  Meaning callee;
};

Value reduction_of(const Operands& in) {
  static constexpr Named<Reduction> kReductions[] = {
      {"add", Reduction::kAdd},       {"min", Reduction::kMin},       {"max", Reduction::kMax},
      {"inc", Reduction::kIncrement}, {"dec", Reduction::kDecrement}, {"and", Reduction::kAnd},
      {"or", Reduction::kOr},         {"xor", Reduction::kXor},
  };
  const auto* found = in.find(kReductions);
  return constant(in, found ? found->callee : Reduction::kNone);
}

Value element_type_of(const Operands& in) {
  static constexpr Named<ElementType> kTypes[] = {
      {"b32", ElementType::kU32}, {"u32", ElementType::kU32},   {"s32", ElementType::kS32}, {"b64", ElementType::kU64},
      {"u64", ElementType::kU64}, {"s64", ElementType::kS64},   {"f32", ElementType::kF32}, {"f64", ElementType::kF64},
      {"f16", ElementType::kF16}, {"bf16", ElementType::kBf16},
  };
  const auto* found = in.find(kTypes);
  return constant(in, found ? found->callee : ElementType::kU8);
}

Value ranks_at(const Operands& in, std::size_t index) {
  if (!in.has("multicast::cluster")) return in.builder.u32(kNoMulticast);
  return read_operand(in.routine, operand_at(in, index), kU16);
}

// The fourth operand is a size, or a predicate that stands for a size of 0, or the cache policy.
Value source_bytes_of(const Operands& in) {
  if (in.instruction.operands.size() < (in.has("L2::cache_hint") ? 5 : 4)) return in.a;
  const ptx::Operand& operand = operand_at(in, 3);
  const ptx::Variable* variable = in.routine.variable_of(operand);
  if (variable && scalar_of(*variable) == kBool) return select(read_operand(in.routine, operand, kBool), 0, in.a);
  return read_operand(in.routine, operand, kU32);
}

Results lift_copy(const Operands& in) {
  const std::uint64_t bytes = in.a.known().value_or(0);
  if (bytes != 16 && (in.has("cg") || (bytes != 4 && bytes != 8)))
    throw Refusal("the copy size must be 16, or also 4 or 8 with .ca");
  const Value to = shared_at(in, 0), from = global_at(in, 1), source_bytes = source_bytes_of(in);
  in.builder.note_async_copy(to, from, bytes, source_bytes);
  return call(in, "copy_async", copy_async, to, from, in.a, source_bytes);
}

Value group_of(const Operands& in) { return constant(in, in.has("bulk") ? CopyGroup::kBulk : CopyGroup::kPlain); }

Results lift_commit(const Operands& in) { return call(in, "commit_copies", commit_copies, group_of(in)); }

Results lift_wait(const Operands& in) {
  if (in.has("wait_all")) lift_commit(in);
  return call(in, "await_copies", await_copies, group_of(in), in.a.exists() ? in.a : in.builder.u32(0));
}

Results lift_bulk_load(const Operands& in) {
  return call(in, "load_bulk", load_bulk, shared_at(in, 0), global_at(in, 1), in.a, shared_at(in, 3), ranks_at(in, 4));
}

Results lift_trimmed_load(const Operands& in) {
  return call(in, "load_trimmed", load_trimmed, shared_at(in, 0), global_at(in, 1), in.a, in.b, in.c, shared_at(in, 5));
}

Results lift_masked_store(const Operands& in) {
  return call(in, "store_masked", store_masked, global_at(in, 0), shared_at(in, 1), in.a, in.b);
}

Results lift_bulk_store(const Operands& in) {
  return call(in, "store_bulk", store_bulk, global_at(in, 0), shared_at(in, 1), in.a, reduction_of(in),
              element_type_of(in));
}

Results lift_bulk_send(const Operands& in) {
  return call(in, "send_bulk", send_bulk, shared_at(in, 0), shared_at(in, 1), in.a, shared_at(in, 3), reduction_of(in),
              element_type_of(in));
}

Results lift_send(const Operands& in) {
  Values parts;
  for (const Value element : in.elements) parts.push_back(element.bits());
  const unsigned bytes = parts.size() * parts[0].width() / 8;
  if (bytes > 16) throw Refusal("the store is wider than 16 bytes");
  const Values words = split((parts.size() == 1 ? parts[0] : join(parts)).to(unsigned_of(128)), 2);
  return call(in, "send_value", send_value, shared_at(in, 0), words[0], words[1], in.builder.u32(bytes),
              shared_at(in, 2), reduction_of(in), element_type_of(in));
}

// Any request may fail, and here all do: every block of the grid runs. The response has no bit set.
Results lift_try_cancel(const Operands& in) {
  const Value zero = in.builder.u64(0);
  return call(in, "send_value", send_value, shared_at(in, 0), zero, zero, in.builder.u32(16), shared_at(in, 1),
              constant(in, Reduction::kNone), constant(in, ElementType::kU8));
}

// A response has four words: the cancelled block's index, and whether there is one.
Results lift_query_cancel(const Operands& in) {
  const Values words = split(in.a, 4);
  if (in.has("is_canceled")) return words[3] != 0;
  if (in.has("v4")) return words;
  return words[in.has("get_first_ctaid::x") ? 0 : in.has("get_first_ctaid::y") ? 1 : 2];
}

// Reads a list in braces, and pads it with zeros.
Values read_list(const Operands& in, const ptx::Operand& list, unsigned count, Scalar type, unsigned padded_size) {
  const bool has_braces = list.kind == Kind::kVector;
  if ((has_braces ? list.items.size() : 1) != count)
    throw Refusal("an operand list does not match the number of dimensions");
  Values values(padded_size, in.builder.constant(type, 0));
  for (unsigned i = 0; i < count; ++i) values[i] = read_operand(in.routine, has_braces ? list.items[i] : list, type);
  return values;
}

Value taps_of(const Operands& in, unsigned rank) {
  if (!in.has("im2col")) return in.builder.u64(in.has("im2col_no_offs") ? 0 : kTiled);
  return join(read_list(in, operand_at(in, 3), rank - 2, kU16, 4));
}

struct Corner {
  Value map, rank, xy, zw, v, taps;
};

// Reads `[map, {x, y}]`.
Corner corner_at(const Operands& in, std::size_t index) {
  static constexpr Named<unsigned> kRanks[] = {{"1d", 1}, {"2d", 2}, {"3d", 3}, {"4d", 4}, {"5d", 5}};
  const unsigned rank = in.find(kRanks)->callee;
  const std::vector<ptx::Operand>& parts = operand_at(in, index).items;
  if (parts.size() != 2) throw Refusal("expected a tensor map and its coordinates");
  const Values at = read_list(in, parts[1], rank, kU32, TensorMap::kMaxAxes);
  return {address_at(in, index, std::nullopt),
          in.builder.u32(rank),
          join({at[0], at[1]}),
          join({at[2], at[3]}),
          at[4],
          taps_of(in, rank)};
}

Results lift_tensor_load(const Operands& in) {
  const Corner at = corner_at(in, 1);
  return call(in, "load_tensor", load_tensor, shared_at(in, 0), at.map, at.rank, at.xy, at.zw, at.v, at.taps,
              shared_at(in, 2), ranks_at(in, in.has("im2col") ? 4 : 3));
}

// Reads `[map, {x, row, row, row, row}]`.
Results lift_tensor_gather(const Operands& in) {
  const std::vector<ptx::Operand>& parts = operand_at(in, 1).items;
  if (parts.size() != 2) throw Refusal("expected a tensor map and its coordinates");
  const Values at = read_list(in, parts[1], 5, kU32, 5);
  return call(in, "gather_tensor", gather_tensor, shared_at(in, 0), address_at(in, 1, std::nullopt), at[0],
              join({at[1], at[2]}), join({at[3], at[4]}), shared_at(in, 2));
}

Results lift_tensor_store(const Operands& in) {
  const Corner at = corner_at(in, 0);
  return call(in, "store_tensor", store_tensor, shared_at(in, 1), at.map, at.rank, at.xy, at.zw, at.v, at.taps,
              reduction_of(in));
}

Results lift_replace(const Operands& in) {
  using Field = TensorMap::Field;
  struct Replaced {
    std::string_view name;
    Field field;
    unsigned axes = 1;
    std::uint64_t choices = 0;  // If nonzero, the value must be a constant below this.
  };
  static constexpr Replaced kFields[] = {
      {"global_address", Field::kAddress},
      {"rank", Field::kLastAxis},
      {"box_dim", Field::kBox, TensorMap::kMaxAxes},
      {"global_dim", Field::kExtent, TensorMap::kMaxAxes},
      {"global_stride", Field::kStride, TensorMap::kMaxAxes - 1},
      {"element_stride", Field::kStep, TensorMap::kMaxAxes},
      {"elemtype", Field::kType, 1, TensorMap::kTypes},
      {"interleave_layout", Field::kInterleave, 1, 3},
      {"swizzle_mode", Field::kSwizzle, 1, 4},
      {"fill_mode", Field::kFillsWithNan, 1, 2},
  };
  const Replaced& replaced = *in.find(kFields);
  const std::uint64_t axis = in.c.exists() ? in.c.known().value_or(replaced.axes) : 0;
  if (axis >= replaced.axes) throw Refusal("the dimension is out of range");
  if (replaced.choices != 0 && in.b.known().value_or(replaced.choices) >= replaced.choices)
    throw Refusal("the new value is not valid on sm_90");
  return call(in, "replace_in_map", replace_in_map, constant(in, in.location.space), in.location.address,
              constant(in, replaced.field), in.builder.u32(axis), in.b);
}

Results lift_publish(const Operands& in) {
  synchronization::sync_warp(in);
  call(in, "publish_map", publish_map, global_at(in, 0), shared_at(in, 1));
  synchronization::sync_warp(in);
  in.builder.fence(Scope::kDevice);
  return {};
}

Results lift_prefetch(const Operands& /*in*/) { return {}; }

#define TWINWARP_TRACKED ".mbarrier::complete_tx::bytes"
#define TWINWARP_STORE ".global.shared::cta.bulk_group{.L2::cache_hint}"
#define TWINWARP_LOAD ".shared::cta|shared::cluster.global" TWINWARP_TRACKED "{.multicast::cluster}{.L2::cache_hint}"
#define TWINWARP_REDUCE_OUT(operations) "cp.reduce.async.bulk" TWINWARP_STORE operations " to, from, a:u32, policy?"
#define TWINWARP_REDUCE_ACROSS(operations) \
  "cp.reduce.async.bulk.shared::cluster.shared::cta" TWINWARP_TRACKED operations " to, from, a:u32, mbarrier"
#define TWINWARP_ASYNC_RED(operations) \
  "red.async.relaxed.cluster{.shared::cluster}" TWINWARP_TRACKED operations " to, {b}, mbarrier"

#define TWINWARP_TENSOR ".tensor.1d|2d|3d|4d|5d{.tile}"
#define TWINWARP_IM2COL ".tensor.3d|4d|5d.im2col"
#define TWINWARP_REPLACE(fields) "tensormap.replace.tile." fields "{.global|shared::cta}.b1024"

constexpr Row kRows[] = {
    {"cp.async.ca|cg.shared|shared::cta.global{.L2::cache_hint}{.PREFETCH} to, from, a:u32, size?, policy?", lift_copy,
     ShadowRule::kCopy, Effect::kSideEffects},
    {"cp.async{.bulk}.commit_group", lift_commit, ShadowRule::kCopyGroup, Effect::kSideEffects},
    {"cp.async.wait_group a:u32", lift_wait, ShadowRule::kCopyGroup, Effect::kSideEffects},
    {"cp.async.wait_all", lift_wait, ShadowRule::kCopyGroup, Effect::kSideEffects},
    {"cp.async.bulk.wait_group{.read|sync_restrict::proxy::async} a:u32", lift_wait, ShadowRule::kCopyGroup,
     Effect::kSideEffects},
    {"cp.async.bulk" TWINWARP_LOAD " to, from, a:u32, mbarrier, ranks?, policy?", lift_bulk_load, ShadowRule::kCopy,
     Effect::kSideEffects},
    {"cp.async.bulk" TWINWARP_STORE " to, from, a:u32, policy?", lift_bulk_store, ShadowRule::kCopy,
     Effect::kSideEffects},
    {"cp.async.bulk.shared::cta.global" TWINWARP_TRACKED
     "{.L2::cache_hint}.ignore_oob to, from, a:u32, b:u32, c:u32, mbarrier, policy?",
     lift_trimmed_load, ShadowRule::kCopy, Effect::kSideEffects},
    {"cp.async.bulk.global.shared::cta.bulk_group.cp_mask to, from, a:u32, b:u16", lift_masked_store, ShadowRule::kCopy,
     Effect::kSideEffects},
    {"cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint.cp_mask to, from, a:u32, policy, b:u16",
     lift_masked_store, ShadowRule::kCopy, Effect::kSideEffects},
    {"cp.async.bulk.shared::cluster.shared::cta" TWINWARP_TRACKED " to, from, a:u32, mbarrier", lift_bulk_send,
     ShadowRule::kCopy, Effect::kSideEffects},
    {"cp.async.bulk.prefetch.L2.global{.L2::cache_hint} from, size, policy?", lift_prefetch, ShadowRule::kOpaque},
    {TWINWARP_REDUCE_OUT(".add.u32|s32|u64|f32|f64"), lift_bulk_store, ShadowRule::kCopy, Effect::kSideEffects},
    {TWINWARP_REDUCE_OUT(".add.noftz.f16|bf16|f32"), lift_bulk_store, ShadowRule::kCopy, Effect::kSideEffects},
    {TWINWARP_REDUCE_OUT(".min|max.WORD|f16|bf16"), lift_bulk_store, ShadowRule::kCopy, Effect::kSideEffects},
    {TWINWARP_REDUCE_OUT(".inc|dec.u32"), lift_bulk_store, ShadowRule::kCopy, Effect::kSideEffects},
    {TWINWARP_REDUCE_OUT(".BOOL.b32|b64"), lift_bulk_store, ShadowRule::kCopy, Effect::kSideEffects},
    {TWINWARP_REDUCE_ACROSS(".add.u32|s32|u64"), lift_bulk_send, ShadowRule::kCopy, Effect::kSideEffects},
    {TWINWARP_REDUCE_ACROSS(".min|max.u32|s32"), lift_bulk_send, ShadowRule::kCopy, Effect::kSideEffects},
    {TWINWARP_REDUCE_ACROSS(".inc|dec.u32"), lift_bulk_send, ShadowRule::kCopy, Effect::kSideEffects},
    {TWINWARP_REDUCE_ACROSS(".BOOL.b32"), lift_bulk_send, ShadowRule::kCopy, Effect::kSideEffects},
    {"cp.async.bulk" TWINWARP_TENSOR TWINWARP_LOAD " to, box, mbarrier, ranks?, policy?", lift_tensor_load,
     ShadowRule::kOpaque, Effect::kSideEffects},
    {"cp.async.bulk.tensor.2d.tile::gather4.shared::cta.global" TWINWARP_TRACKED
     "{.L2::cache_hint} to, rows, mbarrier, policy?",
     lift_tensor_gather, ShadowRule::kOpaque, Effect::kSideEffects},
    {"cp.async.bulk" TWINWARP_TENSOR TWINWARP_STORE " box, from, policy?", lift_tensor_store, ShadowRule::kOpaque,
     Effect::kSideEffects},
    {"cp.reduce.async.bulk" TWINWARP_TENSOR TWINWARP_STORE ".add|min|max|inc|dec|BOOL box, from, policy?",
     lift_tensor_store, ShadowRule::kOpaque, Effect::kSideEffects},
    {"cp.async.bulk.prefetch" TWINWARP_TENSOR ".L2.global{.L2::cache_hint} box, policy?", lift_prefetch,
     ShadowRule::kOpaque},
    {"cp.async.bulk" TWINWARP_IM2COL TWINWARP_LOAD " to, box, mbarrier, offsets, ranks?, policy?", lift_tensor_load,
     ShadowRule::kOpaque, Effect::kSideEffects},
    {"cp.async.bulk" TWINWARP_IM2COL "_no_offs" TWINWARP_STORE " box, from, policy?", lift_tensor_store,
     ShadowRule::kOpaque, Effect::kSideEffects},
    {"cp.reduce.async.bulk" TWINWARP_IM2COL "_no_offs" TWINWARP_STORE ".add|min|max|inc|dec|BOOL box, from, policy?",
     lift_tensor_store, ShadowRule::kOpaque, Effect::kSideEffects},
    {"cp.async.bulk.prefetch" TWINWARP_IM2COL ".L2.global{.L2::cache_hint} box, offsets, policy?", lift_prefetch,
     ShadowRule::kOpaque},
    {"prefetch{.const|param}.tensormap map", lift_prefetch, ShadowRule::kOpaque},
    {TWINWARP_REPLACE("global_address") ".b64 [a], b", lift_replace, ShadowRule::kOpaque, Effect::kSideEffects},
    {TWINWARP_REPLACE("global_stride") ".b64 [a], c:u32, b", lift_replace, ShadowRule::kOpaque, Effect::kSideEffects},
    {TWINWARP_REPLACE("box_dim|global_dim|element_stride") ".b32 [a], c, b", lift_replace, ShadowRule::kOpaque,
     Effect::kSideEffects},
    {TWINWARP_REPLACE("rank|elemtype|interleave_layout|swizzle_mode|fill_mode") ".b32 [a], b", lift_replace,
     ShadowRule::kOpaque, Effect::kSideEffects},
    {"tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.SCOPE.sync.aligned to, from, size",
     lift_publish, ShadowRule::kOpaque, Effect::kSideEffects},
    {"st.async{.weak}{.cluster}{.shared::cluster}" TWINWARP_TRACKED
     "{.v2|v4}.b32|b64|b128|WORD|f32|f64 to, {b}, mbarrier",
     lift_send, ShadowRule::kStore, Effect::kSideEffects},
    {TWINWARP_ASYNC_RED(".add.u32|s32|u64|s64"), lift_send, ShadowRule::kReduction, Effect::kSideEffects},
    {TWINWARP_ASYNC_RED(".min|max.u32|s32"), lift_send, ShadowRule::kReduction, Effect::kSideEffects},
    {TWINWARP_ASYNC_RED(".inc|dec.u32"), lift_send, ShadowRule::kReduction, Effect::kSideEffects},
    {TWINWARP_ASYNC_RED(".BOOL.b32"), lift_send, ShadowRule::kReduction, Effect::kSideEffects},
    {"clusterlaunchcontrol.try_cancel.async{.shared::cta}" TWINWARP_TRACKED ".b128 to, mbarrier", lift_try_cancel,
     ShadowRule::kOpaque, Effect::kSideEffects},
    {"clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, a:U", lift_query_cancel, ShadowRule::kArithmetic},
    {"clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {d}, a:U", lift_query_cancel,
     ShadowRule::kArithmetic},
    {"clusterlaunchcontrol.query_cancel.get_first_ctaid::x|get_first_ctaid::y|get_first_ctaid::z.b32.b128 d, a:U",
     lift_query_cancel, ShadowRule::kArithmetic},
};

}  // namespace

Family family() { return {"Asynchronous copies", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::async_copy
