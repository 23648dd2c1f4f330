#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <complex>

#include "tests/contract/dispatch.h"

struct Particle {
  char tag;
  double mass;
};

struct Image {
  std::vector<int> pixels;
  int width;
};

template <>
struct twinwarp::Extension<Image> {
  static constexpr std::string_view kName = "image";
  static auto lower(Image& image) { return std::tuple(std::span(image.pixels), image.width); }
};

namespace twinwarp::test {
namespace {

using testing::ElementsAre;

TEST_P(Contract, ValuesOfEveryKindReachAKernel) {
  const auto read = Dispatcher(device(), cuda(R"(#include <cuda_fp16.h>
    #include <cuda_bf16.h>
    struct Particle { char tag; double mass; };
    template <class H, class B, class C, class V, class S>
    __global__ void read(double* out, bool flag, H half, B bfloat, C complex, V vector, __half2 pair, S record, C* roots) {
      const double values[] = {double(flag), float(half), float(bfloat), complex.imag(), vector.w, float(pair.y), record.mass};
      for (double value : values) *out++ = value;
      roots[0] *= complex;
    })"),
                               "read")
                        .configure({});
  std::vector<double> seen(7);
  std::vector<std::complex<float>> roots = {{0, 1}};
  const auto call = [&](auto half, auto record) {
    read(out(seen), true, half, __nv_bfloat16(2.5F), std::complex(3.0F, 4.0F), float4{0, 0, 0, 5},
         __floats2half2_rn(0, 6), record, roots);
  };
  call(__half(1.5F), Particle{'p', 7});
  EXPECT_THAT(seen, ElementsAre(1, 1.5, 2.5, 4, 5, 6, 7));
  EXPECT_THAT(roots, ElementsAre(std::complex(-4.0F, 3.0F)));

  // Types of one size are not mistaken for each other.
  read.disable_compilation();
  EXPECT_THAT([&] { call(__nv_bfloat16(1.5F), Particle{}); }, fails_saying("no overload"));
  EXPECT_THAT([&] { call(__half(1.5F), double2{}); }, fails_saying("no overload"));
}

TEST_P(Contract, APointerTakesContiguousDeviceArraysAndAnyHostArray) {
  const auto number =
      Dispatcher(device(), cuda("__global__ void number(int* values) { values[threadIdx.x] += 10 * threadIdx.x; }"),
                 "number")
          .configure({.block = 3});
  std::vector values = count_to(6);
  number(HostView(values).slice({.step = 2}).reverse());
  EXPECT_THAT(values, ElementsAre(20, 1, 12, 3, 4, 5));

  const auto on_device = zeros(6);
  number(on_device.slice({.begin = 3}));
  number(on_device.device_pointer());
  number(on_device.memory());
  EXPECT_THAT(on_device.download(), ElementsAre(0, 20, 40, 0, 10, 20));
  EXPECT_THAT([&] { number(on_device.slice({.step = 2})); }, fails_saying("argument 1", "not contiguous"));
  EXPECT_THAT([&] { kernel("add").launch({}, on_device.slice({.step = 2}), 1); }, fails_saying("not contiguous"));
}

TEST_P(Contract, ArraysReachAKernelAsMdspans) {
  const auto copy = Dispatcher(device(), cuda(R"(#include <cuda/std/mdspan>
    using namespace cuda::std;
    template <class T, class Any>
    __global__ void copy(mdspan<const T, dextents<int, 2>, layout_stride> from, mdspan<T, dims<2>> right,
                         mdspan<int, extents<signed char, dynamic_extent, 2>, layout_left> left, Any any, int* ends) {
      for (int i = 0; i < from.extent(0); ++i)
        for (int j = 0; j < from.extent(1); ++j) right(i, j) = left(i, j) = any(i, j) = from(i, j);
      ends[0] = right.extent(0), ends[1] = left.extent(0), ends[2] = any.extent(0);
    })"),
                               "copy")
                        .configure({});
  const auto from = upload(count_to(12)).reshape({4, 3}).slice({.step = 2}).transpose();  // {{0, 6}, {1, 7}, {2, 8}}
  const auto right = zeros(6).reshape({3, 2});
  const auto left = zeros(6);
  std::vector<int> any(6);
  std::vector<int> ends(3);
  const auto call = [&](const auto& source, const auto& columns) {
    copy(source, right, columns, HostView(any.data(), {3, 2}), ends);
  };
  call(from, left.reshape({2, 3}).transpose());
  EXPECT_THAT(right.download(), ElementsAre(0, 6, 1, 7, 2, 8));
  EXPECT_THAT(left.download(), ElementsAre(0, 1, 2, 6, 7, 8));
  EXPECT_THAT(any, ElementsAre(0, 6, 1, 7, 2, 8));
  EXPECT_THAT(ends, ElementsAre(3, 3, 3));

  std::vector<int> rows(400);
  call(from, HostView(rows.data(), {3, 2}));
  EXPECT_THAT(std::span(rows).first(6), ElementsAre(0, 6, 1, 7, 2, 8));

  copy.disable_compilation();
  EXPECT_THAT([&] { call(from, left.reshape({3, 2})); }, fails_saying("argument 3", "column-major"));
  EXPECT_THAT([&] { call(from, HostView(rows.data(), {2, 3})); }, fails_saying("axis 1", "must have 2"));
  EXPECT_THAT([&] { call(from, HostView(rows.data(), {200, 2})); }, fails_saying("400 elements", "int8"));
  EXPECT_THAT([&] { call(from.reverse(), HostView(rows.data(), {3, 2})); }, fails_saying("argument 1", "non-negative"));
  EXPECT_THAT([&] { call(from, rows); }, fails_saying("no overload"));
}

TEST_P(Contract, ArraysReachAKernelInNumbasLayout) {
  const auto words = Dispatcher(device(), cuda(R"(#include <twinwarp/numba_array.cuh>
    template <class T> __global__ void words(twinwarp::NumbaArray<T, 2> a, long* out) { memcpy(out, &a, sizeof a); })"),
                                "words")
                         .configure({});
  const auto array = zeros<short>(6).reshape({2, 3}).reverse(1);
  const auto address = reinterpret_cast<long>(array.device_pointer());
  std::vector<long> seen(9, -1);
  words(array, seen);
  EXPECT_THAT(seen, ElementsAre(0, 0, 6, 2, address, 2, 3, 6, -2));

  // Numba's own kernels have a parameter for each word, and PTX gets its types from a signature.
  const Source ptx{"last.ptx", R"(.version 8.0
    .target sm_90
    .address_size 64
    .visible .entry last(.param .u64 meminfo, .param .u64 parent, .param .u64 count, .param .u64 item, .param .u64 data,
                         .param .u64 length, .param .u64 stride, .param .u32 value) {
      .reg .b64 %p, %n, %s; .reg .b32 %v;
      ld.param.u64 %p, [data]; ld.param.u64 %n, [length]; ld.param.u64 %s, [stride]; ld.param.u32 %v, [value];
      sub.s64 %n, %n, 1; mad.lo.s64 %p, %n, %s, %p; st.u32 [%p], %v; ret;
    })"};
  const Dispatcher last(device(), ptx, "last", {.signatures = {"twinwarp::NumbaArray<int, 1>, int"}});
  const auto values = zeros(4);
  Dispatcher::from_bundle(device(), last.to_bundle()).configure({})(values.slice({.step = 2}), 9);
  EXPECT_THAT(values.download(), ElementsAre(0, 0, 9, 0));
}

TEST_P(Contract, HostArraysTravelTheWayThatTheyAreMarked) {
  const auto shift = Dispatcher(device(), cuda(R"(__global__ void shift(int* to, int* from, int count) {
    for (int i = 0; i < count; ++i) to[i] = from[i] + 1;
    from[count - 1] += 100;
  })"),
                                "shift")
                         .configure({});
  std::vector to = {0, 0};
  std::vector from = {1, 2};
  shift(out(to), in(from), 2);
  EXPECT_THAT([&] { shift(to, std::as_const(from), 2); }, fails_saying("argument 2, which is a read-only array"));
  EXPECT_THAT(to, ElementsAre(2, 3));
  EXPECT_THAT(from, ElementsAre(1, 2));
  shift(std::span(to), inout(from), 1);
  EXPECT_THAT(to, ElementsAre(2, 3));
  EXPECT_THAT(from, ElementsAre(101, 2));

