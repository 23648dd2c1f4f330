#include "core/coverage/lcov.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace twinwarp::internal::coverage {
namespace {

std::string function_entries(const FileRecord& record) {
  std::string starts, counts;
  std::size_t hit = 0;
  for (const auto& [symbol, function] : record.functions) {
    const std::string name = replace_all(symbol, ",", ";");  // A comma would end the name.
    starts += fmt::format("FN:{},{}\n", function.line, name);
    counts += fmt::format("FNDA:{},{}\n", function.threads, name);
    hit += function.threads != 0 ? 1 : 0;
  }
  return fmt::format("{}{}FNF:{}\nFNH:{}\n", starts, counts, record.functions.size(), hit);
}

// A branch that no thread has reached has a dash for each way.
std::string branch_entries(const FileRecord& record) {
  std::string text;
  std::size_t found = 0, hit = 0;
  for (const auto& [place, ways] : record.branches) {
    const std::size_t taken = ways.size() - std::ranges::count(ways, 0U);
    for (std::size_t way = 0; way < ways.size(); ++way)
      text += fmt::format("BRDA:{},{},{},{}\n", place.first, place.second, way,
                          taken != 0 ? std::to_string(ways[way]) : "-");
    found += ways.size();
    hit += taken;
  }
  return fmt::format("{}BRF:{}\nBRH:{}\n", text, found, hit);
}

std::string line_entries(const FileRecord& record) {
  std::string text;
  std::size_t hit = 0;
  for (const auto& [line, threads] : record.lines) {
    text += fmt::format("DA:{},{}\n", line, threads);
    hit += threads != 0 ? 1 : 0;
  }
  return fmt::format("{}LF:{}\nLH:{}\n", text, record.lines.size(), hit);
}

}  // namespace

std::string to_lcov(const Tracefile& tracefile) {
  std::string text;
  for (const auto& [path, record] : tracefile) {
    text += fmt::format("TN:\nSF:{}\n{}{}{}end_of_record\n", path, function_entries(record), branch_entries(record),
                        line_entries(record));
  }
  return text;
}

}  // namespace twinwarp::internal::coverage
