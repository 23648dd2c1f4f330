#include "core/binary/cubin.h"

#include <algorithm>
#include <array>

#include "core/signature/signature.h"
#include "ptx/parser/optimization.h"
#include "support/round_up.h"

namespace twinwarp::internal::binary {
namespace {

// Bits of a symbol's `st_other`.
constexpr unsigned kEntry = 0x10, kSpaceBits = 0xe0, kGlobalSpace = 0x20, kSharedSpace = 0x40, kConstantSpace = 0x80;

// The attributes of the .nv.info sections, which nvdisasm shows as EIATTR_*.
enum Attribute : std::uint8_t {
  kMaxThreads = 0x05,
  kRequiredThreads = 0x10,
  kFrameBytes = 0x11,
  kStackBytes = 0x12,
  kParameter = 0x17,
  kRegisters = 0x2f,
  kLargeParameter = 0x45,
};

struct AttributeHeader {
  static constexpr std::uint8_t kSized = 4;  // Any other format has its value in the header.
  std::uint8_t format, attribute;
  std::uint16_t size;
};

struct ParameterRecord {
  std::uint32_t index;
  std::uint16_t ordinal, offset;
  std::uint32_t packed;
};

// A note in .note.nv.tkinfo. The fields are offsets into the strings that follow it.
struct ToolNote {
  std::uint32_t version, file, tool, tool_version, tool_branch, options;
};

bool is_kernel(const system::ElfFile::Symbol& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kEntry) != 0 && symbol.st_shndx != SHN_UNDEF;
}

}  // namespace

int CubinFile::architecture() const { return architecture_of_cubin(elf_.header()); }

std::vector<std::string_view> CubinFile::notes(std::string_view section) const {
  std::vector<std::string_view> found;
  const std::string_view bytes = elf_.contents(section);
  for (std::uint64_t offset = 0; offset + sizeof(Elf64_Nhdr) <= bytes.size();) {
    const auto header = elf_.read<Elf64_Nhdr>(bytes, offset);
    offset += sizeof header + round_up(header.n_namesz, 4);
    found.push_back(elf_.slice(bytes, offset, header.n_descsz));
    offset += round_up(header.n_descsz, 4);
  }
  return found;
}

int CubinFile::virtual_architecture() const {
  // CUDA 12 stores the virtual architecture in the ELF header's flags.
  const auto found = notes(".note.nv.cuinfo");
  const int number = found.empty() ? (elf_.header().e_flags >> 16) & 0xff : elf_.read<std::uint16_t>(found[0], 2);
  return number != 0 ? number : architecture();
}

std::vector<CubinFile::ToolRun> CubinFile::tool_runs() const {
  std::vector<ToolRun> runs;
  for (const std::string_view note : notes(".note.nv.tkinfo")) {
    const auto text_at = [&](std::uint64_t offset) {
      const std::string_view rest = note.substr(std::min(sizeof(ToolNote) + offset, note.size()));
      return rest.substr(0, rest.find('\0'));
    };
    const auto fields = elf_.read<ToolNote>(note, 0);
    runs.push_back({text_at(fields.tool), text_at(fields.options)});
  }
  return runs;
}

std::vector<ptx::Optimization> CubinFile::optimizations() const {
  std::vector<ptx::Optimization> found;
  for (const ToolRun& run : tool_runs()) {
    if (run.tool == "ptxas") found.push_back(ptx::optimization_of(run.options));
  }
  return found;
}

ptx::Optimization CubinFile::optimization() const {
  const std::vector<ptx::Optimization> all = optimizations();
  return !all.empty() && std::ranges::count(all, all[0]) == std::ssize(all) ? all[0] : ptx::Optimization();
}

bool CubinFile::is_whole_program() const { return tool_runs().size() == 1 && optimizations().size() == 1; }

ptx::Interface CubinFile::interface() const {
  ptx::Interface interface;
  for (const auto& symbol : elf_.symbols()) {
    const unsigned binding = ELF64_ST_BIND(symbol.st_info);
    if (binding == STB_LOCAL || symbol.name.starts_with('.')) continue;
    if (symbol.st_shndx != SHN_UNDEF) {
      (binding == STB_WEAK ? interface.weak : interface.strong).emplace(symbol.name);
    } else if (binding != STB_WEAK && (symbol.st_other & kSpaceBits) != kSharedSpace) {
      interface.needed.emplace(symbol.name);
    }
  }
  return interface;
}

