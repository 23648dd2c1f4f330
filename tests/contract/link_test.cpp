#include "core/raw/image.h"
#include "tests/contract/contract.h"

namespace twinwarp::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using View = Bundle::View;

Source caller() {
  return {"caller.cu", R"(
    extern "C" __device__ int triple(int);
    extern "C" __global__ void apply(int* x) { *x = triple(*x); }
    extern "C" __global__ void negate(int* x) { *x = -*x; }
  )"};
}

Source triple_in_cuda() { return {"triple.cu", R"(extern "C" __device__ int triple(int x) { return 3 * x; })"}; }

Source triple_in_nvvm() {
  return {"triple.ll", R"(target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
declare i32 @__nv_mul24(i32, i32)
define i32 @triple(i32 %x) {
  %product = call i32 @__nv_mul24(i32 %x, i32 3)
  ret i32 %product
}
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
)"};
}

Source input(const char* name) { return Source::from_file(beside_program(name)); }

auto building(const std::vector<Source>& sources, const BuildOptions& options = {}) {
  return [=] { build(sources, options); };
}

template <typename T = int>
T run(const Device& device, const Bundle& bundle, std::string_view kernel, T start = 7) {
  const auto value = device.upload(std::vector{start});
  device.load(bundle).kernel(kernel).launch({}, value);
  return value.download()[0];
}

TEST_P(Contract, LinksEveryKindOfPortableInput) {
  const Source nameless{"from memory", input("triple.ptx").text};
  for (const Source& source : {triple_in_cuda(), triple_in_nvvm(), nameless, input("triple.ltoir"),
                               input("triple.fatbin"), input("triple.o"), input("libtriple.a")}) {
    for (const bool lto : {false, true}) {
      SCOPED_TRACE(source.name + (lto ? " with LTO" : ""));
      EXPECT_EQ(run(device(), build({caller(), source}, {.lto = lto}), "apply"), 21);
    }
  }
}

// ptxas drops the `.loc`s from the PTX that it keeps.
TEST(Link, TheLinesThatAreRestoredToACubinsPtxAssemble) {
  const std::string ptx = internal::raw::ptx_in_cubin(input("inlined.cubin").text).at(0);
  EXPECT_THAT(ptx, AllOf(HasSubstr("inlined.cu\""), HasSubstr(" .loc 1 4 0 .loc 1 1 1,"), HasSubstr(" .loc 1 5 0\n")));
  EXPECT_EQ(build({{"inlined.ptx", ptx}}).kernel("apply").parameters.size(), 1U);
}

TEST_P(Contract, AnInputWithNoPtxMakesOnlyTheKernelsThatReachItGpuOnly) {
  std::string warnings;
  const Bundle linked =
      build({caller(), input("triple.cubin")}, {.on_warning = [&](std::string_view text) { warnings += text; }});
  EXPECT_THAT(warnings,
              AllOf(HasSubstr("'apply' runs only on a GPU"), HasSubstr("triple.cubin"), Not(HasSubstr("negate"))));
  EXPECT_EQ(linked.kernel("fill").signature(), "fill(int*, char, double)");
  EXPECT_EQ(linked.kernel("fill").parameters.at(2).offset, 16U);
  EXPECT_EQ(linked.kernel("fill").max_threads_per_block, 64U);
  EXPECT_TRUE(linked.kernel("fill").gpu_only);
  EXPECT_EQ(run(device(), linked, "negate"), -7);
  if (GetParam().backend == Backend::kCuda) {
    EXPECT_EQ(run(device(), linked, "apply"), 21);
  } else {
    EXPECT_THAT([&] { run(device(), linked, "apply"); }, fails_with(Code::kNoBinaryForGpu, "'apply' is GPU-only"));
  }
}

