// What the host lets this process map. Device memory stops short of each limit, since a process that has reached one
// can neither compile a kernel nor free anything. Each error here is a HostLimitError that names the limit.
#pragma once

#include <cstddef>
#include <cstdint>

namespace twinwarp::sim {

// Whether the process can spare so many more entries in its memory map. If so, they count as taken.
bool take_mappings(unsigned count);
void require_mappings(unsigned count);

// How much more private memory `ulimit -d` leaves to devices.
std::uint64_t spare_private_bytes();
void require_private_bytes(std::uint64_t bytes);

// Passing `ulimit -f` would end the process by a signal.
void require_file_bytes(std::uint64_t bytes);

// After a call for so many bytes has failed, with its errno.
[[noreturn]] void throw_out_of_host_memory(std::size_t bytes);

}  // namespace twinwarp::sim
