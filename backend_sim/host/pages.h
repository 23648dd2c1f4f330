// Queries Linux's page tables, so that untouched device memory is never read or committed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend_sim/host/mapping.h"

namespace twinwarp::sim::host {

enum class Backing {
  kPrivate,     // Anonymous pages.
  kSharedFile,  // A SharedFile.
  kUnknown,     // The program's own memory, which may be a file on a disk.
};

// The parts of `run` that may hold data, in order. The rest is known to be zero.
std::vector<ByteSpan> parts_with_data(ByteSpan run, Backing backing);

// Whether a SharedFile is known to have nothing there, because nobody has read or written it.
bool is_untouched(ByteSpan run);

// The parts that have page table entries, or nothing if Linux does not report them.
std::optional<std::vector<ByteSpan>> mapped_parts(ByteSpan run);
// The parts of private memory that have been written.
std::vector<ByteSpan> written_parts(ByteSpan run);

// With swap in use, a shared file's pages may hold data without being resident.
bool is_swap_in_use();
// The number of forks since the first call. A child can write the shared files that it inherits.
std::uint64_t count_forks();

// Writes only the pages that are not zero already.
void fill_with_zeros(ByteSpan run, Backing backing);

}  // namespace twinwarp::sim::host
