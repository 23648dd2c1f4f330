// A function's registers. Straight code passes values on directly, and only a register that is read across a label
// gets a cell, which leaves little for SROA to do.
#pragma once

#include <vector>

#include "backend_sim/lift/ir/builder.h"

namespace twinwarp::sim {

class Registers {
 public:
  using Id = std::uint32_t;

  explicit Registers(Builder& builder) : builder_(builder) {}

  Id add(unsigned count);  // Gives the first of that many new registers.

  // It has only one writer, so if that writes a constant, reads after any label see the constant.
  void keep_constant(Id id) { registers_[id].keeps_constant = true; }

  // A register is always read and written at one width.
  Value read(Id id, Scalar type);

  // An instruction's writes take effect together, by one of the commits.
  void write(Id id, Value value) { pending_.push_back({id, value}); }
  void commit();
  void commit_if(Value guard);
  // Call it in the block that ran the instruction. `skipped` is the one that branched around that, to `next`.
  void commit_at_join(Block skipped, Block next);

  void leave_block();  // Before a block ends in a way that may lead to a label.
  void enter_label();
  void finish();

 private:
  struct Register {
    Value latest;
    std::uint32_t epoch = 0;  // `latest` holds while this is the current one.
    bool is_dirty = false, keeps_constant = false, is_constant = false;
    Value cell;
    Scalar cell_type;
  };
  struct Write {
    Id id;
    Value value;
    Block block = nullptr;
  };

  Builder& builder_;
  std::vector<Register> registers_;
  std::vector<Write> pending_, outgoing_;
  std::vector<Id> dirty_;
  std::uint32_t epoch_ = 1;
};

}  // namespace twinwarp::sim
