#include "backend_sim/lift/registers.h"

#include <utility>

namespace twinwarp::sim::lift {

Registers::Id Registers::add(unsigned count) {
  registers_.resize(registers_.size() + count);
  return registers_.size() - count;
}

Value Registers::read(Id id, Scalar type) {
  Register& reg = registers_[id];
  if (reg.epoch == epoch_ || reg.is_constant) return reg.latest.as(type);
  if (!reg.cell.exists()) {
    reg.cell = builder_.new_cell(type);
    reg.cell_type = type;
  }
  return builder_.read_cell(reg.cell, reg.cell_type).as(type);
}

void Registers::commit() {
  for (const Write& write : pending_) {
    Register& reg = registers_[write.id];
    reg.latest = write.value;
    reg.epoch = epoch_;
    reg.is_constant = reg.keeps_constant && write.value.bits().known();
    if (!std::exchange(reg.is_dirty, true)) dirty_.push_back(write.id);
  }
  pending_.clear();
}

void Registers::commit_if(Value guard) {
  for (Write& write : pending_) write.value = select(guard, write.value, read(write.id, write.value.type()));
  commit();
}

void Registers::commit_at_join(BlockRef skipped, BlockRef next) {
  const BlockRef ran = builder_.current_block();
  builder_.jump(next);
  builder_.enter(next);
  Values old;
  builder_.at_end_of(skipped, [&] {
    for (const Write& write : pending_) old.push_back(read(write.id, write.value.type()));
  });
  for (std::size_t i = 0; i < old.size(); ++i)
    pending_[i].value = builder_.merge(pending_[i].value, ran, old[i], skipped);
  commit();
}

void Registers::leave_block() {
  for (const Id id : dirty_) {
    registers_[id].is_dirty = false;
    outgoing_.push_back({id, registers_[id].latest, builder_.current_block()});
  }
  dirty_.clear();
}

void Registers::enter_label() { ++epoch_; }

void Registers::finish() {
  for (const Write& write : outgoing_) {
    const Register& reg = registers_[write.id];
    if (!reg.cell.exists()) continue;
    builder_.at_end_of(write.block, [&] { builder_.write_cell(reg.cell, write.value.as(reg.cell_type)); });
  }
}

}  // namespace twinwarp::sim::lift
