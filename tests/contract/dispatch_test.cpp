#include <complex>
#include <condition_variable>
#include <thread>

#include "tests/contract/dispatch.h"

namespace twinwarp::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

TEST_P(Contract, ATemplateIsSpecialisedOnFirstUseAndKept) {
  int compiles = 0;
  const Dispatcher scale(device(), noisy(kScale), "scale", {.build = {.on_warning = [&](auto) { ++compiles; }}});
  EXPECT_EQ(compiles, 0);
  std::vector floats = {1.0F, 2.0F};
  const auto integers = upload<int>({1, 2});
  for (int round = 0; round < 2; ++round) {
    scale.forall(2)(floats, 1.5F, floats.size());
    scale.forall(2)(integers, 3, 2);
  }
  EXPECT_THAT(floats, ElementsAre(2.25F, 4.5F));
  EXPECT_THAT(integers.download(), ElementsAre(9, 18));
  EXPECT_THAT(scale.signatures(), ElementsAre("scale<float>(float*, float, int)", "scale<int>(int*, int, int)"));
  EXPECT_EQ(compiles, 2);

  EXPECT_THAT([&] { scale.forall(2)(floats, 2); },
              fails_saying("no overload", "(float32[:], int32)", "scale<int>(int*"));
  scale.disable_compilation();
  std::vector doubles = {1.0};
  EXPECT_THAT([&] { scale.forall(1)(doubles, 2.0, 1); },
              fails_saying("(float64[:], float64, int32)", "scale<float>(float*"));
  scale.forall(2)(floats, 2.0, 2);
  EXPECT_THAT(floats, ElementsAre(4.5F, 9.0F));
}

TEST_P(Contract, AMismatchedCallIsDescribedInDtypes) {
  const Dispatcher scale(device(), cuda(kScale), "scale", {.signatures = {"float*, float, int"}});
  std::vector<long> longs = {1};
  std::vector<std::complex<float>> numbers = {1};
  EXPECT_THAT([&] { scale.forall(1)(longs, numbers, std::uint8_t{1}); },
              fails_saying("(int64[:], complex64[:], uint8)"));
}

TEST_P(Contract, ExplicitSignaturesCompileAtOnceAndCloseTheSet) {
  const Dispatcher scale(device(), cuda(kScale), "scale",
                         {.signatures = {"float*, float, int", "scale(long* x, long, int)"}});
  EXPECT_THAT(scale.signatures(), ElementsAre("scale<float>(float*, float, int)", "scale<long>(long*, long, int)"));
  std::vector<long long> wide = {5};
  scale.forall(1)(wide, -2, 1U);
  EXPECT_THAT(wide, ElementsAre(-10));
  std::vector narrow = {5};
  EXPECT_THAT([&] { scale.forall(1)(narrow, 2, 1); }, fails_saying("no overload", "scale<float>(", "scale<long>("));
  EXPECT_THAT([&] { scale.forall(1)(wide, 2.5, 1); }, fails_saying("no overload"));
  EXPECT_THAT([&] { scale.forall(1)(wide, 2, 1LL << 31); }, fails_saying("argument 3", "2147483648", "int32"));
  EXPECT_THAT([&] { Dispatcher(device(), cuda(kScale), "scale", {.signatures = {"float*, int"}}); },
              fails_with(Code::kInvalidSource, "scale"));
}

TEST_P(Contract, OverloadsAreChosenAsInCpp) {
  const auto pick = Dispatcher(device(), cuda(R"(namespace app {
    __global__ void pick(int* out, long, float) { *out = 1; }
    __global__ void pick(int* out, int, double) { *out = 2; }
    __global__ void pick(int* out, const int*) { *out = 3; }
    __global__ void pick(int* out, int*) { *out = 4; }
  })"),
                               "app::pick")
                        .configure({});
  const auto picked = [&](auto... values) {
    int result[1] = {};
    pick(result, values...);
    return result[0];
  };
  EXPECT_EQ(picked(1L, 1.0F), 1);
  EXPECT_EQ(picked(1, 1.0), 2);
  EXPECT_EQ(picked(static_cast<const int*>(nullptr)), 3);
  EXPECT_EQ(picked(static_cast<int*>(nullptr)), 4);
  EXPECT_THAT([&] { picked(1, 1.0F); },
              fails_saying("more than one", "app::pick(int*, long, float)", "app::pick(int*, int, double)"));
}