TEST_P(Contract, InternalNamesStayApartAndWeakOnesAreShared) {
  const std::string common = R"(
    template <class T> __device__ __noinline__ T next() { static T calls; return ++calls; }
    __device__ __noinline__ inline int letter(const char* text) { return text[0]; }
  )";
  const std::vector<Source> sources = {
      {"a.cu", common +
                   "extern __device__ int (*other)();"
                   "__global__ void k(int* x) { *x = other() * 1000 + letter(\"a\"); *x += next<int>() * 1000000; }"},
      {"b.cu",
       common + "static __device__ int b() { return letter(\"b\") + next<int>(); } __device__ int (*other)() = b;"}};
  for (const BuildOptions& options : {BuildOptions{.line_info = true}, BuildOptions{.debug = true}}) {
    const Bundle linked = build(sources, options);
    EXPECT_EQ(run(device(), linked, "k"), 2000000 + ('b' + 1) * 1000 + 'a');
    // The linked PTX is what a GPU compiles when no cubin fits, so ptxas must take it.
    const Bundle again = build({{"linked.ptx", linked.show(View::kPtx)}}, options);
    EXPECT_EQ(run(device(), again, "k"), 2000000 + ('b' + 1) * 1000 + 'a');
  }
}

TEST_P(Contract, LibrariesLinkTransitivelyAndOnce) {
  Library base;
  base.add(input("triple.ptx")).add(ModuleCallbacks{.name = "base"});
  Library left;
  Library right;
  left.add(base).add(ModuleCallbacks{.name = "left"});
  right.add(ModuleCallbacks{.name = "right"}).add(base);
  Library top;
  top.add(left).add(right);
  const Bundle linked = build({caller()}, {.libraries = {top, base}});
  EXPECT_THAT(linked.callbacks(), ElementsAre("base", "left", "right"));

  const Module loaded = device().load(linked, top.callbacks());
  const auto value = upload<int>({5});
  loaded.kernel("apply").launch({}, value);
  EXPECT_THAT(value.download(), ElementsAre(15));
  for (Library finished : {base, top})
    EXPECT_THAT([&] { finished.add(caller()); }, fails_with(Code::kInvalidValue, "finished"));
}

TEST_P(Contract, FastMathHasParts) {
  const Source halve{"k.cu", "__global__ void k(float* x) { *x *= 0.5f; }"};
  EXPECT_EQ(run(device(), build({halve}, {.flush_to_zero = true}), "k", 0x1p-126F), 0.0F);
  EXPECT_EQ(run(device(), build({halve}, {.fast_math = true, .flush_to_zero = false}), "k", 0x1p-126F), 0x1p-127F);
  // The square needs 27 bits, so only a fused multiply keeps its last one.
  const Source square{"k.cu", "__global__ void k(float* x) { *x = *x * *x - 1; }"};
  EXPECT_EQ(run(device(), build({square}), "k", 1 + 0x1p-13F), 0x1p-12F + 0x1p-26F);
  EXPECT_EQ(run(device(), build({square}, {.fuse_multiply_add = false}), "k", 1 + 0x1p-13F), 0x1p-12F);
}

TEST_P(Contract, LaunchBoundsApplyToKernelsThatStateNone) {
  const Bundle linked = build({caller(), input("triple.ptx")}, {.launch_bounds = LaunchBounds{128, 2}});
  EXPECT_EQ(device().load(linked).kernel("apply").resources().max_threads_per_block, 128U);
  EXPECT_EQ(linked.kernel("fill").max_threads_per_block, 64U);
}

TEST_P(Contract, TheDeviceRuntimeIsAddedWhenItIsNeeded) {
  const Source sync{"sync.cu", R"(
    extern "C" __device__ unsigned long long cudaCGGetIntrinsicHandle(cudaCGScope);
    extern "C" __device__ cudaError_t cudaCGSynchronize(unsigned long long, unsigned);
    __device__ void sync() { cudaCGSynchronize(cudaCGGetIntrinsicHandle(cudaCGScopeGrid), 0); }
  )"};
  const Bundle linked = build({{"k.cu", R"(
    __device__ void sync();
    __global__ void k(int* x) { atomicAdd(x, 1); sync(); x[1 + blockIdx.x] = *(volatile int*)x; }
    __global__ void plain() {}
  )"},
                               sync});
  EXPECT_THAT(linked.show(View::kLinkLog), HasSubstr("libcudadevrt.a"));
  EXPECT_TRUE(linked.kernel("k").cooperative);
  EXPECT_FALSE(linked.kernel("plain").cooperative);
  const auto counts = zeros(4);
  device().load(linked).kernel("k").launch({.grid = 3}, counts);
  EXPECT_THAT(counts.download(), ElementsAre(3, 3, 3, 3));
}

