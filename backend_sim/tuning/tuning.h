// The thresholds that steer tiering and code generation. None is a time, so that runs are repeatable. "RESULTS" marks
// those that can change what a kernel computes.
//
// Most were measured at half and at twice their value, on two Zen 5 cores. A factor is the time then over the time now,
// for the code that changed; about 0.9 to 1.1 is noise. The workloads:
// - the suites: steady launches of the 25 kernels in bench/suite and bench/irregular;
// - the programs: tests/cases' 16 apps_*, basic_* and libs_*, whole, from an empty cache. Compile time dominates them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace twinwarp::sim::tuning {

// Tiering (jit/tiering.h). RESULTS: of programs that race, since the tiers interleave threads differently.

// Compiling the best code takes about as long as running each of the kernel's instructions this often in quick code:
// as warps of bytecode, or as threads. So a kernel is compiled once it has done that much work.
constexpr std::uint64_t kWarpsBeforeBestCode = 8192;
constexpr std::uint64_t kThreadsBeforeBestCode = 1 << 18;
// Compiling an empty kernel costs as much as this many instructions.
constexpr std::uint64_t kSizeOfAnyKernel = 50;
// Code changes only between blocks, so a launch of this few blocks would never leave quick code. If it has a loop, and
// at most this many PTX instructions, it starts with the best code.
constexpr std::uint64_t kFewBlocks = 2;
constexpr std::uint64_t kSmallKernelInstructions = 300;
// With a forced schedule, kernels of up to this many PTX instructions start with the best code, which is the code that
// such a run is meant to try. The second applies under instrumentation that multiplies the code.
constexpr std::uint64_t kMaxForcedInstructions = 1500;
constexpr std::uint64_t kMaxForcedInflatedInstructions = 300;
// The code that a process keeps for kernels that are loaded again.
constexpr std::size_t kMaxRecentCodeBytes = std::size_t{16} << 20;
// A smaller block would leave vectors almost empty, so it runs on the thread schedule. Twice: 0.88 (ray tracer).
constexpr std::uint64_t kMinBlockThreadsForWarps = 4;
// Quick code that needs more stack per thread is replaced by optimised code, since every fiber may need that much.
// A bound on memory, not measured.
constexpr std::uint64_t kMaxQuickStackBytes = std::uint64_t{512} << 10;

// Strand width on the warp schedule. These count LLVM instructions and accesses after inlining. RESULTS: the width
// decides the order of racing accesses and atomics. Measured on the suites. No code changed but as noted.

// Inlining can grow code exponentially. Beyond this, the kernel stays bytecode. Not measured.
constexpr std::size_t kMaxInlinedInstructions = 100'000;
// A kernel within all four limits gets 32 lanes. That halves the overhead per strand, but takes longer to compile.
constexpr unsigned kMaxWideInstructions = 1200;
constexpr unsigned kMaxWideInstructionsWithGlobalLoop = 400;  // Applies if a loop accesses global memory.
// Half: 1.2 (scan, on Zen 3).
constexpr unsigned kMaxWideAccesses = 40;
// Half: 1.4 (blackscholes), 1.2 (grey). Twice: 1.6 (particles).
constexpr unsigned kMaxWideGlobalAccesses = 8;
// The cost of one lane's gather or scatter, in scalar instructions. A kernel dominated by them gets one lane.
// Half: 1.9 (spmv), 2.4 (bfs).
constexpr std::uint64_t kScatteredAccessCost = 14;
// That estimate assumes that each loop runs 2 to the power of this many times.
constexpr unsigned kLog2AssumedTripCount = 3;

// Interleaving of threads. RESULTS: only of programs that race, or that rely on implicit warp reconvergence.
// Measured on the cases simt_locks and libs_groups, where each of the next five stayed within the noise.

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
// read. More recognises further cases that need no pause, and takes longer. Neither changed the suites' code.
constexpr std::size_t kMaxAddressTerms = 32;
constexpr std::size_t kMaxReadToWriteDistance = 48;

