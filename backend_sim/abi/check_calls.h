// The natives that a checked kernel calls. A `line` is in the PTX.
#pragma once

#include <bit>
#include <string>

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim {

// An *origin* says where an uninitialised value was first read: a site, and these flags. It is 0 for an initialised
// value.
constexpr std::uint32_t kComputed = 1U << 31;         // The value has been computed on, and not just copied.
constexpr std::uint32_t kFromNonMember = 1U << 30;    // A shuffle fetched it from outside its mask.
constexpr std::uint32_t kFromOutOfBounds = 1U << 29;  // A vector load began inside its object, and ran past its end.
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

// An access is checked in pieces of up to four bytes.
struct AccessForm {
  std::uint32_t space : 3 = 0;
  std::uint32_t bytes : 3 = 0;
  std::uint32_t whole_bytes : 8 = 0;  // 0 for an asynchronous copy.
  std::uint32_t is_store : 1 = 0;
  std::uint32_t is_strong : 1 = 0;  // Atomic, volatile or with a scope.
  std::uint32_t is_cta_scope : 1 = 0;
  std::uint32_t acquires : 1 = 0;
  std::uint32_t releases : 1 = 0;
  std::uint32_t is_speculative : 1 = 0;    // A plain load whose value an atomic then confirms.
  std::uint32_t update : 2 = 0;            // An Update.
  std::uint32_t is_result_unused : 1 = 0;  // For an atomic.
  std::uint32_t is_widened : 1 =
      0;  // A sub-word atomic that is made on its whole word. This byte may be the first of two.
  std::uint32_t unused : 8 = 0;
};
enum class Update : std::uint32_t { kCompute, kExchange, kAnd, kOr };

enum class Use : std::uint32_t { kBranch, kAddress };

// How an instruction synchronises threads.
enum class SyncKind : std::uint32_t {
  kNone,
  kWarpSync,
  kWarpAligned,   // A barrier that all lanes of a warp must reach by the same instruction.
  kBlockAligned,  // The same for all threads of the block.
};

// A piece's *shadow* has its origin in the upper 32 bits, and a mask of its uninitialised bits in the lower.

void check_sync_point(const BlockContext* block, std::uint32_t thread, std::uint32_t line, SyncKind sync_kind);
void check_use(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t origin, Use use);
void check_fence(const BlockContext* block, std::uint32_t thread, std::uint32_t is_cta_scope);

// These bracket a call. check_return takes check_call's result.
std::uint32_t check_call(const BlockContext* block, std::uint32_t thread, std::uint32_t line);
void check_return(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t caller);

// Precedes an asynchronous copy that has both addresses as operands.
void check_copy_anchors(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint64_t to,
                        std::uint64_t from);

// A strong access may yield just before it happens, so its bounds are checked before it, and the rest after it.
void check_bounds(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t form,
                  std::uint64_t address, std::uint64_t anchor);
std::uint64_t check_load(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t form,
                         std::uint64_t address, std::uint64_t anchor);
void check_store(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t form,
                 std::uint64_t address, std::uint64_t anchor, std::uint64_t shadow, std::uint32_t value);
std::uint64_t check_update(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t form,
                           std::uint64_t address, std::uint64_t anchor, std::uint64_t shadow, std::uint32_t operand);

}  // namespace twinwarp::sim
