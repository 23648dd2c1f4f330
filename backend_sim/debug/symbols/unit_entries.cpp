#include "backend_sim/debug/symbols/unit_entries.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Demangle/Demangle.h>

#include "backend_sim/debug/symbols/locations.h"

namespace twinwarp::sim::debug {
namespace {

constexpr unsigned kMaxEntryDepth = 500;
constexpr unsigned kOffsetBits = 40;

// A puppet returns a result in one register, or by its address. The ABI splits those in between by their fields.
bool can_return_as_abi(const FunctionMap& function) {
  const std::uint32_t bytes = function.frame.result_bytes;
  return bytes != 0 && (bytes <= 8 || bytes > 16);
}

// Numba encodes its settings in ABI tags, of which the first is a version.
bool is_from_numba(const char* symbol) {
  return symbol != nullptr && llvm::demangle(symbol).find("[abi:v") != std::string::npos;
}

// nvcc mangles the names of scoped enumerators, and of some types.
std::string plain_name(std::string_view name, dwarf::Tag tag) {
  const std::string plain = name.starts_with("_Z") ? llvm::demangle(name) : std::string(name);
  const std::size_t scope = tag == dwarf::DW_TAG_enumerator ? plain.rfind("::") : std::string::npos;
  return scope != std::string::npos ? plain.substr(scope + 2) : plain;
}

class UnitTranslator {
 public:
  UnitTranslator(ProgramMap& program, std::size_t unit, const Placement& placement,
                 std::set<const FunctionMap*>& described)
      : program_(program),
        unit_(unit),
        placement_(placement),
        locations_(program, unit, placement),
        described_(described) {}

  void run(Entry& root) {
    llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
    for (const char* name : {".debug_info", ".debug_abbrev", ".debug_loc", ".debug_ranges", ".debug_str"}) {
      const auto section = program_.units[unit_].sections.find(name);
      if (section != program_.units[unit_].sections.end())
        sections[name + 1] = llvm::MemoryBuffer::getMemBufferCopy(locations_.relocate(section->second));
    }
    const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
    const auto context = llvm::DWARFContext::create(sections, sizeof(std::uint64_t), true, ignore, ignore);
    for (const std::unique_ptr<llvm::DWARFUnit>& unit : context->compile_units()) {
      if (unit->getAddressByteSize() != sizeof(std::uint64_t)) continue;
      if (const llvm::DWARFDie top = unit->getUnitDIE(/*ExtractUnitDIEOnly=*/false))
        add_children(top, root, nullptr, 0);
    }
  }

 private:
  std::uint64_t id_of(std::uint64_t offset) const { return (unit_ + 1) << kOffsetBits | offset; }

  void add_children(const llvm::DWARFDie& from, Entry& to, FunctionMap* function, unsigned depth) {
    if (depth == kMaxEntryDepth) return;
    for (llvm::DWARFDie child = from.getFirstChild(); child && !child.isNULL(); child = child.getSibling())
      add_entry(child, to, function, depth);
  }

  void add_entry(const llvm::DWARFDie& from, Entry& parent, FunctionMap* function, unsigned depth) {
    Entry entry{from.getTag(), id_of(from.getOffset())};
    if (entry.tag == dwarf::DW_TAG_subprogram) {
      function = add_function_code(from, entry);
    } else if (entry.tag == dwarf::DW_TAG_inlined_subroutine || entry.tag == dwarf::DW_TAG_lexical_block) {
      const bool has_code = add_code_ranges(from, entry, function);
      if (entry.tag == dwarf::DW_TAG_inlined_subroutine && (!has_code || is_builtin(from))) return;
    }
    for (const llvm::DWARFAttribute& attribute : from.attributes()) add_attribute(from, attribute, entry, function);
    add_children(from, entry, function, depth + 1);
    parent.children.push_back(std::move(entry));
  }

  FunctionMap* add_function_code(const llvm::DWARFDie& from, Entry& entry) {
    const auto start = locations_.label_at(dwarf::toAddress(from.find(dwarf::DW_AT_low_pc), 0));
    if (!start || !described_.insert(start->function).second) return nullptr;
    const FunctionMap& function = *start->function;
    entry.add_range(placement_.of_slot(function.entry), placement_.of_slot(function.end));

    if (!can_return_as_abi(function)) entry.add_number(dwarf::DW_AT_calling_convention, dwarf::DW_CC_nocall);
    return start->function;
  }

  std::optional<Entry::Range> range_of(const llvm::DWARFAddressRange& range, const FunctionMap* function) const {
    const auto begin = locations_.label_at(range.LowPC), end = locations_.label_at(range.HighPC);
    if (!begin || !end || begin->function != function || end->function != function || begin->slot >= end->slot)
      return std::nullopt;
    return Entry::Range{placement_.of_slot(begin->slot), placement_.of_slot(end->slot)};
  }

  bool add_code_ranges(const llvm::DWARFDie& from, Entry& entry, const FunctionMap* function) const {
    std::vector<Entry::Range> ranges;
    for (const auto& range :
         llvm::expectedToOptional(from.getAddressRanges()).value_or(llvm::DWARFAddressRangesVector())) {
      if (auto translated = range_of(range, function)) ranges.push_back(std::move(*translated));
    }
    if (ranges.size() == 1) entry.add_range(ranges[0].begin, ranges[0].end);
    if (ranges.size() > 1) entry.add(dwarf::DW_AT_ranges, ranges);
    return !ranges.empty();
  }

  std::uint32_t file_of(std::uint64_t number) const {
    const auto& files = program_.units[unit_].files;
    const auto file = files.find(number);
    return file != files.end() ? program_.file_number(file->second) : 0;
  }

