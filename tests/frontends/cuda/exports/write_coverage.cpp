#include <cstdio>
#include <exception>

#include "tests/frontends/cuda/exports/coverage.h"

int main() try {
  return std::fputs(twinwarp::test::api_coverage().c_str(), stdout) < 0 ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
