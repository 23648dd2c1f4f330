#include "backend_sim/exec/pending_copies.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "backend_sim/numerics/soft_float.h"

namespace twinwarp::sim::exec {
namespace {

using numerics::Bits;
using numerics::Format;
using numerics::kSingle;

struct ElementRow {
  unsigned bytes;
  bool is_signed = false;
  Format format = {};
};

constexpr ElementRow kElements[] = {
    {1},
    {2},
    {4},
    {4, true},
    {8},
    {8, true},
    {2, true, numerics::kHalf},
    {4, true, kSingle},
    {4, true, kSingle},
    {8, true, numerics::kDouble},
    {2, true, numerics::kBfloat},
};

const ElementRow& row_of(ElementType type) { return kElements[static_cast<unsigned>(type)]; }

Bits reduce_floats(Reduction reduction, ElementType type, Bits old, Bits operand) {
  const Format format = row_of(type).format;
  if (reduction == Reduction::kMin) return numerics::minimum(format, old, operand);
  if (reduction == Reduction::kMax) return numerics::maximum(format, old, operand);
  // A double's NaN passes through as it is, even a signalling one.
  for (const Bits bits : {operand, old}) {
    if (type == ElementType::kF64 && (bits & ~format.sign()) > format.infinity()) return bits;
  }
  const auto flushed = [&](Bits bits) {
    return type == ElementType::kF32Ftz && (bits & format.infinity()) == 0 ? bits & format.sign() : bits;
  };
  return flushed(numerics::add(format, flushed(old), flushed(operand), numerics::Rounding::kNearestEven));
}

Bits reduce(Reduction reduction, ElementType type, Bits old, Bits operand) {
  const ElementRow& row = row_of(type);
  if (row.format != Format{}) return reduce_floats(reduction, type, old, operand);
  const Bits sign = Bits{row.is_signed} << (8 * row.bytes - 1);
  const bool is_less = (operand ^ sign) < (old ^ sign);
  const Bits outcomes[] = {
      operand,
      old + operand,
      is_less ? operand : old,
      is_less ? old : operand,
      old >= operand ? 0 : old + 1,
      old == 0 || old > operand ? operand : old - 1,
      old & operand,
      old | operand,
      old ^ operand,
  };
  return outcomes[static_cast<unsigned>(reduction)];
}

// Each element is atomic, since blocks on other workers may reduce into it too.
template <class Word>
void reduce_words(const CopyChunk& chunk, const std::byte* operands) {
  for (std::uint32_t offset = 0; offset < chunk.bytes; offset += sizeof(Word)) {
    Word operand;
    std::memcpy(&operand, operands + offset, sizeof operand);
    const std::atomic_ref<Word> cell(*reinterpret_cast<Word*>(chunk.to + offset));
    Word old = cell.load(std::memory_order_relaxed);
    while (!cell.compare_exchange_weak(old, reduce(chunk.reduction, chunk.type, old, operand))) {
    }
  }
}

void round_to_tf32(std::byte* cell) {
  constexpr std::uint32_t kUnit = 1U << (kSingle.fraction_bits - numerics::kTensorFloat.fraction_bits);
  auto& word = *reinterpret_cast<std::uint32_t*>(cell);
  const bool is_nan = (word & ~kSingle.sign()) > kSingle.infinity();
  word = (is_nan ? kSingle.nan() : word + kUnit / 2 - 1 + word / kUnit % 2) & -kUnit;
}

}  // namespace

unsigned bytes_of(ElementType type) { return row_of(type).bytes; }

void CopyChunk::complete_slowly() const {
  const auto* pattern = reinterpret_cast<const std::byte*>(fill.data());
  if (reduction != Reduction::kNone) {
    const std::byte* operands = from ? from : pattern;
    if (bytes_of(type) == 2) return reduce_words<std::uint16_t>(*this, operands);
    return bytes_of(type) == 4 ? reduce_words<std::uint32_t>(*this, operands)
                               : reduce_words<std::uint64_t>(*this, operands);
  }
  if (source_bytes != 0) std::memmove(to, from, source_bytes);
  for (std::uint32_t i = 0; rounds_to_tf32 && i < source_bytes; i += sizeof(float)) round_to_tf32(to + i);
  for (std::uint32_t i = source_bytes; i < bytes; ++i) to[i] = pattern[i % sizeof fill];
}

void CopyQueue::grow() {
  std::vector<Entry> larger(std::max<std::size_t>(2 * ring_.size(), 8));
  for (std::uint64_t i = completed_; i < issued_; ++i) larger[i & (larger.size() - 1)] = at(i);
  ring_ = std::move(larger);
}

void Transaction::complete() {
  for (const CopyChunk& chunk : chunks) chunk.complete();
  if (!chunks.empty()) sender->notify(&observe::BlockObserver::on_transaction_complete, completion());
  chunks.clear();
}

void PendingCopies::complete_queues() {
  for (std::uint32_t thread = 0; thread < threads_; ++thread) {
    for (const CopyGroup kind : {CopyGroup::kPlain, CopyGroup::kBulk}) {
      CopyQueue& copies = queue(thread, kind);
      copies.complete_first(copies.issued());
    }
  }
}

void PendingCopies::complete_from(const observe::BlockObservers* sender) {
  for (Transaction& transaction : transactions_) {
    if (transaction.sender == sender) transaction.complete();
  }
}

}  // namespace twinwarp::sim::exec
