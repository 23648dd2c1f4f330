#include "backend_sim/schedule/warp/bounds.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include "backend_sim/schedule/vocabulary.h"

namespace twinwarp::sim::schedule::warp {

Accesses find_safe_accesses(llvm::Function& function, const layout::KernelFootprint& footprint,
                            llvm::ScalarEvolution& evolution) {
  Accesses safe;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const std::optional<Mark> mark = mark_of(&instruction);
    if (mark != Mark::kLoad && mark != Mark::kStore) continue;
    const MemoryCall access(llvm::cast<llvm::CallInst>(instruction));
    const bool is_shared = access.access.space == Space::kShared;
    if (!is_shared && access.access.space != Space::kLocal) continue;

    const std::uint64_t start = is_shared ? kSharedStart : 0;
    const std::uint64_t bytes = is_shared ? footprint.static_shared_bytes : footprint.local_bytes;
    if (bytes < access.bytes) continue;
    const llvm::SCEV* address = evolution.getSCEV(access.address);
    const llvm::ConstantRange inside(llvm::APInt(64, start), llvm::APInt(64, start + bytes - access.bytes + 1));
    if (inside.contains(evolution.getUnsignedRange(address)) &&
        evolution.getMinTrailingZeros(address) >= llvm::Log2_32(access.bytes)) {
      safe.insert(&instruction);
    }
  }
  return safe;
}

}  // namespace twinwarp::sim::schedule::warp
