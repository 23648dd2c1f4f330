// What the natives for asynchronous copies share.
#pragma once

#include "backend_sim/exec/block.h"

namespace twinwarp::sim {

// Adds a chunk to the thread's open group.
inline void issue(const BlockContext* block, std::uint32_t thread, CopyGroup group, exec::CopyChunk chunk) {
  exec::Block& own = exec::Block::of(block);
  if (!own.observers().empty()) {
    chunk.thread = thread;
    if (group == CopyGroup::kPlain) chunk.observers = &own.observers();
    own.observers().notify(&observe::BlockObserver::on_copy_issue, thread, chunk.observed(),
                           observe::Completion{group});
  }
  own.pending_copies().queue(thread, group).add(chunk);
}

inline void issue(exec::Transaction& transaction, const exec::CopyChunk& chunk) {
  transaction.sender->notify(&observe::BlockObserver::on_copy_issue, transaction.thread, chunk.observed(),
                             transaction.completion());
  transaction.chunks.push_back(chunk);
}

// Like `resolve`, for any number of bytes at a 16-byte aligned address.
std::byte* resolve_range(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                         std::uint32_t bytes);

// Adds an empty transaction to the mbarrier, which must be in the same block as the shared address `to`.
exec::Transaction& add_transaction(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier,
                                   std::uint64_t to);

// Maps a shared address to another block of the cluster, as `mapa` does.
std::uint64_t in_rank(const BlockContext* block, std::uint64_t address, std::uint32_t rank);

// Calls `visit` with the destination and the mbarrier in each block that a load goes to.
void for_each_receiver(const BlockContext* block, std::uint32_t ranks, std::uint64_t to, std::uint64_t mbarrier,
                       const auto& visit) {
  if (ranks == kNoMulticast) return visit(to, mbarrier);
  for (std::uint32_t rank = 0; ranks >> rank != 0; ++rank) {
    if ((ranks >> rank & 1) != 0) visit(in_rank(block, to, rank), in_rank(block, mbarrier, rank));
  }
}

}  // namespace twinwarp::sim
