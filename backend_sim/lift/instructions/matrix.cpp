// A warp's matrix products, and the moves that fill and empty their fragments.
#include <cstring>

#include "backend_sim/lift/instructions/matrix_operands.h"
#include "backend_sim/lift/instructions/synchronization.h"
#include "backend_sim/lift/runtime/matrix_product.h"
#include "backend_sim/lift/special_registers.h"

namespace twinwarp::sim {
namespace {

constexpr unsigned kRowWords = 4;  // Of a matrix of 8 by 8 halves.

Results multiply_fragments(const Operands& in, const Product& product) {
  const ProductInputs inputs = {.a = read_fragment(in, 1, product.fragment_a()),
                                .b = read_fragment(in, 2, product.fragment_b()),
                                .c = read_fragment(in, 3, product.fragment_of_sums(product.c)),
                                .metadata = in.e};
  write_fragment(in, 0, product.fragment_of_sums(product.d), multiply_matrices(in.builder, product, inputs, in.line()));
  return {};
}

Product typed_product(const Operands& in, Unit unit) {
  Product product = shape_of(in, unit);
  const std::vector<Element> types = element_types(in);
  if (types.size() == 2) {
    set_types(product, types[0], Element::kF16, Element::kF16, types[1]);
  } else {
    set_types(product, types[0], types[1], types[2], types[3]);
  }
  return product;
}

std::vector<std::string_view> layouts_of(const Operands& in) {
  std::vector<std::string_view> layouts;
  for (const std::string_view modifier : in.instruction.modifiers) {
    if (modifier == "row" || modifier == "col") layouts.push_back(modifier);
  }
  return layouts;
}

Results lift_mma(const Operands& in) {
  Product product = typed_product(in, Unit::kMma);
  if (layouts_of(in)[0] != "row") throw Refusal("the layouts must be .row.col");
  if (product.c != product.d) throw Refusal("C and D must have one type");
  if (product.has(Product::kSparse)) set_selector(product, in, 5);
  return multiply_fragments(in, product);
}

Results lift_quad_pair_mma(const Operands& in) {
  Product product = typed_product(in, Unit::kQuadPairs);
  if (product.c > product.d) throw Refusal("D must be as wide as C");
  const auto layouts = layouts_of(in);
  if (layouts[0] == "col") product.flags |= Product::kTransposedA;
  if (layouts[1] == "row") product.flags |= Product::kTransposedB;
  return multiply_fragments(in, product);
}

// Loading has put the fragments in one order, whatever their layouts were.
Results lift_wmma(const Operands& in) { return multiply_fragments(in, typed_product(in, Unit::kWmma)); }

void report_misaligned_rows(const BlockContext* block, std::uint32_t thread) {
  fail(block, thread, Code::kMisalignedAddress, "a wmma load whose address or stride is not a multiple of 16 bytes");
}

// The matrix that a wmma loads or stores. A lane moves it in pieces: whole runs if those lie together in memory.
class StoredMatrix {
 public:
  explicit StoredMatrix(const Operands& in) : in_(in), fragment_(fragment_of(in)) {
    runs_lie_together_ = in.has("row") != (in.has("b") || fragment_.is_transposed);
    const unsigned bits = type_of(fragment_.element).bits;
    if (bits < 8 && !runs_lie_together_) throw Refusal("elements of less than a byte need A in rows and B in columns");
    piece_ = unsigned_of(runs_lie_together_ ? std::max(bits, 32U) : bits);
    const Value stride = in.b.exists() ? in.b : in.builder.u32(runs_lie_together_ ? fragment_.columns : fragment_.rows);
    stride_ = stride.as_signed().to(kS64).bits() * bits >> 3;
    const Value lane = lane_id(in.builder).to(kU64);
    const Value row = lane >> 2, column = (lane & 3) * fragment_.run;
    origin_ = in.location.address + (runs_lie_together_ ? stride_ * row + (lane & 3) * (fragment_.run * bits / 8)
                                                        : stride_ * column + row * (bits / 8));
  }

