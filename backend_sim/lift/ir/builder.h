// Everything that lifted code does besides arithmetic: marks, native calls, private cells and control flow.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "backend_sim/lift/ir/value.h"
#include "backend_sim/lift/lift.h"
#include "backend_sim/lift/marks.h"

namespace llvm {
class BasicBlock;
}

namespace twinwarp::sim {

using Block = llvm::BasicBlock*;

enum class Purity { kPure, kImpure };
enum class AtomicOp { kExchange, kAdd, kAnd, kOr, kXor, kMin, kMax, kIncrement, kDecrement };
enum class Reach { kBlock, kDevice };  // Who else can see the memory.

struct NamedCollective {
  std::string_view name;
  Collective meaning;
  unsigned results;
};

template <class T>
constexpr Scalar scalar_of() {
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

// Is told of all that lifted code does to memory.
class MemoryObserver {
 public:
  virtual void before_access(Access access, Value address, Scalar element, unsigned count, const Values& stored) = 0;
  virtual void after_access() = 0;
  virtual void before_atomic(Space space, Value address, unsigned bytes) = 0;
  virtual void after_atomics() = 0;  // For whoever has emitted them to call.
  virtual void at_fence(Reach reach) = 0;

 protected:
  ~MemoryObserver() = default;
};

class Builder {
 public:
  explicit Builder(llvm::Module& module);
  ~Builder();

  llvm::IRBuilderBase& ir();
  llvm::Type* type_of(Scalar type);
  MemoryObserver* observer() const { return observer_; }
  void set_observer(MemoryObserver* observer) { observer_ = observer; }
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
  Value active_mask(unsigned line);
  void yield();
  void note_loop();
  void exit();

  // Arguments are converted to the C++ function's parameter types. A name belongs to one function.
  template <class Result, class... Parameters>
  Value call_native(std::string_view name, Purity purity, Result (*function)(Parameters...),
                    std::conditional_t<true, Value, Parameters>... arguments) {
    return call_address(name, purity, reinterpret_cast<void*>(function), scalar_of<Result>(),
                        {arguments.to(scalar_of<Parameters>())...});
  }

  // Each gives the old value.
  Value atomic(AtomicOp op, Value pointer, Value operand, Reach reach);
  Value compare_exchange(Value pointer, Value expected, Value desired, Reach reach);
  void fence(Reach reach);

  // Cells are private to a call of the function, and start as zero.
  Value new_cell(Scalar element, std::size_t count = 1);
  Value read_cell(Value cell, Scalar type, std::size_t offset = 0);
  void write_cell(Value cell, Value value, std::size_t offset = 0);

  llvm::Function* declare(std::string_view name, const std::vector<Scalar>& parameters, bool internal);
  Values begin(llvm::Function* function);  // Gives its arguments.
  void call(llvm::Function* function, const Values& arguments);
  void leave();

  Block new_block();
  Block current_block();
  bool is_open();  // The current block has not ended.
  void enter(Block block);
  void jump(Block target);
  void branch(Value condition, Block yes, Block no);
  void choose(Value key, const std::vector<std::pair<std::uint64_t, Block>>& cases, Block otherwise);
  Value merge(Value first, Block from_first, Value second, Block from_second);
  void at_end_of(Block ended, const std::function<void()>& body);  // Adds code just before its last jump.
  Value replace_unless(Value is_right, Value usual, const std::function<Value()>& rare);
  void when(Value condition, const std::function<void()>& body);

 private:
  struct State;

  llvm::Function* declare_native(std::string_view name, void* address, Scalar result,
                                 const std::vector<Scalar>& parameters);
  Value call_address(std::string_view name, Purity purity, void* address, Scalar result, const Values& arguments);
  Values wrap(const std::vector<llvm::Value*>& raw, Scalar type);

  std::unique_ptr<State> state_;
  Natives natives_;
  MemoryObserver* observer_ = nullptr;
};

}  // namespace twinwarp::sim
