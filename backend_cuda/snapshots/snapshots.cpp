// Changes are found by hashing every watched block on the device, in one launch on a stream of its own.
#include "backend_cuda/snapshots/snapshots.h"

#include <algorithm>
#include <array>

#include "backend_cuda/snapshots/change_kernel.h"
#include "backend_cuda/snapshots/replayed_pages.h"

namespace twinwarp::cuda::snapshots {
namespace {

using driver::Context;
using driver::Driver;

using backend::Range;

constexpr std::size_t kBlock = 64 * 1024;

class Snapshots final : public backend::Snapshots {
 public:
  Snapshots(Context& context, ReplayedPages& replayed) : context_(context), replayed_(replayed) {
    CUstream stream = nullptr;
    context.call(&Driver::stream_create, &stream, CU_STREAM_NON_BLOCKING);
    stream_.reset(stream);
    CUmodule module = nullptr;
    context.call(&Driver::module_load, &module, kChangeKernel, 0, nullptr, nullptr);
    module_.reset(module);
    context.call(&Driver::module_function, &kernel_, module, "find_changes");
  }

  ~Snapshots() override {
    if (table_ != 0) context_.attempt(&Driver::free, table_);
  }

  void watch(const backend::Region& region) override {
    regions_[region.start] = {region.bytes};
    is_table_stale_ = true;
  }

  void forget(Address start) override { is_table_stale_ |= regions_.erase(start) != 0; }

  std::vector<Range> take_changes() override {
    if (is_table_stale_) rebuild_table();
    std::vector<Range> changes;
    for (const std::uint32_t index : changed_blocks()) {
      const HashedBlock& block = blocks_[index];
      const bool goes_on = !changes.empty() && changes.back().start + changes.back().bytes == block.start &&
                           !regions_.contains(block.start);
      if (!goes_on) changes.push_back({block.start, 0});
      changes.back().bytes += block.bytes;
    }
    return changes;
  }

  void read(Address from, std::span<std::byte> to) override {
    context_.synchronize(nullptr);
    download(to.data(), from, to.size());
  }

  void write(Address to, Bytes from) override {
    context_.synchronize(nullptr);
    upload(to, from.data(), from.size());
  }

  std::unique_ptr<backend::Allocation> place(const Range& range) override {
    auto allocation = replayed_.place(range);
    context_.call(&Driver::fill8, range.start, 0, range.bytes, stream_.get());
    context_.call(&Driver::stream_synchronize, stream_.get());
    return allocation;
  }

 private:
  struct Watched {
    std::size_t bytes;
    std::optional<std::size_t> first_block;  // Set once the region is in the table.
  };

  void download(void* to, Address from, std::size_t bytes) {
    if (bytes == 0) return;
    context_.call(copy_to_host_, to, from, bytes, stream_.get());
    context_.call(&Driver::stream_synchronize, stream_.get());
  }

  void upload(Address to, const void* from, std::size_t bytes) {
    if (bytes == 0) return;
    context_.call(copy_to_device_, to, from, bytes, stream_.get());
    context_.call(&Driver::stream_synchronize, stream_.get());
  }

  // The regions that remain keep their hashes.
  void rebuild_table() {
    download(blocks_.data(), table_, blocks_.size() * sizeof(HashedBlock));
    std::vector<HashedBlock> blocks;
    for (const auto& [start, region] : regions_) {
      for (std::size_t at = 0; at < region.bytes; at += kBlock) {
        const HashedBlock fresh{start + at, static_cast<std::uint32_t>(std::min(kBlock, region.bytes - at))};
        blocks.push_back(region.first_block ? blocks_[*region.first_block + at / kBlock] : fresh);
      }
    }
    if (blocks.size() > capacity_) grow_table(2 * blocks.size());
    upload(table_, blocks.data(), blocks.size() * sizeof(HashedBlock));
    blocks_ = std::move(blocks);
    std::size_t next = 0;
    for (auto& [start, region] : regions_) {
      region.first_block = next;
      next += (region.bytes + kBlock - 1) / kBlock;
    }
    is_table_stale_ = false;
  }

  void grow_table(std::size_t capacity) {
    CUdeviceptr table = 0;
    context_.call(&Driver::allocate, &table, capacity * sizeof(HashedBlock) + (capacity + 1) * sizeof(std::uint32_t));
    if (table_ != 0) context_.attempt(&Driver::free, table_);
    table_ = table;
    capacity_ = capacity;
  }

  // In order.
  std::vector<std::uint32_t> changed_blocks() {
    if (blocks_.empty()) return {};
    CUdeviceptr count = table_ + capacity_ * sizeof(HashedBlock);
    CUdeviceptr list = count + sizeof(std::uint32_t);
    std::array<void*, 3> parameters = {&table_, &count, &list};
    context_.call(&Driver::fill32, count, 0, 1, stream_.get());
    context_.call(&Driver::launch, kernel_, blocks_.size(), 1, 1, kChangeKernelThreads, 1, 1, 0, stream_.get(),
                  parameters.data(), nullptr);
    std::uint32_t found = 0;
    download(&found, count, sizeof found);
    std::vector<std::uint32_t> changed(found);
    download(changed.data(), list, found * sizeof found);
    std::ranges::sort(changed);
    return changed;
  }

  Context& context_;
  ReplayedPages& replayed_;
  decltype(&cuMemcpyDtoHAsync) copy_to_host_ = TWINWARP_NVIDIA(cuMemcpyDtoHAsync);
  decltype(&cuMemcpyHtoDAsync) copy_to_device_ = TWINWARP_NVIDIA(cuMemcpyHtoDAsync);
  std::unique_ptr<CUstream_st, driver::Release<&Driver::stream_destroy>> stream_{nullptr, {&context_}};
  std::unique_ptr<CUmod_st, driver::Release<&Driver::module_unload>> module_{nullptr, {&context_}};
  CUfunction kernel_ = nullptr;

  std::map<Address, Watched> regions_;
  bool is_table_stale_ = false;
  std::vector<HashedBlock> blocks_;  // A host copy of the table, whose hashes may be stale.
  CUdeviceptr table_ = 0;            // Space for `capacity_` blocks, then a count and a list of indices.
  std::size_t capacity_ = 0;
};

}  // namespace

std::unique_ptr<backend::Snapshots> make_snapshots(Context& context, ReplayedPages& replayed) {
  return std::make_unique<Snapshots>(context, replayed);
}

}  // namespace twinwarp::cuda::snapshots
