// IR that both schedules emit: reads of the BlockContext, address checks, and calls to the device.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/IRBuilder.h>

#include <functional>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/schedule/vocabulary.h"

namespace twinwarp::sim::schedule {

// The byte range that an access would touch.
struct Extent {
  Space space;
  llvm::Value* start;  // i64
  std::uint64_t bytes;
  unsigned alignment;
};

// A longer Extent could reach past the unmapped bytes that follow the device's range.
constexpr std::uint64_t kMaxExtentBytes = std::uint64_t{1} << 24;

class BlockIr {
 public:
  using Emit = std::function<void()>;
  using Values = llvm::SmallVector<llvm::Value*>;

  // Invariant fields are loaded once, just before `preamble_end`.
  BlockIr(llvm::IRBuilder<>& ir, llvm::Value* block, llvm::Instruction* preamble_end, Natives& natives)
      : ir_(ir), block_(block), preamble_end_(preamble_end), natives_(natives) {}

  llvm::Value* block() const { return block_; }
  llvm::Value* field(llvm::Type* type, std::size_t offset);
  llvm::Value* parameter(llvm::Type* type, std::size_t offset);
  void note_loop(unsigned line);
  llvm::Value* is_watched();

  llvm::Value* offset_in_space(Space space, llvm::Value* address);
  llvm::Value* size_of(Space space);  // i64. For the generic space, the size of the device's range.
  // Whether the extent is aligned and in bounds. A generic extent must be in the device's range.
  llvm::Value* is_inside(const Extent& extent);
  // The host pointer for an address that is known to be in bounds.
  llvm::Value* pointer(Space space, llvm::Value* address, llvm::Value* thread);
  // The host pointer for any address. The slow path calls the device, which translates the address or faults.
  llvm::Value* resolve(const MemoryCall& access, llvm::Value* address, llvm::Value* thread);
  // Emits `use` separately on the fast and the slow path, so that the fast one can fold the pointer into its addressing
  // mode.
  Values with_pointer(const MemoryCall& access, llvm::Value* address, llvm::Value* thread,
                      const std::function<Values(llvm::Value*)>& use);

  // Accesses one thread's elements at a host pointer, with the access's memory order.
  llvm::SmallVector<llvm::Value*> load(const MemoryCall& access, llvm::Value* pointer);
  void store(const MemoryCall& access, llvm::Value* pointer, llvm::ArrayRef<llvm::Value*> elements);
  // The fences that give volatile accesses the order of `access`: one before a release, and one after an acquire.
  void fence_before(ir::Access access);
  void fence_after(ir::Access access);
  void prefetch(llvm::Value* pointer, bool for_writing);  // The pointer need not be valid.

  // `operands` are scalars if all lanes share them, and otherwise vectors. Returns a value of `result_type` for each
  // result.
  Values call_per_strand(const PerStrandCall& call, llvm::Value* first_thread, llvm::Value* lanes,
                         llvm::ArrayRef<llvm::Value*> operands, llvm::Type* result_type);

  template <class Function>
  llvm::CallInst* call(llvm::StringRef name, Function* function, llvm::Type* result,
                       llvm::ArrayRef<llvm::Value*> arguments) {
    return call_address(name, reinterpret_cast<void*>(function), result, arguments);
  }

  // Emits `usual` and `rare` as the two sides of a branch, and continues after them.
  void branch(llvm::Value* is_usual, const Emit& usual, const Emit& rare);
  // Like `branch`, but merges the values that the two sides return.
  Values choose(llvm::Value* is_usual, const std::function<Values()>& usual, const std::function<Values()>& rare);

 private:
  llvm::CallInst* call_address(llvm::StringRef name, void* address, llvm::Type* result,
                               llvm::ArrayRef<llvm::Value*> arguments);
  void count_lanes(const PerStrandCall& call, llvm::Value* lanes, llvm::ArrayRef<llvm::Value*> operands);
  llvm::Value* read_once(llvm::Type* type, llvm::Value* base, std::size_t offset);
  llvm::Value* wide_field(std::size_t offset);
  llvm::Value* origin();
  llvm::Value* strand_memory(unsigned index);
  llvm::Value* distance_by_parameter(llvm::Value* address, unsigned depth = 0);
  llvm::Value* is_in_range(llvm::Value* offset, unsigned alignment);
  llvm::Value* call_resolve(const MemoryCall& access, llvm::Value* address, llvm::Value* thread);

  llvm::IRBuilder<>& ir_;
  llvm::Value* block_;
  llvm::Instruction* preamble_end_;
  Natives& natives_;
  llvm::DenseMap<std::tuple<llvm::Type*, llvm::Value*, std::size_t>, llvm::Value*> reads_;
  // Offsets from the origin, by address. Null if none was found.
  llvm::DenseMap<llvm::Value*, llvm::Value*> distances_;
  // The StrandOperands, and then memory for each of their rows.
  llvm::SmallVector<llvm::AllocaInst*> strand_operands_;
};

inline llvm::Value* byte_offset(llvm::IRBuilderBase& ir, llvm::Value* pointer, std::int64_t offset) {
  return offset == 0 ? pointer : ir.CreatePtrAdd(pointer, ir.getInt64(offset));
}

// Lowers an atomic to a plain load and store if only one block can reach its memory, since one worker runs a whole
// block.
void lower_block_scope_atomic(llvm::Instruction& instruction);

}  // namespace twinwarp::sim::schedule
