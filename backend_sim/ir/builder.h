// Emits everything in lifted code besides arithmetic: marks, native calls, cells (allocas) and control flow.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "backend_sim/ir/marks.h"
#include "backend_sim/ir/value.h"

namespace llvm {
class BasicBlock;
class Module;
}  // namespace llvm

namespace twinwarp::sim::ir {

using BlockRef = llvm::BasicBlock*;

enum class AtomicOp { kExchange, kAdd, kAnd, kOr, kXor, kMin, kMax, kIncrement, kDecrement };
enum class Scope { kBlock, kDevice };  // The threads that can observe an atomic or a fence.

struct NamedCollective {
  std::string_view name;
  Collective callee;
  unsigned results;
  NativeKind kind = NativeKind::kSideEffects;
};

struct NamedMatrixNative {
  std::string_view name;
  MatrixNative callee;
  unsigned results;
  NativeKind kind = NativeKind::kMatrix;
};

struct NamedStrandNative {
  std::string_view name;
  StrandNative callee;
  StrandTiming timing = StrandTiming::kAlways;
};

template <class T>
constexpr Scalar scalar_for() {
  if constexpr (std::is_void_v<T>) {
    return {};
  } else if constexpr (std::is_pointer_v<T>) {
    return kPointer;
  } else {
    static_assert(sizeof(T) >= 4, "Calling conventions differ on who extends a narrower argument.");
    if (std::is_floating_point_v<T>) return kF32.with_bits(8 * sizeof(T));
    return std::is_signed_v<T> ? signed_of(8 * sizeof(T)) : unsigned_of(8 * sizeof(T));
  }
}

// Callbacks for the memory operations and collectives that a Builder emits. They may emit code of their own.
class BuilderHooks {
 public:
  virtual ~BuilderHooks() = default;

  // If no hooks do, a matrix load or a texture fetch may take a quicker way that hides its accesses.
  virtual bool watches_accesses() const { return true; }
  // `stored` is empty for a load.
  virtual void before_access(Access /*access*/, Value /*address*/, Scalar /*element*/, unsigned /*count*/,
                             const Values& /*stored*/) {}
  virtual void after_access() {}
  // A vector atomic calls the first for each element, and the second once. Its first element has the vector's size.
  virtual void before_atomic(Space /*space*/, Value /*address*/, unsigned /*bytes*/) {}
  virtual void after_atomics() {}
  // For cp.async. It reads `source_bytes`, and fills the rest.
  virtual void before_async_copy(Value /*to*/, Value /*from*/, unsigned /*bytes*/, Value /*source_bytes*/) {}
  virtual void after_fence(Scope /*scope*/) {}
  virtual void before_collective(NativeKind /*kind*/, Value /*members*/, const Values& /*operands*/) {}
  virtual void after_collective(NativeKind /*kind*/, Value /*members*/) {}
  virtual void before_matrix(NativeKind /*kind*/, const MatrixConstants& /*constants*/, const Values& /*operands*/) {}
};

class Builder {
 public:
  explicit Builder(llvm::Module& module);
  ~Builder();

  llvm::IRBuilderBase& ir();
  llvm::Type* type_of(Scalar type);
  void set_hooks(std::vector<BuilderHooks*> hooks) { hooks_ = std::move(hooks); }
  bool are_accesses_watched() const;
  Natives take_natives() { return std::move(natives_); }

  Value constant(Scalar type, std::uint64_t bits);
  Value u32(std::uint32_t number) { return constant(kU32, number); }
  Value u64(std::uint64_t number) { return constant(kU64, number); }

  // The marks of marks.h.
  void set_line(unsigned line);
  Value block();
  Value context_field(Scalar type, std::size_t offset);
  Value parameter(Scalar type, std::size_t offset);
  Value thread_index();
  Value thread_id(unsigned axis);
  Value block_size(unsigned axis);
  Value canonical_nan(Value value);
  Values load(Access access, Value address, Scalar element, unsigned count);
  void store(Access access, Value address, const Values& elements);
  Value resolve(Space space, Value address, unsigned bytes);
  Value barrier(BarrierMode mode, Value id, Value threads, Value vote, unsigned line);
  Values collective(const NamedCollective& collective, Value members, const Values& operands, unsigned line);
  Values matrix(const NamedMatrixNative& native, const MatrixConstants& constants, const Values& operands,
                unsigned line);
  Value active_mask(unsigned line);
  void yield();
  void note_loop();
  void exit();
  Values call_per_strand(const NamedStrandNative& native, unsigned line, std::uint32_t detail = 0,
                         const Values& operands = {}, unsigned results = 0);

  // Arguments are converted to the C++ function's parameter types. Each name must always denote the same function.
  template <class Result, class... Parameters>
  Value call_native(std::string_view name, NativeKind kind, Result (*function)(Parameters...),
                    std::conditional_t<true, Value, Parameters>... arguments) {
    return call_address(name, kind, Native(function), scalar_for<Result>(),
                        {arguments.to(scalar_for<Parameters>())...});
  }

  // These return the old value.
  Value atomic(AtomicOp op, Value pointer, Value operand, Scope scope);
  Value compare_exchange(Value pointer, Value expected, Value desired, Scope scope);
  void finish_atomics();  // Must follow the atomics of one instruction.
  void fence(Scope scope);
  void note_async_copy(Value to, Value from, unsigned bytes, Value source_bytes);  // Only tells the hooks.

  // A cell is a zero-initialised alloca.
  Value new_cell(Scalar element, std::size_t count = 1);
  Value read_cell(Value cell, Scalar type, std::size_t offset = 0);
  void write_cell(Value cell, Value value, std::size_t offset = 0);

  llvm::Function* declare(std::string_view name, const std::vector<Scalar>& parameters, bool internal);
  Values begin(llvm::Function* function);  // Returns the function's arguments.
  void call(llvm::Function* function, const Values& arguments);
  void leave();

  BlockRef new_block();
  BlockRef current_block();
  bool is_open();  // Whether the current block still lacks a terminator.
  void enter(BlockRef block);
  void jump(BlockRef target);
  void branch(Value condition, BlockRef yes, BlockRef no);
  void choose(Value key, const std::vector<std::pair<std::uint64_t, BlockRef>>& cases, BlockRef otherwise);
  Value merge(Value first, BlockRef from_first, Value second, BlockRef from_second);
  void at_end_of(BlockRef ended, const std::function<void()>& body);  // Inserts code before the block's terminator.
  Value with_slow_path(Value is_usual, Value usual, const std::function<Value()>& rare);
  void when(Value condition, const std::function<void()>& body);

 private:
  struct State;

  llvm::Function* declare_native(std::string_view name, NativeKind kind, Native native, Scalar result,
                                 const std::vector<Scalar>& parameters);
  Value call_address(std::string_view name, NativeKind kind, Native native, Scalar result, const Values& arguments);

  Values wrap(const std::vector<llvm::Value*>& raw, Scalar type);

  std::unique_ptr<State> state_;
  Natives natives_;
  std::vector<BuilderHooks*> hooks_;
};

}  // namespace twinwarp::sim::ir
