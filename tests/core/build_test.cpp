#include <fmt/format.h>

#include "tests/support/scratch_folder.h"

namespace twinwarp {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// "float32@0", or "*float32@8" for a pointer.
std::vector<std::string> layout(const KernelInfo& kernel) {
  std::vector<std::string> words;
  for (const Parameter& parameter : kernel.parameters) {
    const bool pointer = parameter.type.kind == Type::Kind::kPointer;
    words.push_back(fmt::format("{}{}@{}", pointer ? "*" : "", to_string(pointer ? parameter.pointee : parameter.type),
                                parameter.offset));
  }
  return words;
}

using Build = InScratchFolder;

// Each test runs on a source that NVRTC takes, and again with host code added, which sends it to nvcc.
class EitherCompiler : public InScratchFolder, public testing::WithParamInterface<std::string> {
 protected:
  static std::string text(const std::string& kernels) {
    return kernels + (GetParam() == "nvcc" ? "\nint main() { return 0; }\n" : "");
  }
};

TEST_P(EitherCompiler, KnowsTheTypesAndLayoutOfEveryKindOfKernel) {
  const Bundle bundle = build({{"k.cu", text(R"(
    struct Pair { char tag; double value; };
    template <class T> struct Traits { using type = T; };
    __global__ void __launch_bounds__(128) plain(bool, Pair, const float4*, short, void*) {}
    extern "C" __global__ void c(const double* __restrict__, unsigned char, long long) {}
    namespace outer::inner { extern "C" __global__ void nested(unsigned*) {} }
    template <class T, unsigned N> __global__ void scale(typename Traits<T>::type*, T) {}
  )")}},
                              {.kernels = {"scale<float, 3>"}});

  EXPECT_THAT(bundle.tools(), Contains(StartsWith(GetParam())));
  // Each parameter lies at the next multiple of its alignment.
  EXPECT_THAT(layout(bundle.kernel("plain")),
              ElementsAre("bool@0", "struct[16 bytes]@8", "*float32@24", "int16@32", "*untyped@40"));
  EXPECT_EQ(bundle.kernel("plain").max_threads_per_block, 128U);
  EXPECT_THAT(layout(bundle.kernel("c")), ElementsAre("*float64@0", "uint8@8", "int64@16"));
  EXPECT_THAT(layout(bundle.kernel("nested")), ElementsAre("*uint32@0"));
  EXPECT_THAT(layout(bundle.kernel("scale<float,3>")), ElementsAre("*float32@0", "float32@8"));
}

// Bundles store these spellings, which are those of GCC's demangler.
TEST_P(EitherCompiler, SpellsNamesAndTypesAsEarlierBundlesDo) {
  const Bundle bundle = build({{"k.cu", text(R"(
    template <class T> struct Box { T value; };
    namespace outer { namespace { __global__ void hidden(Box<Box<int>>, float (*)[4], void (*)(int), int**) {} } }
    template <class... Ts> __global__ void each(int, const Ts*...) {}
    template __global__ void each<>(int);
    template __global__ void each<short, double>(int, const short*, const double*);
  )")}});
  std::vector<std::string> signatures;
  for (const KernelInfo& kernel : bundle.kernels()) signatures.push_back(kernel.signature());
  EXPECT_THAT(signatures,
              testing::UnorderedElementsAre("outer::hidden(Box<Box<int> >, float (*) [4], void (*)(int), int**)",
                                            "each<>(int)", "each<short, double>(int, short const*, double const*)"));
  EXPECT_THAT(layout(bundle.kernel("hidden")),
              ElementsAre("struct[4 bytes]@0", "*float32@8", "integer64@16", "*untyped@24"));
  EXPECT_THAT(layout(bundle.kernel("each<short, double>")), ElementsAre("int32@0", "*int16@8", "*float64@16"));
}

TEST_P(EitherCompiler, TakesStandardHeaders) {
  const Bundle bundle = build({{"k.cu", text(R"(
    #include <cmath>
    #include <cstdint>
    #include <cstdio>
    __global__ void k(float* x, std::uint16_t n, int64_t) { *x = std::sqrt(*x) + n % INT8_MAX; std::printf("."); }
  )")}});
  EXPECT_THAT(bundle.tools(), Contains(StartsWith(GetParam())));
  EXPECT_THAT(layout(bundle.kernel("k")), ElementsAre("*float32@0", "uint16@8", "int64@16"));
  EXPECT_THAT(bundle.modules()[0].ptx, HasSubstr("sqrt.rn.f32"));
}

TEST_P(EitherCompiler, GivesTheSameBytesFromAnyFolder) {
  for (const std::filesystem::path folder : {"one", "an $other é/deep"}) {
    write(folder / "half.h", "__device__ inline float half_of(float x) { return x / 2; }");
    write(folder / "k.cu", text(R"(
      #include <cassert>
      #include "half.h"
      namespace { __device__ int calls; }
      __global__ void k(float* x) { assert(x); *x = half_of(*x) + calls++; }
    )"));
  }
  const Bundle first = build({Source::from_file("one/k.cu")}, {.line_info = true});
  std::filesystem::current_path("an $other é/deep");
  EXPECT_TRUE(bytes_of(first) == bytes_of(build({Source::from_file("k.cu")}, {.line_info = true})));
}

TEST_P(EitherCompiler, AnErrorHasItsFileAndLine) {
  const Source source{"some dir/k.cu", text("\n\n__global__ void k() { missing(); }")};
  EXPECT_THAT([&] { build({source}); }, fails_with(Code::kInvalidSource, "some dir/k.cu(3): error"));
}

TEST_P(EitherCompiler, DefinesAndFoldersStayText) {
  write("in, $(x) \"c\"/type.h", "using Real = double;");
  const Bundle bundle = build({{"k.cu", text("#include <type.h>\nstatic_assert(sizeof(TEXT) == 11 && FLAG == 1);\n"
                                             "__global__ void k(Real) {}")}},
                              {.include_directories = {"in, $(x) \"c\""}, .defines = {"TEXT=\"$(a), `b`;\"", "FLAG"}});
  EXPECT_THAT(bundle.tools(), Contains(StartsWith(GetParam())));
  EXPECT_EQ(bundle.kernel("k").signature(), "k(double)");
}

INSTANTIATE_TEST_SUITE_P(Both, EitherCompiler, testing::Values("NVRTC", "nvcc"),
                         [](const auto& test) { return test.param; });

TEST_F(Build, TextGivesTheSameBundleHoweverItWasSaved) {
  for (const Source& clean :
       {Source{"k.ptx", kStorePtx}, Source{"k.cu", "#define A \\\n  int\n__global__ void k(A) {}\n"}}) {
    std::string windows = "\xef\xbb\xbf";
    std::string utf16 = "\xff\xfe";
    for (const char letter : clean.text) {
      windows += letter == '\n' ? "\r\n" : std::string(1, letter);
      utf16 += {letter, '\0'};
    }
    const std::string expected = bytes_of(build({clean}));
    EXPECT_TRUE(bytes_of(build({{clean.name, windows}})) == expected);
    EXPECT_TRUE(bytes_of(build({{clean.name, utf16}})) == expected);
  }
}

TEST_F(Build, MakesOneCubinForEachArchitectureAndPtxForTheOldest) {
  const Bundle bundle = build({{"k.cu", "__global__ void k() {}"}}, {.architectures = {"sm_90a", "sm_80", "sm_80"}});
  const ModuleInfo& module = bundle.modules()[0];
  EXPECT_THAT(module.ptx, HasSubstr(".target sm_80"));
  ASSERT_EQ(module.cubins.size(), 2U);
  EXPECT_EQ(module.cubins[0].architecture, "sm_80");
  EXPECT_EQ(module.cubins[1].architecture, "sm_90a");
}

TEST_F(Build, AnInstanceIsMadeInTheSourceThatHasItsTemplate) {
  const Bundle bundle = build(
      {{"a.cu", "template <class T> __global__ void a(T) {}"}, {"b.cu", "template <class T> __global__ void b(T) {}"}},
      {.kernels = {"b<int>", "a<unsigned>"}});
  EXPECT_EQ(bundle.kernel("a<unsigned>").symbol, "_Z1aIjEvT_");
  EXPECT_EQ(bundle.kernel("a<unsigned int>").symbol, "_Z1aIjEvT_");
  EXPECT_EQ(bundle.kernel("b").signature(), "b<int>(int)");
}

TEST_F(Build, KernelsAreFoundByNameSignatureOrSymbol) {
  const Bundle bundle = build(
      {{"k.cu", "namespace n { __global__ void f() {} } __global__ void g(int*) {} __global__ void g(float*) {}"}});
  // The symbols follow the Itanium C++ ABI.
  for (const char* name : {"f", "n::f", "n::f()", "_ZN1n1fEv"}) EXPECT_EQ(bundle.kernel(name).symbol, "_ZN1n1fEv");
  EXPECT_EQ(bundle.kernel("g(float *)").symbol, "_Z1gPf");
  EXPECT_THAT([&] { bundle.kernel("g"); }, fails_with(Code::kNotFound, "more than one"));
  EXPECT_THAT([&] { bundle.kernel("h"); }, fails_with(Code::kNotFound, "\n  g(int*)"));
}

TEST_F(Build, BadSourcesAreRefusedWithTheirCause) {
  const Source store{"store.ptx", kStorePtx};
  const auto building = [](const std::vector<Source>& sources, const BuildOptions& options = {}) {
    return [=] { build(sources, options); };
  };
  EXPECT_THAT(building({{"k.ptx", ".version 8.0\n.target sm_80\n.entry (\n"}}),
              fails_with(Code::kInvalidPtx, "k.ptx:3:"));
  EXPECT_THAT(building({{"k.txt", ""}}), fails_with(Code::kInvalidSource, ".cu or .ptx"));
  EXPECT_THAT(building({{"k.cu", std::string("a\0b", 3)}}), fails_with(Code::kInvalidSource, "not text"));
  EXPECT_THAT(building({{"k.cu", "template <class T> __global__ void k() {}"}}),
              fails_with(Code::kInvalidSource, "--kernel"));
  EXPECT_THAT(building({store, store}), fails_with(Code::kInvalidSource, "'store' is defined in both"));
  EXPECT_THAT(building({store}, {.architectures = {"hopper"}}), fails_with(Code::kInvalidValue, "hopper"));
  EXPECT_THAT(building({store}, {.architectures = {"sm_75"}}), fails_with(Code::kInvalidPtx, "for sm_75"));
  EXPECT_THAT(building({store}, {.kernels = {"load"}}), fails_with(Code::kNotFound, "no kernel 'load'"));
}

}  // namespace
}  // namespace twinwarp
