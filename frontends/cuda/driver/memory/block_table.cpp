#include "frontends/cuda/driver/memory/block_table.h"

#include "core/raw/raw.h"
#include "frontends/cuda/driver/memory/advice_table.h"
#include "frontends/cuda/driver/memory/variables.h"
#include "frontends/cuda/driver/memory/virtual_memory.h"

namespace twinwarp::driver::memory {
namespace {

struct Table {
  std::recursive_mutex mutex;
  std::map<Address, Block> blocks;
};

// Never destroyed: a program's static destructors still call CUDA.
Table& table() {
  static auto& all = *new Table;
  return all;
}

// A context part that frees the context's blocks when the context ends.
class ContextBlocks {
 public:
  explicit ContextBlocks(const Context& context) : id_(context.id) {}

  ~ContextBlocks() {
    std::map<Address, Block> ended;  // Destroyed outside the lock, since a free waits for the device.
    const std::lock_guard lock(table().mutex);
    for (auto next = table().blocks.begin(); next != table().blocks.end();) {
      const auto found = next++;
      if (found->second.context_id == id_ && !found->second.pool) ended.insert(table().blocks.extract(found));
    }
  }

 private:
  std::uintptr_t id_;
};

std::optional<Block> find_listed(Address address) {
  const std::lock_guard lock(table().mutex);
  const auto next = table().blocks.upper_bound(address);
  if (next == table().blocks.begin()) return std::nullopt;
  const Block& block = std::prev(next)->second;
  return address - block.start < block.bytes ? std::optional(block) : std::nullopt;
}

}  // namespace

Block block_of(Context& context, const Memory& memory, Origin origin) {
  const bool is_managed = memory.kind() == MemoryKind::kManaged;
  return {.start = memory.address(),
          .bytes = memory.size(),
          .kind = memory.kind(),
          .origin = origin,
          .ordinal = context.ordinal,
          .context = context.handle,
          .context_id = context.id,
          .device = context.device,
          .memory = memory,
          .id = memory.address(),
          .host_flags = memory.kind() == MemoryKind::kDevice ? 0U : CU_MEMHOSTALLOC_DEVICEMAP,
          .syncs_operations = is_managed};
}

void add_block(Context& context, Block block) {
  context.part<ContextBlocks>();
  block.id = next_handle();
  if (block.kind == MemoryKind::kManaged) block.advice = std::make_shared<AdviceTable>();
  const std::lock_guard lock(table().mutex);
  table().blocks.emplace(block.start, std::move(block));
}

void add_registered_block(Context& context, Address start, std::size_t bytes, const std::function<Block()>& make) {
  context.part<ContextBlocks>();
  const std::lock_guard lock(table().mutex);
  if (const auto next = table().blocks.lower_bound(start + bytes); next != table().blocks.begin()) {
    const Block& last = std::prev(next)->second;
    require(last.start + last.bytes <= start,
            last.origin == Origin::kRegistered ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED : CUDA_ERROR_INVALID_VALUE);
  }
  table().blocks.emplace(start, make()).first->second.id = next_handle();
}

Block remove_block(Address start) {
  const std::lock_guard lock(table().mutex);
  auto node = table().blocks.extract(start);
  require(!node.empty());
  return std::move(node.mapped());
}

void update_blocks(const std::function<void(Block&)>& update) {
  const std::lock_guard lock(table().mutex);
  for (auto& [start, block] : table().blocks) update(block);
}

std::optional<Block> find_block(Address address) {
  if (auto block = find_listed(address)) return block;
  if (auto block = find_mapped_block(address)) return block;
  for (const auto& context : live_contexts()) {
    auto memory = internal::raw::find_memory(context->device, address);
    if (!memory) memory = context->part<Variables>().find(address);
    if (memory) return block_of(*context, *memory, Origin::kOther);
  }
  return std::nullopt;
}

Block block_at(Address address, CUresult otherwise) {
  platform();
  auto block = find_block(address);
  require(block.has_value(), otherwise);
  return *std::move(block);
}

std::optional<Memory> find_memory(Context& context, Address address) {
  const auto block = find_block(address);
  if (!block) return std::nullopt;
  if (block->origin == Origin::kMapped) {
    const auto run = find_accessible_range(address);
    return run ? std::optional(internal::raw::view_memory(context.device, *run)) : std::nullopt;
  }
  if (block->device == context.device && block->bytes == block->memory->size()) return block->memory;
  return internal::raw::view_memory(context.device, {block->start, block->bytes, block->kind});
}

}  // namespace twinwarp::driver::memory
