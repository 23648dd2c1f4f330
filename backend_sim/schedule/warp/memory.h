// A strand's loads and stores. Each has a direct path, behind one check for all its lanes, and otherwise goes lane by
// lane through the device, which also reports faults.
#pragma once

#include <map>
#include <string>

#include "schedule/warp/bounds.h"
#include "schedule/warp/pattern.h"

namespace twinwarp::sim {

class Memory {
 public:
  Memory(Lanes& lanes, const WarpTarget& target, Accesses safe)
      : lanes_(lanes), ir_(lanes.ir()), block_(lanes.block()), target_(target), safe_(std::move(safe)) {}

  void emit(llvm::CallInst& call, llvm::Value* mask);

 private:
  using Values = Lanes::Values;
  using Path = std::function<Values()>;

  struct Request : MemoryCall {
    llvm::Value* mask;
    bool is_safe;
  };

  Values at_one_address(const Request& request);
  Values at_affine_addresses(const Request& request, const Shape& shape);
  Values at_any_addresses(const Request& request);
  Values directly(const Request& request, llvm::Value* base, const LaneOffsets& offsets, llvm::Value* holds,
                  const Path& otherwise);
  Values through_device(const Request& request, const std::function<void(llvm::Value* data)>& call);
  Values stored_vectors(const Request& request) const;
  template <class T>
  llvm::Constant* constant(const T& value);

  Lanes& lanes_;
  llvm::IRBuilder<>& ir_;
  BlockIr& block_;
  const WarpTarget& target_;
  Accesses safe_;
  std::map<std::string, llvm::Constant*> constants_;
};

}  // namespace twinwarp::sim
