// libFuzzer's entry, for the reader that FUZZ_READER names. scripts/fuzz runs it.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <string>

#include "tests/fuzz/readers.h"

namespace {

const twinwarp::test::Reader& chosen_reader() {
  const char* name = std::getenv("FUZZ_READER");
  for (const auto& reader : twinwarp::test::readers()) {
    if (name != nullptr && reader.name == name) return reader;
  }
  throw std::invalid_argument("set FUZZ_READER to ptx, fatbin, bundle, capture, npy, symbols or debug");
}

// Changes a few numbers in the debug sections. libFuzzer's own mutations mostly break the PTX around the DWARF.
void mutate_debug_data(std::string& text, std::minstd_rand& random) {
  constexpr const char* kDigits = "0123456789";
  const std::size_t start = text.find(".section");
  for (unsigned changes = 1 + random() % 4; changes != 0 && start != std::string::npos; --changes) {
    const std::size_t digit = text.find_first_of(kDigits, start + random() % (text.size() - start));
    if (digit == std::string::npos || (text[digit - 1] != ' ' && text[digit - 1] != ',')) continue;
    const unsigned number = random() % (random() % 8 == 0 ? 1 << 16 : random() % 2 == 0 ? 256 : 40);
    text.replace(digit, text.find_first_not_of(kDigits, digit) - digit, std::to_string(number));
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  static const bool is_debug = chosen_reader().name == "debug";
  std::minstd_rand random(seed);
  if (!is_debug || random() % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string text(reinterpret_cast<const char*>(data), size);
  mutate_debug_data(text, random);
  return text.copy(reinterpret_cast<char*>(data), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const twinwarp::test::Reader& reader = chosen_reader();
  reader.accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
