// Peer access, host registration, IPC and stream memory operations, for the driver API.
#pragma once

#include "core/backend_api/virtual_memory.h"
#include "twinwarp/device.h"

namespace twinwarp::internal::raw {

TWINWARP_API backend::Sharing& sharing(const Device& device);
TWINWARP_API backend::VirtualMemory& virtual_memory(Backend backend);

TWINWARP_API void set_peer_access(const Device& device, const Device& peer, bool enabled);
TWINWARP_API Memory register_host(const Device& device, Address start, std::size_t bytes, backend::Protection allowed);
TWINWARP_API Memory import_memory(const Device& device, const backend::SharedHandle& handle);
// Returns a handle that does not own the memory.
TWINWARP_API Memory view_memory(const Device& device, const backend::Region& region);
// Promises that no outstanding work uses the memory, so that freeing it need not wait.
TWINWARP_API void mark_unused(const Memory& memory);

TWINWARP_API Event create_shared_event(const Device& device);
TWINWARP_API backend::SharedHandle export_event(const Event& event);
TWINWARP_API Event import_event(const Device& device, const backend::SharedHandle& handle);

TWINWARP_API void write_word(const Stream& stream, const backend::Word& word);
TWINWARP_API void wait_for_word(const Stream& stream, const backend::Word& word, backend::Word::Test test);

// Counts the process's completed waits for a device, a stream or an event.
TWINWARP_API std::uint64_t host_waits();

}  // namespace twinwarp::internal::raw
