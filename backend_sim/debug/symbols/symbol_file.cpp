#include "backend_sim/debug/symbols/symbol_file.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Demangle/Demangle.h>

#include <memory>

#include "backend_sim/debug/symbols/byte_writer.h"
#include "backend_sim/debug/symbols/code_tables.h"
#include "backend_sim/debug/symbols/unit_entries.h"
#include "backend_sim/jit/digest.h"
#include "core/backend_api/symbols.h"

namespace twinwarp::sim::debug {
namespace {

// The ids of the entries that no unit has.
enum OwnEntry : std::uint64_t { kUnsignedType = 1, kVectorType, kFirstInlinedFunction };

void add_names(Entry& function, std::string_view whole_symbol) {
  const std::string symbol(backend::without_static_prefix(whole_symbol));
  std::string name = symbol.empty() ? "<inlined>" : symbol;
  if (llvm::ItaniumPartialDemangler demangler; symbol.starts_with("_Z") && !demangler.partialDemangle(symbol.c_str())) {
    const std::unique_ptr<char, void (*)(void*)> text(demangler.getFunctionName(nullptr, nullptr), std::free);
    if (text) name = text.get();
  }
  for (const auto& [start, end] : {std::pair<std::string_view, std::string_view>("[abi:", "]"), {"_INTERNAL_", "::"}}) {
    for (auto at = name.find(start); name.find(end, at) != std::string::npos; at = name.find(start, at))
      name.erase(at, name.find(end, at) + end.size() - at);
  }
  function.add(dwarf::DW_AT_name, name).add_flag(dwarf::DW_AT_external);
  function.add(dwarf::DW_AT_linkage_name, is_readable_symbol(symbol) ? symbol : name);
}

// Describes the functions that have only source lines, or not even those.
class PlainFunctions {
 public:
  explicit PlainFunctions(const Placement& placement) : placement_(placement) {}

  void add(Entry& root, std::string_view symbol, SlotId begin, SlotId end,
           const std::vector<InlinedCopy>& inlined = {}) {
    Entry function{dwarf::DW_TAG_subprogram};
    add_names(function, symbol);
    function.add_range(placement_.of_slot(begin), placement_.of_slot(end));
    function.add_number(dwarf::DW_AT_calling_convention, dwarf::DW_CC_nocall);
    add_inlined(root, function, inlined);
    root.children.push_back(std::move(function));
  }

 private:
  void add_inlined(Entry& root, Entry& caller, const std::vector<InlinedCopy>& copies) {
    for (const InlinedCopy& copy : copies) {
      const auto [origin, is_new] = origins_.try_emplace(copy.symbol, kFirstInlinedFunction + origins_.size());
      if (is_new) {
        Entry& abstract = root.add_child(dwarf::DW_TAG_subprogram, origin->second);
        add_names(abstract.add_number(dwarf::DW_AT_inline, dwarf::DW_INL_inlined), copy.symbol);
      }
      Entry& entry = caller.add_child(dwarf::DW_TAG_inlined_subroutine)
                         .add(dwarf::DW_AT_abstract_origin, Entry::Reference{origin->second})
                         .add_range(placement_.of_slot(copy.begin), placement_.of_slot(copy.end))
                         .add_number(dwarf::DW_AT_call_file, copy.call.file)
                         .add_number(dwarf::DW_AT_call_line, copy.call.line);
      add_inlined(root, entry, copy.inner);
    }
  }

