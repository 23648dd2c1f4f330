#include "core/binary/source_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/binary/line_table.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::binary {
namespace {

constexpr std::string_view kInlinedName = "$L__inlined";

// The directives for a row and the calls that it is inlined at, outermost first. A column tells the levels apart.
std::string directives_for(const std::vector<LineTable::Row>& rows, std::size_t index, std::size_t files) {
  std::vector<const LineTable::Row*> chain = {&rows[index]};
  for (; rows[index].caller != 0 && rows[index].caller <= index; chain.push_back(&rows[index]))
    index = rows[index].caller - 1;
  std::string text, caller;
  for (std::size_t level = 0; level < chain.size(); ++level) {
    const LineTable::Row& row = *chain[chain.size() - 1 - level];
    if (row.file == 0 || row.file > files || row.line > INT32_MAX) return "";
    const std::string place = fmt::format("{} {} {}", row.file, row.line, level);
    text += fmt::format(" .loc {}{}", place,
                        level == 0 ? "" : fmt::format(", function_name {}, inlined_at {}", kInlinedName, caller));
    caller = place;
  }
  return text;
}

// For each line, the blank one where its `.loc` stood, between two statements of a function. 0 if there is none.
std::vector<std::size_t> gaps_before(const std::vector<std::string_view>& lines) {
  std::vector<std::size_t> gaps;
  std::size_t gap = 0;
  std::ptrdiff_t depth = 0;
  bool is_between_statements = false;
  for (const std::string_view whole : lines) {
    const std::string_view line = trim(whole.substr(0, whole.find("//")));
    if (line.empty() && trim(whole).empty() && is_between_statements) gap = gaps.size();
    if (!line.empty()) is_between_statements = contains(";{}:", line.substr(line.size() - 1));
    depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
    gaps.push_back(gap = depth > 0 ? gap : 0);
  }
  return gaps;
}

}  // namespace

std::string with_source_lines(std::string ptx, const system::ElfFile& cubin) try {
  if (!cubin.has_section(".debug_line") || !cubin.has_section(".nv_debug_line_sass") || contains(ptx, ".file"))
    return ptx;
  const LineTable source = read_line_table(cubin, ".debug_line"), own = read_line_table(cubin, ".nv_debug_line_sass");
  const auto is_unquotable = [](const std::string& file) { return file.find_first_of("\"\\\n") != std::string::npos; };
  if (source.sequences.size() != own.sequences.size() || std::ranges::any_of(source.files, is_unquotable)) return ptx;

  std::vector<std::string_view> lines;
  for (const std::string_view line : split(ptx, '\n')) lines.push_back(line);
  const std::vector<std::size_t> gaps = gaps_before(lines);
  std::map<std::size_t, std::string> directives;  // By gap.
  for (std::size_t function = 0; function < own.sequences.size(); ++function) {
    const std::vector<LineTable::Row>& rows = source.sequences[function];
    for (const LineTable::Row& code : own.sequences[function]) {
      const std::size_t gap = code.line - 1 < gaps.size() ? gaps[code.line - 1] : 0;
      const auto after = std::ranges::upper_bound(rows, code.address, {}, &LineTable::Row::address);
      if (gap != 0 && after != rows.begin())
        directives[gap] = directives_for(rows, after - rows.begin() - 1, source.files.size());
    }
  }
  std::string text;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const auto found = directives.find(index);
    text.append(found != directives.end() ? found->second : lines[index]).push_back('\n');
  }
  for (std::size_t index = 0; index < source.files.size(); ++index)
    text += fmt::format(".file {} \"{}\"\n", index + 1, source.files[index]);
  return text + fmt::format(".section .debug_str\n{{\n{}:\n.b8 0\n}}\n", kInlinedName);
} catch (const Error&) {
  return ptx;
}

}  // namespace twinwarp::internal::binary
