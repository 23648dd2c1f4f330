// The kinds of finding and the roles of their locations, with the names that reports and suppression files use.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace twinwarp::backend {

enum class FindingKind : std::uint8_t {
  kOutOfBounds,
  kMisaligned,
  kUseAfterFree,
  kUninitialized,
  kRace,
  kBarrierDivergence,
  kBadMask,
  kDeadlock,
  kTimeout,
  kAssert,
  kMbarrier,
  kFault,
  kLeak,
  kDoubleFree,
};

// Indexed by FindingKind.
inline constexpr std::string_view kFindingKindNames[] = {
    "out-of-bounds",      "misaligned", "use-after-free", "uninitialized", "race",
    "barrier-divergence", "bad-mask",   "deadlock",       "timeout",       "assert",
    "mbarrier",           "fault",      "leak",           "double-free"};
static_assert(std::size(kFindingKindNames) == static_cast<std::size_t>(FindingKind::kDoubleFree) + 1);

// What happened at one location of a finding.
enum class Role : std::uint8_t {
  kRead,
  kWritten,
  kAlsoRead,  // This and the next are the other access of a data race.
  kAlsoWritten,
  kUsed,     // An invalid value reached a branch, an address or the like.
  kFetched,  // By a shuffle.
  kWaits,
  kAnotherWaits,
  kFailed,
  kAllocated,
  kFreed,
  kFreedAgain,
  kLaunched,
};

// Indexed by Role.
inline constexpr std::string_view kRoleNames[] = {
    "read",          "written", "also read", "also written", "used",        "fetched", "waits",
    "another waits", "failed",  "allocated", "freed",        "freed again", "launched"};
static_assert(std::size(kRoleNames) == static_cast<std::size_t>(Role::kLaunched) + 1);

constexpr std::string_view to_string(FindingKind kind) { return kFindingKindNames[static_cast<std::size_t>(kind)]; }
constexpr std::string_view to_string(Role role) { return kRoleNames[static_cast<std::size_t>(role)]; }

constexpr std::optional<FindingKind> parse_finding_kind(std::string_view name) {
  for (std::size_t index = 0; index < std::size(kFindingKindNames); ++index) {
    if (kFindingKindNames[index] == name) return static_cast<FindingKind>(index);
  }
  return std::nullopt;
}

constexpr Role access_role(bool is_store) { return is_store ? Role::kWritten : Role::kRead; }
constexpr Role other_access_role(bool is_store) { return is_store ? Role::kAlsoWritten : Role::kAlsoRead; }

}  // namespace twinwarp::backend
