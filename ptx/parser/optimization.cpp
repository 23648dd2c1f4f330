#include "ptx/parser/optimization.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "ptx/parser/outline.h"
#include "ptx/parser/record.h"

namespace twinwarp::ptx {
namespace {

constexpr std::string_view kRecordStart = "/* twinwarp: ptxas", kRecordEnd = " */";

}  // namespace

Optimization optimization_of(std::string_view ptxas_options) {
  std::string spaced(ptxas_options);
  std::ranges::replace_if(spaced, [](char c) { return c == '=' || c == ','; }, ' ');
  std::istringstream words(spaced);
  std::string level, fmad, fast_compile;
  bool debugs = false;
  std::uint32_t max_registers = 0;
  for (std::string word; words >> word;) {
    if (word.starts_with("--")) word.erase(0, 1);
    if (word == "-O" || word == "-opt-level") words >> level;
    if (word.size() == 3 && word.starts_with("-O")) level = word.substr(2);
    if (word == "-fmad") words >> fmad;
    if (word == "-Ofc" || word == "-Ofast-compile") words >> fast_compile;
    if (std::string count; word == "-maxrregcount" && words >> count) std::istringstream(count) >> max_registers;
    debugs |= word == "-g" || word == "-device-debug";
  }
  if (debugs || level == "0" || fast_compile == "max") return {false, false, false, max_registers};
  return {.contracts = fmad != "false" && fmad != "0",
          .unrolls = fast_compile != "min" && fast_compile != "mid",
          .max_registers = max_registers};
}

std::vector<std::string> ptxas_options(Optimization optimization) {
  std::vector<std::string> options;
  if (!optimization.folds) options.emplace_back("-O0");
  if (optimization.folds && !optimization.contracts) options.emplace_back("-fmad=false");
  if (optimization.folds && !optimization.unrolls) options.emplace_back("-Ofc=min");
  if (optimization.max_registers != 0) options.push_back("-maxrregcount=" + std::to_string(optimization.max_registers));
  return options;
}

std::string record_of(Optimization optimization) {
  std::string options;
  for (const std::string& option : ptxas_options(optimization)) options += " " + option;
  return options.empty() ? "" : std::string(kRecordStart).append(options).append(kRecordEnd);
}

std::string_view leading_record(std::string_view text) {
  const std::size_t end = text.starts_with(kRecordStart) ? text.find(kRecordEnd) : std::string_view::npos;
  return end == std::string_view::npos ? "" : text.substr(0, end + kRecordEnd.size());
}

bool has_optimization_record(std::string_view text) { return text.find(kRecordStart) != std::string_view::npos; }

std::string with_optimization(std::string_view text, Optimization optimization) {
  const std::string record = record_of(optimization);
  if (record.empty()) return std::string(text);
  const Outline outline(text);
  std::set<const Token*> braces;
  for (const Statement& statement : outline.statements) {
    if (statement.is_code() && leading_record(text_of(statement.body).substr(1)).empty())
      braces.insert(statement.body.data());
  }
  return rewrite(text, outline.tokens, [&](const Token& token) {
    return braces.contains(&token) ? std::optional("{" + record) : std::nullopt;
  });
}

}  // namespace twinwarp::ptx
