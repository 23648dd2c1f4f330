// LCOV's tracefile format, as geninfo(1) describes it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace twinwarp::internal::coverage {

struct FileRecord {
  struct Function {
    std::uint32_t line = 0;
    std::uint64_t threads = 0;
  };

  bool exists = false;
  std::map<std::string, Function> functions;
  std::map<std::uint32_t, std::uint64_t> lines;
  // By line and number on that line: the threads that took each way.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint64_t>> branches;
};

using Tracefile = std::map<std::string, FileRecord>;  // By path.

std::string to_lcov(const Tracefile& tracefile);

}  // namespace twinwarp::internal::coverage
