// The process's resource limits. Device memory stops short of each, since a process that has reached one can neither
// compile a kernel nor free anything. Each error here is a HostLimitError that names the limit.
#pragma once

#include <cstddef>
#include <cstdint>

namespace twinwarp::sim::host {

// Reserves `count` more entries of the process's memory map, and returns false if vm.max_map_count does not allow them.
bool take_mappings(unsigned count);
void require_mappings(unsigned count);

// How much more address space `ulimit -v` allows.
std::uint64_t spare_address_bytes();
// glibc reserves 64 MiB for each thread that allocates, until nothing is left for a stack or for code. Under
// `ulimit -v`, this makes threads share arenas instead.
void fit_malloc_arenas_to_limit();

// How much more private memory `ulimit -d` leaves to devices.
std::uint64_t spare_private_bytes();
void require_private_bytes(std::uint64_t bytes);

// Exceeding `ulimit -f` would kill the process with SIGXFSZ.
void require_file_bytes(std::uint64_t bytes);

// Reports a failed system call for `bytes`, by errno.
[[noreturn]] void throw_out_of_host_memory(std::size_t bytes);

}  // namespace twinwarp::sim::host
