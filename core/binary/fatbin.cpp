#include "core/binary/fatbin.h"

#include <elf.h>
#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <deque>

#include "core/backend_api/forms.h"
#include "core/binary/cubin.h"
#include "core/system/files.h"
#include "core/system/loaded_file.h"
#include "ptx/parser/header.h"
#include "ptx/parser/optimization.h"
#include "ptx/parser/parse.h"
#include "support/text.h"

namespace twinwarp::internal::binary {
namespace {

using backend::Form;

// As in the toolkit's fatbinary_section.h.
struct FatbinWrapper {
  static constexpr const char* kMagic = "\xb1\x43\x62\x46";
  static constexpr std::uint32_t kLinkedVersion = 2;
  std::uint32_t magic, version;
  const char* fatbin;
  const char* const* inputs;  // For a device link's output: its input fatbins, and then a null.
};

struct FatbinHeader {
  static constexpr const char* kMagic = "\x50\xed\x55\xba";
  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  std::uint64_t entries_bytes;
};

struct FatbinEntry {
  static constexpr std::uint16_t kPtx = 1, kCubin = 2, kLtoIr = 8;
  static constexpr std::uint64_t kLz4 = 0x2000, kZstd = 0x8000, kArchitectureSpecific = 0x100000,
                                 kFamilySpecific = 0x200000;
  bool is_code() const { return kind == kPtx || kind == kCubin; }
  bool is_compressed() const { return (flags & (kLz4 | kZstd)) != 0; }

