// A line table of a cubin: DWARF 2's, with NVIDIA's opcode for inlining.
#pragma once

#include <vector>

#include "core/system/elf_file.h"

namespace twinwarp::internal::binary {

struct LineTable {
  struct Row {
    std::uint64_t address = 0, file = 1, line = 1;
    std::uint64_t caller = 0;  // The row that it is inlined at, counted from 1 in its sequence. 0 if it is not inlined.
  };

  std::vector<std::string> files;           // Numbered from 1.
  std::vector<std::vector<Row>> sequences;  // One for each function, in order of address.
};

// Reads the section's first unit. Throws if it is malformed.
LineTable read_line_table(const system::ElfFile& cubin, std::string_view section);

}  // namespace twinwarp::internal::binary