  bool is_builtin(const llvm::DWARFDie& inlined) const {
    const std::uint32_t file = file_of(dwarf::toUnsigned(inlined.findRecursively(dwarf::DW_AT_decl_file), 0));
    return file != 0 && program_.is_builtin(file);
  }

  void add_attribute(const llvm::DWARFDie& from, const llvm::DWARFAttribute& attribute, Entry& entry,
                     FunctionMap* function) const {
    switch (attribute.Attr) {
      case dwarf::DW_AT_low_pc:
      case dwarf::DW_AT_high_pc:
      case dwarf::DW_AT_ranges:
      case dwarf::DW_AT_frame_base:
      case dwarf::DW_AT_calling_convention:
      case dwarf::DW_AT_address_class:
      case dwarf::DW_AT_sibling:
        return;
      case dwarf::DW_AT_location:
        return add_location(from, entry, function);
      case dwarf::DW_AT_decl_file:
      case dwarf::DW_AT_call_file:
        return void(entry.add_number(attribute.Attr, file_of(dwarf::toUnsigned(attribute.Value, 0))));
      case dwarf::DW_AT_name:
        return void(entry.add(attribute.Attr, plain_name(dwarf::toStringRef(attribute.Value), entry.tag)));
      case dwarf::DW_AT_external:  // A device variable must hide the host's of the same name.
        if (entry.tag == dwarf::DW_TAG_variable) return;
        break;
      case dwarf::DW_AT_linkage_name:
      case dwarf::DW_AT_MIPS_linkage_name:
        if (entry.tag == dwarf::DW_TAG_variable) return;
        if (is_readable_symbol(dwarf::toStringRef(attribute.Value))) break;
        // With no symbol at all, gdb would make one up from the parameters' types.
        return void(
            entry.add(attribute.Attr, std::string(dwarf::toStringRef(from.findRecursively(dwarf::DW_AT_name)))));
      case dwarf::DW_AT_type:  // Numba gives a function the type of its hidden first parameter.
        if (entry.tag == dwarf::DW_TAG_subprogram && is_from_numba(from.getLinkageName())) return;
        break;
      default:
        break;
    }
    copy_attribute(from, attribute, entry);
  }

  void add_location(const llvm::DWARFDie& from, Entry& entry, FunctionMap* function) const {
    std::vector<Entry::Range> list;
    std::uint32_t selector = 0;
    const auto locations = llvm::expectedToOptional(from.getLocations(dwarf::DW_AT_location))
                               .value_or(llvm::DWARFLocationExpressionsVector());
    const bool moves =
        std::ranges::all_of(locations, [](const auto& each) { return UnitLocations::is_simple(each.Expr); });
    for (const llvm::DWARFLocationExpression& location : locations) {
      if (!location.Range) {
        const std::string expression = locations_.translate(location.Expr, function);
        if (!expression.empty()) entry.add(dwarf::DW_AT_location, Entry::Block{expression});
        return;
      }
      std::optional<Entry::Range> range = range_of(*location.Range, function);
      const auto begin = locations_.label_at(location.Range->LowPC), end = locations_.label_at(location.Range->HighPC);
      if (!range || !begin || !end) continue;
      range->expression = moves ? UnitLocations::translate_move(location.Expr, *begin, *end, selector)
                                : locations_.translate(location.Expr, function);
      if (!range->expression.empty()) list.push_back(std::move(*range));
    }
    if (!list.empty()) entry.add(dwarf::DW_AT_location, std::move(list));
  }

  // It leaves out an address, or an offset into another section.
  void copy_attribute(const llvm::DWARFDie& from, const llvm::DWARFAttribute& attribute, Entry& entry) const {
    const llvm::DWARFFormValue& value = attribute.Value;
    const auto add = [&](auto copy) { entry.add(attribute.Attr, std::move(copy)); };
    switch (value.getForm()) {
      case dwarf::DW_FORM_data1:
      case dwarf::DW_FORM_data2:
      case dwarf::DW_FORM_data4:
      case dwarf::DW_FORM_data8:
        return add(Entry::Fixed{value.getForm(), value.getRawUValue()});
      case dwarf::DW_FORM_flag:
      case dwarf::DW_FORM_flag_present:
        return add(Entry::Fixed{dwarf::DW_FORM_flag, value.getRawUValue()});
      case dwarf::DW_FORM_udata:
        return add(value.getRawUValue());
      case dwarf::DW_FORM_sdata:
      case dwarf::DW_FORM_implicit_const:
        return add(static_cast<std::int64_t>(value.getRawUValue()));
      default:
        break;
    }
    if (const auto offset = value.getAsRelativeReference())
      return add(Entry::Reference{id_of(from.getDwarfUnit()->getOffset() + *offset)});
    if (const auto offset = value.getAsDebugInfoReference()) return add(Entry::Reference{id_of(*offset)});
    if (const auto block = value.getAsBlock()) return add(Entry::Block{{block->begin(), block->end()}});
    if (const auto text = dwarf::toString(value)) add(std::string(*text));
  }

  ProgramMap& program_;
  std::uint64_t unit_;
  const Placement& placement_;
  UnitLocations locations_;
  std::set<const FunctionMap*>& described_;
};

}  // namespace

void add_unit_entries(ProgramMap& program, std::size_t unit, const Placement& placement, Entry& root,
                      std::set<const FunctionMap*>& described) {
  UnitTranslator(program, unit, placement, described).run(root);
}

// nvcc puts internal functions into a namespace of its own.
bool is_readable_symbol(std::string_view symbol) {
  return symbol.starts_with("_Z") && symbol.find("_INTERNAL_") == std::string_view::npos &&
         !is_from_numba(std::string(symbol).c_str());
}

}  // namespace twinwarp::sim::debug
