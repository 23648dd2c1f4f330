#include "core/binary/line_table.h"

#include <filesystem>
#include <utility>

namespace twinwarp::internal::binary {
namespace {

class LineReader {
 public:
  LineReader(const system::ElfFile& elf, std::string_view bytes) : elf_(elf), rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }

  LineReader part(std::uint64_t bytes) {
    const LineReader part(elf_, elf_.slice(rest_, 0, bytes));
    rest_.remove_prefix(bytes);
    return part;
  }

  template <typename T>
  T fixed() {
    return elf_.read<T>(part(sizeof(T)).rest_, 0);
  }

  // LEB128.
  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return is_signed && (byte & 0x40) != 0 ? value | ~std::uint64_t{0x7f} << shift : value;
    }
    system::throw_corrupt_input("a line table");
  }

  std::string_view text() {
    const std::string_view text = part(rest_.find('\0')).rest_;
    part(1);
    return text;
  }

 private:
  const system::ElfFile& elf_;
  std::string_view rest_;
};

struct LineHeader {
  std::uint8_t address_step;
  std::int8_t line_base;
  std::uint8_t line_range;
  std::vector<std::uint8_t> operand_counts;  // Of the standard opcodes, from 1.
};

LineHeader read_line_header(LineReader in, std::vector<std::string>& files) {
  LineHeader header{.address_step = in.fixed<std::uint8_t>()};
  in.fixed<std::uint8_t>();  // Whether rows are statements.
  header.line_base = in.fixed<std::int8_t>();
  header.line_range = in.fixed<std::uint8_t>();
  for (unsigned first_special = in.fixed<std::uint8_t>(); header.operand_counts.size() + 1 < first_special;)
    header.operand_counts.push_back(in.fixed<std::uint8_t>());
  std::vector<std::filesystem::path> folders(1);
  for (std::string_view folder; !(folder = in.text()).empty();) folders.emplace_back(folder);
  for (std::string_view name; !(name = in.text()).empty();) {
    const std::uint64_t folder = in.number();
    in.number();  // The time and the size.
    in.number();
    if (folder >= folders.size()) system::throw_corrupt_input("a line table");
    files.push_back(folders[folder] / name);
  }
  if (header.line_range == 0) system::throw_corrupt_input("a line table");
  return header;
}

enum LineOpcode { kExtended, kCopyRow, kAdvanceAddress, kAdvanceLine, kSetFile, kAddConstant = 8, kAddFixed };
enum ExtendedLineOpcode { kEndSequence = 1, kSetAddress, kSetCaller = 0x90 };

}  // namespace

LineTable read_line_table(const system::ElfFile& cubin, std::string_view section) {
  LineReader whole(cubin, cubin.contents(section)), in = whole.part(whole.fixed<std::uint32_t>());
  if (in.fixed<std::uint16_t>() > 3) system::throw_corrupt_input("a line table");
  LineTable table;
  const LineHeader header = read_line_header(in.part(in.fixed<std::uint32_t>()), table.files);
  const unsigned first_special = header.operand_counts.size() + 1;
  std::vector<LineTable::Row> rows;
  LineTable::Row row;
  const auto advance = [&](std::uint64_t steps) { row.address += steps * header.address_step; };
  while (!in.at_end()) {
    const unsigned opcode = in.fixed<std::uint8_t>();
    if (opcode >= first_special) {
      advance((opcode - first_special) / header.line_range);
      row.line += header.line_base + static_cast<int>((opcode - first_special) % header.line_range);
      rows.push_back(row);
    } else if (opcode == kExtended) {
      LineReader operands = in.part(in.number());
      const unsigned extended = operands.fixed<std::uint8_t>();
      if (extended == kSetAddress) row.address = operands.fixed<std::uint64_t>();
      if (extended == kSetCaller) row.caller = operands.number();
      if (extended != kEndSequence) continue;
      table.sequences.push_back(std::exchange(rows, {}));
      row = {};
    } else if (opcode == kCopyRow) {
      rows.push_back(row);
    } else if (opcode == kAdvanceAddress || opcode == kAddConstant) {
      advance(opcode == kAddConstant ? (255 - first_special) / header.line_range : in.number());
    } else if (opcode == kAddFixed) {
      row.address += in.fixed<std::uint16_t>();
    } else if (opcode == kAdvanceLine) {
      row.line += in.number(/*is_signed=*/true);
    } else if (opcode == kSetFile) {
      row.file = in.number();
    } else {
      for (unsigned skipped = 0; skipped < header.operand_counts[opcode - 1]; ++skipped) in.number();
    }
  }
  return table;
}

}  // namespace twinwarp::internal::binary
