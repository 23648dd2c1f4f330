#include <cstdio>
#include <exception>

#include "tests/frontends/cuda/exports/coverage.h"

// write_api_coverage api|libraries
int main(int argc, char** argv) try {
  const bool is_api = std::string_view(argv[argc - 1]) == "api";
  return std::fputs((is_api ? twinwarp::test::api_coverage() : twinwarp::test::library_coverage()).c_str(), stdout) < 0
             ? 1
             : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
