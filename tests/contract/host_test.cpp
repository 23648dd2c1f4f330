// Memory, copies, streams and events.
#include <atomic>
#include <bit>
#include <thread>

#include "core/report/report.h"
#include "tests/contract/contract.h"
#include "tests/contract/gate.h"

namespace twinwarp::test {

INSTANTIATE_TEST_SUITE_P(All, Contract, testing::ValuesIn(kTargets), testing::PrintToStringParamName());

namespace {

using testing::Each;
using testing::ElementsAre;

TEST_P(Contract, EachKindOfMemoryIsReachedByKernelsAndCopies) {
  for (const MemoryKind kind : {MemoryKind::kDevice, MemoryKind::kPinned, MemoryKind::kManaged}) {
    const auto values = device().allocate<int>(3, kind);
    EXPECT_EQ(values.memory().address() % 256, 0);
    values.upload(std::vector{1, 2, 3});
    kernel("add").launch({.block = 3}, values, 10);
    EXPECT_THAT(values.download(), ElementsAre(11, 12, 13));
  }
}

TEST_P(Contract, TheHostReachesPinnedAndManagedMemoryInPlace) {
  for (const MemoryKind kind : {MemoryKind::kPinned, MemoryKind::kManaged}) {
    const auto values = device().allocate<int>(1, kind);
    values.host_view()[0] = 5;
    kernel("add").launch({}, values, 2);
    device().synchronize();
    EXPECT_EQ(values.host_view()[0], 7);
  }
}

TEST_P(Contract, APartialWriteLeavesTheRest) {
  const auto values = upload<int>({1, 2, 3, 4});
  values.slice({1, 3}).upload(std::vector{8, 9});
  EXPECT_THAT(values.download(), ElementsAre(1, 8, 9, 4));
}

TEST_P(Contract, ALargeCopyOfAnOddSizeArrivesWhole) {
  const auto sent = tabulate((5 << 20) + 3, [](int i) { return static_cast<std::uint8_t>(i ^ i >> 11); });
  const auto from = upload(sent);
  const auto to = device().allocate<std::uint8_t>(sent.size());
  device().default_stream().copy(to.memory(), from.memory());
  EXPECT_TRUE(to.download() == sent);
}

TEST_P(Contract, AStreamRunsItsWorkInOrder) {
  const Stream stream = device().create_stream(StreamKind::kNonBlocking);
  const auto values = device().allocate<int>(2);
  const auto pinned = device().allocate<int>(2, MemoryKind::kPinned);
  int seen = 0;
  stream.fill(values.memory(), std::byte{1});
  kernel("add").launch(stream, {.block = 2}, values, 1);
  stream.copy(pinned.memory(), values.memory());
  stream.call_host([&seen, view = pinned.host_view()] { seen = view[1]; });
  stream.synchronize();
  EXPECT_EQ(seen, 0x01010102);
}

TEST_P(Contract, PageableMemoryMayChangeOnceACopyHasReturned) {
  const Stream stream = device().create_stream();
  const auto values = device().allocate<int>(1000);
  std::vector<int> source(1000, 7);
  stream.copy(values.memory(), std::as_bytes(std::span(source)));
  std::ranges::fill(source, -1);
  EXPECT_THAT(values.download(), Each(7));
}

TEST_P(Contract, ALaunchReturnsBeforeItsKernelEnds) {
  const Stream stream = device().create_stream();
  const Event start = device().create_event();
  const Event end = device().create_event();
  stream.record(start);
  const Gate gate(device(), kernel("wait_for"), stream);
  stream.record(end);
  EXPECT_FALSE(stream.idle());
  EXPECT_FALSE(end.reached());
  EXPECT_THAT([&] { end.milliseconds_since(start); }, fails_with(Code::kNotReady));

  gate.open();
  end.synchronize();
  EXPECT_TRUE(start.reached());
  EXPECT_GE(end.milliseconds_since(start), 0);
}

TEST_P(Contract, AStreamWaitsForAnothersEvent) {
  const Stream first = device().create_stream(StreamKind::kNonBlocking);
  const Stream second = device().create_stream(StreamKind::kNonBlocking);
  const Event event = device().create_event();
  const auto values = upload<float>({1});
  kernel("scale<float>").launch({}, values, 2.0F);
  device().synchronize();

  const Gate gate(device(), kernel("wait_for"), first);
  first.fill(values.memory(), std::byte{0x40});
  first.record(event);
  second.wait(event);
  kernel("scale<float>").launch(second, {}, values, -1.0F);
  EXPECT_FALSE(second.idle());
  gate.open();
  second.synchronize();
  EXPECT_THAT(values.download(), ElementsAre(-std::bit_cast<float>(0x40404040)));
}

TEST_P(Contract, TheDefaultStreamWaitsForBlockingStreamsAlone) {
  const Stream blocking = device().create_stream();
  const Stream independent = device().create_stream(StreamKind::kNonBlocking);
  const Event event = device().create_event();
  const auto values = zeros(1);
  kernel("add").launch({}, values, 1);
  device().synchronize();

  const Gate gate(device(), kernel("wait_for"), blocking);
  device().default_stream().record(event);
  kernel("add").launch(independent, {}, values, 1);
  independent.synchronize();
  EXPECT_FALSE(event.reached());
  gate.open();
  EXPECT_THAT(values.download(), ElementsAre(2));
}

TEST_P(Contract, AnEventThatWasNeverRecordedIsReachedAndHasNoTime) {
  const Event event = device().create_event();
  EXPECT_TRUE(event.reached());
  EXPECT_THAT([&] { event.milliseconds_since(event); }, fails_with(Code::kInvalidHandle));
}

TEST_P(Contract, DroppingAStreamDoesNotCancelItsWork) {
  const auto values = zeros(1);
  kernel("add").launch(device().create_stream(), {}, values, 4);
  device().synchronize();
  EXPECT_THAT(values.download(), ElementsAre(4));
}

TEST_P(Contract, HostThreadsShareADevice) {
  const auto next = zeros(1);
  const auto tickets = zeros(64);
  {
    std::array<std::jthread, 4> threads;
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        const Stream stream = device().create_stream();
        for (int i = 0; i < 25; ++i) kernel("take_tickets").launch(stream, {.block = 64}, next, tickets);
        stream.synchronize();
      });
    }
  }
  EXPECT_THAT(next.download(), ElementsAre(4 * 25 * 64));
}

