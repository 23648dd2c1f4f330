// A capture may be replayed on another GPU, so it needs the code that its own device did not.
#include <gmock/gmock.h>
#include <zstd.h>

#include "tests/core/capture/capture_file.h"
#include "tests/support/process.h"

namespace twinwarp::test::capture_tests {
namespace {

TEST(CapturedForms, AreAllThatTheFatbinHas) {
  const ScratchFile file;
  const Outcome outcome = run_process({twinwarp_command(), "run", "--backend", "sim", "--record", file.string(), "--",
                                       test_program("two_architectures")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;

  std::vector<std::pair<int, bool>> forms;
  for (const capture::RecordT& record : read_records(file)) {
    if (!record.loaded) continue;
    for (const auto& code : record.loaded->codes) {
      forms.emplace_back(code->architecture, code->is_cubin);
      std::string text(ZSTD_getFrameContentSize(code->zstd.data(), code->zstd.size()), '\0');
      ZSTD_decompress(text.data(), text.size(), code->zstd.data(), code->zstd.size());
      EXPECT_THAT(text,
                  testing::HasSubstr(code->is_cubin ? "\177ELF" : ".target sm_" + std::to_string(code->architecture)));
    }
  }
  using testing::Pair;
  EXPECT_THAT(forms, testing::UnorderedElementsAre(Pair(80, false), Pair(80, true), Pair(90, false), Pair(90, true)));
}

}  // namespace
}  // namespace twinwarp::test::capture_tests
