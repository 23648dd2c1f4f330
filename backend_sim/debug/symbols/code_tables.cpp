#include "backend_sim/debug/symbols/code_tables.h"

#include "backend_sim/debug/symbols/byte_writer.h"
#include "backend_sim/debug/symbols/entries.h"

namespace twinwarp::sim::debug {
namespace {

ByteWriter line_table_header(const ProgramMap& program) {
  constexpr std::uint8_t kOperandCounts[] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
  ByteWriter header;
  header.u8(1).u8(1).u8(1);  // An instruction's least length and its operations, and each row is a statement.
  header.u8(0).u8(1);        // The range of special opcodes, which are not used.
  header.u8(std::size(kOperandCounts) + 1).raw(kOperandCounts);
  header.u8(0);  // No folders.
  for (const std::string& path : program.files) header.text(path.empty() || path[0] == 0 ? "?" : path).fixed(0, 3);
  return header.u8(0);
}

void add_rows(ByteWriter& out, const ProgramMap& program, const FunctionMap& function, const Placement& placement) {
  const auto move_to = [&](SlotId slot) {
    out.u8(0).uleb(9).u8(dwarf::DW_LNE_set_address).fixed(placement.of_slot(slot), 8);
  };
  std::int64_t line = 1;
  for (SlotId id = function.entry; id < function.end; ++id) {
    const Slot& slot = program.slots[id];
    if (!slot.starts_row) continue;
    move_to(id);
    out.u8(dwarf::DW_LNS_set_file).uleb(slot.source.file).u8(dwarf::DW_LNS_advance_line).sleb(slot.source.line - line);
    if (id == function.body) out.u8(dwarf::DW_LNS_set_prologue_end);
    if (!slot.is_statement) out.u8(dwarf::DW_LNS_negate_stmt);
    out.u8(dwarf::DW_LNS_copy);
    if (!slot.is_statement) out.u8(dwarf::DW_LNS_negate_stmt);
    line = slot.source.line;
  }
  move_to(function.end);
  out.u8(0).uleb(1).u8(dwarf::DW_LNE_end_sequence);
}

void add_frame_record(ByteWriter& out, ByteWriter record) {
  while ((record.bytes.size() + 4) % 8 != 0) record.u8(dwarf::DW_CFA_nop);
  out.with_length(record);
}

}  // namespace

std::string encode_code(const ProgramMap& program) {
  std::vector<cpu::puppet::SlotCode> code;
  code.reserve(program.slots.size());
  for (std::int64_t slot = 0; slot < std::ssize(program.slots); ++slot)
    code.push_back(cpu::puppet::slot_code((kAdvanceSlot - slot) * std::int64_t{cpu::puppet::kSlotBytes}));
  code[kAdvanceSlot] = cpu::puppet::kAdvance;
  code[kEnterSlot] = cpu::puppet::kEnter;
  code[kExitEntry] = cpu::puppet::kFunctionEntry;
  for (const auto& [index, function] : program.functions) code[function.entry] = cpu::puppet::kFunctionEntry;
  return {reinterpret_cast<const char*>(code.data()), Placement::code_bytes(program)};
}

std::string encode_line_table(const ProgramMap& program, const Placement& placement) {
  ByteWriter table;
  table.fixed(4, 2).with_length(line_table_header(program));
  for (const auto& [index, function] : program.functions) {
    if (program.slots[function.entry].source.line != 0) add_rows(table, program, function, placement);
  }
  return ByteWriter().with_length(table).bytes;
}

std::string encode_frame_table(const ProgramMap& program, const Placement& placement) {
  ByteWriter table;
  add_frame_record(table, ByteWriter()
                              .fixed(dwarf::DW_CIE_ID, 4)
                              .u8(1)
                              .text("")
                              .uleb(1)
                              .sleb(-8)
                              .u8(cpu::puppet::kReturnAddressColumn)
                              .raw(cpu::puppet::kFrameRules));
  const auto record_of = [&](SlotId begin, SlotId end) {
    const std::uint64_t start = placement.of_slot(begin);
    return ByteWriter().fixed(0, 4).fixed(start, 8).fixed(placement.of_slot(end) - start, 8);
  };
  const auto add_function = [&](SlotId begin, SlotId end, bool is_outermost) {
    ByteWriter record = record_of(begin, end);
    if (is_outermost) record.raw(cpu::puppet::kOutermostRules);
    add_frame_record(table, record.raw(cpu::puppet::kEntryRules));
  };
  add_frame_record(table, record_of(kAdvanceSlot, kEnterSlot));
  add_function(kExitEntry, kSpareSlot, /*is_outermost=*/true);
  for (const auto& [index, function] : program.functions)
    add_function(function.entry, function.end, function.is_kernel);
  return table.bytes;
}

}  // namespace twinwarp::sim::debug
