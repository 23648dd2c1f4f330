// libFuzzer's entry, for the reader that FUZZ_READER names. scripts/fuzz runs it.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "tests/fuzz/readers.h"

namespace {

const twinwarp::test::Reader& chosen_reader() {
  const char* name = std::getenv("FUZZ_READER");
  for (const auto& reader : twinwarp::test::readers()) {
    if (name != nullptr && reader.name == name) return reader;
  }
  throw std::invalid_argument("set FUZZ_READER to ptx, fatbin, bundle, capture, npy, symbols or debug");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const twinwarp::test::Reader& reader = chosen_reader();
  reader.accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
