// The table of blocks in the unified address space, which all contexts share.
#pragma once

#include <cstring>
#include <functional>

#include "core/raw/sharing.h"
#include "frontends/cuda/driver/memory/block.h"
#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver::memory {

Block block_of(Context& context, const Memory& memory, Origin origin);
// The block is freed with the context, unless it belongs to a pool.
void add_block(Context& context, Block block);
// Fails if there is none.
Block remove_block(Address start);
void update_blocks(const std::function<void(Block&)>& update);

// Finds the block that contains `address`, in any context.
std::optional<Block> find_block(Address address);
Block block_at(Address address, CUresult otherwise = CUDA_ERROR_INVALID_VALUE);
// The allocation or the variable that holds `address`.
std::optional<Memory> find_memory(Context& context, Address address);
// Adds the block, or fails if it overlaps another.
void add_registered_block(Context& context, Address start, std::size_t bytes, const std::function<Block()>& make);

}  // namespace twinwarp::driver::memory
