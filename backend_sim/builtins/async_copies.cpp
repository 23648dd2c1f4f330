// Issuing and awaiting asynchronous copies of plain bytes.
#include <bit>

#include "backend_sim/builtins/copies.h"

namespace twinwarp::sim {
namespace {

constexpr std::uint32_t kBulkAlignment = 16;

exec::CopyQueue& queue_of(const BlockContext* block, std::uint32_t thread, CopyGroup kind) {
  return exec::Block::of(block).pending_copies().queue(thread, kind);
}

exec::CopyChunk bulk_chunk(const BlockContext* block, std::uint32_t thread, Space to_space, std::uint64_t to,
                           Space from_space, std::uint64_t from, std::uint32_t bytes,
                           Reduction reduction = Reduction::kNone, ElementType type = ElementType::kU8) {
  if (bytes % kBulkAlignment != 0)
    fail(block, thread, Code::kIllegalInstruction, "the size of a bulk copy is not a multiple of 16 bytes");
  return {.to = resolve_range(block, thread, to_space, to, bytes),
          .from = resolve_range(block, thread, from_space, from, bytes),
          .bytes = bytes,
          .reduction = reduction,
          .type = type};
}

void send(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t mbarrier,
          const exec::CopyChunk& chunk) {
  exec::Transaction& transaction = add_transaction(block, thread, mbarrier, to);
  issue(transaction, chunk);
  transaction.bytes = chunk.bytes;
}

}  // namespace

std::byte* resolve_range(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                         std::uint32_t bytes) {
  if (bytes == 0) return nullptr;
  std::byte* first = resolve(block, thread, space, address, kBulkAlignment);
  if (resolve(block, thread, space, address + bytes - 1, 1) != first + bytes - 1)
    fail(block, thread, Code::kIllegalAddress, "a bulk copy crosses from one block's shared memory into another's");
  return first;
}

std::uint64_t in_rank(const BlockContext* block, std::uint64_t address, std::uint32_t rank) {
  return address % kClusterStep + (rank == exec::Block::of(block).rank() ? 0 : (rank + 1) * kClusterStep);
}

void copy_async(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t from,
                std::uint32_t bytes, std::uint32_t source_bytes) {
  if (source_bytes > bytes)
    fail(block, thread, Code::kIllegalInstruction, "the source size of a cp.async exceeds its copy size");
  std::byte* target = resolve(block, thread, Space::kShared, to, bytes);
  const std::byte* source = source_bytes == 0 ? nullptr : resolve(block, thread, Space::kGlobal, from, bytes);
  issue(block, thread, CopyGroup::kPlain, {target, source, bytes, source_bytes});
}

void commit_copies(const BlockContext* block, std::uint32_t thread, CopyGroup kind) {
  queue_of(block, thread, kind).commit();
}

void await_copies(const BlockContext* block, std::uint32_t thread, CopyGroup kind, std::uint32_t groups_left) {
  queue_of(block, thread, kind).complete_all_but(groups_left);
}

void load_bulk(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t from,
               std::uint32_t bytes, std::uint64_t mbarrier, std::uint32_t ranks) {
  for_each_receiver(block, ranks, to, mbarrier, [&](std::uint64_t there, std::uint64_t tracker) {
    send(block, thread, there, tracker, bulk_chunk(block, thread, Space::kShared, there, Space::kGlobal, from, bytes));
  });
}

void store_bulk(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t from,
                std::uint32_t bytes, Reduction reduction, ElementType type) {
  issue(block, thread, CopyGroup::kBulk,
        bulk_chunk(block, thread, Space::kGlobal, to, Space::kShared, from, bytes, reduction, type));
}

void load_trimmed(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t from,
                  std::uint32_t bytes, std::uint32_t left, std::uint32_t right, std::uint64_t mbarrier) {
  if (left >= kBulkAlignment || right >= kBulkAlignment)
    fail(block, thread, Code::kIllegalInstruction, "a bulk copy ignores more than 15 bytes at one end");
  const exec::CopyChunk whole = bulk_chunk(block, thread, Space::kShared, to, Space::kGlobal, from, bytes);
  exec::Transaction& transaction = add_transaction(block, thread, mbarrier, to);
  if (left + right < bytes) issue(transaction, {whole.to + left, whole.from + left, bytes - left - right});
  transaction.bytes = bytes;
}

void store_masked(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t from,
                  std::uint32_t bytes, std::uint32_t mask) {
  const exec::CopyChunk whole = bulk_chunk(block, thread, Space::kGlobal, to, Space::kShared, from, bytes);
  for (std::uint32_t offset = 0; offset < bytes; ++offset) {
    const std::uint32_t run = std::countr_one(mask >> offset % kBulkAlignment);
    if (run == 0) continue;
    issue(block, thread, CopyGroup::kBulk, {whole.to + offset, whole.from + offset, run});
    offset += run - 1;
  }
}

void send_bulk(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t from,
               std::uint32_t bytes, std::uint64_t mbarrier, Reduction reduction, ElementType type) {
  send(block, thread, to, mbarrier,
       bulk_chunk(block, thread, Space::kShared, to, Space::kShared, from, bytes, reduction, type));
}

void send_value(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t low,
                std::uint64_t high, std::uint32_t bytes, std::uint64_t mbarrier, Reduction reduction,
                ElementType type) {
  send(block, thread, to, mbarrier,
       {resolve(block, thread, Space::kShared, to, bytes), nullptr, bytes, 0, reduction, type, {low, high}});
}

}  // namespace twinwarp::sim