// How many PTX instructions the lifter searches back for an f64 operand's definition, which keeps lifting linear.
// RESULTS: the search decides which of two NaN payloads an operation returns. Not measured.
constexpr std::ptrdiff_t kMaxNanOrderSearch = 500;

// Memory accesses on the warp schedule. These affect only speed. Measured on the suites. No code changed but as noted.

// With more scattered accesses times lanes, a kernel uses host gathers or the slow path, since unrolled per-lane code
// runs faster but compiles slowly. Twice: 0.96 (convolve).
constexpr std::size_t kMaxUnrolledScatteredLanes = 384;
// How many values are searched for a load behind an address. An address with none is tested for being consecutive.
constexpr unsigned kMaxAddressSources = 96;
// How many operations may lie between a 32-bit index and an address that is checked by that index.
constexpr std::size_t kMaxIndexOperations = 12;
// How deep an address is searched for a kernel parameter, whose offset in device memory is then computed once.
constexpr unsigned kMaxParameterSearchDepth = 8;
// One wide load replaces at most this many adjacent loads of a thread, and this many bytes. Not measured.
constexpr unsigned kMaxMergedLoads = 4;
constexpr unsigned kMaxMergedBytes = 16;
// Up to this stride, in elements, loading the gaps too and shuffling beats one load per lane.
// Half: 1.8 (grey). Twice: 1.8 (particles).
constexpr std::uint64_t kMaxShuffledStride = 4;
// An irregular access is halved in search of contiguous parts, down to this many lanes. Half: 1.06 (particles).
constexpr std::size_t kMinSplitLanes = 4;
// A launch of this many threads writes whole cache lines past the caches, which saves reading them first. With 16 bytes
// from each thread, they would fill a cache of 32 MiB. Never: 1.4 (stencil and transpose, on Zen 3).
constexpr std::uint64_t kThreadsBeyondCaches = std::uint64_t{1} << 21;

// Prefetches run this many strides ahead, and cover at most this many cache lines. More hides more latency, and wastes
// more bandwidth on a wrong prediction. Half and twice the distance: 1.0 in the mean of ten kernels.
constexpr std::int64_t kPrefetchDistance = 2;
constexpr std::int64_t kMaxPrefetchLines = 8;

// Guards against LLVM passes that take quadratic time. Each gives up some optimisation, or some of our own time, in
// long kernels. They affect only speed. bench/compile_time.cpp shows the growth. Measured on the programs. No code
// changed but as noted.

// With more basic blocks, the loop over strands moves to a caller, out of reach of LICM.
// Half: 0.87 (4 programs). Twice: 1.13 (CUB, Thrust).
constexpr std::size_t kMaxBlocksInStrandLoop = 400;
// With more basic blocks, our own promotion of allocas runs before SROA. Half: 0.96. Twice: 1.0.
constexpr std::size_t kMaxBlocksForSroaPromotion = 256;
// In such a function, a block with more predecessors is reached through a tree of blocks that each have the second
// number.
constexpr unsigned kMaxEdgesAtJoin = 256;
constexpr unsigned kEdgesAtNarrowJoin = 64;
// A longer function is cut into segments of about these sizes, in LLVM instructions, whose basic blocks are no longer
// than the third. Half: compiling is no faster, and more hot loops are cut.
constexpr std::size_t kMinSegmentInstructions = 3000, kMaxSegmentInstructions = 6000, kMaxBlockInstructions = 500;
// With more accesses to one address, the thread schedule does not simplify the function after lowering.
constexpr unsigned kMaxAccessesToOneAddress = 512;
// The thread schedule splits basic blocks after this many marks, since lowering a mark moves the rest of its block.
constexpr std::size_t kMarksPerBasicBlock = 64;

}  // namespace twinwarp::sim::tuning