  const Placement& placement_;
  std::map<std::string, std::uint64_t> origins_;
};

void add_builtin_variables(Entry& root, const Placement& placement, const std::string& id) {
  root.add_child(dwarf::DW_TAG_base_type, kUnsignedType)
      .add(dwarf::DW_AT_name, "unsigned int")
      .add_number(dwarf::DW_AT_encoding, dwarf::DW_ATE_unsigned)
      .add_number(dwarf::DW_AT_byte_size, 4);
  Entry& vector = root.add_child(dwarf::DW_TAG_structure_type, kVectorType).add_number(dwarf::DW_AT_byte_size, 12);
  for (const char axis : {'x', 'y', 'z'}) {
    vector.add_child(dwarf::DW_TAG_member)
        .add(dwarf::DW_AT_name, std::string(1, axis))
        .add(dwarf::DW_AT_type, Entry::Reference{kUnsignedType})
        .add_number(dwarf::DW_AT_data_member_location, 4 * std::uint64_t(axis - 'x'));
  }
  const auto add = [&](std::string name, OwnEntry type, std::size_t offset) {
    const std::string location = ByteWriter().u8(dwarf::DW_OP_addr).fixed(placement.data + offset, 8).bytes;
    root.add_child(dwarf::DW_TAG_variable)
        .add(dwarf::DW_AT_name, std::move(name))
        .add(dwarf::DW_AT_type, Entry::Reference{type})
        .add(dwarf::DW_AT_location, Entry::Block{location});
  };
  add("threadIdx", kVectorType, offsetof(BuiltinVariables, thread_id));
  add("blockIdx", kVectorType, offsetof(BuiltinVariables, block_id));
  add("blockDim", kVectorType, offsetof(BuiltinVariables, block_size));
  add("gridDim", kVectorType, offsetof(BuiltinVariables, grid_size));
  add("warpSize", kUnsignedType, offsetof(BuiltinVariables, warp_size));
  add(id, kUnsignedType, offsetof(BuiltinVariables, warp_size));
}

// clang declares the built-in variables itself, as objects with no fields.
bool is_builtin_variable(const Entry& entry) {
  return entry.tag == dwarf::DW_TAG_variable && std::ranges::any_of(entry.attributes, [](const auto& attribute) {
           const auto* name =
               attribute.first == dwarf::DW_AT_name ? std::get_if<std::string>(&attribute.second) : nullptr;
           return name && (*name == "threadIdx" || *name == "blockIdx" || *name == "blockDim" || *name == "gridDim");
         });
}

Entry describe_program(ProgramMap& program, const Placement& placement, const std::string& id) {
  Entry root{dwarf::DW_TAG_compile_unit};
  std::set<const FunctionMap*> described;
  for (std::size_t unit = 0; unit < program.units.size(); ++unit)
    add_unit_entries(program, unit, placement, root, described);
  std::erase_if(root.children, is_builtin_variable);
  PlainFunctions plain(placement);
  plain.add(root, "twinwarp_advance", kAdvanceSlot, kEnterSlot);
  plain.add(root, "twinwarp_thread_exit", kExitEntry, kSpareSlot);
  for (const auto& [index, function] : program.functions) {
    if (!described.contains(&function))
      plain.add(root, function.symbol, function.entry, function.end, function.inlined);
  }
  add_builtin_variables(root, placement, id);
  root.add(dwarf::DW_AT_producer, "twinwarp")
      .add_number(dwarf::DW_AT_language, dwarf::DW_LANG_C_plus_plus)
      .add(dwarf::DW_AT_name, program.files.empty() ? "<device code>" : program.files[0])
      .add(dwarf::DW_AT_stmt_list, Entry::Fixed{dwarf::DW_FORM_sec_offset, 0})
      .add(dwarf::DW_AT_low_pc, Entry::Fixed{dwarf::DW_FORM_addr, 0})
      .add(dwarf::DW_AT_ranges, std::vector<Entry::Range>{{placement.code, placement.of_slot(program.slots.size())}});
  return root;
}

class ElfWriter {
 public:
  void add(std::string_view name, std::string_view contents,
           llvm::ELF::Elf64_Shdr header = {.sh_type = llvm::ELF::SHT_PROGBITS}) {
    header.sh_name = names_.bytes.size();
    names_.text(name);
    if (header.sh_type == llvm::ELF::SHT_STRTAB) contents = names_.bytes;
    header.sh_offset = file_.size();
    header.sh_size = contents.size();
    header.sh_addralign = 1;
    file_ += contents;
    headers_.push_back(header);
  }

  std::string finish() {
    using namespace llvm::ELF;
    add(".shstrtab", "", {.sh_type = SHT_STRTAB});
    file_.resize(round_up(file_.size(), 8));
    const Elf64_Ehdr header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                               .e_type = ET_EXEC,
                               .e_machine = cpu::puppet::kElfMachine,
                               .e_version = EV_CURRENT,
                               .e_shoff = file_.size(),
                               .e_ehsize = sizeof(Elf64_Ehdr),
                               .e_shentsize = sizeof(Elf64_Shdr),
                               .e_shnum = static_cast<Elf64_Half>(headers_.size()),
                               .e_shstrndx = static_cast<Elf64_Half>(headers_.size() - 1)};
    std::memcpy(file_.data(), &header, sizeof header);
    return file_.append(reinterpret_cast<const char*>(headers_.data()), headers_.size() * sizeof(Elf64_Shdr));
  }

 private:
  std::string file_ = std::string(sizeof(llvm::ELF::Elf64_Ehdr), '\0');
  ByteWriter names_{std::string(1, '\0')};
  std::vector<llvm::ELF::Elf64_Shdr> headers_ = {{}};
};

}  // namespace

std::string module_id(std::string_view ptx) {
  return "twinwarp_module_" + jit::digest_of(ptx.substr(0, ptx.find_last_of('}')));
}

std::string make_symbol_file(ProgramMap& program, const Placement& placement, const std::string& id) {
  using namespace llvm::ELF;
  const EntrySections entries = encode_entries(describe_program(program, placement, id));
  ElfWriter file;
  file.add(".text", encode_code(program),
           {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addr = placement.code});
  file.add(".data", std::string(Placement::data_bytes(program), '\0'),
           {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_WRITE, .sh_addr = placement.data});
  file.add(".debug_info", entries.info);
  file.add(".debug_abbrev", entries.abbreviations);
  file.add(".debug_loc", entries.locations);
  file.add(".debug_ranges", entries.ranges);
  file.add(".debug_line", encode_line_table(program, placement));
  file.add(".debug_frame", encode_frame_table(program, placement));
  return file.finish();
}

}  // namespace twinwarp::sim::debug
