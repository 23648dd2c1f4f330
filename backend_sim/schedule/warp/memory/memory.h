// A strand's loads and stores. Each has a fast path behind one check for all lanes. The slow path goes lane by lane
// through the device, which also reports faults.
#pragma once

#include <map>
#include <string>

#include "backend_sim/schedule/warp/bounds.h"
#include "backend_sim/schedule/warp/memory/indexed.h"
#include "backend_sim/schedule/warp/memory/pattern.h"
#include "backend_sim/schedule/warp/neighbours.h"
#include "backend_sim/schedule/warp/strand_loop.h"

namespace twinwarp::sim::schedule::warp::memory {

class Memory {
 public:
  Memory(Lanes& lanes, StrandLoop& loop, const WarpTarget& target, Accesses safe, const Neighbours& neighbours)
      : lanes_(lanes),
        loop_(loop),
        ir_(lanes.ir()),
        block_(lanes.block()),
        target_(target),
        safe_(std::move(safe)),
        neighbours_(neighbours) {}

  void emit(llvm::CallInst& call, llvm::Value* mask);

 private:
  using Values = Lanes::Values;
  using Path = std::function<Values()>;

  struct Request : MemoryCall {
    llvm::Value* mask;
    bool is_safe;
    bool may_stream = false;
    bool is_prefetched = false;  // By an earlier access.
  };

  Values at_one_address(const Request& request);
  Values at_affine_addresses(const Request& request, const Shape& shape);
  Values at_listed_addresses(const Request& request, llvm::Value* addresses);
  Values directly(const Request& request, llvm::Value* base, const LaneOffsets& offsets, llvm::Value* holds,
                  const Path& otherwise);
  Values through_caches(const Request& request, llvm::Value* base, const LaneOffsets& offsets, llvm::Value* holds,
                        const Path& otherwise);

  bool shares_lines_with_earlier(const llvm::CallInst& call, const LaneOffsets& offsets);
  void prefetch(const Request& request, llvm::Value* pointer, const LaneOffsets& offsets);
  Values through_device(const Request& request, const std::function<void(llvm::Value* data)>& call);
  Values stored_vectors(const Request& request) const;
  template <class T>
  llvm::Constant* constant(const T& value);

  // In scattered.cpp.
  void emit_scattered(const llvm::CallInst& call, const Request& request);
  Values at_any_addresses(const Request& request);
  Values at_indexed_addresses(const Request& request, const Indexed& address, unsigned neighbours);
  Values inside_space(const Request& request, llvm::Value* addresses);
  bool fits_host_gather(const Request& request) const;
  bool has_few_scattered(const llvm::Function& kernel) const;

  Lanes& lanes_;
  StrandLoop& loop_;
  llvm::IRBuilder<>& ir_;
  BlockIr& block_;
  const WarpTarget& target_;
  Accesses safe_;
  const Neighbours& neighbours_;
  Accesses done_;  // Loads already emitted together with a neighbour.
  // By basic block and base address, the constant offset of the latest access that prefetches.
  std::map<std::pair<const llvm::BasicBlock*, const llvm::Value*>, std::int64_t> prefetched_;
  std::optional<bool> has_few_scattered_;
  std::optional<Accesses> streamable_;
  std::map<std::string, llvm::Constant*> constants_;
};

}  // namespace twinwarp::sim::schedule::warp::memory
