// The thresholds that steer tiering and code generation. None is a time, so that runs are repeatable. "RESULTS" marks
// those that can change what a kernel computes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace twinwarp::sim::tuning {

// Tiering (jit/tiering.h). Each trades compile time against run time, and counts PTX instructions in the kernel's entry
// function, or launched threads. RESULTS: they choose the schedule, and so the order of racing accesses and atomics.
// The only figures on record are the compile times of a 2,000-instruction kernel in docs/performance.md
// (`--benchmark_filter=compile_time`), which show why there are tiers. The cut-offs themselves were not recorded as
// measured.

// A longer kernel starts with quick code on the thread schedule, until it has run kThreadsBeforeWarpSchedule threads.
constexpr std::size_t kMediumKernelInstructions = 300;
constexpr std::uint64_t kThreadsBeforeWarpSchedule = std::uint64_t{1} << 14;
// A longer kernel keeps quick code until it has run kThreadsBeforeFullEffort threads.
constexpr std::size_t kLargeKernelInstructions = 1500;
constexpr std::uint64_t kThreadsBeforeFullEffort = std::uint64_t{1} << 18;
// A smaller launch counts as this many threads, since a few threads may loop for long.
constexpr std::uint64_t kMinCountedThreads = 2048;
// A smaller block would leave vectors almost empty, so it runs on the thread schedule.
constexpr std::uint64_t kMinBlockThreadsForWarps = 4;
// Quick code that needs more stack per thread is replaced by optimised code, since every fiber may need that much.
constexpr std::uint64_t kMaxQuickStackBytes = std::uint64_t{512} << 10;

// Strand width on the warp schedule. These count LLVM instructions and accesses after inlining. RESULTS: the width
// decides the order of racing accesses and atomics. No measurement is on record.

// Inlining can grow code exponentially. Beyond this, the kernel falls back to the thread schedule.
constexpr std::size_t kMaxInlinedInstructions = 100'000;
// A kernel within all four limits gets 32 lanes. That halves the overhead per strand, but takes longer to compile.
constexpr unsigned kMaxWideInstructions = 1200;
constexpr unsigned kMaxWideInstructionsWithGlobalLoop = 400;  // Applies if a loop accesses global memory.
constexpr unsigned kMaxWideAccesses = 20;
constexpr unsigned kMaxWideGlobalAccesses = 8;
// The cost of one lane's gather or scatter, in scalar instructions. A kernel dominated by them gets one lane.
constexpr std::uint64_t kScatteredAccessCost = 14;
// That estimate assumes that each loop runs 2 to the power of this many times.
constexpr unsigned kLog2AssumedTripCount = 3;

// Interleaving of threads. RESULTS: only of programs that race, or that rely on implicit warp reconvergence. No
// measurement is on record.

// A polling loop on the warp schedule yields once in this many iterations, a power of two. More makes uncontended
// polls cheaper, and a real wait slower.
constexpr std::uint32_t kPollsPerYield = 32;
// After this many yields, a warp's masked-off lanes get to run, even if the polling lanes seem to make progress.
constexpr std::uint32_t kMaxYieldsBeforeSplit = 64;
// On the thread schedule, a thread that is ahead of its warp waits for reconvergence, as on a GPU. The others may be
// waiting for it, so every thread runs once in this many rounds.
constexpr std::uint32_t kMaxRoundsInLockstep = 1024;
// A polling block's mean time slice, in rounds in which some strand yields. The second is for cooperative launches and
// clusters, whose blocks must all be started anyway.
constexpr unsigned kTimeSlice = 128;
constexpr unsigned kCooperativeTimeSlice = 4;
// How far the placement of pauses looks: for the terms of an address, and for a write that follows a shared-memory
// read. More recognises further cases that need no pause, and takes longer.
constexpr std::size_t kMaxAddressTerms = 32;
constexpr std::size_t kMaxReadToWriteDistance = 48;

// How many PTX instructions the lifter searches back for an f64 operand's definition, which keeps lifting linear.
// RESULTS: the search decides which of two NaN payloads an operation returns. No measurement is on record.
constexpr std::ptrdiff_t kMaxNanOrderSearch = 500;

// Memory accesses on the warp schedule. These affect only speed. No measurement is on record.

// With more scattered accesses times lanes, a kernel uses host gathers or the slow path, since unrolled per-lane code
// runs faster but compiles slowly.
constexpr std::size_t kMaxUnrolledScatteredLanes = 384;
// How many values are searched for a load behind an address. An address with none is tested for being consecutive.
constexpr unsigned kMaxAddressSources = 96;
// How many operations may lie between a 32-bit index and an address that is checked by that index.
constexpr std::size_t kMaxIndexOperations = 12;
// How deep an address is searched for a kernel parameter, whose offset in device memory is then computed once.
constexpr unsigned kMaxParameterSearchDepth = 8;
// One wide load replaces at most this many adjacent loads of a thread, and this many bytes.
constexpr unsigned kMaxMergedLoads = 4;
constexpr unsigned kMaxMergedBytes = 16;
// Up to this stride, in elements, loading the gaps too and shuffling beats one load per lane.
constexpr std::uint64_t kMaxShuffledStride = 4;
// An irregular access is halved in search of contiguous parts, down to this many lanes.
constexpr std::size_t kMinSplitLanes = 4;
// Prefetches run this many strides ahead, and cover at most this many cache lines. More hides more latency, and wastes
// more bandwidth on a wrong prediction.
constexpr std::int64_t kPrefetchDistance = 2;
constexpr std::int64_t kMaxPrefetchLines = 8;

// Guards against LLVM passes that take quadratic time. Each gives up some optimisation, or some of our own time, in
// long kernels. They affect only speed. bench/compile_time.cpp measures the growth; no measurement of the values is on
// record.

// With more basic blocks, the loop over strands moves to a caller, out of reach of LICM.
constexpr std::size_t kMaxBlocksInStrandLoop = 400;
// With more basic blocks, our own promotion of allocas runs before SROA.
constexpr std::size_t kMaxBlocksForSroaPromotion = 256;
// With more accesses to one address, the thread schedule does not simplify the function after lowering.
constexpr unsigned kMaxAccessesToOneAddress = 512;
// The thread schedule splits basic blocks after this many marks, since lowering a mark moves the rest of its block.
constexpr std::size_t kMarksPerBasicBlock = 64;

}  // namespace twinwarp::sim::tuning
