// Each test records on its target, and replays there and on the simulator.
#include <random>

#include "tests/contract/contract.h"
#include "tests/core/capture/capture_file.h"

namespace twinwarp::test::capture_tests {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using enum ReplayedLaunch::Verdict;

class Capture : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    if (!GetParam().present()) GTEST_SKIP() << "this machine has no GPU";
  }

  // The device is gone before the replay, which needs its addresses.
  void record(const std::function<void(const Device&, const Module&)>& body, const RecordOptions& options = {}) {
    const Device device = GetParam().open();
    const Module module = device.load(Bundle::open(beside_program("capture.twb")));
    const Recording recording(device, file_, options);
    body(device, module);
  }

  std::vector<ReplayedLaunch> launches(Tolerance tolerance = {}) {
    // A GPU needs the recorded addresses, which the process may have taken for itself by the second replay.
    const Backend backend = std::exchange(has_replayed_, true) ? Backend::kSim : GetParam().backend;
    const Replay here = replay(file_, {{backend, GetParam().schedule}, tolerance});
    const Replay simulated = replay(file_, {{Backend::kSim}, tolerance});
    for (const auto verdict : {kDifferent, kWithinTolerance, kNotReplayed}) {
      EXPECT_EQ(here.count(verdict), simulated.count(verdict)) << to_string(here) << to_string(simulated);
    }
    return here.launches;
  }

  void record_two_scalings() {
    record([](const Device& device, const Module& module) {
      const auto x = device.upload(tabulate(2048, [](int i) { return static_cast<float>(i); }));
      const auto y = device.allocate<float>({2048});
      for (const float factor : {0.5F, 3.0F}) module.kernel("scale").launch({8, 256}, x, y, factor);
    });
  }

  ScratchFile file_;
  bool has_replayed_ = false;
};

auto has_verdict(ReplayedLaunch::Verdict verdict) { return Field(&ReplayedLaunch::verdict, verdict); }

TEST_P(Capture, PointersInBuffersAndStructsSurviveAlsoToVariables) {
  struct Walk {
    int padding;
    Address first, total;
  };
  record([](const Device& device, const Module& module) {
    for (int round = 0; round < 3; ++round) {  // Each frees its memory, which the next may get again.
      const auto values = device.upload(std::vector{1, 2 + round, 0});
      const Address value = values.memory().address();
      const Memory last = device.allocate(16, MemoryKind::kPinned), first = device.allocate(16);
      const Address tail[] = {0, module.variable("bias").address() + 4}, head[] = {last.address(), value + 4};
      last.write(std::as_bytes(std::span(tail)));
      first.write(std::as_bytes(std::span(head)));
      module.kernel("walk").launch({}, Walk{0, first.address(), value + 8});
      EXPECT_EQ(values.download()[2], 202 + round);
    }
  });
  EXPECT_THAT(launches(), ElementsAre(has_verdict(kSame), has_verdict(kSame), has_verdict(kSame)));
}

TEST_P(Capture, ADifferenceNamesItsArgumentElementValuesAndDistance) {
  record_two_scalings();
  change_written_page(file_, 0, [](char* page) {
    reinterpret_cast<std::uint32_t*>(page)[6] += 2;  // 3.0
    reinterpret_cast<float*>(page)[1000] = 500.25F;
  });
  const auto found = launches();
  ASSERT_THAT(found, ElementsAre(has_verdict(kDifferent), has_verdict(kSame)));
  ASSERT_EQ(found[0].differences.size(), 1U);
  const Difference& difference = found[0].differences[0];
  EXPECT_EQ(found[0].kernel, "scale");
  EXPECT_EQ(difference.place, "argument 2");
  EXPECT_EQ(difference.type, type_of<float>());
  EXPECT_EQ(std::tuple(difference.count, difference.elements, difference.first.index), std::tuple(2U, 2048U, 6U));
  EXPECT_EQ(difference.first.recorded, "3.0000005");
  EXPECT_EQ(difference.first.replayed, "3");
  EXPECT_EQ(difference.first.ulps, 2U);
  EXPECT_EQ(difference.most_ulps, 8192U);  // 0.25, in steps of 2^-15.
  EXPECT_EQ(difference.map.at(3) + difference.map.at(500), 2U);

  EXPECT_EQ(launches({.ulps = 2})[0].differences.at(0).first.index, 1000U);
  EXPECT_EQ(launches({.absolute = 0.24})[0].verdict, kDifferent);
  EXPECT_EQ(launches({.absolute = 0.25})[0].verdict, kWithinTolerance);
  EXPECT_EQ(launches({.relative = 4e-4})[0].verdict, kDifferent);
  EXPECT_EQ(launches({.relative = 6e-4})[0].verdict, kWithinTolerance);
}

