#include "backend_sim/check/instrument/matrix_shadows.h"

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/tensor/tile_layouts.h"

namespace twinwarp::sim::check::instrument {
namespace {

constexpr unsigned kTileSide = 8, kMovedTiles = 4;

bool are_all_zero(const LaneWords* rows, unsigned count) {
  std::uint32_t any = 0;
  for (unsigned row = 0; row < count; ++row) {
    for (const std::uint32_t word : rows[row]) any |= word;
  }
  return any == 0;
}

void product_origins(const BlockContext* /*block*/, std::uint32_t /*first_thread*/, std::uint32_t /*members*/,
                     const MatrixConstants* constants, const LaneWords* operands, LaneWords* results) {
  spread_origins(tiles_of(std::bit_cast<tensor::Mma>(*constants)), operands, results);
}

// The constants are two TileLayouts. The operands and the results are four words' undefined bits, and then origins.
void move_shadows(const BlockContext* /*block*/, std::uint32_t /*first_thread*/, std::uint32_t /*members*/,
                  const MatrixConstants* constants, const LaneWords* operands, LaneWords* results) {
  constexpr tensor::Distribution kLayouts[] = {tensor::in_rows, tensor::in_fragment, tensor::in_transposed_fragment};
  std::memset(results, 0, std::size_t{2} * kMovedTiles * sizeof(LaneWords));
  if (are_all_zero(operands, kMovedTiles)) return;
  for (unsigned i = 0; i < kMovedTiles * kTileSide * kTileSide; ++i) {
    const unsigned tile = i / (kTileSide * kTileSide);
    const tensor::Coordinate cell = {i / kTileSide % kTileSide, i % kTileSide};
    const tensor::HalfPosition from = kLayouts[(*constants)[0]](tile, cell), to = kLayouts[(*constants)[1]](tile, cell);
    const std::uint32_t bits = operands[from.word][from.lane] >> 16 * from.half & 0xffff;
    if (bits == 0) continue;
    results[to.word][to.lane] |= bits << 16 * to.half;
    results[kMovedTiles + to.word][to.lane] = operands[kMovedTiles + from.word][from.lane];
  }
}

// The coordinate of the first element of lane 0's register.
tensor::Coordinate corner_of(const tensor::Fragment& fragment, unsigned index) {
  return fragment.first_coordinate(index * std::max(32 / type_of(fragment.element).bits, 1U) % fragment.count());
}

// One for each tile of the factor's rows.
Values row_origins(Shadows& shadows, const Operands& in, const ptx::Operand& factor, const tensor::Fragment& fragment,
                   bool counts) {
  Values origins(fragment.rows / kTileSide, in.builder.u32(0));
  for (unsigned index = 0; counts && index < factor.items.size(); ++index) {
    Value& origin = origins[corner_of(fragment, index).row / kTileSide];
    origin = either_origin(origin, shadows.origin({&factor.items[index], 1}));
  }
  return origins;
}

// A factor of 0 makes an integer product defined, and a sparse A leaves parts of B out. Neither is followed.
bool follows_a(const tensor::Mma& mma) { return type_of(mma.a).is_float() && mma.kind != tensor::MmaKind::kQuadPairs; }
bool follows_b(const tensor::Mma& mma) { return follows_a(mma) && !mma.has(tensor::Mma::kSparse); }

// Returns the results of spread_origins, and for a wgmma its ticket.
Values factor_origins(Shadows& shadows, const Operands& in, const tensor::Mma& mma, const Values& operands) {
  const std::vector<ptx::Operand>& named = in.instruction.operands;
  const tensor::Fragment sums = mma.accumulator_fragment(mma.c);
  const auto constants = std::bit_cast<MatrixConstants>(mma);
  const unsigned results = tiles_of(mma).results();
  Values a = row_origins(shadows, in, named[1], mma.fragment_a(), follows_a(mma));
  if (mma.kind == tensor::MmaKind::kWgmma) {
    auto descriptor = operands.begin() + sums.words();
    if (mma.has(tensor::Mma::kSharedA)) a.assign(descriptor, descriptor + 2);
    descriptor += mma.has(tensor::Mma::kSharedA) ? 2 : mma.fragment_a().words();
    a.insert(a.end(), descriptor, descriptor + 2);
    return in.builder.matrix({"check_product", check_product, results + 1, NativeKind::kMatrixInstrumentation},
                             constants, a, in.line());
  }
  Values b = row_origins(shadows, in, named[2], mma.fragment_b(), follows_b(mma));
  if (sums.is_transposed) std::swap(a, b);
  a.insert(a.end(), b.begin(), b.end());
  if (std::ranges::all_of(a, [](Value origin) { return origin.known() == 0; })) return Values(results, a[0]);
  return in.builder.matrix({"product_origins", product_origins, results, NativeKind::kMatrixInstrumentation}, constants,
                           a, in.line());
}

}  // namespace

ProductTiles tiles_of(const tensor::Mma& mma) {
  const tensor::Fragment sums = mma.accumulator_fragment(mma.d);
  return {sums.rows / kTileSide, sums.columns / kTileSide};
}

void spread_origins(ProductTiles tiles, const LaneWords* origins, LaneWords* results) {
  if (are_all_zero(origins, tiles.of_rows + tiles.of_columns))
    return void(std::memset(results, 0, tiles.results() * sizeof(LaneWords)));
  const auto of_row = [&](unsigned tile, std::size_t row) {
    return *std::max_element(&origins[tile][4 * row], &origins[tile][4 * row] + 4);
  };
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned tile = 0; tile < tiles.of_rows; ++tile) results[tile][lane] = of_row(tile, lane / 4);
    for (unsigned i = 0; i < 2 * tiles.of_columns; ++i)
      results[tiles.of_rows + i][lane] = of_row(tiles.of_rows + i / 2, lane % 4 * 2 + i % 2);
  }
}

