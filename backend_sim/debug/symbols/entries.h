// A tree of DWARF's debugging information entries, and its encoding.
#pragma once

#include <llvm/BinaryFormat/Dwarf.h>

#include <string>
#include <variant>
#include <vector>

namespace twinwarp::sim::debug {

namespace dwarf = llvm::dwarf;

struct Entry {
  struct Fixed {
    dwarf::Form form;  // DW_FORM_addr, DW_FORM_flag, or a DW_FORM_data.
    std::uint64_t value;
  };
  struct Reference {
    std::uint64_t id;
  };
  struct Block {
    std::string bytes;
  };
  struct Range {
    std::uint64_t begin, end;
    std::string expression;  // In a location list.
  };
  // Ranges are a location list, unless the attribute is DW_AT_ranges.
  using Value = std::variant<Fixed, std::uint64_t, std::int64_t, std::string, Reference, Block, std::vector<Range>>;

  template <class Given>
  Entry& add(dwarf::Attribute name, Given&& value) {
    attributes.emplace_back(name, std::forward<Given>(value));
    return *this;
  }
  Entry& add_number(dwarf::Attribute name, std::uint64_t number) { return add(name, number); }
  Entry& add_flag(dwarf::Attribute name) { return add(name, Fixed{dwarf::DW_FORM_flag, 1}); }
  Entry& add_range(std::uint64_t begin, std::uint64_t end) {
    return add(dwarf::DW_AT_low_pc, Fixed{dwarf::DW_FORM_addr, begin})
        .add(dwarf::DW_AT_high_pc, Fixed{dwarf::DW_FORM_addr, end});
  }
  Entry& add_child(dwarf::Tag child, std::uint64_t child_id = 0) {
    return children.emplace_back(Entry{child, child_id});
  }

  dwarf::Tag tag;
  std::uint64_t id = 0;  // Unique, if a Reference names it. A Reference to no entry is left out.
  std::vector<std::pair<dwarf::Attribute, Value>> attributes;
  std::vector<Entry> children;
};

struct EntrySections {
  std::string info, abbreviations, locations, ranges;
};

// As one unit of DWARF 4, whose root must have a DW_AT_low_pc of 0.
EntrySections encode_entries(const Entry& root);

}  // namespace twinwarp::sim::debug
