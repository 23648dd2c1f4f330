// What a kernel that is lifted with checks tells `check/`. A `line` is in the PTX.
#pragma once

#include <bit>
#include <string>

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim {

// An *origin* says where a value that was never set was first read: a site, and these flags. It is 0 for a set value.
constexpr std::uint32_t kComputed = 1U << 31;    // It is more than a copy.
constexpr std::uint32_t kFromNoLane = 1U << 30;  // A shuffle fetched it from outside its mask.
constexpr std::uint32_t kFromBeyond = 1U << 29;  // A load began inside its object, and ran on.
constexpr std::uint32_t kSiteBits = kFromBeyond - 1;

// An *anchor* says which object an address was derived from. Its top byte counts pointers, so that anchors add and
// subtract as their addresses do, and only a count of one means anything. Below it is an address in the object; or
// kVariableAnchor, the number of a Variable, and the start of the function's frame.
constexpr std::uint64_t kOnePointer = std::uint64_t{1} << 56;
constexpr std::uint64_t kUnknownAnchor = 37 * kOnePointer;
constexpr std::uint64_t kVariableAnchor = std::uint64_t{1} << 55;
constexpr unsigned kVariableShift = 24;

struct Variable {
  enum class Home { kGlobals, kConstants, kShared, kDynamicShared, kFrame };
  std::string name;  // Empty for one of the arrays that a compiler has merged into a frame.
  Home home;
  std::uint64_t start, bytes;
};

// An access is checked in pieces of up to four bytes.
struct AccessForm {
  std::uint32_t space : 3 = 0;
  std::uint32_t bytes : 3 = 0;
  std::uint32_t whole_bytes : 8 = 0;  // 0 for an asynchronous copy.
  std::uint32_t is_store : 1 = 0;
  std::uint32_t is_strong : 1 = 0;  // Atomic, volatile or with a scope.
  std::uint32_t is_narrow : 1 = 0;  // Its scope is the block.
  std::uint32_t acquires : 1 = 0;
  std::uint32_t releases : 1 = 0;
  std::uint32_t is_guess : 1 = 0;    // A plain load for an atomic to confirm.
  std::uint32_t update : 2 = 0;      // An Update.
  std::uint32_t is_blind : 1 = 0;    // An atomic whose result is not used.
  std::uint32_t is_widened : 1 = 0;  // An atomic on the word around this byte, which may be the first of two.
  std::uint32_t unused : 8 = 0;
};
enum class Update : std::uint32_t { kCompute, kExchange, kAnd, kOr };

enum class Use : std::uint32_t { kBranch, kAddress };

// How threads wait at an instruction.
enum class Meeting : std::uint32_t {
  kNone,
  kWarpSync,
  kWarpAligned,   // A barrier that all lanes of a warp must reach by the same instruction.
  kBlockAligned,  // And all threads of the block.
};

// A piece's *shadow* is its origin, above 32 bits that are 1 where it was never set.

void check_place(const BlockContext* block, std::uint32_t thread, std::uint32_t line, Meeting meeting);
void check_use(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t origin, Use use);
void check_fence(const BlockContext* block, std::uint32_t thread, std::uint32_t is_narrow);

// Around a call. The second takes what the first gave.
std::uint32_t check_call(const BlockContext* block, std::uint32_t thread, std::uint32_t line);
void check_return(const BlockContext* block, std::uint32_t thread, std::uint32_t line, std::uint32_t caller);

// Ahead of an asynchronous copy that names both of its addresses.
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
