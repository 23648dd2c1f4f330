// The natives that a checked kernel calls.
#pragma once

#include <bit>
#include <string>

#include "backend_sim/abi/strand_calls.h"

namespace twinwarp::sim {

// An *origin* says where an invalid value came from: a site, one of three causes or none for uninitialised memory, and
// a flag. It is 0 for a valid value.
constexpr std::uint32_t kComputed = 1U << 31;         // The value has been computed on, and not just copied.
constexpr std::uint32_t kFromOutOfBounds = 1U << 29;  // A vector load began inside its object, and ran past its end.
constexpr std::uint32_t kFromNonMember = 2U << 29;    // A shuffle fetched it from outside its mask.
constexpr std::uint32_t kFromProduct = 3U << 29;      // It was read from the registers of a wgmma in flight.
constexpr std::uint32_t kCauseBits = 3U << 29;
constexpr std::uint32_t kSiteBits = kFromOutOfBounds - 1;

// An *anchor* is a pointer's provenance. Its top byte counts pointers, so that anchors add and subtract as their
// addresses do, and only a count of one is meaningful. Below that byte is an address in the object; or kVariableAnchor,
// the number of a Variable, and the start of the function's frame.
constexpr std::uint64_t kOnePointer = std::uint64_t{1} << 56;
constexpr std::uint64_t kUnknownAnchor = 37 * kOnePointer;
constexpr std::uint64_t kVariableAnchor = std::uint64_t{1} << 55;
constexpr unsigned kVariableShift = 24;

struct Variable {
  enum class Storage { kGlobals, kConstants, kShared, kDynamicShared, kFrame };
  std::string name;  // Empty for one of the arrays that a compiler has merged into a frame.
  Storage storage;
  std::uint64_t start, bytes;
};

// Which concurrent accesses an access tolerates, from the fewest to the most.
enum class Strength : std::uint32_t {
  kWeak,
  kVolatileData,  // Volatile, and not a poll. In shared memory, it does not tolerate its kind in other warps.
  kBlock,
  kCluster,
  kDevice,
  kSpeculative,  // A plain load whose value an atomic then confirms.
  kWidened,      // Perhaps of one byte or half, made on its whole word.
};

enum class SyncScope : std::uint32_t { kBlock, kCluster, kDevice };
enum class Update : std::uint32_t { kCompute, kExchange, kAnd, kOr };
// A load whose value only guarded stores use is checked for races at those stores, in the lanes that make them.
enum class Aspect : std::uint32_t { kAll, kValue, kRaces };

// A lane's access has pieces of up to four bytes, each with a mask of its uninitialised bits and their origin.
struct AccessForm {
  static constexpr unsigned kMaxPieces = 8;
  // The operands of an access. A store or an atomic has the last three for each piece.
  enum Operand : unsigned { kAddress, kAnchor, kValue, kUnsetBits, kOrigin };
  static constexpr unsigned of_piece(Operand operand, unsigned piece) { return operand + 3 * piece; }

  unsigned pieces() const { return bytes / piece_bytes; }

  Space space : 3 = Space::kGeneric;
  std::uint32_t piece_bytes : 3 = 0;
  std::uint32_t bytes : 6 = 0;
  std::uint32_t is_store : 1 = 0;
  std::uint32_t is_atomic : 1 = 0;
  std::uint32_t is_ordered : 1 = 0;  // Atomic, volatile or with a scope. check_opening precedes it.
  Strength strength : 3 = Strength::kWeak;
  std::uint32_t acquires : 1 = 0;
  std::uint32_t releases : 1 = 0;
  std::uint32_t is_read_only : 1 = 0;  // Through the non-coherent cache.
  Update update : 2 = Update::kCompute;
  std::uint32_t is_result_unused : 1 = 0;  // For an atomic.
  std::uint32_t is_part_of_word : 1 = 0;   // This byte stands for a sub-word atomic, and may be the first of two.
  Aspect aspect : 2 = Aspect::kAll;
  std::uint32_t unused : 5 = 0;
};

enum class Use : std::uint32_t { kBranch, kAddress };

// How an instruction synchronises threads.
struct SyncForm {
  enum Kind : std::uint32_t {
    kNone,
    kWarpSync,
    kWarpAligned,   // A barrier that all lanes of a warp must reach by the same instruction.
    kBlockAligned,  // The same for all threads of the block.
  };

  Kind kind : 8 = kNone;
  SyncScope scope : 8 = SyncScope::kBlock;  // With `is_relaxed`, for an mbarrier or a cluster's barrier.
  std::uint32_t is_relaxed : 8 = 0;
  std::uint32_t only_arrives : 8 = 0;
};

// An instruction that orders memory without waiting for another thread.
enum class OrderingEvent : std::uint32_t {
  kBlockFence,  // The first three are in the order of SyncScope.
  kClusterFence,
  kDeviceFence,
  kSharedProxyFence,
  kGlobalProxyFence,
  kTensorMapFence,
  kMbarrierInitFence,
  kLaunchDependents,
  kWaitForPrimary,
  kCommitBulk,
  kWaitForBulkReads,  // For the three waits, the operand is the number of groups that may stay in flight.
  kWaitForBulk,
  kCommitProducts,
  kWaitForProducts,  // The result is the number of the warp's wgmma operations that are complete.
};

// Each of these is a StrandNative.
#define TWINWARP_STRAND_NATIVE(name)                                                                \
  const LaneWords* name(const BlockContext* block, std::uint32_t first_thread, std::uint32_t lanes, \
                        std::uint32_t line, std::uint32_t detail, const StrandOperands* operands)

// Precedes any instruction whose natives report events. The detail is a SyncForm.
TWINWARP_STRAND_NATIVE(check_site);
// Follows __syncwarp. The operand is its mask.
TWINWARP_STRAND_NATIVE(check_warp_synced);
// The detail is a Use, and the operand an origin.
TWINWARP_STRAND_NATIVE(check_use);
// The detail is an OrderingEvent.
TWINWARP_STRAND_NATIVE(check_ordering);
// These bracket a call. check_return takes check_call's result.
TWINWARP_STRAND_NATIVE(check_call);
TWINWARP_STRAND_NATIVE(check_return);
// Precedes an asynchronous copy. The operands are the anchors of its destination and its source.
TWINWARP_STRAND_NATIVE(check_copy_anchors);

// For these two, the detail is an AccessForm. check_access precedes a plain access, and follows an ordered one. A load
// or an atomic has two results for each piece: its uninitialised bits, and their origin.
TWINWARP_STRAND_NATIVE(check_opening);
TWINWARP_STRAND_NATIVE(check_access);

// A MatrixNative that precedes a wgmma, whose constants it takes. The operands are the two words of A's descriptor, or
// the origins of its two tiles of rows, and then B's descriptor. The results are those of product_origins, and then
// the number of wgmma operations that the warp has issued.
void check_product(const BlockContext* block, std::uint32_t first_thread, std::uint32_t members,
                   const MatrixConstants* constants, const LaneWords* operands, LaneWords* results);

}  // namespace twinwarp::sim
