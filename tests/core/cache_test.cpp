// The disk cache, as a dispatcher uses it.
#include <sys/stat.h>

#include <map>
#include <thread>

#include "tests/support/scratch_folder.h"

namespace twinwarp {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSource = "#include \"outer.h\"\n__global__ void answer(int* out) { *out = kAnswer; }";

class Cache : public InScratchFolder {
 protected:
  Cache() {
    setenv("TWINWARP_CACHE_DIR", fs::absolute("cache é").c_str(), 1);
    unsetenv("TWINWARP_CACHE_MB");
    write("outer.h", "  #  include <inner.h>\r\n");
    write("second/inner.h", "constexpr int kAnswer = 1 + EXTRA;");
  }

  int answer(const std::string& text = kSource, int extra = 0) const {
    const BuildOptions options{.include_directories = {"first", "second"},
                               .defines = {"EXTRA=" + std::to_string(extra)}};
    std::vector<int> out(1);
    Dispatcher(device_, {"k.cu", text}, "answer", {.build = options}).configure({1, 1})(out);
    return out[0];
  }

  // A rewritten entry has a new inode, since it is created by rename.
  static std::map<fs::path, ino_t> entries() {
    std::map<fs::path, ino_t> found;
    std::error_code none;
    for (const fs::path& path : fs::directory_iterator("cache é/entries", none)) {
      struct stat status{};
      if (stat(path.c_str(), &status) == 0) found[path] = status.st_ino;
    }
    return found;
  }

 private:
  Device device_ = Device::open({.backend = Backend::kSim});
};

TEST_F(Cache, ASecondDispatcherCompilesNothing) {
  EXPECT_EQ(answer(), 1);
  const auto stored = entries();
  EXPECT_EQ(stored.size(), 1);
  EXPECT_EQ(answer(), 1);
  EXPECT_EQ(entries(), stored);
}

TEST_F(Cache, OptionsAndNestedHeadersAreInTheKey) {
  EXPECT_EQ(answer(), 1);
  EXPECT_EQ(answer(kSource, 10), 11);
  write("second/inner.h", "constexpr int kAnswer = 2 + EXTRA;");
  EXPECT_EQ(answer(), 2);
  write("first/inner.h", "constexpr int kAnswer = 3;");
  EXPECT_EQ(answer(), 3);
}

TEST_F(Cache, AHeaderThatAMacroNamesIsNeverStale) {
  const std::string text = std::string("#define HEADER \"named.h\"\n#include HEADER\n") +
                           "__global__ void answer(int* out) { *out = kNamed; }";
  write("named.h", "constexpr int kNamed = 4;");
  EXPECT_EQ(answer(text), 4);
  write("named.h", "constexpr int kNamed = 5;");
  EXPECT_EQ(answer(text), 5);
}

TEST_F(Cache, ADamagedEntryIsMadeAgain) {
  answer(kSource, 7);
  const fs::path other = entries().begin()->first;
  const std::string other_bytes = internal::system::read_file(other);
  fs::remove(other);
  answer();
  const fs::path entry = entries().begin()->first;
  const std::string whole = internal::system::read_file(entry);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;

  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() - 1), flipped, other_bytes}) {
    write(entry, damaged);
    EXPECT_EQ(answer(), 1);
    EXPECT_EQ(internal::system::read_file(entry), whole);
  }
}

TEST_F(Cache, TheEntriesUsedLongestAgoMakeRoom) {
  setenv("TWINWARP_CACHE_MB", "1", 1);
  answer();
  const auto in_use = entries();
  const auto plant = [](const std::string& name, int hours_ago) {
    const fs::path path = "cache é/entries/" + name;
    write(path, std::string(600 * 1024, 'x'));
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(hours_ago));
    return path;
  };
  const fs::path older = plant("older.entry", 3), newer = plant("newer.entry", 2), killed = plant(".twinwarp-1-0", 2);
  fs::last_write_time(in_use.begin()->first, fs::last_write_time(older) - std::chrono::hours(1));

  answer();
  answer(kSource, 1);
  EXPECT_TRUE(fs::exists(in_use.begin()->first));
  EXPECT_TRUE(fs::exists(newer));
  EXPECT_FALSE(fs::exists(older));
  EXPECT_FALSE(fs::exists(killed));
}

TEST_F(Cache, AnUnusableCacheFailsNoRun) {
  write("cache é", "a file, where the folder should be");
  EXPECT_EQ(answer(), 1);
  fs::remove("cache é");
  fs::create_directories("cache é/entries");
  fs::permissions("cache é/entries", fs::perms::all);
  EXPECT_EQ(answer(), 1);
  EXPECT_THAT(entries(), testing::IsEmpty());

  setenv("TWINWARP_CACHE_MB", "much", 1);
  EXPECT_THAT([&] { answer(); }, fails_with(Code::kInvalidValue, "TWINWARP_CACHE_MB"));
}

// Writers share nothing but the folder, so threads race as processes do.
TEST_F(Cache, WritersOfOneEntryAllGetTheResult) {
  std::vector<int> answers(4);
  {
    std::vector<std::jthread> writers;
    writers.reserve(answers.size());
    for (int& result : answers) writers.emplace_back([&] { result = answer(); });
  }
  EXPECT_THAT(answers, testing::Each(1));
  EXPECT_EQ(entries().size(), 1);
}

}  // namespace
}  // namespace twinwarp
