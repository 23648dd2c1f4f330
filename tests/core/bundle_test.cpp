#include <rapidcheck.h>
#include <schema/bundle_generated.h>
#include <xxhash.h>

#include "tests/support/scratch_folder.h"

namespace twinwarp {
namespace {

class BundleFile : public InScratchFolder {
 protected:
  static Bundle open(const std::string& file) { return Bundle::from_bytes(std::as_bytes(std::span(file))); }

  static std::string with_checksum(std::string buffer) {
    const XXH64_hash_t checksum = XXH3_64bits(buffer.data(), buffer.size());
    return buffer.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  }

  const Bundle bundle_ = build({{"store.ptx", kStorePtx}});
  const std::string file_ = bytes_of(bundle_);
};

TEST_F(BundleFile, HoldsThePtxAndTheCubinThatWereSaved) {
  bundle_.save("a b é.twb");
  const Bundle opened = Bundle::open("a b é.twb");

  ASSERT_EQ(opened.modules().size(), 1U);
  EXPECT_EQ(opened.modules()[0].ptx, kStorePtx);
  ASSERT_EQ(opened.modules()[0].cubins.size(), 1U);
  EXPECT_EQ(opened.modules()[0].cubins[0].architecture, "sm_90");
  EXPECT_EQ(opened.kernel("store").signature(), "store(.u64, .f32)");
}

TEST_F(BundleFile, StaysValidWhenItsFileIsReplaced) {
  bundle_.save("k.twb");
  const Bundle opened = Bundle::open("k.twb");
  write("k.twb", "other");
  EXPECT_EQ(bytes_of(opened), file_);
}

TEST_F(BundleFile, ALargeOneStaysValidWhenItsFileIsWrittenInPlace) {
  const Bundle large = build({{"store.ptx", kStorePtx}}, {.defines = {"PADDING=" + std::string(100'000, 'x')}});
  ASSERT_GT(large.bytes().size(), 100'000U);
  large.save("k.twb");
  const Bundle opened = Bundle::open("k.twb");
  ASSERT_EQ(shell("echo other >k.twb"), 0);
  EXPECT_TRUE(bytes_of(opened) == bytes_of(large));
}

TEST_F(BundleFile, SavingThroughALinkKeepsTheLink) {
  write("real.twb", "old");
  std::filesystem::create_symlink("real.twb", "link.twb");
  bundle_.save("link.twb");
  EXPECT_TRUE(std::filesystem::is_symlink("link.twb"));
  EXPECT_EQ(internal::system::read_file("real.twb"), file_);
}

TEST_F(BundleFile, AFileThatIsNotCommittedLeavesTheOldOneAndNothingElse) {
  write("k.twb", "old");
  internal::system::PendingFile("k.twb").write(bundle_.bytes());
  EXPECT_EQ(internal::system::read_file("k.twb"), "old");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(".")), 1);
}

TEST_F(BundleFile, EveryCutIsRefused) {
  for (std::size_t size = 0; size < file_.size(); ++size) {
    ASSERT_THAT([&] { open(file_.substr(0, size)); }, fails_with(Code::kInvalidImage, "truncated")) << size;
  }
}

TEST_F(BundleFile, EveryDamagedByteIsRefused) {
  for (std::size_t at = 0; at < file_.size(); ++at) {
    std::string damaged = file_;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
    ASSERT_THAT([&] { open(damaged); }, fails_with(Code::kInvalidImage, "corrupt")) << at;
  }
}

TEST_F(BundleFile, DamageUnderAGoodChecksumIsRefusedOrStaysInsideTheFile) {
  setenv("RC_PARAMS", "seed=1 max_success=2000", 0);
  EXPECT_TRUE(rc::check([&] {
    std::string buffer = file_.substr(0, file_.size() - sizeof(XXH64_hash_t));
    // The tables lie at the start, before the code.
    buffer[*rc::gen::resize(100, rc::gen::inRange(0, 512))] = *rc::gen::arbitrary<char>();
    try {
      const Bundle opened = open(with_checksum(buffer));
      for (const ModuleInfo& module : opened.modules()) {
        const auto* end = reinterpret_cast<const std::byte*>(module.ptx.data() + module.ptx.size());
        RC_ASSERT(end <= opened.bytes().data() + opened.bytes().size());
      }
    } catch (const Error& error) {
      RC_ASSERT(error.code() == Code::kInvalidImage);
    }
  }));
}

TEST_F(BundleFile, ALaterFormatIsRefusedByItsVersion) {
  flatbuffers::FlatBufferBuilder out;
  const std::vector<flatbuffers::Offset<schema::Module>> modules;
  const std::vector<flatbuffers::Offset<flatbuffers::String>> words;
  schema::FinishBundleBuffer(out, schema::CreateBundleDirect(out, 2, &modules, &words, &words));
  const std::string file = with_checksum({reinterpret_cast<const char*>(out.GetBufferPointer()), out.GetSize()});
  EXPECT_THAT([&] { open(file); }, fails_with(Code::kInvalidImage, "format version 2"));
}

TEST_F(BundleFile, OtherFilesAreNamedForWhatTheyAre) {
  write("k.ptx", kStorePtx);
  EXPECT_THAT([] { Bundle::open("k.ptx"); }, fails_with(Code::kInvalidImage, "'k.ptx' is not a twinwarp bundle"));
  EXPECT_THAT([] { Bundle::open("none.twb"); }, fails_with(Code::kFileNotFound, "none.twb"));
  EXPECT_THAT([] { Bundle::open("."); }, fails_with(Code::kOperatingSystem, "Is a directory"));
}

}  // namespace
}  // namespace twinwarp