TEST_P(Contract, ThreadsCompileAnOverloadOnceAndOthersMeanwhile) {
  // Each compilation blocks in its warning callback until another has reached its own.
  std::mutex mutex;
  std::condition_variable changed;
  int compiles = 0;
  const auto meet = [&](std::string_view) {
    std::unique_lock lock(mutex);
    ++compiles;
    changed.notify_all();
    EXPECT_TRUE(changed.wait_for(lock, std::chrono::minutes(1), [&] { return compiles >= 2; }));
  };
  std::atomic<int> loads = 0;
  Library counter;
  counter.add(ModuleCallbacks{.name = "count", .set_up = [&](const Module&) { ++loads; }});
  const Dispatcher scale(device(), noisy(kScale), "scale", {.build = {.libraries = {counter}, .on_warning = meet}});
  const auto triple = [&](auto one) {
    std::vector values = {one};
    scale.forall(1)(values, one * 3, 1);
    EXPECT_THAT(values, ElementsAre(3));
  };
  {
    std::vector<std::jthread> threads;
    for (int pair = 0; pair < 4; ++pair) {
      threads.emplace_back(triple, 1);
      threads.emplace_back(triple, 1.0F);
    }
  }
  EXPECT_EQ(compiles, 2);
  EXPECT_EQ(loads, 2);

  const Device other = GetParam().open();
  const auto values = other.upload(std::vector{2});
  for (int round = 0; round < 2; ++round) scale.forall(1).on(other.default_stream())(values, 2, 1);
  EXPECT_THAT(values.download(), ElementsAre(8));
  EXPECT_EQ(compiles, 2);
  EXPECT_EQ(loads, 3);
  EXPECT_THAT([&] { scale.forall(1)(values, 2, 1); }, fails_saying("array", "another Device"));
}

TEST_P(Contract, AConfiguredLaunchIsAValue) {
  const Dispatcher shape(device(), cuda(R"(extern "C" __global__ void shape(unsigned* out) {
    if (threadIdx.x != 0 || blockIdx.x != 0) return;
    out[0] = gridDim.x, out[1] = blockDim.x;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[2]));
  })"),
                         "shape");
  std::vector<unsigned> seen(3);
  shape.forall(0)(seen);
  EXPECT_THAT(seen, Each(0U));
  EXPECT_THAT(shape.signatures(), testing::IsEmpty());

  const auto small = shape.configure({.grid = 2, .block = 3});
  const auto large = small.configure({.grid = 4, .block = 5, .shared_bytes = 60000}).on(device().create_stream());
  large(seen);
  EXPECT_THAT(seen, ElementsAre(4, 5, 60000));
  small(seen);
  EXPECT_THAT(seen, ElementsAre(2, 3, 0));
  EXPECT_THAT([&] { shape(seen); }, fails_saying("no launch configuration"));

  const unsigned best = shape.specialize(seen).best_block_size();
  shape.forall(2 * best + 1)(seen);
  EXPECT_THAT(seen, ElementsAre(3, best, 0));
  EXPECT_THAT([&] { shape.forall(UINT64_MAX)(seen); }, fails_saying("grid"));
}

TEST_P(Contract, ADispatcherLaunchesCooperatively) {
  const Dispatcher rotate(device(), cuda(R"(#include <cooperative_groups.h>
    template <class T> __global__ void rotate(T* values) {
      const T next = values[(blockIdx.x + 1) % gridDim.x];
      cooperative_groups::this_grid().sync();
      values[blockIdx.x] = next;
    })"),
                          "rotate");
  std::vector values = {1, 2, 3};
  rotate.configure({.grid = 3, .cooperative = true})(values);
  EXPECT_THAT(values, ElementsAre(2, 3, 1));
  const std::uint32_t most = rotate.specialize(values).max_cooperative_blocks(1);
  EXPECT_THAT([&] { rotate.configure({.grid = most + 1, .cooperative = true})(values); }, fails_saying("rotate"));
}

TEST_P(Contract, ASourceWithHostCodeIsSpecialisedFromItsFirstTemplateArguments) {
  const Dispatcher fill(device(), cuda(R"(#include <stdexcept>
    template <int Value, class T> __global__ void fill(T* values) { values[threadIdx.x] = Value; }
    template __global__ void fill<1, int>(int*);
    int main() { throw std::runtime_error("host code"); })"),
                        "fill<7>");
  std::vector<int> values(2);
  fill.configure({.block = 2})(values);
  EXPECT_THAT(values, ElementsAre(7, 7));
}

TEST_P(Contract, APlainBundleMakesADispatcher) {
  const Bundle built =
      build({cuda(kScale + std::string("__global__ void other() {}"))}, {.kernels = {"scale<int>", "scale<double>"}});
  const auto scale = Dispatcher::from_bundle(device(), built, {.kernel = "scale"});
  EXPECT_THAT(scale.signatures(),
              UnorderedElementsAre("scale<int>(int*, int, int)", "scale<double>(double*, double, int)"));
  std::vector values = {1.5};
  scale.forall(1)(values, 2, 1);
  EXPECT_THAT(values, ElementsAre(3.0));
  EXPECT_THAT(Dispatcher::from_bundle(device(), built, {.kernel = "scale<int>"}).signatures(), testing::SizeIs(1));
  EXPECT_THAT([&] { Dispatcher::from_bundle(device(), built); }, fails_saying("several names", "other()"));
  EXPECT_THAT([&] { Dispatcher::from_bundle(device(), built, {.kernel = "scal"}); }, fails_saying("'scal'", "other()"));
}

}  // namespace
}  // namespace twinwarp::test
