#include "bundle/raw_image.h"

#include <elf.h>
#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>

#include <cstring>
#include <deque>

#include "bundle/architecture.h"
#include "ptx/link.h"
#include "ptx/parse.h"
#include "support/text.h"

namespace twinwarp::internal {
namespace {

using backend::Form;

// As in the toolkit's fatbinary_section.h.
struct FatbinWrapper {
  static constexpr const char* kMagic = "\xb1\x43\x62\x46";
  static constexpr std::uint32_t kLinkedVersion = 2;
  std::uint32_t magic, version;
  const char* fatbin;
  const char* const* inputs;  // Of a linked one: the fatbins that it was made from, and then a null.
};

struct FatbinHeader {
  static constexpr const char* kMagic = "\x50\xed\x55\xba";
  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  std::uint64_t entries_bytes;
};

struct FatbinEntry {
  static constexpr std::uint16_t kPtx = 1, kCubin = 2, kLtoIr = 8;
  static constexpr std::uint64_t kLz4 = 0x2000, kZstd = 0x8000, kArchitectureSpecific = 0x100000;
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

// It stops at a NUL, so it never reads past the end of a short text.
bool has_magic(const char* start, const char* magic) { return std::strncmp(start, magic, std::strlen(magic)) == 0; }

std::string unpack(const FatbinEntry& entry, std::span<const char> payload) {
  if ((entry.flags & (FatbinEntry::kLz4 | FatbinEntry::kZstd)) == 0) return {payload.begin(), payload.end()};
  require(entry.compressed_bytes <= payload.size() && entry.uncompressed_bytes <= LZ4_MAX_INPUT_SIZE,
          "a compressed entry has impossible sizes");
  std::string code(entry.uncompressed_bytes, '\0');
  const std::size_t made =
      (entry.flags & FatbinEntry::kZstd) != 0
          ? ZSTD_decompress(code.data(), code.size(), payload.data(), entry.compressed_bytes)
          : LZ4_decompress_safe(payload.data(), code.data(), static_cast<int>(entry.compressed_bytes),
                                static_cast<int>(code.size()));
  require(made == code.size(), "a compressed entry is damaged");
  return code;
}

class Reader {
 public:
  backend::Image read(const char* start) {
    const bool is_wrapped = has_magic(start, FatbinWrapper::kMagic);
    const FatbinWrapper wrapper = is_wrapped ? read_at<FatbinWrapper>(start) : FatbinWrapper{.fatbin = start};
    start = wrapper.fatbin;
    require(start != nullptr, "its wrapper is empty");
    if (has_magic(start, FatbinHeader::kMagic)) {
      read_fatbin(start);
    } else if (has_magic(start, ELFMAG)) {
      read_cubin(start);
    } else {
      read_ptx(start);
    }
    if (wrapper.version == FatbinWrapper::kLinkedVersion && wrapper.inputs != nullptr) link_ptx(wrapper.inputs);
    image_.owner = code_;
    return std::move(image_);
  }

  bool has_lto_ir() const { return has_lto_ir_; }

 private:
  void add(Form::Kind kind, int architecture, bool specific, std::string code) {
    if (kind == Form::Kind::kPtx) code.resize(std::strlen(code.c_str()));
    image_.forms.push_back({kind, architecture, specific, bytes_of(code_->emplace_back(std::move(code)))});
  }

  void read_fatbin(const char* start) {
    image_.name = "fatbin";
    const auto header = read_at<FatbinHeader>(start);
    require(header.version == 1 && header.header_bytes >= sizeof header, "its fatbin header is of an unknown version");
    std::string_view rest(start + header.header_bytes, header.entries_bytes);
    while (!rest.empty()) {
      require(rest.size() >= sizeof(FatbinEntry), "an entry is cut short");
      const auto entry = read_at<FatbinEntry>(&rest.front());
      require(entry.header_bytes >= sizeof entry && entry.header_bytes <= rest.size() &&
                  entry.payload_bytes <= rest.size() - entry.header_bytes,
              "an entry is cut short");
      if (entry.kind == FatbinEntry::kPtx || entry.kind == FatbinEntry::kCubin) {
        add(entry.kind == FatbinEntry::kPtx ? Form::Kind::kPtx : Form::Kind::kCubin,
            static_cast<int>(entry.architecture), (entry.flags & FatbinEntry::kArchitectureSpecific) != 0,
            unpack(entry, rest.substr(entry.header_bytes, entry.payload_bytes)));
      }
      has_lto_ir_ |= entry.kind == FatbinEntry::kLtoIr;
      rest.remove_prefix(entry.header_bytes + entry.payload_bytes);
    }
  }