std::vector<std::string> CubinFile::variables() const {
  std::vector<std::string> names;
  for (const auto& symbol : elf_.symbols()) {
    const unsigned space = symbol.st_other & kSpaceBits;
    const bool is_data =
        relocatable() ? space == kGlobalSpace || space == kConstantSpace : ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT;
    if (is_data && symbol.st_shndx != SHN_UNDEF) names.emplace_back(symbol.name);
  }
  return names;
}

std::set<std::string> CubinFile::managed_variables() const {
  constexpr unsigned kManaged = 0x04;
  std::set<std::string> names;
  for (const auto& symbol : elf_.symbols()) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && (symbol.st_other & kManaged) != 0) names.emplace(symbol.name);
  }
  return names;
}

CubinFile::Attributes CubinFile::attributes(std::string_view section) const {
  Attributes found;
  const std::string_view bytes = elf_.contents(section);
  for (std::size_t offset = 0; offset < bytes.size();) {
    const auto header = elf_.read<AttributeHeader>(bytes, offset);
    offset += sizeof header;
    if (header.format != AttributeHeader::kSized) continue;
    found.emplace(header.attribute, elf_.slice(bytes, offset, header.size));
    offset += header.size;
  }
  return found;
}

// Reconstructs the kernel's PTX declaration, and describes that.
KernelInfo CubinFile::describe(std::string_view symbol) const {
  constexpr unsigned kSizeShift = 18;
  ptx::Function kernel{.name = std::string(symbol), .is_kernel = true};
  std::map<std::uint32_t, std::uint32_t> sizes;  // By offset.
  for (const auto& [attribute, value] : attributes(".nv.info." + kernel.name)) {
    if (attribute == kParameter || attribute == kLargeParameter) {
      const auto record = elf_.read<ParameterRecord>(value, 0);
      sizes[record.offset] = attribute == kParameter ? record.packed >> kSizeShift : record.packed & 0xffff;
    } else if (attribute == kMaxThreads || attribute == kRequiredThreads) {
      const auto shape = elf_.read<std::array<std::uint32_t, 3>>(value, 0);
      kernel.directives[attribute == kMaxThreads ? "maxntid" : "reqntid"].assign(shape.begin(), shape.end());
    }
  }
  for (const auto& [offset, size] : sizes) {
    kernel.parameters.push_back(kernel.variables.size());
    // With its offset as its alignment, the parameter lands exactly at that offset.
    kernel.variables.push_back({.space = ptx::Space::kParam,
                                .type = ptx::Type::kB8,
                                .elements = size,
                                .alignment = std::max(offset, 1U),
                                .is_array = true});
  }
  return signature::describe_kernel(kernel);
}

std::vector<KernelInfo> CubinFile::kernels() const {
  std::vector<KernelInfo> kernels;
  for (const auto& symbol : elf_.symbols()) {
    if (is_kernel(symbol)) kernels.push_back(describe(symbol.name));
  }
  return kernels;
}

std::map<std::string, ResourceUse> CubinFile::resources() const {
  // From sm_90 on, a kernel's shared section starts with the bytes that the system reserves.
  const std::uint64_t reserved = architecture() >= 90 ? 1024 : 0;
  constexpr std::uint32_t kUnknown = UINT32_MAX;  // The stack size of a recursive kernel.
  std::map<std::uint32_t, ResourceUse> by_index;
  for (const auto& [attribute, value] : attributes(".nv.info")) {
    if (attribute != kRegisters && attribute != kFrameBytes && attribute != kStackBytes) continue;
    const auto [symbol, count] = elf_.read<std::array<std::uint32_t, 2>>(value, 0);
    std::uint32_t& field = attribute == kRegisters ? by_index[symbol].registers : by_index[symbol].local_bytes;
    if (count != kUnknown) field = std::max(field, count);
  }
  std::map<std::string, ResourceUse> by_symbol;
  for (std::uint32_t index = 0; index < elf_.symbols().size(); ++index) {
    if (!is_kernel(elf_.symbols()[index])) continue;
    const std::string name(elf_.symbols()[index].name);
    ResourceUse& use = by_symbol[name] = by_index[index];
    use.static_shared_bytes = std::max(elf_.size_of(".nv.shared." + name), reserved) - reserved;
    use.constant_bytes = elf_.size_of(".nv.constant3");
  }
  return by_symbol;
}

int architecture_of_cubin(const Elf64_Ehdr& header) {
  constexpr int kAbiWithShiftedArchitecture = 8;
  const int shift = header.e_ident[EI_ABIVERSION] >= kAbiWithShiftedArchitecture ? 8 : 0;
  return static_cast<int>((header.e_flags >> shift) & 0xff);
}

}  // namespace twinwarp::internal::binary