TEST_P(Capture, AToleranceCoversFloatsInAStructAndNeverIntegers) {
  struct Outputs {
    Address halves, indices;
  };
  record([](const Device& device, const Module& module) {
    const Memory halves = device.allocate(256), indices = device.allocate(256);
    module.kernel("halve").launch({1, 64}, Outputs{halves.address(), indices.address()});
  });
  for (const std::size_t run : {0, 1}) change_written_page(file_, 0, [](char* page) { ++page[40]; }, run);
  const auto exact = launches().at(0).differences;
  ASSERT_EQ(exact.size(), 2U);
  EXPECT_THAT(launches({.ulps = 1}).at(0).differences, ElementsAre(Field(&Difference::place, "argument 1, at byte 8")));
}

TEST_P(Capture, AToleranceNeverCoversAnIntegerThatWasRecordedAsZero) {
  for (const unsigned index : {0U, 1000U}) {  // On the page of the float that differs, and on a later one.
    record([&](const Device& device, const Module& module) {
      const Memory hits = device.allocate(8192);
      device.default_stream().fill(hits, std::byte{0});
      module.kernel("hit").launch({}, hits, index, 0);
    });
    change_written_page(file_, 0, [](char* page) { ++page[0]; });
    Records records = read_records(file_);
    last_launch(records).launch->arguments.at(12) = 3;  // The id.
    write_records(file_, records);
    const Replay result = replay(file_, {{Backend::kSim}, {.ulps = 1, .absolute = 1e-9}});
    EXPECT_THAT(result.launches, ElementsAre(has_verdict(kDifferent))) << index;
  }
}

TEST_P(Capture, AWriteThatOnlyTheReplayMakesIsADifference) {
  record_two_scalings();
  Records records = read_records(file_);
  last_launch(records).launch->runs.clear();
  write_records(file_, records);
  EXPECT_EQ(launches().at(1).differences.at(0).count, 2047U);  // All but 0.
}

TEST_P(Capture, WhatDependsOnOrderIsMarked) {
  record([](const Device& device, const Module& module) {
    const auto number = device.upload(std::vector{0});
    module.kernel("count").launch({1, 64}, number);
    module.kernel("add_floats").launch({1, 64}, device.upload(std::vector{0.0F}));
    module.kernel("take_tickets").launch({1, 64}, number, device.allocate<int>({64}));
    module.kernel("read_clock").launch({}, device.allocate<long long>({1}));
  });
  const auto order = [](const auto& matcher) { return Field(&ReplayedLaunch::order, matcher); };
  const auto found = launches();
  EXPECT_THAT(found, ElementsAre(order(IsEmpty()), order(HasSubstr("floating-point")), order(HasSubstr("result")),
                                 order(HasSubstr("clock"))));
  EXPECT_EQ(found[3].verdict, kDiffersByOrder);
}

TEST_P(Capture, TheHeapIsNotReplayedAndLaterLaunchesAre) {
  record([](const Device& device, const Module& module) {
    const auto number = device.upload(std::vector{0});
    const Memory pointer = device.allocate(8);
    module.kernel("put_on_heap").launch({}, pointer);
    module.kernel("take_from_heap").launch({}, pointer, number);
    module.kernel("count").launch({}, number);
  });
  const auto found = replay(file_, {{Backend::kSim}}).launches;
  ASSERT_THAT(found, ElementsAre(has_verdict(kNotReplayed), has_verdict(kNotReplayed), has_verdict(kSame)));
  EXPECT_THAT(found[0].reason, HasSubstr("heap"));
  EXPECT_THAT(found[1].reason, HasSubstr("heap"));
}

