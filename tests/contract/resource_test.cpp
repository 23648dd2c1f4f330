#include <algorithm>
#include <any>
#include <thread>

#include "tests/contract/contract.h"
#include "tests/contract/gate.h"

namespace twinwarp::test {
namespace {

using testing::ElementsAre;

TEST_P(Contract, EachThreadHasItsOwnStream) {
  const Stream stream = device().per_thread_stream();
  const Gate gate(device(), kernel("wait_for"), stream);
  EXPECT_FALSE(stream.idle());
  std::thread([&] { EXPECT_TRUE(stream.idle()); }).join();
}

TEST_P(Contract, TheLegacyStreamWaitsForAThreadsStream) {
  const auto values = zeros(1);
  const Kernel add = kernel("add");
  const Kernel scale = kernel("scale<float>");
  add.launch({}, values, 0);
  scale.launch({}, Array<float>(values.memory()), 1.0F);
  const Gate gate(device(), kernel("wait_for"), device().per_thread_stream());
  add.launch(device().per_thread_stream(), {}, values, 0x3f800000);  // 1.0F
  scale.launch(device().legacy_stream(), {}, Array<float>(values.memory()), 2.0F);
  gate.open();
  EXPECT_THAT(values.download(), ElementsAre(0x40000000));  // 2.0F
}

TEST_P(Contract, TheDefaultStreamCanBeThePerThreadOne) {
  EXPECT_EQ(device().default_stream().native_handle(), device().legacy_stream().native_handle());
  const auto other = Device::open({.backend = device().backend(), .per_thread_default_stream = true});
  EXPECT_EQ(other.default_stream().native_handle(), other.per_thread_stream().native_handle());
  EXPECT_NE(other.default_stream().native_handle(), other.legacy_stream().native_handle());
}

TEST_P(Contract, AnotherDevicesObjectsAreRefused) {
  const int last = static_cast<int>(list_devices(device().backend(), 2).size()) - 1;
  const auto other = Device::open({.backend = device().backend(), .ordinal = last, .simulated_devices = 2});
  const auto theirs = other.upload(std::vector{1});
  const auto refused = fails_with(Code::kInvalidHandle, "another Device");
  EXPECT_THAT([&] { device().default_stream().copy(zeros(1), theirs); }, refused);
  EXPECT_THAT([&] { kernel("add").launch(other.default_stream(), {}, theirs, 1); }, refused);
  EXPECT_THAT([&] { kernel("add").launch({}, theirs, 1); }, refused);
  EXPECT_THAT([&] { other.default_stream().record(device().create_event()); }, refused);
  EXPECT_THAT([&] { Reduction<int>(device(), Operator::kSum)(theirs); }, refused);
  EXPECT_THAT(theirs.download(), ElementsAre(1));
}

TEST(Simulator, HasAsManyDevicesAsAskedForEachWithItsOwnMemory) {
  EXPECT_EQ(list_devices(Backend::kSim, 3).size(), 3);
  const auto open = [](int ordinal) {
    return Device::open({.backend = Backend::kSim, .ordinal = ordinal, .simulated_devices = 3});
  };
  EXPECT_THAT([&] { open(3); }, fails_with(Code::kInvalidDevice, "it has 3"));
  const auto values = open(2).allocate<int>(1);
  EXPECT_THAT([&] { open(0).borrow(values.device_pointer(), 1); }, fails_with(Code::kInvalidValue));
}

TEST(Simulator, CatchesABorrowedStreamThatOutlivesItsOwner) {
  const auto device = Device::open({.backend = Backend::kSim});
  const Stream stale = device.borrow_stream(device.create_stream().native_handle());
  EXPECT_THAT([&] { stale.synchronize(); }, fails_with(Code::kInvalidHandle, "not a live stream"));
}

TEST_P(Contract, BorrowedHandlesWorkAndAreNotDestroyed) {
  const auto values = upload<int>({1, 2, 3});
  const Stream stream = device().create_stream(StreamKind::kNonBlocking);
  const Event event = device().create_event();
  {
    const auto guest = Device::open({.backend = device().backend(), .borrowed_context = device().native_handle()});
    const auto tail = guest.borrow(values.device_pointer() + 1, 2);
    const Stream lent = guest.borrow_stream(stream.native_handle());
    const Event mark = guest.borrow_event(event.native_handle());
    EXPECT_TRUE(guest.is_borrowed() && tail.memory().is_borrowed() && lent.is_borrowed() && mark.is_borrowed());
    const Kernel add = guest.load(bundle()).kernel("add");
    add.launch(lent, {.block = 2}, tail, 10);
    const Gate gate(device(), kernel("wait_for"), stream);
    lent.record(mark);
    EXPECT_FALSE(event.reached());
  }
  EXPECT_FALSE(device().is_borrowed() || values.memory().is_borrowed() || stream.is_borrowed() || event.is_borrowed());
  event.synchronize();
  stream.synchronize();
  EXPECT_THAT(values.download(), ElementsAre(1, 12, 13));
}

TEST_P(Contract, ABorrowedPointerIsChecked) {
  const auto values = device().allocate<int>(4, MemoryKind::kManaged);
  EXPECT_EQ(device().borrow(values.device_pointer(), 4).memory().kind(), MemoryKind::kManaged);
  const auto refused = fails_with(Code::kInvalidValue, "not inside one allocation");
  EXPECT_THAT([&] { device().borrow(values.device_pointer(), 1 << 24); }, refused);
  EXPECT_THAT([&] { device().borrow(values.device_pointer(), 2, -(1 << 24)); }, refused);
  int on_host = 0;
  EXPECT_THAT([&] { device().borrow(&on_host, 1); }, refused);
}

TEST_P(Contract, FreesWaitForTheEndOfTheOutermostDeferral) {
  std::optional values = zeros(1 << 20);
  std::optional add = device().load(bundle()).kernel("add");
  int* pointer = values->device_pointer();
  {
    const auto outer = device().defer_frees();
    const Gate gate(device(), kernel("wait_for"), device().default_stream());
    {
      const auto inner = device().defer_frees();
      add.reset();
      values.reset();  // A free would wait at the gate for ever.
    }
    EXPECT_NO_THROW(device().borrow(pointer, 1));
  }
  EXPECT_THAT([&] { device().borrow(pointer, 1); }, fails_with(Code::kInvalidValue));
}

// A device and one of each thing that comes from it, with work under way that prints a line.
std::vector<std::any> busy_objects(const Target& target, const Bundle& bundle) {
  const Device device = target.open();
  const Module module = device.load(bundle);
  const Stream stream = device.create_stream();
  const Event event = device.create_event();
  const auto values = device.allocate<int>(64).slice({32});
  module.kernel("add").launch(stream, {.block = 32}, values, 1);
  module.kernel("greet").launch(stream, {.block = 4}, 1, 2.0);
  stream.record(event);
  return {device, module, stream, event, values};
}

TEST_P(Contract, ObjectsDieInAnyOrder) {
  for (int first = 0; first < 5; ++first) {
    testing::internal::CaptureStdout();
    auto objects = busy_objects(GetParam(), bundle());
    for (int i = 0; i < 5; ++i) objects[(first + i * (first % 2 == 0 ? 1 : 3)) % 5].reset();
    EXPECT_THAT(testing::internal::GetCapturedStdout(), testing::StartsWith("hello 1"));
  }
}

// Made before any backend is loaded, so it is destroyed after their statics.
std::vector<std::any> survivors;

TEST_P(Contract, ObjectsDieInStaticDestructors) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((survivors = busy_objects(GetParam(), bundle()), std::exit(7)), testing::ExitedWithCode(7), "^$");
}

}  // namespace
}  // namespace twinwarp::test
