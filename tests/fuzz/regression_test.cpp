// inputs/READER/ holds a good input, and one for each kind of fault that the reader has had.
#include <gtest/gtest.h>

#include "core/system/files.h"
#include "tests/fuzz/readers.h"

namespace twinwarp::test {
namespace {

using StoredInputs = testing::TestWithParam<Reader>;

TEST_P(StoredInputs, AreTakenOnlyIfTheyAreGood) {
  int count = 0;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(
           std::filesystem::path(TWINWARP_SOURCE_DIR "/tests/fuzz/inputs") / GetParam().name)) {
    EXPECT_EQ(GetParam().accepts(internal::system::read_file(path)), path.filename().string().starts_with("good"))
        << path;
    ++count;
  }
  EXPECT_GT(count, 1);
}

INSTANTIATE_TEST_SUITE_P(Fuzz, StoredInputs, testing::ValuesIn(readers().begin(), readers().end()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace twinwarp::test
