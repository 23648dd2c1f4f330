#include <bit>
#include <cmath>
#include <random>

#include "tests/contract/contract.h"

namespace twinwarp::test {
namespace {

using testing::ElementsAre;

TEST_P(Contract, ViewsPickElementsAsNumPyDoes) {
  const auto grid = upload(count_to(12)).reshape({3, 4});
  EXPECT_THAT(grid.strides(), ElementsAre(16, 4));
  EXPECT_THAT(grid.select(1).download(), ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(grid.select(2, 1).reverse().download(), ElementsAre(10, 6, 2));
  EXPECT_THAT(grid.slice({.begin = 1, .step = 2}, 1).transpose().download(), ElementsAre(1, 5, 9, 3, 7, 11));
  EXPECT_THAT(grid.select(2).select(3).download(), ElementsAre(11));
  EXPECT_THAT(grid.slice({3}).download(), ElementsAre());
}

TEST_P(Contract, AViewOrCopyThatDoesNotFitIsRefused) {
  const auto grid = device().allocate<int>({3, 4}, MemoryKind::kManaged);
  EXPECT_THAT([&] { grid.select(3); }, fails_with(Code::kInvalidValue, "(3, 4) has no index 3"));
  EXPECT_THAT([&] { grid.reverse(2); }, fails_with(Code::kInvalidValue, "no axis 2"));
  EXPECT_THAT([&] { grid.slice({-1}); }, fails_with(Code::kInvalidValue, "no slice"));
  EXPECT_THAT([&] { grid.reshape(13); }, fails_with(Code::kInvalidValue, "shape (13)"));
  EXPECT_THAT([&] { grid.transpose().host_view(); }, fails_with(Code::kInvalidValue, "not contiguous"));
  EXPECT_THAT([&] { device().default_stream().copy(grid, grid.transpose()); },
              fails_with(Code::kInvalidValue, "(4, 3)"));
  EXPECT_THAT([&] { device().allocate<int>({2, -1}); }, fails_with(Code::kInvalidValue, "negative"));
  EXPECT_THAT([&] { device().allocate<int>({1LL << 32, 1LL << 32}); }, fails_with(Code::kOutOfMemory));
}

TEST_P(Contract, AViewKeepsItsOwnerAlive) {
  for (const auto kind : {MemoryKind::kDevice, MemoryKind::kPinned, MemoryKind::kMapped, MemoryKind::kManaged}) {
    const auto row = device().allocate<int>({1000, 1000}, kind).select(999).slice({0, 2});
    row.upload(std::vector{1, 2});
    kernel("add").launch({.block = 2}, row, 10);
    EXPECT_THAT(row.download(), ElementsAre(11, 12));
  }
}

// A view of shape (3, 3, 3) of a cube of side 6.
template <typename View>
View random_view(View view, unsigned seed) {
  std::minstd_rand random(seed);
  random.discard(2);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const int step = 1 + static_cast<int>(random() % 2);
    const int begin = static_cast<int>(random() % 2);
    view = view.slice({begin, begin + 2 * step + 1, step}, axis);
    if (random() % 2 == 0) view = view.reverse(axis);
  }
  return random() % 2 == 0 ? view.transpose() : view;
}

int& element(const HostView<int>& view, int index) {
  const Strides& strides = view.strides();
  return view.data()[(index / 9 * strides[0] + index / 3 % 3 * strides[1] + index % 3 * strides[2]) / 4];
}

TEST_P(Contract, StridedCopiesAgreeWithALoop) {
  const Stream stream = device().create_stream();
  const std::vector<int> start = count_to(216);
  const auto host = [](std::vector<int>& values, unsigned seed) {
    return random_view(HostView(values.data(), {6, 6, 6}), seed);
  };
  const auto cube = device().allocate<int>({6, 6, 6});
  const auto other = upload(start).reshape({6, 6, 6});
  for (unsigned to = 1, from = 101; to <= 30; ++to, ++from) {
    std::vector<int> source = start;
    std::vector<int> expected = start;
    for (int i = 0; i < 27; ++i) element(host(expected, to), i) = element(host(source, from), i);

    for (const Array<int>& origin : {other, cube}) {  // The second may overlap the target.
      cube.upload(start);
      stream.copy(random_view(cube, to), random_view(origin, from));
      EXPECT_EQ(cube.download(), expected) << to;
    }
    cube.upload(start);
    stream.copy(random_view(cube, to), host(source, from));
    EXPECT_EQ(cube.download(), expected) << to;
    random_view(other, from).download(host(source, to));
    EXPECT_EQ(source, expected) << to;
  }
}

TEST_P(Contract, BuiltInReductionsGiveTheSumAndTheExtremes) {
  const Reduction<std::int64_t> sum(device(), Operator::kSum);
  for (const std::int64_t count : {0, 1, 64, 65, 4097, 300'001}) {
    const auto values = upload(tabulate(static_cast<int>(count), [](int i) { return std::int64_t{i}; }));
    EXPECT_EQ(sum(values), count * (count - 1) / 2);
  }
  const auto values = upload<int>({4, -7, 9, 2});
  const Reduction<int> least(device(), Operator::kMin);
  EXPECT_EQ(least(device().create_stream(), values), -7);
  EXPECT_EQ(least(values.slice({.step = 2})), 4);
  EXPECT_THAT([&] { least(values.slice({0, 0})); }, fails_with(Code::kInvalidValue, "empty"));
  EXPECT_EQ(Reduction<unsigned>(device(), Operator::kMax)(Array<unsigned>(values.memory())), 0xfffffff9);
  EXPECT_EQ(Reduction<double>(device(), Operator::kMax)(upload<double>({std::nan(""), -2.5, -3})), -2.5);
  EXPECT_THAT([&] { Reduction<short>(device(), Operator::kSum); }, fails_with(Code::kNotSupported, "int16"));
}

TEST_P(Contract, ASumOfFloatsHasAFixedOrder) {
  const auto values = tabulate(100'000, [](int i) { return static_cast<float>(i % 1013 - 500) / 7.0F; });
  std::vector<float> partial = values;
  for (const std::size_t threads : {1563, 25, 1}) {
    for (std::size_t i = threads; i < partial.size(); ++i) partial[i % threads] += partial[i];
    partial.resize(threads);
  }
  const float total = Reduction<float>(device(), Operator::kSum)(upload(values));
  EXPECT_EQ(std::bit_cast<std::uint32_t>(total), std::bit_cast<std::uint32_t>(partial[0]));
}

TEST_P(Contract, AReductionTakesTheUsersOperatorAndType) {
  struct Range {
    int low, high;
  };
  const Reduction<Range> hull(device(), R"(
    struct Range { int low, high; };
    __device__ Range combine(Range a, Range b) { return {min(a.low, b.low), max(a.high, b.high)}; })");
  const Range all = hull(upload(tabulate(1000, [](int i) { return Range{-i, 2 * i}; })));
  EXPECT_EQ(all.low, -999);
  EXPECT_EQ(all.high, 1998);

  const Reduction<int> mistyped(device(), "__device__ float combine(float a, float b) { return a * b; }");
  EXPECT_THAT([&] { mistyped(zeros(2)); }, fails_with(Code::kInvalidValue, "float32"));
}

}  // namespace
}  // namespace twinwarp::test
