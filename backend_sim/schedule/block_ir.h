// IR that both schedules emit: reads of the BlockContext, address checks, and calls to the device.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/IRBuilder.h>

#include <functional>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/lift/lift.h"
#include "backend_sim/lift/marks.h"

namespace twinwarp::sim {

// A run of bytes that an access would touch.
struct Extent {
  Space space;
  llvm::Value* start;  // i64
  std::uint64_t bytes;
  unsigned alignment;
};

// A longer Extent could reach past the unmapped bytes that follow the device's range.
constexpr std::uint64_t kLongestExtent = std::uint64_t{1} << 24;

class BlockIr {
 public:
  using Emit = std::function<void()>;
  using Values = llvm::SmallVector<llvm::Value*>;

  // What never changes is read once, just before `preamble_end`.
  BlockIr(llvm::IRBuilder<>& ir, llvm::Value* block, llvm::Instruction* preamble_end, Natives& natives)
      : ir_(ir), block_(block), preamble_end_(preamble_end), natives_(natives) {}

  llvm::Value* block() const { return block_; }
  llvm::Value* field(llvm::Type* type, std::size_t offset);
  llvm::Value* parameter(llvm::Type* type, std::size_t offset);
  void note_loop(unsigned line);
  llvm::Value* is_watched();

  llvm::Value* offset_in_space(Space space, llvm::Value* address);
  llvm::Value* size_of(Space space);  // i64; for a generic one, of the device's range.
  // Whether the extent is aligned and inside its space; for a generic one, inside the device's range.
  llvm::Value* is_inside(const Extent& extent);
  // The host's pointer for an address that is inside.
  llvm::Value* pointer(Space space, llvm::Value* address, llvm::Value* thread);
  // The same for any address: the device finds the others, or fails.
  llvm::Value* resolve(const MemoryCall& access, llvm::Value* address, llvm::Value* thread);
  // Emits `use` for each of those two ways, so that the usual one can fold the pointer into its instruction.
  Values with_pointer(const MemoryCall& access, llvm::Value* address, llvm::Value* thread,
                      const std::function<Values(llvm::Value*)>& use);

  // One thread's elements at a host pointer.
  llvm::SmallVector<llvm::Value*> load(const MemoryCall& access, llvm::Value* pointer);
  void store(const MemoryCall& access, llvm::Value* pointer, llvm::ArrayRef<llvm::Value*> elements);
  void prefetch(llvm::Value* pointer, bool for_writing);  // Of any pointer: it cannot fault.

  template <class Function>
  llvm::CallInst* call(llvm::StringRef name, Function* function, llvm::Type* result,
                       llvm::ArrayRef<llvm::Value*> arguments) {
    return call_address(name, reinterpret_cast<void*>(function), result, arguments);
  }

  // Emits `usual` and `rare` as the two sides of a branch, and goes on after them.
  void branch(llvm::Value* is_usual, const Emit& usual, const Emit& rare);
  // The same, where each side gives values.
  Values choose(llvm::Value* is_usual, const std::function<Values()>& usual, const std::function<Values()>& rare);

 private:
  llvm::CallInst* call_address(llvm::StringRef name, void* address, llvm::Type* result,
                               llvm::ArrayRef<llvm::Value*> arguments);
  llvm::Value* read_once(llvm::Type* type, llvm::Value* base, std::size_t offset);
  llvm::Value* wide_field(std::size_t offset);
  llvm::Value* origin();
  llvm::Value* distance_by_parameter(llvm::Value* address, unsigned depth = 0);
  llvm::Value* is_in_range(llvm::Value* offset, unsigned alignment);
  llvm::Value* ask_device(const MemoryCall& access, llvm::Value* address, llvm::Value* thread);

  llvm::IRBuilder<>& ir_;
  llvm::Value* block_;
  llvm::Instruction* preamble_end_;
  Natives& natives_;
  llvm::DenseMap<std::tuple<llvm::Type*, llvm::Value*, std::size_t>, llvm::Value*> reads_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> distances_;  // From the origin, by address; null if none was found.
};

inline llvm::Value* byte_offset(llvm::IRBuilderBase& ir, llvm::Value* pointer, std::int64_t offset) {
  return offset == 0 ? pointer : ir.CreatePtrAdd(pointer, ir.getInt64(offset));
}

// Makes an atomic a plain load and store if only one block can reach its memory, since one worker owns a block.
void drop_needless_lock(llvm::Instruction& instruction);

}  // namespace twinwarp::sim
