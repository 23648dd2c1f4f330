// Texture and surface objects. A fetch is one pure call for each pair of results, so that an unused pair costs nothing.
#include <bit>

#include "backend_sim/abi/texture_calls.h"
#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/instructions/rounding.h"
#include "backend_sim/lift/instructions/special_functions.h"
#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/routine.h"

namespace twinwarp::sim::lift::instructions::texture {
namespace {

using Kind = ptx::Operand::Kind;

struct Shape {
  std::string_view name;
  Geometry geometry;
  unsigned axes;
  bool is_layered;
};

constexpr Shape kShapes[] = {
    {"1d", Geometry::k1d, 1, false},
    {"2d", Geometry::k2d, 2, false},
    {"3d", Geometry::k3d, 3, false},
    {"a1d", Geometry::kLayered1d, 1, true},
    {"a2d", Geometry::kLayered2d, 2, true},
    {"cube", Geometry::kCube, 3, false},
    {"acube", Geometry::kLayeredCube, 3, true},
};

template <class T>
struct Named {
  std::string_view name;
  T value;
};

const ptx::Operand& operand_at(const Operands& in, std::size_t index) {
  if (index >= in.instruction.operands.size()) throw Refusal("an operand is missing");
  return in.instruction.operands[index];
}

// One element of a list in braces, of a vector register, or of a scalar.
ptx::Operand element_of(const Operands& in, const ptx::Operand& operand, unsigned index) {
  const std::vector<ptx::Operand> elements = elements_of(in.routine, operand);
  if (index >= std::max<std::size_t>(elements.size(), 1)) throw Refusal("a vector has too few elements");
  return elements.empty() ? operand : elements[index];
}

// Returns three values. Those beyond `count` are 0.
Values read_axes(const Operands& in, const ptx::Operand& operand, Scalar type, unsigned count, unsigned first = 0) {
  Values values(3, in.builder.constant(type, 0));
  for (unsigned i = 0; i < count; ++i) values[i] = read_operand(in.routine, element_of(in, operand, first + i), type);
  return values;
}

Value handle_in(const Operands& in, const ptx::Operand& address, std::size_t items) {
  if (address.kind != Kind::kAddress || address.items.empty())
    throw Refusal("expected a texture or surface in brackets");
  const ptx::Variable* variable = in.routine.variable_of(address.items[0]);
  if (address.items.size() != items || (variable && variable->space != ptx::Space::kReg)) {
    throw Refusal("texture, sampler and surface references are not supported, only objects");
  }
  return read_operand(in.routine, address.items[0], kU64);
}

// `[handle, {layer, coordinates}]`
struct Target {
  Target(const Operands& in, const ptx::Operand& address, Scalar type)
      : shape(*in.find(kShapes)),
        handle(handle_in(in, address, 2)),
        layer(read_axes(in, address.items[1], kU32, shape.is_layered)[0]),
        at(read_axes(in, address.items[1], type, shape.axes, shape.is_layered)) {
    if (shape.geometry < Geometry::kCube || !type.is_float()) return;
    // ptxas scales a direction by the approximate reciprocal of its longest axis.
    const Value scale = sfu::reciprocal(max(abs(at[0]), max(abs(at[1]), abs(at[2]))));
    for (Value& axis : at) axis = axis * scale;
  }

  Value slice() const { return shape.is_layered ? layer : at[2]; }

