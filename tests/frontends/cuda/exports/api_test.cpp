#include <cuda.h>
#include <gmock/gmock.h>

#include <set>

#include "core/system/files.h"
#include "support/stand_ins.h"
#include "tests/frontends/cuda/exports/coverage.h"
#include "tests/frontends/cuda/exports/symbols.h"

namespace twinwarp::test::exports_tests {
namespace {

TEST(Api, OurLibrariesExportAllThatNvidiasDo) {
  constexpr std::pair<const char*, const char*> kPairs[] = {{"stubs/libcuda.so", "libcuda.so.1"},
                                                            {"libcudart.so.13", "libcudart.so.13"},
                                                            {"libnvrtc.so.13", "libtwinwarp_nvrtc13.so"},
                                                            {"libnvJitLink.so.13", "libtwinwarp_nvjitlink13.so"}};
  int compared = 0;
  for (const auto& [theirs, ours] : kPairs) {
    std::set<std::string> lacking = functions_in(std::string(TWINWARP_CUDA_ROOT "/lib64/") + theirs);
    compared += lacking.empty() ? 0 : 1;
    for (const std::string& name : functions_in(std::string(OUR_LIBRARIES) + ours)) lacking.erase(name);
    EXPECT_THAT(lacking, testing::IsEmpty()) << theirs;
  }
  EXPECT_GE(compared, 3);  // A toolkit made of wheels has no stub of the driver.
}

TEST(Api, TheLibrariesPageIsUpToDate) {
  EXPECT_EQ(internal::system::read_file(TWINWARP_SOURCE_DIR "/docs/library-coverage.md"), library_coverage())
      << "Run `ninja -C build api_manual`.";
}

// NVIDIA's files also export functions that no header declares.
TEST(Api, TheStandInsExportEachFunctionOfTheirHeaders) {
  std::set<std::string> declared;
  for (const auto& file : std::filesystem::directory_iterator(TWINWARP_CUDA_ROOT "/include")) {
    if (!file.is_regular_file()) continue;
    std::string text = internal::system::read_file(file);
    std::ranges::replace_if(
        text, [](char c) { return c != '_' && std::isalnum(static_cast<unsigned char>(c)) == 0; }, ' ');
    std::istringstream words(text);
    for (std::string word; words >> word;) {
      if (word.starts_with("cu") || word.find("nccl") <= 1) declared.insert(word);
    }
  }
  int compared = 0;
  for (const auto& [soname, file] : internal::kStandIns) {
    const std::set<std::string> ours = functions_in(std::string(OUR_LIBRARIES) + file);
    const std::string_view stem = soname.substr(3, 4);
    for (const std::string& name : functions_in(TWINWARP_CUDA_ROOT "/lib64/" + std::string(soname))) {
      if (name.find(stem) > 1 || !declared.contains(name)) continue;
      EXPECT_TRUE(ours.contains(name)) << name;
      ++compared;
    }
  }
  if (compared == 0) GTEST_SKIP() << "this toolkit has none of NVIDIA's libraries";
}

TEST(Api, TheCoveragePageIsUpToDate) {
  if (CUDA_VERSION != 13000) GTEST_SKIP() << "the page is for CUDA 13.0's headers";
  EXPECT_EQ(internal::system::read_file(TWINWARP_SOURCE_DIR "/docs/api-coverage.md"), api_coverage())
      << "Run `ninja -C build api_manual`.";
}

}  // namespace
}  // namespace twinwarp::test::exports_tests
