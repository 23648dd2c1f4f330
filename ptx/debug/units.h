// A module's `.section` data, which is DWARF, assembled into bytes. The parser skips it, and only tools read it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/parser/outline.h"
#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

struct DebugSection {
  // A field for the address of a variable, a function or a label in code. Its bytes hold the addend.
  struct Reference {
    std::size_t offset = 0, size = 0;
    std::string symbol;
  };

  std::string bytes;
  std::vector<Reference> references;
};

// The debug sections of one compiled module. Offsets into sections are filled in.
struct DebugUnit {
  struct Place {
    std::string section;
    std::size_t offset = 0;
  };

  // The callee's symbol, or "" if the sections lack it.
  std::string_view name_of(const InlinedCall& call) const;

  std::map<std::string, DebugSection, std::less<>> sections;  // By name: ".debug_info".
  std::map<std::string, Place, std::less<>> labels;
  std::map<std::uint32_t, std::string> files;  // The sections name a file by its number here.
  // The functions whose labels the sections name. With no list, all of the module's.
  std::optional<std::set<std::string, std::less<>>> functions;
};

// The module's own sections, which name its inlined functions. Throws ParseError.
DebugUnit read_own_debug_unit(std::string_view text);

// The units of the modules that were linked into this one. Throws ParseError.
std::vector<DebugUnit> read_linked_debug_units(std::string_view text);

// ptxas takes only one unit, and none that names a dropped function. So a linked module keeps its inputs' units as
// comments. This returns those for one input, of which `functions` are linked.
std::string linked_debug_units_of(std::string_view text, const Outline& outline,
                                  const std::set<std::string_view>& functions);

}  // namespace twinwarp::ptx
