// Reads and writes captures by schema/capture.fbs alone, so that tests can change them.
#pragma once

#include <gmock/gmock.h>
#include <schema/capture_generated.h>

#include <filesystem>
#include <functional>

namespace twinwarp::test {

using Records = std::vector<capture::RecordT>;

Records read_records(const std::filesystem::path& path);
void write_records(const std::filesystem::path& path, const Records& records);

capture::RecordT& last_launch(Records& records);

// Changes the first page of one run that one recorded launch wrote. Both count from 0.
void change_written_page(const std::filesystem::path& path, std::size_t launch,
                         const std::function<void(char* page)>& change, std::size_t run = 0);

// A path of this test's own, whose file is removed with it.
class ScratchFile {
 public:
  ScratchFile();
  ~ScratchFile();
  operator const std::filesystem::path&() const { return path_; }
  std::string string() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace twinwarp::test
