#include "core/compile/source.h"

#include <fmt/format.h>
#include <iconv.h>

#include <functional>

#include "core/system/descriptor.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::compile {
namespace {

[[noreturn]] void throw_not_text(const Source& source) {
  throw Error({.code = Code::kInvalidSource,
               .cause = fmt::format("'{}' is not text", source.name),
               .remedy = "Pass CUDA source or PTX, saved as UTF-8."});
}

std::string from_utf16(const Source& source) {
  std::string input = source.text;
  std::string output(input.size() * 2, '\0');
  char* from = input.data();
  char* to = output.data();
  std::size_t from_left = input.size();
  std::size_t to_left = output.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1)) throw_not_text(source);
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  if (from_left != 0) throw_not_text(source);
  output.resize(output.size() - to_left);
  return output;
}

bool is_ascii(char letter) { return static_cast<unsigned char>(letter) < 0x80; }

// Decodes the escapes that the compilers write in a path.
std::string unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned code = 0;
    const std::string_view digits = text.substr(at + 1, 3);
    if (text[at] != '\\' || digits.empty()) {
      plain += text[at];
    } else if (const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, 8); error == std::errc()) {
      plain += static_cast<char>(code);
      at += end - digits.begin();
    } else {
      plain += text[++at];
    }
  }
  return plain;
}

std::string relative_to(const std::string& path, const std::vector<std::filesystem::path>& roots) {
  std::size_t longest = 0;
  for (const auto& root : roots) {
    const std::string prefix = root / "";
    if (path.starts_with(prefix)) longest = std::max(longest, prefix.size());
  }
  return path.substr(longest);
}

}  // namespace

std::optional<Language> binary_language_of(std::string_view bytes) {
  constexpr std::pair<std::string_view, Language> kMagic[] = {
      {"\177ELF", Language::kElf},       {"\x50\xed\x55\xba", Language::kFatbin},
      {"!<arch>\n", Language::kArchive}, {"\xed\x43\x4e\x7f", Language::kLtoIr},
      {"BC\xc0\xde", Language::kNvvm},   {"\xde\xc0\x17\x0b", Language::kNvvm}};
  for (const auto& [magic, language] : kMagic) {
    if (bytes.starts_with(magic)) return language;
  }
  return std::nullopt;
}

Language language_of(const Source& source) {
  if (const auto language = binary_language_of(source.text)) return *language;
  const std::string ending = to_lower(std::filesystem::path(source.name).extension().string());
  if (ending == ".cu" || ending == ".cuh") return Language::kCuda;
  if (ending == ".ptx") return Language::kPtx;
  if (ending == ".ll" || contains(source.text, "target triple = \"nvptx")) return Language::kNvvm;
  if (contains(source.text, ".version ") && contains(source.text, ".target ")) return Language::kPtx;
  throw Error({.code = Code::kInvalidSource,
               .cause = fmt::format("'{}' is not PTX, NVVM IR, LTO-IR, a cubin, a fatbin, an object or an archive",
                                    source.name),
               .remedy = source.text.starts_with("!<thin>")
                             ? "Thin archives are not supported. Create it again without `ar T`."
                             : "If it is source, give it a name that ends in .cu or .ptx. Otherwise copy it again."});
}

Source normalized(const Source& source) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const bool is_utf16 = source.text.starts_with("\xff\xfe") || source.text.starts_with("\xfe\xff");
  std::string text = is_utf16 ? from_utf16(source) : source.text;
  while (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  // NVRTC's own output ends in a NUL, and DOS ends a file with Ctrl-Z.
  while (text.ends_with('\0') || text.ends_with('\x1a')) text.pop_back();
  if (text.find('\0') != std::string::npos) throw_not_text(source);
  text = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  if (!text.ends_with('\n')) text += '\n';
  return {source.name, std::move(text)};
}

std::string as_ascii(std::string ptx) {
  ptx = replace_all(ptx, "\xc2\xa0", " ");  // Text that is pasted from a web page has no-break spaces.
  std::ranges::replace_if(ptx, std::not_fn(is_ascii), '?');
  return ptx;
}

std::string with_relative_files(std::string_view ptx, const std::vector<std::filesystem::path>& roots) {
  return rename_files(ptx, [&](const std::string& path) { return relative_to(path, roots); });
}

std::string rename_files(std::string_view ptx, const std::function<std::string(const std::string&)>& rename) {
  std::string result;
  for (const std::string_view line : split(ptx, '\n')) {
    const auto open = trim(line).starts_with(".file") ? line.find('"') : std::string_view::npos;
    if (open == std::string_view::npos) {
      result += line;
    } else {
      // A timestamp and a size may follow the path, and are dropped.
      result += line.substr(0, open);
      result += string_literal(rename(unescaped(line.substr(open + 1, line.rfind('"') - open - 1))));
    }
    result += '\n';
  }
  return result;
}

std::string string_literal(const std::string& text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool plain = is_ascii(letter) && letter >= ' ' && letter != '"' && letter != '\\';
    literal += plain ? std::string(1, letter) : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return literal + '"';
}

}  // namespace twinwarp::internal::compile

namespace twinwarp {

Source Source::from_file(const std::filesystem::path& path) { return {path, internal::system::read_file(path)}; }

}  // namespace twinwarp