TEST_P(Capture, AFaultCanBeStudiedOnTheSimulator) {
  record([](const Device& device, const Module& module) {
    module.kernel("poke").launch({}, static_cast<unsigned*>(nullptr), 4U);
    EXPECT_THAT([&] { device.synchronize(); }, fails_with(Code::kIllegalAddress));
  });
  const auto found = replay(file_, {{Backend::kSim}}).launches;
  ASSERT_THAT(found, ElementsAre(has_verdict(kSame)));
  EXPECT_THAT(found[0].reason, HasSubstr("illegal address 0x10"));
}

TEST_P(Capture, AFilterPicksKernelsAndLaunchesAndSeesWhatTheOthersWrote) {
  record(
      [](const Device& device, const Module& module) {
        const auto number = device.upload(std::vector{0});
        for (int round = 0; round < 4; ++round) {
          module.kernel("poke").launch({}, number.memory(), 0U);
          module.kernel("count").launch({}, number);
        }
      },
      {.kernels = {"c*t"}, .first_launch = 3, .last_launch = 7});
  const auto found = launches();
  EXPECT_THAT(found, ElementsAre(Field(&ReplayedLaunch::number, 4U), Field(&ReplayedLaunch::number, 6U)));
  EXPECT_THAT(found, Each(has_verdict(kSame)));
}

TEST_P(Capture, AFilterMayLeaveOutNamespacesAndTemplateArguments) {
  const auto count_with = [&](const char* pattern) {
    record([](const Device& device,
              const Module& module) { module.kernel("increment").launch({}, device.upload(std::vector{0U})); },
           {.kernels = {pattern}});
    return replay(file_, {{Backend::kSim}}).launches.size();
  };
  for (const char* pattern : {"increment", "inner::increment", "inc*", "increment< unsigned int >",
                              "outer::inner::increment<unsigned int>(unsigned int*)"})
    EXPECT_EQ(count_with(pattern), 1U) << pattern;
  for (const char* pattern : {"crement", "inner", "outer::increment", "increment<int>"})
    EXPECT_EQ(count_with(pattern), 0U) << pattern;
}

TEST_P(Capture, TheFileGrowsWithWhatChanged) {
  constexpr std::size_t kWords = 1 << 20, kLaunches = 100, kPageAndRecord = 4096 + 1024;
  record([](const Device& device, const Module& module) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    const auto noise = tabulate(kWords, [&](int) { return static_cast<unsigned>(random()); });
    const auto words = device.upload(noise), copy = device.upload(noise);
    for (std::size_t i = 0; i < kLaunches; ++i) module.kernel("poke").launch({}, words, unsigned(random() % kWords));
  });
  EXPECT_LT(std::filesystem::file_size(file_), 4 * kWords + kLaunches * kPageAndRecord + 100'000);
  EXPECT_THAT(launches(), testing::AllOf(testing::SizeIs(kLaunches), Each(has_verdict(kSame))));
}

TEST_P(Capture, AllocationsThatComeAndGoAmongManyAreFollowed) {
  constexpr std::size_t kLaunches = 60;
  record([](const Device& device, const Module& module) {
    std::vector<Memory> live;
    const auto allocate = [&](std::size_t index) {
      const Memory memory = device.allocate(128, index % 3 == 0 ? MemoryKind::kManaged : MemoryKind::kDevice);
      device.default_stream().fill(memory, std::byte(index % 2));  // Zeros too, where others were.
      return memory;
    };
    while (live.size() < 500) live.push_back(allocate(live.size()));
    for (std::size_t i = 0; i < kLaunches; ++i) {
      live[i] = allocate(i + 1);
      for (const std::size_t index : {i, 7 * i}) module.kernel("poke").launch({}, live[index], 3U);
    }
  });
  EXPECT_THAT(launches(), testing::AllOf(testing::SizeIs(2 * kLaunches), Each(has_verdict(kSame))));
}

INSTANTIATE_TEST_SUITE_P(All, Capture, testing::ValuesIn(kTargets), testing::PrintToStringParamName());

}  // namespace
}  // namespace twinwarp::test::capture_tests
