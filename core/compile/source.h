// Detects and normalises the compilers' input and output text.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "twinwarp/build.h"

namespace twinwarp::internal::compile {

enum class Language { kCuda, kPtx, kNvvm, kLtoIr, kElf, kFatbin, kArchive };

// Detects a binary format by its magic number. Returns nothing for text.
std::optional<Language> binary_language_of(std::string_view bytes);
// Detects the language by magic number, then extension, then content. Throws if none decides.
Language language_of(const Source& source);

// Converts to UTF-8 with no byte order mark and LF line endings. Throws if the source is not text.
Source normalized(const Source& source);

// Replaces non-ASCII bytes, which ptxas rejects even in a comment or a file name.
std::string as_ascii(std::string ptx);

// Makes each `.file` path relative to the longest root that contains it, so that the PTX is reproducible.
std::string with_relative_files(std::string_view ptx, const std::vector<std::filesystem::path>& roots);

// Passes the path of each `.file` directive through `rename`.
std::string rename_files(std::string_view ptx, const std::function<std::string(const std::string&)>& rename);

// As a C string literal.
std::string string_literal(const std::string& text);

}  // namespace twinwarp::internal::compile
