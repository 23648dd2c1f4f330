// The contract between the lifter and the schedules. Lifted IR is the scalar code of one thread. Whatever depends on
// how threads are run is a call to a mark: a function that each schedule lowers in its own way.
//
// Besides marks, lifted IR holds:
// - scalar arithmetic on integers, float and double, and the intrinsics that LLVM can widen;
// - `half`, only as the source or the result of a conversion;
// - no vector but the constant tables of ir/look_up.h;
// - allocas that SROA can remove once every call is inlined;
// - direct calls to lifted functions, whose first parameter, like the kernel's only one, is an opaque `ptr` that is
//   just passed on;
// - calls to natives, which take and return scalars, and have a NativeKind (ir/natives.h);
// - `fence`; and `atomicrmw` and `cmpxchg` on a pointer from `resolve`, with the single-thread scope if only this
//   block can reach the memory.
//
// Each instruction has its PTX line: see ir/lines.h.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/abi/collectives.h"
#include "backend_sim/abi/strand_calls.h"
#include "backend_sim/ir/natives.h"

namespace llvm {
class CallInst;
class Function;
class IRBuilderBase;
class Type;
class Value;
}  // namespace llvm

namespace twinwarp::sim::ir {

enum class Mark {
  kBlock,
  kContextField,
  kParameter,
  kThreadIndex,
  kThreadId,
  kBlockSize,
  kCanonicalNan,
  kLoad,
  kStore,
  kResolve,
  kBarrier,
  kCollective,
  kActiveMask,
  kYield,
  kPause,
  kNoteLoop,
  kIsWatched,
  kPerStrand,
  kExit,
};

// The memory order of a load or store, as in PTX.
enum class Ordering : std::uint32_t { kWeak, kVolatile, kRelaxed, kAcquire, kRelease };

struct Access {
  Space space;
  Ordering ordering = Ordering::kWeak;

  // PTX's term for an access through which threads may communicate.
  bool is_strong() const { return ordering != Ordering::kWeak; }
};

// Emits marks at a builder's insertion point. Addresses are i64 in every space, and `line` is in the PTX.
class MarkBuilder {
 public:
  using Values = std::span<llvm::Value* const>;

  explicit MarkBuilder(llvm::IRBuilderBase& ir) : ir_(ir) {}

  void set_line(unsigned line) { line_ = line; }  // For the accesses and yields that follow.

  llvm::Value* block();  // `const BlockContext*`, for native functions.
  llvm::Value* context_field(llvm::Type* type, std::size_t offset);
  llvm::Value* parameter(llvm::Type* type, std::size_t offset);  // A kernel parameter, at an in-bounds offset.
  llvm::Value* thread_index();                                   // The linear index in the block.
  llvm::Value* thread_id(unsigned axis);
  llvm::Value* block_size(unsigned axis);

  // Replaces any NaN with 0x7fffffff. It costs nothing where the NaN's bits cannot be observed.
  llvm::Value* canonical_nan(llvm::Value* value);

  // One access of 1, 2, 4 or 8 elements of up to 64 bits each, aligned to their whole size.
  std::vector<llvm::Value*> load(Access access, llvm::Value* address, llvm::Type* element, unsigned count);
  void store(Access access, llvm::Value* address, Values elements);
  // Returns the host pointer to an aligned location, for atomics. A thread that uses an atomic's result may be polling.
  llvm::Value* resolve(Space space, llvm::Value* address, unsigned bytes);

  // `threads` is 0 for the whole block. kCount returns the number of threads whose i1 `vote` is true.
  llvm::Value* barrier(BarrierMode mode, llvm::Value* id, llvm::Value* threads, llvm::Value* vote, unsigned line);
  // `callee` is the declaration of a native Collective. Operands and results are i32. For a
  // MatrixNative, the last operands are its constants.
  std::vector<llvm::Value*> collective(llvm::Function* callee, llvm::Value* members, Values operands, unsigned results,
                                       unsigned line);
  llvm::Value* active_mask(unsigned line);
  void yield();               // Lets other threads run.
  void pause();               // Lets the block's other threads catch up, as far as they can.
  void note_loop();           // Sets BlockContext::loop_line.
  llvm::Value* is_watched();  // i1, from BlockContext::is_watched.
  void exit();                // Ends the thread from any depth of calls. It is followed by `unreachable`.

  // Calls a StrandNative of kind kInstrumentation. Operands are i32 or i64, and results i32. The schedules' heuristics
  // ignore this mark.
  std::vector<llvm::Value*> call_per_strand(llvm::Function* native, StrandTiming timing, unsigned line,
                                            std::uint32_t detail, Values operands, unsigned results);

 private:
  llvm::IRBuilderBase& ir_;
  unsigned line_ = 0;
};

std::optional<Mark> mark_of(const llvm::Value* value);

// Accessors for a mark's arguments, named like MarkBuilder's parameters. Loads and collectives return a struct.

std::uint64_t immediate_of(const llvm::CallInst& call);  // An offset, an axis or a line.

struct MemoryCall {
  static constexpr unsigned kAddressArgument = 3;

  explicit MemoryCall(const llvm::CallInst& call);  // kLoad, kStore or kResolve.
  Access access;
  llvm::Value* address;
  llvm::Type* element = nullptr;
  unsigned count = 1;
  unsigned bytes;
  unsigned line;
  std::vector<llvm::Value*> stored;
};

struct BarrierCall {
  explicit BarrierCall(const llvm::CallInst& call);
  bool is_plain() const;  // __syncthreads()
  BarrierMode mode;
  unsigned line;
  std::vector<llvm::Value*> operands;  // The id, the threads and the vote, each i32.
};

struct CollectiveCall {
  explicit CollectiveCall(const llvm::CallInst& call);
  llvm::Function* callee;
  NativeKind kind;
  unsigned line;
  std::vector<llvm::Value*> operands;  // The members come first.
  unsigned results;
  MatrixConstants constants = {};
};

struct PerStrandCall {
  explicit PerStrandCall(const llvm::CallInst& call);
  llvm::Function* native;
  StrandTiming timing;
  std::uint32_t line, detail;
  std::vector<llvm::Value*> operands;
  unsigned results;
};

}  // namespace twinwarp::sim::ir
