// A function's registers. Straight-line code forwards values directly, and only a register that is read across a label
// gets a cell. That leaves little work for SROA.
#pragma once

#include <vector>

#include "backend_sim/lift/vocabulary.h"

namespace twinwarp::sim::lift {

class Registers {
 public:
  using Id = std::uint32_t;

  explicit Registers(Builder& builder) : builder_(builder) {}

  Id add(unsigned count);  // Allocates consecutive registers, and returns the first.

  // For a register with a single definition: if that is a constant, reads after any label still see a constant.
  void keep_constant(Id id) { registers_[id].keeps_constant = true; }

  // A register is always read and written at one width.
  Value read(Id id, Scalar type);

  // An instruction's writes take effect together, at the next commit.
  void write(Id id, Value value) { pending_.push_back({id, value}); }
  void commit();
  void commit_if(Value guard);
  // Call this in the block that ran the instruction. `skipped` is the block that branches around it, to `next`.
  void commit_at_join(BlockRef skipped, BlockRef next);

  void leave_block();  // Call this before a terminator that may lead to a label.
  void enter_label();
  void finish();

 private:
  struct Register {
    Value latest;
    std::uint32_t epoch = 0;  // `latest` is valid while this equals the current epoch.
    bool is_dirty = false, keeps_constant = false, is_constant = false;
    Value cell;
    Scalar cell_type;
  };
  struct Write {
    Id id;
    Value value;
    BlockRef block = nullptr;
  };

  Builder& builder_;
  std::vector<Register> registers_;
  std::vector<Write> pending_, outgoing_;
  std::vector<Id> dirty_;
  std::uint32_t epoch_ = 1;
};

}  // namespace twinwarp::sim::lift
