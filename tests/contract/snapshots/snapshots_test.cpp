// The contract of core/backend_api/snapshots.h, on each backend's own interface.
#include "core/backend_api/snapshots.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <numeric>
#include <thread>

#include "core/backend_api/sharing.h"
#include "tests/support/errors.h"
#include "tests/support/target.h"

namespace twinwarp::test::snapshots_tests {
namespace {

using backend::Range;
using testing::IsEmpty;
using Owned = std::unique_ptr<backend::Allocation>;

constexpr std::size_t kMiB = 1 << 20;
constexpr Address kOnGpu = 0x7e12'3420'0000, kOnHeap = 0x5612'3456'7891, kOnSimulator = 0x7d80'0060'0000;

constexpr std::string_view kPtx = R"(
.version 8.0
.target sm_75
.address_size 64
.global .u32 launches;
.visible .entry bump(.param .u64 first, .param .u64 step) {
  .reg .b32 index, value;
  .reg .b64 at, pitch, wide;
  ld.param.u64 at, [first];
  ld.param.u64 pitch, [step];
  mov.u32 index, %ctaid.x;
  cvt.u64.u32 wide, index;
  mad.lo.u64 at, wide, pitch, at;
  ld.u8 value, [at];
  add.u32 value, value, 1;
  st.u8 [at], value;
  st.global.u32 [launches], 1;
  ret;
})";

std::size_t bytes_in(const std::vector<Range>& ranges) {
  return std::transform_reduce(ranges.begin(), ranges.end(), std::size_t{0}, std::plus(), std::mem_fn(&Range::bytes));
}

bool covers(const std::vector<Range>& ranges, Address address) {
  return std::ranges::any_of(ranges, [&](const Range& range) { return address - range.start < range.bytes; });
}

class Snapshots : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    if (!GetParam().present()) GTEST_SKIP() << "There is no GPU.";
  }
  void TearDown() override { close(); }

  void open(std::vector<Range> replayed = {}) {
    close();
    const std::string name = GetParam().backend == Backend::kSim ? "backend_sim.so" : "backend_cuda.so";
    void* library = dlopen(beside_program("../lib/twinwarp/" + name).c_str(), RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    const auto plugin = reinterpret_cast<decltype(&twinwarp_backend_plugin)>(dlsym(library, "twinwarp_backend_plugin"));
    device_ = plugin()->open({.replayed = std::move(replayed), .simulator = {.schedule = GetParam().schedule}});
    snapshots_ = device_->create_snapshots();
    module_ = device_->load({"bump", {{backend::Form::Kind::kPtx, 75, false, std::as_bytes(std::span(kPtx))}}});
    stream_ = device_->borrow_stream(backend::legacy_stream());
  }

  void close() {
    owned_.clear();
    stream_.reset();
    module_.reset();
    snapshots_.reset();
    device_.reset();
  }

  Address watch(Owned allocation, std::size_t bytes, MemoryKind kind = MemoryKind::kDevice) {
    const Address start = owned_.emplace_back(std::move(allocation))->address();
    snapshots_->watch({start, bytes, kind});
    return start;
  }

  Address watch_new(std::size_t bytes, MemoryKind kind = MemoryKind::kDevice) {
    return watch(device_->allocate(bytes, kind), bytes, kind);
  }

  // A kernel adds 1 to `count` bytes.
  void bump(Address first, std::uint32_t count = 1, std::uint64_t step = 1) {
    const std::array<std::uint64_t, 2> parameters = {first, step};
    stream_->launch(*module_->find_kernel("bump"), {.grid = count, .block = 1}, std::as_bytes(std::span(parameters)));
    device_->synchronize();
  }

  template <typename T>
  void write(Address to, const T& value) {
    snapshots_->write(to, std::as_bytes(std::span(&value, 1)));
  }

  int byte_at(Address address) {
    std::byte value{};
    snapshots_->read(address, {&value, 1});
    return static_cast<int>(value);
  }

  std::vector<Range> changes() { return snapshots_->take_changes(); }

  void expect_change_only_near(Address address) {
    const auto found = changes();
    EXPECT_TRUE(covers(found, address));
    EXPECT_LE(bytes_in(found), kMiB / 4);
    EXPECT_THAT(changes(), IsEmpty());
  }

  void expect_usable(const Range& range) {
    ASSERT_EQ(watch(snapshots_->place(range), range.bytes), range.start);
    EXPECT_EQ(byte_at(range.start) + byte_at(range.start + range.bytes - 1), 0);
    snapshots_->write(range.start, std::vector(range.bytes, std::byte{41}));
    changes();
    const Address last = range.start + range.bytes - 1;
    bump(range.start, 2, range.bytes - 1);
    const auto found = changes();
    EXPECT_TRUE(covers(found, range.start) && covers(found, last));
    std::vector<std::byte> all(range.bytes);
    snapshots_->read(range.start, all);
    EXPECT_THAT((std::array{all.front(), all[1], all.back()}),
                testing::ElementsAre(std::byte{42}, std::byte{41}, std::byte{42}));
  }

  std::shared_ptr<backend::Backend> device_;
  std::unique_ptr<backend::Snapshots> snapshots_;
  std::unique_ptr<backend::Module> module_;
  std::unique_ptr<backend::Stream> stream_;
  std::vector<Owned> owned_;
};

