// Warp-level matrix multiply-accumulate (mma and wmma), and the instructions that load and store fragments.
#include <bit>
#include <cstring>

#include "backend_sim/abi/matrix_calls.h"
#include "backend_sim/lift/instructions/families.h"
#include "backend_sim/lift/instructions/matrix_operands.h"
#include "backend_sim/lift/instructions/synchronization.h"
#include "backend_sim/lift/special_registers.h"
#include "backend_sim/tensor/tile_layouts.h"

namespace twinwarp::sim::lift::instructions::warp_matrix {
namespace {

constexpr unsigned kRowWords = 4;  // In a row of an 8x8 matrix of halves.

Results multiply_fragments(const Operands& in, const tensor::Mma& mma) {
  const MmaInputs inputs = {.a = read_fragment(in, 1, mma.fragment_a()),
                            .b = read_fragment(in, 2, mma.fragment_b()),
                            .c = read_fragment(in, 3, mma.accumulator_fragment(mma.c)),
                            .metadata = in.e};
  write_fragment(in, 0, mma.accumulator_fragment(mma.d), multiply_matrices(in.builder, mma, inputs, in.line()));
  return {};
}

tensor::Mma typed_mma(const Operands& in, tensor::MmaKind kind) {
  tensor::Mma mma = shape_of(in, kind);
  const std::vector<tensor::Element> types = element_types(in);
  if (types.size() == 2) {
    set_types(mma, types[0], tensor::Element::kF16, tensor::Element::kF16, types[1]);
  } else {
    set_types(mma, types[0], types[1], types[2], types[3]);
  }
  return mma;
}

std::vector<std::string_view> layouts_of(const Operands& in) {
  std::vector<std::string_view> layouts;
  for (const std::string_view modifier : in.instruction.modifiers) {
    if (modifier == "row" || modifier == "col") layouts.push_back(modifier);
  }
  return layouts;
}

Results lift_mma(const Operands& in) {
  tensor::Mma mma = typed_mma(in, tensor::MmaKind::kMma);
  if (layouts_of(in)[0] != "row") throw Refusal("the layouts must be .row.col");
  if (mma.c != mma.d) throw Refusal("C and D must have the same type");
  if (mma.has(tensor::Mma::kSparse)) set_selector(mma, in, 5);
  return multiply_fragments(in, mma);
}

Results lift_quad_pair_mma(const Operands& in) {
  tensor::Mma mma = typed_mma(in, tensor::MmaKind::kQuadPairs);
  if (mma.c > mma.d) throw Refusal("D must be as wide as C");
  const auto layouts = layouts_of(in);
  if (layouts[0] == "col") mma.flags |= tensor::Mma::kTransposedA;
  if (layouts[1] == "row") mma.flags |= tensor::Mma::kTransposedB;
  return multiply_fragments(in, mma);
}

// wmma.load has already put the fragments in one order, whatever their layout in memory.
Results lift_wmma(const Operands& in) { return multiply_fragments(in, typed_mma(in, tensor::MmaKind::kWmma)); }

void report_misaligned_rows(const BlockContext* block, std::uint32_t thread) {
  fail(block, thread, Code::kMisalignedAddress, "a wmma load whose address or stride is not a multiple of 16 bytes");
}

Values load_tiles(const Operands& in, Value rows, const builtins::TileLoad& load) {
  const NativeKind kind = load.space == Space::kGlobal ? NativeKind::kMatrixLoad : NativeKind::kSharedMatrixLoad;
  return in.builder.matrix(
      {kind == NativeKind::kMatrixLoad ? "load_global_tiles" : "load_tiles", builtins::load_tiles, load.tiles, kind},
      std::bit_cast<MatrixConstants>(load), split(rows, 2), in.line());
}

// The matrix that a wmma instruction loads or stores. A lane moves it in pieces, which are whole runs if those are
// contiguous in memory.
class StoredMatrix {
 public:
  explicit StoredMatrix(const Operands& in) : in_(in), fragment_(fragment_of(in)) {
    runs_lie_together_ = in.has("row") != (in.has("b") || fragment_.is_transposed);
    const unsigned bits = type_of(fragment_.element).bits;
    if (bits < 8 && !runs_lie_together_) throw Refusal("sub-byte elements require a row-major A and a column-major B");
    piece_ = unsigned_of(runs_lie_together_ ? std::max(bits, 32U) : bits);
    const Value stride = in.b.exists() ? in.b : in.builder.u32(runs_lie_together_ ? fragment_.columns : fragment_.rows);
    stride_ = stride.as_signed().to(kS64).bits() * bits >> 3;
    const Value lane = lane_id(in.builder).to(kU64);
    const Value row = lane >> 2, column = (lane & 3) * fragment_.run;
    origin_ = in.location.address + (runs_lie_together_ ? stride_ * row + (lane & 3) * (fragment_.run * bits / 8)
                                                        : stride_ * column + row * (bits / 8));
  }