  // `-rdc=true` leaves PTX only in the unlinked fatbins. Each cubin gets the link of the newest PTX that fits it.
  void link_ptx(const char* const* fatbins) {
    std::vector<backend::Image> inputs;
    for (; *fatbins != nullptr; ++fatbins) inputs.push_back(Reader().read(*fatbins));
    for (const Form& cubin : std::vector(image_.forms)) {
      std::vector<std::string> modules;
      for (const backend::Image& input : inputs) {
        const Form* newest = nullptr;
        for (const Form& form : input.forms) {
          const bool fits = form.kind == Form::Kind::kPtx && form.architecture <= cubin.architecture;
          if (fits && (newest == nullptr || form.architecture > newest->architecture)) newest = &form;
        }
        if (newest != nullptr) modules.emplace_back(text_of(newest->bytes));
      }
      if (!modules.empty()) add_linked(std::move(modules));
    }
  }

  void add_linked(std::vector<std::string> modules) try {
    for (const std::string& module : modules) ptx::parse(module, image_.name);
    ptx::rename_apart(modules, {});
    std::string text = ptx::link(modules, {}).text;
    const Architecture target = Architecture::of_ptx(text).value_or(Architecture{});
    add(Form::Kind::kPtx, target.number, target.specific(), std::move(text));
  } catch (const ptx::ParseError& error) {
    throw Error({.code = Code::kInvalidPtx, .cause = error.what()});
  }

  // An ELF file does not state its size: it ends with the last of its tables and sections.
  void read_cubin(const char* start) {
    image_.name = "cubin";
    const auto header = read_at<Elf64_Ehdr>(start);
    require(header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == EM_CUDA, "it is an ELF file, and no cubin");
    std::uint64_t size = std::max(header.e_phoff + std::uint64_t{header.e_phnum} * header.e_phentsize,
                                  header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize);
    for (std::size_t index = 0; index < header.e_shnum; ++index) {
      const auto section = read_at<Elf64_Shdr>(start + header.e_shoff + index * header.e_shentsize);
      // NVIDIA's own section types may describe memory that takes no room in the file.
      if (section.sh_type == SHT_PROGBITS) size = std::max(size, section.sh_offset + section.sh_size);
    }
    add(Form::Kind::kCubin, architecture_of_cubin(header), false, std::string(start, size));
  }

  void read_ptx(std::string_view text) {
    image_.name = "PTX";
    require(contains(text, ".version"), "it is no fatbin, cubin or PTX");
    // With no target, the backend's compiler says what is wrong, and where.
    const Architecture target = Architecture::of_ptx(text).value_or(Architecture{});
    add(Form::Kind::kPtx, target.number, target.specific(), std::string(text));
  }

  backend::Image image_;
  bool has_lto_ir_ = false;
  std::shared_ptr<std::deque<std::string>> code_ = std::make_shared<std::deque<std::string>>();
};

}  // namespace

int architecture_of_cubin(const Elf64_Ehdr& header) {
  constexpr int kAbiWithShiftedArchitecture = 8;
  const int shift = header.e_ident[EI_ABIVERSION] >= kAbiWithShiftedArchitecture ? 8 : 0;
  return static_cast<int>((header.e_flags >> shift) & 0xff);
}

std::optional<Fatbin> read_fatbin(std::string_view bytes) {
  if (bytes.size() < sizeof(FatbinHeader) || !bytes.starts_with(FatbinHeader::kMagic)) return std::nullopt;
  const auto header = read_at<FatbinHeader>(&bytes.front());
  if (header.header_bytes > bytes.size() || header.entries_bytes > bytes.size() - header.header_bytes)
    return std::nullopt;
  try {
    Reader reader;
    return Fatbin{bytes.substr(0, header.header_bytes + header.entries_bytes), reader.read(&bytes.front()),
                  reader.has_lto_ir()};
  } catch (const Error&) {
    return std::nullopt;
  }
}

backend::Image read_raw_image(const void* start) {
  if (start == nullptr) throw Error({.code = Code::kInvalidValue, .cause = "the module's image is a null pointer"});
  return Reader().read(static_cast<const char*>(start));
}

}  // namespace twinwarp::internal