  std::uint16_t kind, version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;  // With padding.
  std::uint32_t compressed_bytes, options_offset;
  std::uint16_t code_minor, code_major;
  std::uint32_t architecture, name_offset, name_bytes;
  std::uint64_t flags, reserved, uncompressed_bytes;
};
static_assert(sizeof(FatbinEntry) == 64);

void require(bool holds, std::string_view fault) {
  if (holds) return;
  throw Error({.code = Code::kInvalidImage,
               .cause = fmt::format("the module's image is not valid: {}", fault),
               .remedy = "Pass a whole fatbin or cubin, or PTX that ends in a NUL."});
}

// An image need not be aligned.
template <typename T>
T read_at(const void* start) {
  T value;
  std::memcpy(&value, start, sizeof value);
  return value;
}

// strncmp stops at a NUL, so this never reads past the end of a short text.
bool has_magic(const char* start, const char* magic) { return std::strncmp(start, magic, std::strlen(magic)) == 0; }

std::string unpack(const FatbinEntry& entry, std::span<const char> payload) {
  if (!entry.is_compressed()) return {payload.begin(), payload.end()};
  // Rejects a size that the payload cannot decompress to, before allocating it.
  constexpr std::uint64_t kMaxLz4Ratio = 255, kMaxZstdRatio = 1 << 15;
  const bool is_zstd = (entry.flags & FatbinEntry::kZstd) != 0;
  require(entry.compressed_bytes <= payload.size() &&
              entry.uncompressed_bytes <= entry.compressed_bytes * (is_zstd ? kMaxZstdRatio : kMaxLz4Ratio),
          "a compressed entry has invalid sizes");
  std::string code(entry.uncompressed_bytes, '\0');
  const std::size_t made =
      is_zstd ? ZSTD_decompress(code.data(), code.size(), payload.data(), entry.compressed_bytes)
              : LZ4_decompress_safe(payload.data(), code.data(), static_cast<int>(entry.compressed_bytes),
                                    static_cast<int>(code.size()));
  if (is_zstd && ZSTD_getErrorCode(made) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  require(made == code.size(), "a compressed entry is corrupt");
  return code;
}

// Returns the ptxas options that nvcc recorded, which a driver uses when it compiles the PTX.
std::string_view options_of(const FatbinEntry& entry, std::string_view header) {
  struct Text {
    std::uint32_t offset, bytes;
  };
  if (entry.options_offset == 0 || entry.options_offset + sizeof(Text) > header.size()) return "";
  const auto text = read_at<Text>(&header[entry.options_offset]);
  return header.substr(std::min<std::size_t>(text.offset, header.size()), text.bytes);
}

std::string_view fatbin_at(const char* start) {
  const auto header = read_at<FatbinHeader>(start);
  require(header.version == 1 && header.header_bytes >= sizeof header, "its fatbin header is of an unknown version");
  return {start, header.header_bytes + header.entries_bytes};
}

// Calls `visit` with each entry, the bytes of its header, and its payload.
template <typename Visit>
void for_each_entry(std::string_view fatbin, Visit visit) {
  for (std::string_view rest = fatbin.substr(read_at<FatbinHeader>(&fatbin.front()).header_bytes); !rest.empty();) {
    require(rest.size() >= sizeof(FatbinEntry), "an entry is truncated");
    const auto entry = read_at<FatbinEntry>(&rest.front());
    require(entry.header_bytes >= sizeof entry && entry.header_bytes <= rest.size() &&
                entry.payload_bytes <= rest.size() - entry.header_bytes,
            "an entry is truncated");
    visit(entry, rest.substr(0, entry.header_bytes), rest.substr(entry.header_bytes, entry.payload_bytes));
    rest.remove_prefix(entry.header_bytes + entry.payload_bytes);
  }
}

Form target_of(const FatbinEntry& entry) {
  return {.kind = entry.kind == FatbinEntry::kPtx ? Form::Kind::kPtx : Form::Kind::kCubin,
          .architecture = static_cast<int>(entry.architecture),
          .architecture_specific = (entry.flags & FatbinEntry::kArchitectureSpecific) != 0,
          .family_specific = (entry.flags & FatbinEntry::kFamilySpecific) != 0};
}

std::vector<Form> targets_in(const char* start) {
  if (start != nullptr && has_magic(start, FatbinWrapper::kMagic)) start = read_at<FatbinWrapper>(start).fatbin;
  std::vector<Form> targets;
  if (start == nullptr || !has_magic(start, FatbinHeader::kMagic)) return targets;
  for_each_entry(fatbin_at(start), [&](const FatbinEntry& entry, std::string_view, std::string_view) {
    if (entry.is_code()) targets.push_back(target_of(entry));
  });
  return targets;
}

struct PackedCode {
  FatbinEntry entry;
  std::string_view header, payload;
};

std::string code_of(const FatbinEntry& entry, std::string_view payload, const ptx::Optimization& optimization) try {
  std::string code = unpack(entry, payload);
  if (entry.kind == FatbinEntry::kPtx) code.resize(std::strlen(code.c_str()));
  return optimization == ptx::Optimization() ? std::move(code) : ptx::with_optimization(code, optimization);
} catch (const ptx::ParseError& error) {
  throw Error({.code = Code::kInvalidPtx, .cause = error.what()});
}

std::filesystem::path file_holding(const void* address) {
  const auto file = system::LoadedFile::holding(address);
  return file ? file->path() : std::filesystem::path();
}

class ImageReader {
 public:
  ImageReader(int capability, Unpacking unpacking) : capability_(capability), unpacking_(unpacking) {}

  Fatbin read(const char* start) {
    const bool is_wrapped = has_magic(start, FatbinWrapper::kMagic);
    const FatbinWrapper wrapper = is_wrapped ? read_at<FatbinWrapper>(start) : FatbinWrapper{.fatbin = start};
    start = wrapper.fatbin;
    require(start != nullptr, "its wrapper is empty");
    if (is_wrapped) holder_ = file_holding(start);
    if (has_magic(start, FatbinHeader::kMagic)) {
      read_fatbin(start);
    } else if (has_magic(start, ELFMAG)) {
      read_cubin(start);
    } else {
      read_ptx(start);
    }
    image_.owner = code_;
    return {fatbin_, std::move(image_), has_lto_ir_,
            wrapper.version == FatbinWrapper::kLinkedVersion ? wrapper.inputs : nullptr};
  }

 private:
  // A GPU runs the cubin where one fits, and otherwise compiles the PTX.
  ptx::Optimization optimization_for(std::string_view ptxas_options) const {
    const Form* cubin = backend::best_form(image_, Form::Kind::kCubin, capability_);
    const auto in_cubin = cubin != nullptr ? CubinFile(text_of(cubin->bytes), image_.name).optimizations()
                                           : std::vector<ptx::Optimization>();
    return in_cubin.size() == 1 ? in_cubin[0] : ptx::optimization_of(ptxas_options);
  }

  std::string_view keep(std::string bytes) { return code_->emplace_back(std::move(bytes)); }

  void add(Form form, std::string code) {
    form.bytes = bytes_of(keep(std::move(code)));
    image_.forms.push_back(form);
  }

  // With no PTX that runs, the first says why.
  bool is_needed(const Form& form) const {
    if (unpacking_ == Unpacking::kAll) return true;
    const Form* best = backend::best_form(image_, form.kind, capability_);
    if (best != nullptr) return backend::runs_on(form, capability_) && form.architecture == best->architecture;
    return form.kind == Form::Kind::kPtx && &form == &*std::ranges::find(image_.forms, form.kind, &Form::kind);
  }

  void fill(Form& form, const PackedCode& packed) {
    const bool may_run = form.kind == Form::Kind::kPtx && form.architecture <= capability_;
    const ptx::Optimization chosen =
        may_run ? optimization_for(options_of(packed.entry, packed.header)) : ptx::Optimization();
    if (is_needed(form)) {
      form.bytes = bytes_of(keep(code_of(packed.entry, packed.payload, chosen)));
    } else {
      const std::string_view payload = holder_.empty() ? keep(std::string(packed.payload)) : packed.payload;
      form.unpack = [entry = packed.entry, payload, chosen, holder = holder_, start = &fatbin_.front()] {
        require(holder.empty() || holder == file_holding(start), "the library that held it was unloaded");
        return code_of(entry, payload, chosen);
      };
    }
  }

  void read_fatbin(const char* start) {
    image_.name = "fatbin";
    image_.is_from_compiler = true;
    fatbin_ = fatbin_at(start);
    std::vector<PackedCode> entries;
    std::uint64_t code_bytes = 0;
    for_each_entry(fatbin_, [&](const FatbinEntry& entry, std::string_view header, std::string_view payload) {
      has_lto_ir_ |= entry.kind == FatbinEntry::kLtoIr;
      if (!entry.is_code()) return;
      entries.push_back({entry, header, payload});
      image_.forms.push_back(target_of(entry));
      const std::uint64_t bytes = entry.is_compressed() ? entry.uncompressed_bytes : entry.payload_bytes;
      code_bytes += std::min(bytes, UINT64_MAX - code_bytes);
    });
    system::require_at_most(code_bytes, system::kMaxCodeBytes, "the code in a fatbin",
                            "Compile for fewer architectures, or split the source file.");
    // The cubin says how the PTX was optimised.
    for (const Form::Kind kind : {Form::Kind::kCubin, Form::Kind::kPtx}) {
      for (std::size_t i = 0; i < entries.size(); ++i) {
        if (image_.forms[i].kind == kind) fill(image_.forms[i], entries[i]);
      }
    }
  }

  // An ELF file does not state its size: it ends with the last of its tables and sections.
  void read_cubin(const char* start) {
    image_.name = "cubin";
    const auto header = read_at<Elf64_Ehdr>(start);
    require(header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == EM_CUDA,
            "it is an ELF file, but not a cubin");
    std::uint64_t size = std::max(header.e_phoff + std::uint64_t{header.e_phnum} * header.e_phentsize,
                                  header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize);
    for (std::size_t index = 0; index < header.e_shnum; ++index) {
      const auto section = read_at<Elf64_Shdr>(start + header.e_shoff + index * header.e_shentsize);
      // NVIDIA's own section types may describe memory that takes no space in the file.
      if (section.sh_type == SHT_PROGBITS) size = std::max(size, section.sh_offset + section.sh_size);
    }
    add({Form::Kind::kCubin, architecture_of_cubin(header)}, std::string(start, size));
  }

  void read_ptx(std::string_view text) {
    image_.name = "PTX";
    image_.is_bare_ptx = true;
    system::require_at_most(text.size(), system::kMaxCodeBytes, "the PTX", "Split it into smaller modules.");
    require(contains(text, ".version"), "it is not a fatbin, a cubin or PTX");
    // If the target is missing, the parser reports that later, with its position.
    const ptx::Architecture target = ptx::read_header(text).target.value_or(ptx::Architecture{});
    add({Form::Kind::kPtx, target.number, target.specific(), {}, target.family_specific()}, std::string(text));
  }

  int capability_;
  Unpacking unpacking_;
  backend::Image image_;
  std::string_view fatbin_;
  // The program or library that nvcc embedded the fatbin in. Its modules go when it does, so they need no copy.
  std::filesystem::path holder_;
  bool has_lto_ir_ = false;
  std::shared_ptr<std::deque<std::string>> code_ = std::make_shared<std::deque<std::string>>();
};

}  // namespace

std::optional<Fatbin> read_fatbin(std::string_view bytes, int capability) {
  if (bytes.size() < sizeof(FatbinHeader) || !bytes.starts_with(FatbinHeader::kMagic)) return std::nullopt;
  const auto header = read_at<FatbinHeader>(&bytes.front());
  if (header.header_bytes > bytes.size() || header.entries_bytes > bytes.size() - header.header_bytes)
    return std::nullopt;
  try {
    return ImageReader(capability, Unpacking::kAll).read(&bytes.front());
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidImage) throw;
    return std::nullopt;
  }
}

// A device link leaves the PTX in its inputs. The device runtime is one, with PTX for a later target than the
// program's.
std::vector<Form> targets_of(const void* wrapper) try {
  const auto* start = static_cast<const char*>(wrapper);
  std::vector<Form> targets = targets_in(start);
  if (!has_magic(start, FatbinWrapper::kMagic)) return targets;
  const auto linked = read_at<FatbinWrapper>(start);
  if (linked.version != FatbinWrapper::kLinkedVersion || linked.inputs == nullptr) return targets;
  const int newest = targets.empty() ? INT_MAX : std::ranges::max(targets, {}, &Form::architecture).architecture;
  for (const char* const* input = linked.inputs; *input != nullptr; ++input) {
    std::ranges::copy_if(targets_in(*input), std::back_inserter(targets), [&](const Form& form) {
      return form.kind == Form::Kind::kPtx && form.architecture <= newest;
    });
  }
  return targets;
} catch (const Error&) {
  return {};
}

Fatbin read_image(const void* start, int capability, Unpacking unpacking) {
  return ImageReader(capability, unpacking).read(static_cast<const char*>(start));
}

}  // namespace twinwarp::internal::binary