TEST(Linking, AMissingOrDoubledSymbolIsNamedWithItsInputs) {
  const Source user{"user.cu", "__device__ int f(float); __global__ void k(int* x) { *x = f(1); }"};
  const std::string definition = "__device__ int f(float) { return 0; }";
  EXPECT_THAT(building({user}), fails_with(Code::kNotFound, "'user.cu' uses 'f(float)'"));
  EXPECT_THAT(building({user, {"a.cu", definition}, {"b.cu", definition}}),
              fails_with(Code::kInvalidSource, "'f(float)' is defined in both 'a.cu' and 'b.cu'"));
  EXPECT_THAT(building({caller(), input("triple.cubin")}, {.architectures = {"sm_80"}}),
              fails_with(Code::kNoBinaryForGpu, "'triple.cubin' has no code for sm_80"));
}

TEST(Linking, AnInputThatIsCutShortIsRefusedByName) {
  for (const char* name : {"triple.cubin", "triple.fatbin", "triple.o", "libtriple.a"}) {
    Source source = input(name);
    source.text.resize(source.text.size() / 2 + 1);
    EXPECT_THAT(building({caller(), source}), fails_with(Code::kInvalidImage, std::string(name) + "' is truncated"));
  }
}

TEST(Linking, ResourcesCountWhatAKernelCalls) {
  const Bundle linked =
      build({{"k.cu", "__device__ int f(int); __global__ void k(int* x) { *x = f(*x); }"}, {"f.cu", R"(
    __constant__ int table[5];
    __device__ int f(int i) {
      __shared__ volatile int shared[32];
      volatile int local[64];
      return shared[i] + local[i] + table[i];
    })"}},
            {.architectures = {"sm_80", "sm_90"}});
  for (const char* architecture : {"sm_80", "sm_90"}) {
    const ResourceUse use = linked.kernel("k").resources.at(architecture);
    EXPECT_GT(use.registers, 0U);
    EXPECT_GE(use.local_bytes, 64 * sizeof(int));
    EXPECT_EQ(use.static_shared_bytes, 32 * sizeof(int));
    EXPECT_EQ(use.constant_bytes, 5 * sizeof(int));
  }
}

TEST(Linking, ABundleShowsItsCodeAndIsReproducible) {
  const std::vector<Source> sources = {caller(), triple_in_nvvm(), input("libtriple.a")};
  const Bundle linked = build(sources);
  EXPECT_TRUE(std::ranges::equal(linked.bytes(), build(sources).bytes()));
  EXPECT_THAT(linked.show(View::kNvvm), HasSubstr(triple_in_nvvm().text));
  EXPECT_THAT(linked.show(View::kPtx),
              AllOf(HasSubstr(".entry apply"), HasSubstr("triple_param_0"), Not(HasSubstr(".extern"))));
  EXPECT_THAT(linked.show(View::kLlvm), HasSubstr("define"));
  EXPECT_THAT(linked.show(View::kLinkLog), HasSubstr("not needed: libtriple.a(clash.o)"));
  EXPECT_THAT(build({caller(), triple_in_cuda()}, {.lto = true}).show(View::kPtx), Not(HasSubstr("call")));
}

TEST(Linking, MachineCodeIsShownOrElseHowToGetTheTool) {
  const Bundle linked = build({caller(), triple_in_cuda()});
  try {
    EXPECT_THAT(linked.show(View::kSass), HasSubstr("EXIT"));
    EXPECT_THAT(linked.show(View::kControlFlow), HasSubstr("digraph"));
  } catch (const Error& error) {
    EXPECT_THAT(error.remedy(), HasSubstr("pip install nvidia-cuda-nvdisasm"));
  }
}

}  // namespace
}  // namespace twinwarp::test