  // CUDA requires this alignment. It matters where ptxas can load whole rows, as ldmatrix does.
  void require_aligned_rows() const {
    if (in_.location.space != Space::kShared || in_.has("c") || type_of(fragment_.element).bits != 16) return;
    Builder& builder = in_.builder;
    builder.when(((in_.location.address | stride_) & 15) != 0, [&] {
      builder.call_native("misaligned_rows", NativeKind::kSideEffects, report_misaligned_rows, builder.block(),
                          builder.thread_index());
      builder.exit();
    });
  }

  // Whether each word of the fragment is a tile, as ldmatrix loads it.
  bool has_tiles() const {
    const unsigned bits = type_of(fragment_.element).bits;
    return fragment_.run * bits == 32 && (runs_lie_together_ || bits == 16);
  }

  Values load_as_tiles() const {
    constexpr unsigned kMaxTiles = 4;
    const Value lane = lane_id(in_.builder);
    Values words;
    while (words.size() < fragment_.words()) {
      const unsigned tiles = std::min<unsigned>(fragment_.words() - words.size(), kMaxTiles);
      std::uint32_t rows = 0, bytes = 0;  // Of the tiles' corners, 8 bits each.
      for (unsigned i = 0; i < tiles; ++i) {
        const auto [row, byte] = place_of((words.size() + i) * fragment_.run);
        rows |= row << 8 * i;
        bytes |= byte << 8 * i;
      }
      const auto own = [&](std::uint32_t all) { return lane.like(all) >> (lane & 24) & 255; };
      const Value address = in_.location.address + stride_ * (own(rows) + (lane & 7)) + own(bytes);
      const builtins::TileLoad load = {in_.location.space, tiles, piece_.bits / 8U, runs_lie_together_ ? 0U : 1U};
      for (const Value word : load_tiles(in_, address, load)) words.push_back(word);
    }
    return words;
  }

  const tensor::Fragment& fragment() const { return fragment_; }
  Scalar piece() const { return piece_; }
  unsigned pieces() const { return fragment_.words() * 32 / piece_.bits; }

  Location location_of(unsigned piece) const {
    const auto [row, byte] = place_of(piece * piece_.bits / type_of(fragment_.element).bits);
    return {.space = in_.location.space, .address = origin_ + stride_ * row + byte};
  }

 private:
  // The row in memory, and the byte in it, of one of lane 0's elements.
  std::pair<unsigned, unsigned> place_of(unsigned element) const {
    tensor::Coordinate cell = fragment_.first_coordinate(element);
    if (!runs_lie_together_) std::swap(cell.row, cell.column);
    return {cell.row, cell.column * type_of(fragment_.element).bits / 8};
  }

  static tensor::Fragment fragment_of(const Operands& in) {
    tensor::Mma mma = shape_of(in, tensor::MmaKind::kWmma);
    mma.a = mma.b = element_types(in)[0];
    if (in.has("a")) return mma.fragment_a();
    return in.has("b") ? mma.fragment_b() : mma.accumulator_fragment(mma.a);
  }