void propagate_product(Shadows& shadows, const Operands& in, const tensor::Mma& mma, const Values& operands) {
  const bool is_async = mma.kind == tensor::MmaKind::kWgmma;
  const Values origins = factor_origins(shadows, in, mma, operands);
  const std::vector<ptx::Operand>&results = in.instruction.operands[0].items,
        &addends = in.instruction.operands[is_async ? 0 : 3].items;
  const tensor::Fragment sums = mma.accumulator_fragment(mma.d);
  const unsigned per_register = type_of(mma.d).bits == 16 ? 2 : 1;
  const Value zero = in.builder.u32(0);
  for (unsigned index = 0; index < results.size(); ++index) {
    const ptx::Operand& addend = addends[index * addends.size() / results.size()];
    Value of_addend = shadows.settled_origin(addend);
    if (is_async) of_addend = select(operands.back() != 0, of_addend, 0);
    const tensor::Coordinate corner = corner_of(sums, index);
    Value origin = zero;
    Values halves;
    for (unsigned half = 0; half < per_register; ++half) {
      const unsigned column = corner.column / kTileSide * 2 + corner.column % 2 + half;
      const Value of_factors = either_origin(follows_a(mma) ? origins[corner.row / kTileSide] : zero,
                                             follows_b(mma) ? origins[tiles_of(mma).of_rows + column] : zero);
      origin = either_origin(origin, of_factors);
      if (per_register == 1) continue;
      const Value is_addend_unset =
          mma.c == mma.d ? (shadows.settled_bits(addend, kU32) >> 16 * half & 0xffff) != 0 : of_addend != 0;
      halves.push_back(
          select((of_factors != 0) | (is_addend_unset & (of_addend != 0)), in.builder.constant(kU16, 0xffff), 0));
    }
    origin = as_computed(either_origin(origin, of_addend));
    per_register == 1 ? shadows.write_whole(results[index], origin)
                      : shadows.write(results[index], join(halves), origin);
    shadows.write_ticket(results[index], is_async ? origins.back() : zero);
  }
}

std::vector<WordShadow> move_tile_shadows(const Operands& in, std::vector<WordShadow> words, TileLayout from,
                                          TileLayout to) {
  words.resize(kMovedTiles, {in.builder.u32(0), in.builder.u32(0)});
  if (std::ranges::all_of(words, [](const WordShadow& word) { return word.bits.known() == 0; })) return words;
  Values operands;
  for (const auto part : {&WordShadow::bits, &WordShadow::origin}) {
    for (const WordShadow& word : words) operands.push_back(word.*part);
  }
  const Values moved =
      in.builder.matrix({"move_shadows", move_shadows, 2 * kMovedTiles, NativeKind::kMatrixInstrumentation},
                        {static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(to)}, operands, in.line());
  for (unsigned word = 0; word < kMovedTiles; ++word) words[word] = {moved[word], moved[kMovedTiles + word]};
  return words;
}

}  // namespace twinwarp::sim::check::instrument
