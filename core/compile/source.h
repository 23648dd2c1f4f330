// Text on its way into and out of the compilers.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "twinwarp/build.h"

namespace twinwarp::internal {

enum class Language { kCuda, kPtx, kNvvm, kLtoIr, kElf, kFatbin, kArchive };

// By the first bytes; nothing for text.
std::optional<Language> binary_language_of(std::string_view bytes);
// By the first bytes, or else the name's ending, or else the text. What none of them tells throws.
Language language_of(const Source& source);

// As UTF-8 with no byte order mark, and with lines that end in LF. What is not text throws.
Source normalized(const Source& source);

// ptxas refuses any other byte, even in a comment or a file's name.
std::string as_ascii(std::string ptx);

// Makes each `.file` path relative to the longest root that holds it, so that the PTX is the same wherever it was made.
std::string with_relative_files(std::string_view ptx, const std::vector<std::filesystem::path>& roots);

// Passes the path of each `.file` directive through `rename`.
std::string rename_files(std::string_view ptx, const std::function<std::string(const std::string&)>& rename);

// As a C string literal.
std::string string_literal(const std::string& text);

}  // namespace twinwarp::internal