  const Operands& in_;
  tensor::Fragment fragment_;
  bool runs_lie_together_;
  Scalar piece_;
  Value stride_, origin_;  // In bytes.
};

// Repacks the same bits into parts of another width.
Values regroup(const Values& parts, unsigned width) {
  const unsigned old_width = parts[0].width();
  if (old_width == width) return parts;
  Values result;
  for (auto part = parts.begin(); part != parts.end(); part += std::max(width / old_width, 1U)) {
    if (old_width < width) {
      result.push_back(join({part, part + width / old_width}));
    } else {
      for (const Value piece : split(*part, old_width / width)) result.push_back(piece);
    }
  }
  return result;
}

void require_memory(const Operands& in) {
  if (in.location.kind != Location::Kind::kMemory) throw Refusal("a matrix cannot be in a parameter");
}

Results lift_wmma_load(const Operands& in) {
  require_memory(in);
  const StoredMatrix matrix(in);
  matrix.require_aligned_rows();
  // An observer sees each lane's own accesses.
  if (matrix.has_tiles() && !in.builder.are_accesses_watched()) {
    write_fragment(in, 0, matrix.fragment(), matrix.load_as_tiles());
    return {};
  }
  synchronization::sync_warp(in);
  Values pieces;
  for (unsigned i = 0; i < matrix.pieces(); ++i) {
    pieces.push_back(load(in.builder, matrix.location_of(i), matrix.piece(), 1)[0]);
  }
  synchronization::sync_warp(in);
  write_fragment(in, 0, matrix.fragment(), regroup(pieces, 32));
  return {};
}

Results lift_wmma_store(const Operands& in) {
  require_memory(in);
  const StoredMatrix matrix(in);
  const Values pieces = regroup(read_fragment(in, 1, matrix.fragment()), matrix.piece().bits);
  synchronization::sync_warp(in);
  for (unsigned i = 0; i < pieces.size(); ++i) store(in.builder, matrix.location_of(i), {pieces[i]});
  synchronization::sync_warp(in);
  return {};
}

using tensor::in_fragment;
using tensor::in_rows;
using tensor::in_transposed_fragment;

template <tensor::Distribution From, tensor::Distribution To, unsigned Matrices = 4>
void move_halves(std::uint32_t /*members*/, const LaneWords* operands, LaneWords* results) {
  std::uint16_t before[Matrices][kWarpSize][2], after[Matrices][kWarpSize][2];
  std::memcpy(before, operands, sizeof before);
#pragma GCC unroll 256  // So that every position is a constant.
  for (unsigned i = 0; i < Matrices * 64; ++i) {
    const tensor::Coordinate cell = {i / 8 % 8, i % 8};
    const tensor::HalfPosition from = From(i / 64, cell), to = To(i / 64, cell);
    after[to.word][to.lane][to.half] = before[from.word][from.lane][from.half];
  }
  std::memcpy(results, after, sizeof after);
}

Values move_in_warp(const Operands& in, const NamedCollective& move, const Values& words) {
  return in.builder.collective(move, in.builder.u32(~0U), words, in.line());
}

unsigned matrices_of(const Operands& in) {
  if (in.has("x4")) return 4;
  return in.has("x2") ? 2 : 1;
}

// The other lanes' addresses are ignored.
void in_lanes_with_a_row(const Operands& in, const std::function<void()>& body) {
  if (in.has("x4")) return body();
  in.builder.when(lane_id(in.builder) < 8 * matrices_of(in), body);
}

Results lift_ldmatrix(const Operands& in) {
  require_memory(in);
  // An observer sees each row as an access of the lane that names it.
  if (in.builder.are_accesses_watched()) {
    synchronization::sync_warp(in);
    in_lanes_with_a_row(in, [&] { load(in.builder, in.location, kU32, kRowWords); });
  }
  const builtins::TileLoad tiles = {in.location.space, matrices_of(in), kRowWords * 4, in.has("trans") ? 1U : 0U};
  write_words(in, 0, load_tiles(in, in.location.address, tiles));
  return {};
}

Results lift_stmatrix(const Operands& in) {
  static constexpr NamedCollective kPlain = {"stmatrix", move_halves<in_fragment, in_rows>, 4};
  static constexpr NamedCollective kTransposed = {"stmatrix_trans", move_halves<in_transposed_fragment, in_rows>, 4};
  require_memory(in);
  Values words = read_words(in, 1, matrices_of(in));
  words.resize(4, in.builder.u32(0));
  const Values row = move_in_warp(in, in.has("trans") ? kTransposed : kPlain, words);
  in_lanes_with_a_row(in, [&] { store(in.builder, in.location, row); });
  synchronization::sync_warp(in);
  return {};
}

Results lift_movmatrix(const Operands& in) {
  return move_in_warp(in, {"movmatrix", move_halves<in_fragment, in_transposed_fragment, 1>, 1}, {in.a});
}

constexpr Row warp_wide(std::string_view form, Row::Lift lift, ShadowRule shadow) {
  return {form, lift, shadow, Effect::kSideEffects};
}

#define MMA(rest) "mma.sync.aligned." rest " fd, fa, fb, fc"
#define SPARSE_MMA(rest) "mma.sp|sp::ordered_metadata.sync.aligned." rest " fd, fa, fb, fc, e:b32, selector"
#define WMMA(rest) "wmma.mma.sync.aligned." rest " fd, fa, fb, fc"
#define WMMA_LOAD(matrix, rest) \
  "wmma.load." matrix ".sync.aligned.row|col{.global|shared|shared::cta}." rest " fd, [a], b:u32?"
#define WMMA_STORE(rest) "wmma.store.d.sync.aligned.row|col{.global|shared|shared::cta}." rest " [a], fd, b:u32?"
#define K16 "m16n16k16|m8n32k16|m32n8k16"

constexpr Row kRows[] = {
    warp_wide(MMA("m8n8k4.row|col.row|col.f16|f32.f16.f16.f16|f32"), lift_quad_pair_mma, ShadowRule::kProduct),
    warp_wide(MMA("m16n8k8|m16n8k16.row.col.f16|f32.f16.f16.f16|f32"), lift_mma, ShadowRule::kProduct),
    warp_wide(MMA("m16n8k8|m16n8k16.row.col.f32.bf16.bf16.f32"), lift_mma, ShadowRule::kProduct),
    warp_wide(MMA("m16n8k4|m16n8k8.row.col.f32.tf32.tf32.f32"), lift_mma, ShadowRule::kProduct),
    warp_wide(MMA("m16n8k16|m16n8k32.row.col.f16|f32.e4m3|e5m2.e4m3|e5m2.f16|f32"), lift_mma, ShadowRule::kProduct),
    warp_wide(MMA("m8n8k4|m16n8k4|m16n8k8|m16n8k16.row.col{.ROUND}.f64.f64.f64.f64"), lift_mma, ShadowRule::kProduct),
    warp_wide(MMA("m8n8k16|m16n8k16|m16n8k32.row.col{.satfinite}.s32.s8|u8.s8|u8.s32"), lift_mma, ShadowRule::kProduct),
    warp_wide(MMA("m8n8k32|m16n8k32|m16n8k64.row.col{.satfinite}.s32.s4|u4.s4|u4.s32"), lift_mma, ShadowRule::kProduct),
    warp_wide(MMA("m8n8k128|m16n8k128|m16n8k256.row.col.s32.b1.b1.s32.xor|and.popc"), lift_mma, ShadowRule::kProduct),
    warp_wide(SPARSE_MMA("m16n8k16|m16n8k32.row.col.f16|f32.f16.f16.f16|f32"), lift_mma, ShadowRule::kProduct),
    warp_wide(SPARSE_MMA("m16n8k16|m16n8k32.row.col.f32.bf16.bf16.f32"), lift_mma, ShadowRule::kProduct),
    warp_wide(SPARSE_MMA("m16n8k8|m16n8k16.row.col.f32.tf32.tf32.f32"), lift_mma, ShadowRule::kProduct),
    warp_wide(SPARSE_MMA("m16n8k64.row.col.f32.e4m3|e5m2.e4m3|e5m2.f32"), lift_mma, ShadowRule::kProduct),
    warp_wide(SPARSE_MMA("m16n8k32|m16n8k64.row.col{.satfinite}.s32.s8|u8.s8|u8.s32"), lift_mma, ShadowRule::kProduct),
    warp_wide(SPARSE_MMA("m16n8k64|m16n8k128.row.col{.satfinite}.s32.s4|u4.s4|u4.s32"), lift_mma, ShadowRule::kProduct),
    warp_wide(WMMA("row|col.row|col." K16 ".f16|f32.f16|f32"), lift_wmma, ShadowRule::kProduct),
    warp_wide(WMMA("row|col.row|col." K16 ".f32.bf16.bf16.f32"), lift_wmma, ShadowRule::kProduct),
    warp_wide(WMMA("row|col.row|col." K16 ".s32.s8|u8.s8|u8.s32{.satfinite}"), lift_wmma, ShadowRule::kProduct),
    warp_wide(WMMA("row|col.row|col.m16n16k8.f32.tf32.tf32.f32"), lift_wmma, ShadowRule::kProduct),
    warp_wide(WMMA("row|col.row|col.m8n8k4{.ROUND}.f64.f64.f64.f64"), lift_wmma, ShadowRule::kProduct),
    warp_wide(WMMA("row.col.m8n8k32.s32.s4|u4.s4|u4.s32{.satfinite}"), lift_wmma, ShadowRule::kProduct),
    warp_wide(WMMA("xor|and.popc.row.col.m8n8k128.s32.b1.b1.s32"), lift_wmma, ShadowRule::kProduct),
    warp_wide(WMMA_LOAD("a|b", K16 ".f16|bf16|s8|u8"), lift_wmma_load, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_LOAD("a|b", "m16n16k8.tf32"), lift_wmma_load, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_LOAD("a|b", "m8n8k32.s4|u4"), lift_wmma_load, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_LOAD("a|b", "m8n8k128.b1"), lift_wmma_load, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_LOAD("a|b|c", "m8n8k4.f64"), lift_wmma_load, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_LOAD("c", K16 ".f16|f32|s32"), lift_wmma_load, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_LOAD("c", "m16n16k8.f32"), lift_wmma_load, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_LOAD("c", "m8n8k32|m8n8k128.s32"), lift_wmma_load, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_STORE(K16 ".f16|f32|s32"), lift_wmma_store, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_STORE("m16n16k8.f32"), lift_wmma_store, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_STORE("m8n8k32|m8n8k128.s32"), lift_wmma_store, ShadowRule::kMatrixAccess),
    warp_wide(WMMA_STORE("m8n8k4.f64"), lift_wmma_store, ShadowRule::kMatrixAccess),
    warp_wide("ldmatrix.sync.aligned.m8n8.x1|x2|x4{.trans}{.shared|shared::cta}.b16 fd, [a]", lift_ldmatrix,
              ShadowRule::kMatrixAccess),
    warp_wide("stmatrix.sync.aligned.m8n8.x1|x2|x4{.trans}{.shared|shared::cta}.b16 [a], fb", lift_stmatrix,
              ShadowRule::kMatrixAccess),
    warp_wide("movmatrix.sync.aligned.m8n8.trans.b16 d:b32, a:b32", lift_movmatrix, ShadowRule::kMatrixMove),
};

}  // namespace

Family family() { return {"Warp matrices", kRows}; }

}  // namespace twinwarp::sim::lift::instructions::warp_matrix