  // CUDA demands this, and it matters where ptxas can load whole rows, as ldmatrix does.
  void require_aligned_rows() const {
    if (in_.location.space != Space::kShared || in_.has("c") || type_of(fragment_.element).bits != 16) return;
    Builder& builder = in_.builder;
    builder.when(((in_.location.address | stride_) & 15) != 0, [&] {
      builder.call_native("misaligned_rows", Purity::kImpure, report_misaligned_rows, builder.block(),
                          builder.thread_index());
      builder.exit();
    });
  }

  const Fragment& fragment() const { return fragment_; }
  Scalar piece() const { return piece_; }
  unsigned pieces() const { return fragment_.words() * 32 / piece_.bits; }

  Location location_of(unsigned piece) const {
    const unsigned bits = type_of(fragment_.element).bits;
    Cell cell = fragment_.first_cell(piece * piece_.bits / bits);
    if (!runs_lie_together_) std::swap(cell.row, cell.column);
    return {.space = in_.location.space, .address = origin_ + stride_ * cell.row + cell.column * bits / 8};
  }

 private:
  static Fragment fragment_of(const Operands& in) {
    Product product = shape_of(in, Unit::kWmma);
    product.a = product.b = element_types(in)[0];
    if (in.has("a")) return product.fragment_a();
    return in.has("b") ? product.fragment_b() : product.fragment_of_sums(product.a);
  }