TEST_P(Snapshots, KernelsCopiesAndFillsShowInEveryKindOfMemory) {
  open();
  for (const MemoryKind kind : {MemoryKind::kDevice, MemoryKind::kPinned, MemoryKind::kManaged}) {
    const Address start = watch_new(4 * kMiB + 3, kind);
    stream_->fill(start, std::array{std::byte{1}}, 4 * kMiB + 3);
    device_->synchronize();
    EXPECT_EQ(bytes_in(changes()), 4 * kMiB + 3);
    bump(start + 4 * kMiB + 2);
    expect_change_only_near(start + 4 * kMiB + 2);
    stream_->fill(start + kMiB, std::array{std::byte{7}}, 5);
    device_->synchronize();
    expect_change_only_near(start + kMiB);
    stream_->copy(start + 2 * kMiB, start + kMiB, 5);
    device_->synchronize();
    expect_change_only_near(start + 2 * kMiB);
    EXPECT_EQ(byte_at(start + 2 * kMiB), 7);
    stream_->fill(start + 1, std::array{std::byte{0}}, 4 * kMiB);
    device_->synchronize();
    EXPECT_GE(bytes_in(changes()), 4 * kMiB);
    EXPECT_THAT((std::array{byte_at(start), byte_at(start + 4 * kMiB), byte_at(start + 4 * kMiB + 1)}),
                testing::ElementsAre(1, 0, 1));
  }
  const backend::LaunchCounts counts = device_->launch_counts();
  EXPECT_EQ(counts.gpu + counts.warp + counts.thread, 3);
}

TEST_P(Snapshots, SwappedWordsAndPairsOfSignFlipsShow) {
  open();
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  using Words = std::array<std::uint64_t, 4>;
  for (const MemoryKind kind : {MemoryKind::kDevice, MemoryKind::kPinned}) {
    const Address start = watch_new(sizeof(Words), kind);
    for (const Words& words : {Words{1, 2, 3, 4}, {2, 1, 3, 4}, {3, 4, 2, 1}, {3 | kSign, 4, 2 | kSign, 1}}) {
      write(start, words);
      expect_change_only_near(start);
    }
  }
}