  const Shape& shape;
  Value handle, layer;
  Values at;
};

// An observer must see each fetch, in program order.
NativeKind kind_of_fetch(const Operands& in) {
  return in.builder.are_accesses_watched() ? NativeKind::kInstrumentation : NativeKind::kPure;
}

Value call(const Operands& in, std::string_view name, NativeKind kind, auto native, auto... arguments) {
  return in.builder.call_native(name, kind, native, in.builder.block(), in.builder.thread_index(), arguments...);
}

Value constant_of(const Operands& in, FetchForm form) { return in.builder.u32(std::bit_cast<std::uint32_t>(form)); }
Value constant_of(const Operands& in, SurfaceForm form) { return in.builder.u64(std::bit_cast<std::uint64_t>(form)); }

// The hardware keeps `bits` bits of each offset. This operand may instead be a depth-compare value, which has no
// effect.
Values read_offsets(const Operands& in, const Shape& shape, std::size_t index, unsigned bits) {
  const bool is_given =
      index < in.instruction.operands.size() && !elements_of(in.routine, operand_at(in, index)).empty();
  if (!is_given) return Values(3, in.builder.constant(kS32, 0));
  Values offsets = read_axes(in, operand_at(in, index), kS32, shape.axes);
  if (shape.geometry == Geometry::k1d) offsets[1] = offsets[0] >> bits;  // The excess bits spill into the y offset.
  for (Value& offset : offsets) offset = offset << (32 - bits) >> (32 - bits);
  return offsets;
}

Value pack_offsets(const Values& offsets) {
  return (offsets[0] & 255) | (offsets[1] & 255) << 8 | (offsets[2] & 255) << 16;
}

Results write_texel(const Operands& in, const std::function<Value(std::uint8_t pair)>& fetch) {
  const Value low = fetch(0), high = fetch(1);
  Values results = split(low, 2);
  for (const Value word : split(high, 2)) results.push_back(word);
  if (in.has("f16") || in.has("f16x2")) {
    for (Value& result : results) {
      const Value single = result.as(kF32);
      result = select(is_nan(single), numerics::kHalf.nan(), narrow(single, numerics::kHalf, Rounding::kNearestEven));
    }
  }
  if (in.has("f16x2")) results = {join({results[0], results[1]}), join({results[2], results[3]})};
  const ptx::Operand& to = operand_at(in, 0);
  const bool has_predicate = to.kind == Kind::kPair;
  for (unsigned i = 0; i < results.size(); ++i) {
    write_operand(in.routine, element_of(in, has_predicate ? to.items[0] : to, i), results[i]);
  }
  if (has_predicate) write_operand(in.routine, to.items[1], in.builder.constant(kBool, 1));  // No array is sparse.
  return {};
}

Results lift_load(const Operands& in) {
  const Target target(in, operand_at(in, 1), kS32);
  if (target.shape.geometry >= Geometry::kCube || in.has("grad")) throw Refusal("this form needs float coordinates");
  const LevelFrom from = in.has("level") ? LevelFrom::kOperand : LevelFrom::kBase;
  const Value level = in.has("level") ? read_operand(in.routine, operand_at(in, 2), kU32) : in.builder.u32(0);
  const Values offsets = read_offsets(in, target.shape, in.has("level") ? 3 : 2, 4);
  return write_texel(in, [&](std::uint8_t pair) {
    return call(in, "load_texture", kind_of_fetch(in), load_texture, target.handle,
                constant_of(in, FetchForm{target.shape.geometry, from, pair}), target.at[0] + offsets[0],
                target.at[1] + offsets[1], target.slice().as_signed() + offsets[2], level);
  });
}

Results lift_sample(const Operands& in) {
  const Target target(in, operand_at(in, 1), kF32);
  const LevelFrom from = in.has("grad")    ? LevelFrom::kGradients
                         : in.has("level") ? LevelFrom::kOperand
                                           : LevelFrom::kBase;
  Value level =
      from == LevelFrom::kOperand ? read_operand(in.routine, operand_at(in, 2), kF32) : in.builder.constant(kF32, 0);
  if (from == LevelFrom::kGradients) {
    const Values dx = read_axes(in, operand_at(in, 2), kF32, target.shape.axes);
    const Values dy = read_axes(in, operand_at(in, 3), kF32, target.shape.axes);
    level = call(in, "level_from_gradients", NativeKind::kPure, level_from_gradients, target.handle, dx[0], dx[1],
                 dy[0], dy[1]);
  }
  const Value offsets = pack_offsets(read_offsets(in, target.shape, 2 + static_cast<int>(from), 4));
  return write_texel(in, [&](std::uint8_t pair) {
    return call(in, "sample_texture", kind_of_fetch(in), sample_texture, target.handle,
                constant_of(in, FetchForm{target.shape.geometry, from, pair}), target.layer, offsets, target.at[0],
                target.at[1], target.at[2], level);
  });
}

Results lift_tex(const Operands& in) { return in.second_type.element.is_float() ? lift_sample(in) : lift_load(in); }

Results lift_gather(const Operands& in) {
  constexpr Named<std::uint8_t> kChannels[] = {{"r", 0}, {"g", 1}, {"b", 2}, {"a", 3}};
  const std::uint8_t channel = in.find(kChannels)->value;
  const Target target(in, operand_at(in, 1), kF32);
  const Value offsets = pack_offsets(read_offsets(in, target.shape, 2, 6));
  return write_texel(in, [&](std::uint8_t pair) {
    return call(in, "gather_texture", kind_of_fetch(in), gather_texture, target.handle,
                constant_of(in, FetchForm{target.shape.geometry, LevelFrom::kBase, pair, channel}), target.layer,
                offsets, target.at[0], target.at[1], target.at[2]);
  });
}

Results lift_size(const Operands& in) {
  const Value axis = in.builder.u32(in.has("width") ? 0 : in.has("height") ? 1 : 2);
  const Value level = in.b.exists() ? in.b : in.builder.u32(0);
  return call(in, "query_size", NativeKind::kPure, query_size, handle_in(in, operand_at(in, 1), 1), axis, level);
}

// istypep asks about references. It is false for every object handle, as on a GPU.
Results lift_is_reference(const Operands& in) { return in.builder.constant(kBool, 0); }

SurfaceForm surface_form(const Operands& in, const Target& target) {
  constexpr Named<SurfaceOp> kOps[] = {{"add", SurfaceOp::kAdd},
                                       {"min", SurfaceOp::kMin},
                                       {"max", SurfaceOp::kMax},
                                       {"and", SurfaceOp::kAnd},
                                       {"or", SurfaceOp::kOr}};
  const auto* op = in.find(kOps);
  const unsigned bytes = in.vector_size * in.type.element.bits / 8;
  if (bytes > 16) throw Refusal("a surface access has at most 16 bytes");
  return {.geometry = target.shape.geometry,
          .out_of_range = in.has("clamp")  ? OutOfRange::kClamp
                          : in.has("zero") ? OutOfRange::kZero
                                           : OutOfRange::kTrap,
          .op = op ? op->value : SurfaceOp::kMove,
          .is_formatted = in.has("p"),
          .is_signed = in.type.element.is_signed(),
          .bytes = static_cast<std::uint8_t>(bytes)};
}

Results lift_surface_load(const Operands& in) {
  const Target target(in, operand_at(in, 1), kS32);
  SurfaceForm form = surface_form(in, target);
  Values halves;
  for (; form.pair * 8 < form.bytes; ++form.pair) {
    halves.push_back(call(in, "load_surface", NativeKind::kSideEffects, load_surface, target.handle,
                          constant_of(in, form), target.at[0], target.at[1], target.slice()));
  }
  Results results;
  const unsigned bits = in.type.element.bits;
  for (unsigned at = 0; at < 8U * form.bytes; at += bits)
    results.push_back((halves[at / 64] >> at % 64).to(unsigned_of(bits)));
  return results;
}

Results lift_surface_write(const Operands& in) {
  const Target target(in, operand_at(in, 0), kS32);
  const SurfaceForm form = surface_form(in, target);
  Value halves[] = {in.builder.u64(0), in.builder.u64(0)};
  for (unsigned i = 0; i < in.elements.size(); ++i) {
    const unsigned at = i * in.type.element.bits;
    halves[at / 64] = halves[at / 64] | in.elements[i].bits().to(kU64) << at % 64;
  }
  call(in, "write_surface", NativeKind::kSideEffects, write_surface, target.handle, constant_of(in, form), target.at[0],
       target.at[1], target.slice(), halves[0], halves[1]);
  return {};
}

#define TWINWARP_TEX "tex{.base|level|grad}.1d|2d|3d|a1d|a2d|cube|acube"
#define TWINWARP_RAW ".1d|2d|3d|a1d|a2d{.v2|v4}.b8|BITS{.trap|clamp|zero}"

constexpr Row kRows[] = {
    {TWINWARP_TEX ".v4.I32|f16|f32.s32|f32 ...", lift_tex, ShadowRule::kOpaque, Effect::kSideEffects},
    {TWINWARP_TEX ".v2.f16x2.s32|f32 ...", lift_tex, ShadowRule::kOpaque, Effect::kSideEffects},
    {"tld4.r|g|b|a.2d|a2d|cube|acube.v4.I32|f32.f32 ...", lift_gather, ShadowRule::kOpaque, Effect::kSideEffects},
    {"txq.width|height|depth.b32 d, texture", lift_size, ShadowRule::kOpaque, Effect::kSideEffects},
    {"txq.level.width|height|depth.b32 d, texture, b", lift_size, ShadowRule::kOpaque, Effect::kSideEffects},
    {"suq.width|height|depth.b32 d, surface", lift_size, ShadowRule::kOpaque, Effect::kSideEffects},
    {"istypep.texref|samplerref|surfref p, handle", lift_is_reference, ShadowRule::kArithmetic},
    {"suld.b{.ca|cg|cs|cv}" TWINWARP_RAW " {d}, surface", lift_surface_load, ShadowRule::kOpaque, Effect::kSideEffects,
     Fit::kWider},
    {"sust.b{.wb|cg|cs|wt}" TWINWARP_RAW " surface, {b}", lift_surface_write, ShadowRule::kOpaque, Effect::kSideEffects,
     Fit::kWider},
    {"sust.p.1d|2d|3d{.v2|v4}.b32{.trap|clamp|zero} surface, {b}", lift_surface_write, ShadowRule::kOpaque,
     Effect::kSideEffects},
    {"sured.b|p.add|min|max|and|or.1d|2d|3d.WORD|b32|b64{.trap|clamp|zero} surface, {b}", lift_surface_write,
     ShadowRule::kOpaque, Effect::kSideEffects},
};

}  // namespace

Family family() { return {"Textures and surfaces", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::texture