TEST_P(Contract, EachLoadHasItsOwnVariables) {
  const Module other = device().load(bundle());
  kernel("read_weights").launch({.block = 4}, zeros(4));
  EXPECT_THAT(Array<int>(module().variable("visits")).download(), ElementsAre(104));
  EXPECT_THAT(Array<int>(other.variable("visits")).download(), ElementsAre(100));
}

TEST_P(Contract, TheSimulatorCanBeOpenBesideIt) {
  const Device simulator = Device::open({.backend = Backend::kSim});
  const auto starts = tabulate(256, [](int i) { return i + 1U; });
  const auto here = upload(starts);
  const auto there = simulator.upload(starts);
  kernel("collatz_steps").launch({.grid = 2, .block = 128}, here);
  simulator.load(bundle()).kernel("collatz_steps").launch({.grid = 2, .block = 128}, there);
  EXPECT_EQ(here.download(), there.download());
  EXPECT_EQ(there.download().at(26), 111);
}

TEST_P(Contract, ALaunchIsCountedWhereItRan) {
  kernel("add").launch({}, zeros(1), 1);
  device().synchronize();
  const auto launches = internal::report::report_of(device()).launches;
  EXPECT_EQ(launches.thread, GetParam().schedule == Schedule::kThread);
  EXPECT_EQ(launches.warp, GetParam().schedule == Schedule::kWarp);
  EXPECT_EQ(launches.gpu, GetParam().backend == Backend::kCuda);
}

}  // namespace
}  // namespace twinwarp::test