TEST_P(Snapshots, ASystemCallCanWriteTheHostsMemory) {
  open();
  std::vector<char> own(kMiB, 1);
  const auto odd = reinterpret_cast<Address>(&own[3]);
  Owned registered = device_->sharing().register_host(odd, 200'001, backend::Protection::kReadWrite);
  const int zeros = ::open("/dev/zero", O_RDONLY);
  for (const Address start : {watch_new(kMiB, MemoryKind::kPinned), watch_new(kMiB, MemoryKind::kManaged),
                              watch(std::move(registered), 200'001, MemoryKind::kPinned)}) {
    *reinterpret_cast<char*>(start) = 1;
    changes();
    EXPECT_EQ(read(zeros, reinterpret_cast<void*>(start), 1), 1);
    expect_change_only_near(start);
    EXPECT_EQ(byte_at(start), 0);
  }
  ::close(zeros);
  close();
}

TEST_P(Snapshots, AThreadThatBlocksSignalsCanCopy) {
  open();
  const Address start = watch_new(4 * kMiB);
  write(start, 0);
  changes();
  std::jthread([&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    const int value = 5;
    stream_->copy(start, reinterpret_cast<Address>(&value), sizeof value);
    device_->synchronize();
  }).join();
  expect_change_only_near(start);
}

TEST_P(Snapshots, VariablesAndExportedMemoryAreWatchedToo) {
  open();
  const Address start = watch_new(4 * kMiB);
  const backend::Variable variable = module_->find_variable("launches").value_or(backend::Variable{});
  snapshots_->watch({variable.address, variable.bytes, MemoryKind::kDevice});
  changes();
  device_->sharing().export_memory(start);
  changes();
  bump(start + kMiB);
  const auto found = changes();
  EXPECT_TRUE(covers(found, variable.address) && covers(found, start + kMiB));
}

TEST_P(Snapshots, FreedAddressesCanBeWatchedAgain) {
  open();
  const Address kept = watch_new(100);
  for (int round = 0; round < 3; ++round) {
    const Address start = watch_new(4 * kMiB);
    write(start + 3 * kMiB, 1);
    EXPECT_TRUE(covers(changes(), start + 3 * kMiB));
    bump(start);
    expect_change_only_near(start);
    owned_.pop_back();
    snapshots_->forget(start);
    bump(kept);
    expect_change_only_near(kept);
  }
}

TEST_P(Snapshots, ScatteredWritesAllShow) {
  open();
  constexpr std::size_t kCount = 9000, kStep = kMiB / 8;
  const Address start = watch_new(kCount * kStep);
  changes();
  bump(start, kCount, kStep);
  std::vector<bool> is_found(kCount);
  for (const Range& range : changes()) {
    const std::size_t offset = range.start - start;
    for (std::size_t at = (offset + kStep - 1) / kStep; at * kStep < offset + range.bytes; ++at) is_found[at] = true;
  }
  EXPECT_EQ(std::ranges::count(is_found, true), kCount);
  bump(start);
  expect_change_only_near(start);
}

TEST_P(Snapshots, AGigabyteOfUnchangedMemoryIsNotReported) {
  open();
  Address start = 0;
  for (int region = 0; region < 4096; ++region) start = watch_new(kMiB / 4);
  changes();
  bump(start);
  expect_change_only_near(start);
}

TEST_P(Snapshots, MemoryIsPlacedAtAnotherProcesssAddresses) {
  const std::vector<Range> ranges = {{kOnHeap, 1001},    {kOnSimulator, 3 * kMiB},  {kOnGpu, 512},
                                     {kOnGpu + 512, 77}, {kOnGpu + kMiB, 9 * kMiB}, {kOnGpu + 10 * kMiB + 5, 3}};
  open(ranges);
  for (const Range& range : ranges) expect_usable(range);
  for (const Address beside : {kOnHeap - 1, kOnHeap + 1001, kOnGpu + 4096}) EXPECT_NO_THROW(bump(beside));

  snapshots_->forget(kOnGpu + kMiB);
  owned_[4].reset();
  EXPECT_EQ(byte_at(kOnGpu), 42);
  EXPECT_EQ(byte_at(kOnGpu + 10 * kMiB + 5), 42);
  expect_usable({kOnGpu + 3 * kMiB, 2 * kMiB});
  EXPECT_THAT([&] { snapshots_->place({kOnGpu + 1024 * kMiB, 8}); }, fails_with(Code::kInvalidValue));
}

TEST_P(Snapshots, ASecondDeviceCanHaveOverlappingAddresses) {
  for (const Range range : {Range{kOnGpu, 8 * kMiB}, {kOnGpu - 40 * kMiB, 44 * kMiB}, {kOnGpu + kMiB, 70 * kMiB}}) {
    open({range});
    expect_usable(range);
  }
}

TEST_P(Snapshots, TheHostsOwnBytesAreNeverTakenForPlacedOnes) {
  std::vector<char> own(100, 9);
  const Range range{reinterpret_cast<Address>(own.data()), own.size()};
  open({range});
  try {
    expect_usable(range);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), Code::kNotSupported);
  }
  EXPECT_THAT(own, testing::Each(9));
  const std::vector<char> near(100, 3);
  const Address start = watch_new(100);
  stream_->copy(start, reinterpret_cast<Address>(near.data()), near.size());
  EXPECT_EQ(byte_at(start), 3);
}

// A GPU cannot continue after a fault, or map an address twice.
using SimulatedSnapshots = Snapshots;

TEST_P(SimulatedSnapshots, PagesThatAreFreedOrNotPlacedFault) {
  for (const Address start : {kOnGpu, kOnHeap}) {
    open({{kOnHeap, 8}, {kOnGpu, 4 * kMiB}});
    expect_usable({start, 8});
    owned_.clear();
    EXPECT_THAT([&] { bump(start); }, fails_with(Code::kIllegalAddress));
  }
}

TEST_P(SimulatedSnapshots, AForkedChildCanWritePinnedMemory) {
  open();
  const Address start = watch_new(4 * kMiB, MemoryKind::kPinned);
  changes();
  if (fork() == 0) {
    *reinterpret_cast<char*>(start + kMiB) = 1;
    _exit(0);
  }
  wait(nullptr);
  EXPECT_TRUE(covers(changes(), start + kMiB));
}

TEST_P(SimulatedSnapshots, TheRecordedDeviceMayStillBeOpen) {
  open();
  const auto recorded = device_;
  const auto original = recorded->create_stream(StreamKind::kBlocking);
  const Owned memory = recorded->allocate(4 * kMiB, MemoryKind::kDevice);
  original->fill(memory->address(), std::array{std::byte{5}}, 1);
  open({{memory->address(), 4 * kMiB}});
  expect_usable({memory->address(), 4 * kMiB});
  char kept = 0;
  original->copy(reinterpret_cast<Address>(&kept), memory->address(), 1);
  EXPECT_EQ(kept, 5);
}

INSTANTIATE_TEST_SUITE_P(All, SimulatedSnapshots, testing::Values(kTargets[0], kTargets[1]),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(All, Snapshots, testing::ValuesIn(kTargets), testing::PrintToStringParamName());

}  // namespace
}  // namespace twinwarp::test::snapshots_tests