  // What overlaps on the host overlaps in the kernel.
  shift(to, to, 2);
  EXPECT_THAT(to, ElementsAre(3, 104));
  std::vector chain = {1, 0, 0};
  shift(std::span(chain).subspan(1), std::span(chain).first(2), 2);
  EXPECT_THAT(chain, ElementsAre(1, 102, 3));
}

TEST_P(Contract, NothingIsWrittenBackIfTheLaunchThrows) {
  const auto check =
      Dispatcher(device(), cuda("__global__ void check(int* values) { values[0] = 7; assert(values[1] > 0); }"),
                 "check", {.build = {.debug = true}})
          .configure({});
  std::vector values = {0, 0};
  EXPECT_THAT([&] { check(values); }, fails_saying("values[1] > 0", "kernel.cu"));
  EXPECT_THAT(values, ElementsAre(0, 0));
  values[1] = 1;
  check(values);
  EXPECT_THAT(values, ElementsAre(7, 1));
}

TEST_P(Contract, AnExtensionPassesAUsersType) {
  const Dispatcher fade(device(), cuda(R"(__global__ void fade(int* pixels, int width, float share) {
    pixels[threadIdx.x * width] *= share;
  })"),
                        "fade");
  Image image{{10, 20, 30, 40}, 2};
  fade.configure({.block = 2})(image, Percent{50});
  EXPECT_THAT(image.pixels, ElementsAre(5, 20, 15, 40));
  const Bundle bundle = fade.to_bundle();
  EXPECT_THAT(bundle.extensions(), ElementsAre("image", "percent"));
}

}  // namespace
}  // namespace twinwarp::test
