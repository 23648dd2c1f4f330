#include <unistd.h>

#include <fstream>

#include "core/tooling/environment.h"
#include "tests/contract/dispatch.h"
#include "tests/support/process.h"

namespace twinwarp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// Rebuilds from the bundle's bytes, so that no other state carries over.
Dispatcher rebuilt(const Device& device, const Dispatcher& dispatcher, FromBundleOptions options = {}) {
  return Dispatcher::from_bundle(device, Bundle::from_bytes(dispatcher.to_bundle().bytes()), std::move(options));
}

TEST_P(Contract, ADispatcherIsRebuiltInAProcessThatCannotLoadNvrtc) {
  const auto add_one =
      Dispatcher(device(), noisy("template <class T> __global__ void add_one(T* values) { values[0] += 1; }"),
                 "add_one")
          .configure({.grid = 1, .block = 1});
  std::vector<std::int32_t> values = {1, 2, 3};
  add_one(values);
  ASSERT_THAT(values, ElementsAre(2, 2, 3));
  const std::string file = testing::TempDir() + "add_one_" + std::to_string(getpid()) + ".twb";
  add_one.to_bundle().save(file);

  const std::string described = internal::tooling::describe_nvrtc();  // "NVRTC 13.0 (PATH)"
  const std::size_t open = described.find('(') + 1;
  const std::string program = beside_program("rebuild_dispatcher");
  const std::string nvrtc = described.substr(open, described.size() - open - 1);
  for (const Target& target : {GetParam(), kTargets.front()}) {
    const std::string audit = "LD_AUDIT=" + beside_program("without_nvrtc.so").string();
    const Outcome barred = run_process(on_target(target, {audit, program, file, nvrtc}));
    EXPECT_EQ(barred.status, 0) << barred.err;
    EXPECT_THAT(barred.out,
                StartsWith("NVRTC does not load\n2 2 3\nno overload of kernel 'add_one' takes (int64[:])\n"));
    EXPECT_THAT(barred.out, HasSubstr("\n  add_one<int>(int*)\n"));
  }
  // Without the audit library, the same program finds NVRTC and compiles the other overload from the bundle's source.
  EXPECT_EQ(run_process(on_target(GetParam(), {program, file, nvrtc})).out, "NVRTC loads\n2 2 3\n2 2 3\n");
  std::filesystem::remove(file);
}

TEST_P(Contract, ARebuiltDispatcherHasEveryOverloadAndCompilesNoneAgain) {
  // The header will be gone, so compiling again would fail.
  const std::filesystem::path folder = testing::TempDir() + "headers_" + std::to_string(getpid());
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "scale.h") << kScale;
  const Dispatcher scale(device(), cuda("#include <scale.h>"), "scale", {.build = {.include_directories = {folder}}});
  std::vector floats(2000, 1.0F);
  std::vector integers(2000, 1);
  scale.forall(1)(floats, 1.0F, floats.size());
  scale.forall(1)(integers, 1, integers.size());
  std::filesystem::remove_all(folder);

  const auto again = rebuilt(GetParam().open(), scale.forall(2000).on(device().create_stream()));
  EXPECT_EQ(again.signatures(), scale.signatures());
  again(floats, 2.0F, floats.size());
  again(integers, 3, integers.size());
  EXPECT_THAT(floats, testing::Each(2.0F));
  EXPECT_THAT(integers, testing::Each(3));

  scale.disable_compilation();
  std::vector doubles = {1.0};
  EXPECT_THAT([&] { rebuilt(device(), scale).forall(1)(doubles, 1.0, 1); }, fails_saying("Compilation is disabled"));
}

TEST_P(Contract, ARebuiltDispatcherKeepsItsOptionsErrorTableAndLinkInputs) {
  Library library;
  library.add(Source{"twice.cu", "__device__ int twice(int x) { return 2 * x; }"});
  const Dispatcher original(
      device(), cuda(R"(#include <twinwarp/raise.cuh>
    __device__ int twice(int);
    template <class T> __global__ void step(T* value) {
      if (*value < 0) TWINWARP_RAISE(4);
      *value = twice(*value) + OFFSET;
    })"),
      "step",
      {.build = {
           .libraries = {library}, .defines = {"OFFSET=5"}, .debug = true, .error_messages = {{4, "it is negative"}}}});
  std::vector negative = {-1};
  original.specialize(negative);

  const auto step = rebuilt(device(), original.configure({}));
  EXPECT_THAT([&] { step(negative); }, fails_saying("it is negative"));
  std::vector<short> fresh = {10};
  step(fresh);
  EXPECT_THAT(fresh, ElementsAre(25));
}

TEST_P(Contract, ARebuiltDispatcherNeedsItsCallbacksAndExtensionsAgain) {
  const ModuleCallbacks set_base{.name = "set base", .set_up = [](const Module& module) {
                                   Array<float>(module.variable("base")).upload(std::vector{8.0F});
                                 }};
  const auto part =
      Dispatcher(device(),
                 cuda("__device__ float base; __global__ void part(float* out, float share) { *out = base * share; }"),
                 "part", {.build = {.libraries = {Library().add(set_base)}}})
          .configure({});
  std::vector result = {0.0F};
  part(result, Percent{50});
  EXPECT_THAT(result, ElementsAre(4.0F));

  EXPECT_THAT([&] { rebuilt(device(), part)(result, Percent{25}); }, fails_saying("set base"));
  const auto again = rebuilt(device(), part, {.callbacks = {set_base}});
  again(result, Percent{25});
  EXPECT_THAT(result, ElementsAre(2.0F));
  EXPECT_THAT([&] { again(result, 25.0F); }, fails_saying("extension 'percent'"));
  rebuilt(device(), part, {.callbacks = {set_base}, .extensions = {"percent"}})(result, 0.125F);
  EXPECT_THAT(result, ElementsAre(1.0F));
}

}  // namespace
}  // namespace twinwarp::test
