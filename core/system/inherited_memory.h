// Memory that a process shares with all its descendants. It is a memfd, so neither a full disk nor another TMPDIR keeps
// one from it, and only written pages take memory.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace twinwarp::internal::system {

// Returns a descriptor that every child inherits. The memory is zeros, and as large as the process's limits allow.
// `what` names it in errors.
int create_inherited_memory(std::string_view what, std::uint64_t min_bytes, std::uint64_t max_bytes);

// `path` is the creator's path_for_other_processes, and ends in a NUL. The result is empty if this process cannot reach
// the memory. A constructor may call it, since it does not call `operator new`.
std::span<std::byte> map_inherited_memory(std::string_view path);
void unmap_inherited_memory(std::span<std::byte> memory);

}  // namespace twinwarp::internal::system
