#include <algorithm>

#include "backend_sim/bytecode/machine.h"
#include "backend_sim/bytecode/program.h"
#include "support/round_up.h"

namespace twinwarp::sim::bytecode {
namespace {

const Op* start(Machine& machine, const Program& program, std::uint32_t first_thread) {
  const std::uint32_t* size = machine.block.block_size;
  const std::uint32_t threads = std::min(size[0] * size[1] * size[2] - first_thread, kWarpSize);
  machine.mask = ~0U >> (kWarpSize - threads);
  *machine.strand = {.first_thread = first_thread, .lanes = machine.mask};
  machine.positions->top = 0;
  machine.positions->waiting[0] = {Positions::kEnd, 0};
  return machine.ops + program.entry;
}

// A strand that was split off has no lanes at the wait.
const Op* resume(Machine& machine) {
  machine.mask = machine.strand->active;
  return machine.mask != 0 ? machine.ops + machine.positions->resumption : take_earliest(machine);
}

}  // namespace

const Op* take_earliest(Machine& machine) {
  for (Positions& positions = *machine.positions; positions.top != 0;) {
    const Positions::Waiting next = positions.waiting[positions.top--];
    machine.mask = next.lanes & machine.strand->lanes;
    if (machine.mask != 0) return machine.ops + (next.position & ~Positions::kReturnFlag);
  }
  machine.strand->site = Strand::kFinished;
  return nullptr;
}

std::uint32_t frame_bytes(std::uint32_t control_offset, std::uint32_t register_bytes) {
  return control_offset + sizeof(Positions) + round_up(register_bytes, alignof(Strand));
}

std::uint32_t interpret(const Program& program, const ExecutionPlan& plan, BlockContext& block, Strand* first,
                        std::uint32_t first_thread, std::uint32_t count, bool is_starting) {
  Machine machine{.block = block,
                  .ops = program.ops.data(),
                  .lists = program.lists.data(),
                  .natives = program.natives.data(),
                  .sites = plan.sites.data()};
  machine.stop_if_asked();
  for (std::uint32_t i = 0; i < count; ++i) {
    std::byte* frame = reinterpret_cast<std::byte*>(first) + std::size_t{i} * plan.frame_bytes;
    machine.strand = reinterpret_cast<Strand*>(frame);
    if (!is_starting && machine.strand->site == Strand::kFinished) continue;
    block.interpreted_positions = machine.positions = reinterpret_cast<Positions*>(frame + program.control_offset);
    machine.registers = frame + program.control_offset + sizeof(Positions);
    const Op* op = is_starting ? start(machine, program, first_thread + i * kWarpSize) : resume(machine);
    for (; op != nullptr; op = op->run(op, machine)) block.interpreted_op = op;
  }
  block.interpreted_op = nullptr;
  return machine.outcome;
}

CallStack call_stack_of(const Program& program, const BlockContext& block) {
  CallStack stack = {block.interpreted_op};
  if (block.interpreted_op == nullptr) return stack;
  const Positions& positions = *block.interpreted_positions;
  for (std::uint32_t i = positions.top, depth = 1; i != 0 && depth < stack.size(); --i) {
    const std::uint32_t position = positions.waiting[i].position;
    if ((position & Positions::kReturnFlag) != 0) stack[depth++] = &program.ops[position - Positions::kReturnFlag - 1];
  }
  return stack;
}

}  // namespace twinwarp::sim::bytecode
