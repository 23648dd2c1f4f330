// Natives: the C++ functions that generated code calls.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "backend_sim/abi/invoker.h"

namespace llvm {
class Function;
class Instruction;
}  // namespace llvm

namespace twinwarp::sim::ir {

struct Native {
  Native() = default;
  explicit Native(void* address, Invoker invoke = nullptr) : address(address), invoke(invoke) {}
  template <class Result, class... Parameters>
  explicit Native(Result (*function)(Parameters...))
      : Native(reinterpret_cast<void*>(function), invoker_for(function)) {}

  void* address = nullptr;
  Invoker invoke = nullptr;  // Null unless lifted code calls the native itself.
};

// The natives that some code declares, by symbol.
using Natives = std::map<std::string, Native>;

// What the schedules may assume about a native. It is kept as an attribute of the declaration, so names mean nothing.
enum class NativeKind {
  kPure,             // Reads and writes no memory.
  kSideEffects,      // Nothing is known. It runs once for each thread.
  kPoll,             // Only observes what other threads do.
  kClock,            // Returns the time.
  kAtomic,           // Atomically updates its first argument, a pointer from Mark::kResolve.
  kFault,            // Ends the launch. Only the line table can say where.
  kInstrumentation,  // Has no effect that the kernel can see.

  // Collectives that are a MatrixNative.
  kMatrix,
  kMatrixLoad,        // It reads global memory.
  kSharedMatrixLoad,  // It may read shared memory.
  kMatrixInstrumentation,

  // Collectives with a vector form.
  kWarpSync,  // No operands and no results.
  kShuffle,   // Operands: the value, and the source lane.
  kBallot,
  kReduceAdd,
  kReduceAnd,
  kReduceOr,
  kReduceXor,
  kReduceUnsignedMax,
};

constexpr bool is_matrix(NativeKind kind) { return kind >= NativeKind::kMatrix && kind < NativeKind::kWarpSync; }
constexpr bool has_vector_form(NativeKind kind) { return kind >= NativeKind::kWarpSync; }

void set_native_kind(llvm::Function& declaration, NativeKind kind);

// Empty for marks, intrinsics, lifted functions, and the functions that a schedule declares.
std::optional<NativeKind> native_kind(const llvm::Function& function);
// The callee's kind, if the instruction is a call.
std::optional<NativeKind> native_kind(const llvm::Instruction& instruction);

}  // namespace twinwarp::sim::ir
