// What Linux knows of the pages behind device memory, so that those which nobody has touched cost nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace twinwarp::sim {

using Run = std::span<std::byte>;

enum class Backing {
  kPrivate,     // Anonymous pages.
  kSharedFile,  // A SharedFile.
  kUnknown,     // The program's own, which may be a file on a disk.
};

// The parts of `run`, in order, outside which it is sure to hold zeros.
std::vector<Run> parts_with_data(Run run, Backing backing);

// The parts that this mapping has page table entries for. Nothing if Linux does not tell.
std::optional<std::vector<Run>> mapped_parts(Run run);
// The parts of private memory that have pages of their own, as a write gives them.
std::vector<Run> written_parts(Run run);

// While it is so, a shared file's pages may leave memory, and its mappings, with their data.
bool is_swap_in_use();
// How often the process has forked since the first call. A child can write the shared files that it inherits.
std::uint64_t count_forks();

// It writes only where there is something else.
void fill_with_zeros(Run run, Backing backing);

}  // namespace twinwarp::sim
