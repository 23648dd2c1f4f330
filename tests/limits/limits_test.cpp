// Each limit of docs/limits.md.
#include <zstd.h>

#include <cstring>

#include "core/raw/raw.h"
#include "tests/limits/counting.h"

namespace twinwarp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr std::uint64_t kMebibyte = 1 << 20;

class Limits : public Counting {
 protected:
  // The rest of the file is sparse.
  static void write_large(const char* path, std::string_view start, std::uint64_t bytes) {
    write(path, start);
    std::filesystem::resize_file(path, bytes);
  }

  static void expect_refused(const std::string& words, const char* message) {
    EXPECT_EQ(run(words), 1) << words;
    EXPECT_THAT(errors(), AllOf(testing::StartsWith("twinwarp: "), HasSubstr(message))) << words;
  }

  static void run_ptx(std::string_view body, std::string_view before = "") {
    const Device device = Device::open();
    const std::string ptx =
        fmt::format(".version 8.0\n.target sm_80\n.address_size 64\n{}\n.entry k() {{\n{}\nret;\n}}", before, body);
    internal::raw::load_image(device, ptx.c_str()).kernel("k").launch({});
    device.synchronize();
  }

  static auto says(const char* message) { return testing::ThrowsMessage<Error>(HasSubstr(message)); }
};

TEST_F(Limits, OfFiles) {
  for (const char* name : {"big.cu", "big.ptx"}) {
    write_large(name, "// A comment\n", 512 * kMebibyte + 1);
    expect_refused(fmt::format("build {} -o out.twb", name), "takes 513 MiB, and the limit is 512 MiB");
  }
  write_large("big.twb", internal::system::read_file("k.twb"), 3000 * kMebibyte);
  expect_refused("inspect big.twb", "takes 3000 MiB, and the limit is");
  expect_refused("inspect /dev/zero", "the limit for a pipe");
  expect_refused("replay /dev/zero", "/dev/zero");
}

TEST_F(Limits, OfArrays) {
  expect_refused("launch k.twb count --grid 1 --block 1 out:y.npy:uint32:1000000x1000000x100", "half of the host's");
  write("x.npy", cli::npy::npy_header({cli::npy::Dtype::named("uint32"), {1000000, 1000000, 100}}));
  expect_refused("launch k.twb count --grid 1 --block 1 in:x.npy", "x.npy");
}

TEST_F(Limits, OfDecompressedCode) {
  std::string packed(1024, '\0');
  const std::string zeros(kMebibyte, '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), zeros.data(), zeros.size(), 1));
  const auto packed_bytes = static_cast<std::uint32_t>(packed.size());
  packed.resize((packed.size() + 7) / 8 * 8);
  constexpr std::uint32_t kMagic = 0xba55ed50, kPtxEntry = 1, kEntryBytes = 64, kZstd = 0x8000;
  const auto payload = static_cast<std::uint32_t>(packed.size());
  const std::uint32_t head[] = {kMagic,
                                16 << 16 | 1,
                                kEntryBytes + payload,
                                0,
                                kPtxEntry,
                                kEntryBytes,
                                payload,
                                0,
                                packed_bytes,
                                0,
                                0,
                                80,
                                0,
                                0,
                                kZstd,
                                0,
                                0,
                                0,
                                600 * kMebibyte,
                                0};
  const std::string fatbin = std::string(reinterpret_cast<const char*>(head), sizeof head) + packed;
  EXPECT_THAT([&] { internal::raw::load_image(Device::open(), fatbin.data()); }, says("the limit is 512 MiB"));
}

TEST_F(Limits, OfNesting) {
  run_ptx(std::string(190, '{') + std::string(190, '}'));
  EXPECT_THAT([] { run_ptx(std::string(201, '{') + std::string(201, '}')); }, says("more than 200 levels"));
}

TEST_F(Limits, OfCallChains) {
  std::string functions = ".func f0() { ret; }\n";
  for (int i = 1; i <= 4096; ++i) functions += fmt::format(".func f{}() {{ call f{}; ret; }}\n", i, i - 1);
  EXPECT_THAT([&] { run_ptx("call f4096;", functions); }, says("more than 4096 functions"));
}

TEST_F(Limits, OfRegisters) {
  run_ptx(".reg .b32 %r<16777216>; mov.b32 %r16777215, 1;");
  EXPECT_THAT([] { run_ptx(".reg .b32 %r<16777216>; .reg .b32 %s<1>;"); }, says("more than 2^24 registers"));
}

TEST_F(Limits, OfDeclaredArrays) {
  const auto using_array = [](std::string_view space, std::uint64_t bytes) {
    const std::string array = fmt::format(".{} .b8 a[{}];", space, bytes);
    const std::string use = fmt::format(".reg .b16 %x; ld.{}.u8 %x, [a];", space);
    return [=] { space == "local" ? run_ptx(array + use) : run_ptx(use, array); };
  };
  using_array("global", 4096 * kMebibyte)();
  EXPECT_THAT(using_array("global", std::uint64_t{1} << 41), says("2^40"));
  EXPECT_THAT(using_array("global", std::uint64_t{1} << 39), says("memory"));
  EXPECT_THAT([] { run_ptx(".param .b8 a[1048577];"); }, says("more than 2^20 bytes"));
  for (const char* space : {"shared", "local", "const"}) EXPECT_THAT(using_array(space, 4096 * kMebibyte), says(space));
}

using DeclaredSizes = testing::TestWithParam<Target>;

TEST_P(DeclaredSizes, AreHeldToWhatAGpuAllows) {
  if (!GetParam().present()) GTEST_SKIP() << "there is no GPU";
  const Device device = GetParam().open();
  const auto out = device.upload(std::vector{0U});
  const auto running = [&](std::string_view space, unsigned bytes) {
    const std::string array = fmt::format(".{} .b8 a[{}];", space, bytes);
    const std::string ptx = fmt::format(R"(.version 8.0
      .target sm_80
      .address_size 64
      {}
      .entry k(.param .u64 p) {{
        {} .reg .b64 %p, %a, %i; .reg .b32 %x;
        ld.param.u64 %p, [p]; ld.u32 %i, [%p]; cvta.{}.u64 %a, a; add.u64 %a, %a, %i;
        ld.volatile.u8 %x, [%a]; st.u8 [%p + 3], 0; ret;
      }})",
                                        space == "local" ? "" : array, space == "local" ? array : "", space);
    return [&, ptx] {
      internal::raw::load_image(device, ptx.c_str()).kernel("k").launch({}, out);
      device.synchronize();
    };
  };
  running("const", 64 << 10)();
  running("shared", (48 << 10) + 1)();
  running("local", 64 << 10)();
  EXPECT_THAT(running("const", (64 << 10) + 1), fails_with(Code::kInvalidPtx, ""));
  EXPECT_THAT(running("shared", (227 << 10) + 1), fails_with(Code::kInvalidPtx, ""));
  EXPECT_THAT(running("local", (512 << 10) + 16), fails_with(Code::kInvalidValue, ""));
}

INSTANTIATE_TEST_SUITE_P(On, DeclaredSizes, testing::ValuesIn(kTargets), testing::PrintToStringParamName());

}  // namespace
}  // namespace twinwarp::test
