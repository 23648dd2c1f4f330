// What `--profile` counts.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace twinwarp::internal::report {

// Each kind of access has three counters in a row: its requests, its units, and the units that it wastes.
// clang-format off
enum class Counter {
  kGlobalLoad = 0, kGlobalStore = 3, kGlobalAtomic = 6, kGlobalCopy = 9,
  kSharedLoad = 12, kSharedStore = 15, kSharedAtomic = 18, kSharedCopy = 21,
  kLocalLoadRequests = 24, kLocalStoreRequests, kConstantLoadRequests,
  kBranches, kDivergentBranches, kInstructions, kActiveLanes,
  kFirstClass,  // Then one for each ptx::InstructionClass.
};

inline constexpr std::string_view kCounterNames[] = {
    "global_load_requests", "global_load_sectors", "global_load_excess_sectors",
    "global_store_requests", "global_store_sectors", "global_store_excess_sectors",
    "global_atomic_requests", "global_atomic_sectors", "global_atomic_excess_sectors",
    "global_copy_requests", "global_copy_sectors", "global_copy_excess_sectors",
    "shared_load_requests", "shared_load_wavefronts", "shared_load_bank_conflicts",
    "shared_store_requests", "shared_store_wavefronts", "shared_store_bank_conflicts",
    "shared_atomic_requests", "shared_atomic_wavefronts", "shared_atomic_bank_conflicts",
    "shared_copy_requests", "shared_copy_wavefronts", "shared_copy_bank_conflicts",
    "local_load_requests", "local_store_requests", "constant_load_requests",
    "branches", "divergent_branches", "instructions", "active_lanes",
    "integer_instructions", "half_instructions", "float_instructions", "double_instructions",
    "special_function_instructions", "conversion_instructions", "move_instructions", "tensor_instructions",
    "memory_instructions", "texture_instructions", "synchronization_instructions", "control_instructions",
};
// clang-format on

struct Traffic {
  std::uint64_t requests = 0, units = 0, excess = 0;
};

struct Counters {
  static constexpr std::size_t index_of(Counter counter) { return static_cast<std::size_t>(counter); }

  std::uint64_t operator[](Counter counter) const { return values[index_of(counter)]; }
  std::uint64_t& operator[](Counter counter) { return values[index_of(counter)]; }
  // The sum over the kinds of access from `first` to `last`.
  Traffic traffic(Counter first, Counter last) const {
    Traffic sum;
    for (std::size_t at = index_of(first); at <= index_of(last); at += 3)
      sum = {sum.requests + values[at], sum.units + values[at + 1], sum.excess + values[at + 2]};
    return sum;
  }
  Traffic global() const { return traffic(Counter::kGlobalLoad, Counter::kGlobalCopy); }
  Traffic shared() const { return traffic(Counter::kSharedLoad, Counter::kSharedCopy); }

  Counters& operator+=(const Counters& other) {
    for (std::size_t index = 0; index < values.size(); ++index) values[index] += other.values[index];
    return *this;
  }

  std::array<std::uint64_t, std::size(kCounterNames)> values{};
};

struct LineProfile {
  bool is_in_ptx() const { return !ptx_text.empty(); }

  std::string file;  // Without line information, the module's name.
  std::uint32_t number = 0;
  std::string ptx_text;  // Only without line information.
  Counters counters;
};

struct KernelProfile {
  Counters total;
  std::vector<LineProfile> lines;  // Those that ran, by file and number.
  bool is_regrouped = false;       // See kRegroupedNote.
  bool is_unfinished = false;      // See kUnfinishedNote.
};

constexpr const char* kRegroupedNote =
    "Its warps did not run whole, as under a debugger, or with recursion, alloca or lanes that wait for each other. "
    "The lanes that reach an instruction for the nth time were counted as one warp, so the counts are estimates where "
    "they diverge.";

constexpr const char* kUnfinishedNote =
    "A launch did not finish, because of a fault or because its process ended first. Only the part that ran is "
    "counted.";

}  // namespace twinwarp::internal::report
