#include <set>

#include "core/system/files.h"
#include "tests/contract/contract.h"
#include "tests/core/capture/capture_file.h"

namespace twinwarp::test::capture_tests {
namespace {

class DamagedCapture : public testing::Test {
 protected:
  DamagedCapture() {
    const Device device = Device::open({Backend::kSim});
    const Module module = device.load(Bundle::open(beside_program("capture.twb")));
    const auto number = device.upload(std::vector{0});
    Recording recording(device, file_);
    for (int i = 0; i < 3; ++i) module.kernel("count").launch({}, number);
    recording.finish();
    whole_ = internal::system::read_file(file_);
  }

  Replay replay_file() const { return replay(file_, {{Backend::kSim}}); }

  Replay replay_bytes(std::string_view bytes) const {
    internal::system::write_file(file_, std::as_bytes(std::span(bytes)));
    return replay_file();
  }

  void expect_refused(const std::string& words, const std::function<void(Records&)>& change) const {
    internal::system::write_file(file_, std::as_bytes(std::span(whole_)));
    Records records = read_records(file_);
    change(records);
    write_records(file_, records);
    EXPECT_THAT([&] { replay_file(); }, fails_with(Code::kInvalidImage, words));
  }

  ScratchFile file_;
  std::string whole_;
};

TEST_F(DamagedCapture, OneThatIsCutShortKeepsItsFinishedLaunches) {
  std::set<std::size_t> counts;
  for (std::size_t lost = 3; lost < 1500; lost += 104) {
    const Replay result = replay_bytes(std::string_view(whole_).substr(0, whole_.size() - lost));
    EXPECT_TRUE(result.is_cut_short);
    EXPECT_FALSE(result.agrees());
    EXPECT_EQ(result.count(ReplayedLaunch::Verdict::kSame), result.launches.size());
    counts.insert(result.launches.size());
  }
  EXPECT_THAT(counts, testing::ElementsAre(0, 1, 2, 3));
}

TEST_F(DamagedCapture, ItIsWholeOnlyWithItsEndAndWithNoLaunchLeftOpen) {
  EXPECT_TRUE(replay_file().agrees());
  for (const int from_end : {1, 2}) {  // The End, and the last Launch.
    internal::system::write_file(file_, std::as_bytes(std::span(whole_)));
    Records records = read_records(file_);
    records.erase(records.end() - from_end);
    write_records(file_, records);
    EXPECT_TRUE(replay_file().is_cut_short) << from_end;
  }
}

TEST_F(DamagedCapture, AnyFlippedBitIsAnError) {
  for (std::size_t at = 0; at < whole_.size(); at += at < 100 ? 1 : 37) {
    std::string bytes = whole_;
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << at % 8);
    EXPECT_THAT([&] { replay_bytes(bytes); }, fails_with(Code::kInvalidImage, "capture")) << at;
  }
}

TEST_F(DamagedCapture, AnotherKindOfFileIsNamedAsSuch) {
  EXPECT_THAT([&] { replay_bytes(""); }, fails_with(Code::kInvalidImage, "is not a capture"));
  EXPECT_THAT([] { replay(beside_program("capture.twb")); }, fails_with(Code::kInvalidImage, "is not a capture"));
  EXPECT_THAT([] { replay("/"); }, fails_with(Code::kInvalidImage, "is not a capture"));
  EXPECT_THAT([] { replay("no such.twc"); }, fails_with(Code::kFileNotFound, "read 'no such.twc'"));
}

TEST_F(DamagedCapture, ANewerFormatIsRefused) {
  expect_refused("format 3", [](Records& records) { records[0].format_version = 3; });
}

TEST_F(DamagedCapture, RecordsThatMakeNoSenseAreRefused) {
  const auto last = [](Records& records) -> capture::LaunchT& { return *last_launch(records).launch; };
  const auto regions = [](Records& records) -> auto& {
    return std::ranges::find_if(records, [](const auto& record) { return record.changes != nullptr; })
        ->changes->regions;
  };
  expect_refused("outside every allocation", [&](Records& records) { last(records).runs[0]->pages = UINT32_MAX; });
  expect_refused("not stored", [&](Records& records) { last(records).runs[0]->content = 999; });
  expect_refused("no module", [&](Records& records) { last(records).module_id += 9; });
  expect_refused("a variable has no module", [&](Records& records) { regions(records)[0]->module_id = 99; });
  expect_refused("no device", [&](Records& records) { ++last_launch(records).source_id; });
  expect_refused("impossible size", [&](Records& records) { regions(records)[0]->bytes = UINT64_MAX; });
  expect_refused("overlap", [&](Records& records) { regions(records)[1]->address = regions(records)[0]->address; });
}

}  // namespace
}  // namespace twinwarp::test::capture_tests
