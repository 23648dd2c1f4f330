// What the tests of the library and of the command share.
#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "core/system/files.h"
#include "tests/support/errors.h"
#include "twinwarp/twinwarp.h"

namespace twinwarp {

// Runs a shell command, and returns its exit status.
inline int shell(const std::string& line) {
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// Each test works in a folder of its own, with none of twinwarp's variables set.
class InScratchFolder : public testing::Test {
 protected:
  InScratchFolder() {
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
    std::filesystem::current_path(folder_);
    for (const char* name : {"TWINWARP_ENABLE_CUDASIM", "TWINWARP_SCHEDULE", "TWINWARP_THREADS"}) unsetenv(name);
  }

  ~InScratchFolder() override {
    std::filesystem::current_path(start_);
    std::filesystem::remove_all(folder_);
  }

  static void write(const std::filesystem::path& path, std::string_view text) {
    if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
    internal::system::write_file(path, std::as_bytes(std::span(text)));
  }

 private:
  std::filesystem::path start_ = std::filesystem::current_path();
  std::string folder_ = testing::TempDir() + "twinwarp-test-XXXXXX";
};

inline std::string bytes_of(const Bundle& bundle) {
  return {reinterpret_cast<const char*>(bundle.bytes().data()), bundle.bytes().size()};
}

// store(p, value) writes `value` to `*p`.
constexpr const char* kStorePtx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry store(.param .u64 p, .param .f32 value) {
  .reg .b64 address;
  .reg .f32 loaded;
  ld.param.u64 address, [p];
  ld.param.f32 loaded, [value];
  st.f32 [address], loaded;
  ret;
}
)";

}  // namespace twinwarp