  const Operands& in_;
  Fragment fragment_;
  bool runs_lie_together_;
  Scalar piece_;
  Value stride_, origin_;  // In bytes.
};

// The same bits, in parts of another width.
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
  if (in.location.kind != Location::Kind::kMemory) throw Refusal("a matrix cannot lie in a parameter");
}

Results lift_wmma_load(const Operands& in) {
  require_memory(in);
  const StoredMatrix matrix(in);
  matrix.require_aligned_rows();
  sync_warp(in);
  Values pieces;
  for (unsigned i = 0; i < matrix.pieces(); ++i) {
    pieces.push_back(load(in.builder, matrix.location_of(i), matrix.piece(), 1, false)[0]);
  }
  sync_warp(in);
  write_fragment(in, 0, matrix.fragment(), regroup(pieces, 32));
  return {};
}

Results lift_wmma_store(const Operands& in) {
  require_memory(in);
  const StoredMatrix matrix(in);
  const Values pieces = regroup(read_fragment(in, 1, matrix.fragment()), matrix.piece().bits);
  sync_warp(in);
  for (unsigned i = 0; i < pieces.size(); ++i) store(in.builder, matrix.location_of(i), {pieces[i]}, false);
  sync_warp(in);
  return {};
}

// One half of one lane's word.
struct Place {
  unsigned word, lane, half;
};

// Where the warp holds a cell of a matrix: as a fragment in one word, or as a row in the words of each of eight lanes.
using Holding = Place (*)(unsigned matrix, Cell cell);
Place in_fragment(unsigned matrix, Cell cell) { return {matrix, cell.row * 4 + cell.column / 2, cell.column % 2}; }
Place in_transposed_fragment(unsigned matrix, Cell cell) { return in_fragment(matrix, {cell.column, cell.row}); }
Place in_rows(unsigned matrix, Cell cell) { return {cell.column / 2, matrix * 8 + cell.row, cell.column % 2}; }

template <Holding From, Holding To, unsigned Matrices = 4>
void move_halves(std::uint32_t /*members*/, const LaneWords* operands, LaneWords* results) {
  std::uint16_t before[Matrices][kWarpSize][2], after[Matrices][kWarpSize][2];
  std::memcpy(before, operands, sizeof before);
#pragma GCC unroll 256  // So that every place is a constant.
  for (unsigned i = 0; i < Matrices * 64; ++i) {
    const Cell cell = {i / 8 % 8, i % 8};
    const Place from = From(i / 64, cell), to = To(i / 64, cell);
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

// The other lanes' addresses mean nothing.
void in_lanes_with_a_row(const Operands& in, const std::function<void()>& body) {
  if (in.has("x4")) return body();
  in.builder.when(lane_id(in.builder) < 8 * matrices_of(in), body);
}

Results lift_ldmatrix(const Operands& in) {
  static constexpr NamedCollective kPlain = {"ldmatrix", move_halves<in_rows, in_fragment>, 4};
  static constexpr NamedCollective kTransposed = {"ldmatrix_trans", move_halves<in_rows, in_transposed_fragment>, 4};
  require_memory(in);
  const Value cell = in.builder.new_cell(kU32, kRowWords);
  for (unsigned i = 0; i < kRowWords; ++i) in.builder.write_cell(cell, in.builder.u32(0), 4 * i);
  sync_warp(in);
  in_lanes_with_a_row(in, [&] {
    const Values row = load(in.builder, in.location, kU32, kRowWords, false);
    for (unsigned i = 0; i < kRowWords; ++i) in.builder.write_cell(cell, row[i], 4 * i);
  });
  Values words;
  for (unsigned i = 0; i < kRowWords; ++i) words.push_back(in.builder.read_cell(cell, kU32, 4 * i));
  words = move_in_warp(in, in.has("trans") ? kTransposed : kPlain, words);
  words.resize(matrices_of(in));
  write_words(in, 0, words);
  return {};
}

Results lift_stmatrix(const Operands& in) {
  static constexpr NamedCollective kPlain = {"stmatrix", move_halves<in_fragment, in_rows>, 4};
  static constexpr NamedCollective kTransposed = {"stmatrix_trans", move_halves<in_transposed_fragment, in_rows>, 4};
  require_memory(in);
  Values words = read_words(in, 1, matrices_of(in));
  words.resize(4, in.builder.u32(0));
  const Values row = move_in_warp(in, in.has("trans") ? kTransposed : kPlain, words);
  in_lanes_with_a_row(in, [&] { store(in.builder, in.location, row, false); });
  sync_warp(in);
  return {};
}

Results lift_movmatrix(const Operands& in) {
  return move_in_warp(in, {"movmatrix", move_halves<in_fragment, in_transposed_fragment, 1>, 1}, {in.a});
}

constexpr Row acts(std::string_view form, Results (*lift)(const Operands&)) { return {form, lift, Effect::kActs}; }

#define MMA(rest) "mma.sync.aligned." rest " fd, fa, fb, fc"
#define SPARSE_MMA(rest) "mma.sp|sp::ordered_metadata.sync.aligned." rest " fd, fa, fb, fc, e:b32, selector"
#define WMMA(rest) "wmma.mma.sync.aligned." rest " fd, fa, fb, fc"
#define WMMA_LOAD(matrix, rest) \
  "wmma.load." matrix ".sync.aligned.row|col{.global|shared|shared::cta}." rest " fd, [a], b:u32?"
#define WMMA_STORE(rest) "wmma.store.d.sync.aligned.row|col{.global|shared|shared::cta}." rest " [a], fd, b:u32?"
#define K16 "m16n16k16|m8n32k16|m32n8k16"

constexpr Row kRows[] = {
    acts(MMA("m8n8k4.row|col.row|col.f16|f32.f16.f16.f16|f32"), lift_quad_pair_mma),
    acts(MMA("m16n8k8|m16n8k16.row.col.f16|f32.f16.f16.f16|f32"), lift_mma),
    acts(MMA("m16n8k8|m16n8k16.row.col.f32.bf16.bf16.f32"), lift_mma),
    acts(MMA("m16n8k4|m16n8k8.row.col.f32.tf32.tf32.f32"), lift_mma),
    acts(MMA("m16n8k16|m16n8k32.row.col.f16|f32.e4m3|e5m2.e4m3|e5m2.f16|f32"), lift_mma),
    acts(MMA("m8n8k4|m16n8k4|m16n8k8|m16n8k16.row.col{.ROUND}.f64.f64.f64.f64"), lift_mma),
    acts(MMA("m8n8k16|m16n8k16|m16n8k32.row.col{.satfinite}.s32.s8|u8.s8|u8.s32"), lift_mma),
    acts(MMA("m8n8k32|m16n8k32|m16n8k64.row.col{.satfinite}.s32.s4|u4.s4|u4.s32"), lift_mma),
    acts(MMA("m8n8k128|m16n8k128|m16n8k256.row.col.s32.b1.b1.s32.xor|and.popc"), lift_mma),
    acts(SPARSE_MMA("m16n8k16|m16n8k32.row.col.f16|f32.f16.f16.f16|f32"), lift_mma),
    acts(SPARSE_MMA("m16n8k16|m16n8k32.row.col.f32.bf16.bf16.f32"), lift_mma),
    acts(SPARSE_MMA("m16n8k8|m16n8k16.row.col.f32.tf32.tf32.f32"), lift_mma),
    acts(SPARSE_MMA("m16n8k64.row.col.f32.e4m3|e5m2.e4m3|e5m2.f32"), lift_mma),
    acts(SPARSE_MMA("m16n8k32|m16n8k64.row.col{.satfinite}.s32.s8|u8.s8|u8.s32"), lift_mma),
    acts(SPARSE_MMA("m16n8k64|m16n8k128.row.col{.satfinite}.s32.s4|u4.s4|u4.s32"), lift_mma),
    acts(WMMA("row|col.row|col." K16 ".f16|f32.f16|f32"), lift_wmma),
    acts(WMMA("row|col.row|col." K16 ".f32.bf16.bf16.f32"), lift_wmma),
    acts(WMMA("row|col.row|col." K16 ".s32.s8|u8.s8|u8.s32{.satfinite}"), lift_wmma),
    acts(WMMA("row|col.row|col.m16n16k8.f32.tf32.tf32.f32"), lift_wmma),
    acts(WMMA("row|col.row|col.m8n8k4{.ROUND}.f64.f64.f64.f64"), lift_wmma),
    acts(WMMA("row.col.m8n8k32.s32.s4|u4.s4|u4.s32{.satfinite}"), lift_wmma),
    acts(WMMA("xor|and.popc.row.col.m8n8k128.s32.b1.b1.s32"), lift_wmma),
    acts(WMMA_LOAD("a|b", K16 ".f16|bf16|s8|u8"), lift_wmma_load),
    acts(WMMA_LOAD("a|b", "m16n16k8.tf32"), lift_wmma_load),
    acts(WMMA_LOAD("a|b", "m8n8k32.s4|u4"), lift_wmma_load),
    acts(WMMA_LOAD("a|b", "m8n8k128.b1"), lift_wmma_load),
    acts(WMMA_LOAD("a|b|c", "m8n8k4.f64"), lift_wmma_load),
    acts(WMMA_LOAD("c", K16 ".f16|f32|s32"), lift_wmma_load),
    acts(WMMA_LOAD("c", "m16n16k8.f32"), lift_wmma_load),
    acts(WMMA_LOAD("c", "m8n8k32|m8n8k128.s32"), lift_wmma_load),
    acts(WMMA_STORE(K16 ".f16|f32|s32"), lift_wmma_store),
    acts(WMMA_STORE("m16n16k8.f32"), lift_wmma_store),
    acts(WMMA_STORE("m8n8k32|m8n8k128.s32"), lift_wmma_store),
    acts(WMMA_STORE("m8n8k4.f64"), lift_wmma_store),
    acts("ldmatrix.sync.aligned.m8n8.x1|x2|x4{.trans}{.shared|shared::cta}.b16 fd, [a]", lift_ldmatrix),
    acts("stmatrix.sync.aligned.m8n8.x1|x2|x4{.trans}{.shared|shared::cta}.b16 [a], fb", lift_stmatrix),
    acts("movmatrix.sync.aligned.m8n8.trans.b16 d:b32, a:b32", lift_movmatrix),
};

}  // namespace

Family matrix_family() { return {"Warp matrices", kRows}; }

}  // namespace twinwarp::sim
