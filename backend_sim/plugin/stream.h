#pragma once

#include "backend_sim/device/state.h"

namespace twinwarp::sim::plugin {

std::unique_ptr<backend::Stream> make_stream(device::DeviceState& device, StreamKind kind);
// Tells the observers, in stream order. The memory itself stays allocated.
void note_allocate_async(backend::Stream& stream, Address start);
void note_early_start(backend::Stream& stream);
void note_free_async(backend::Stream& stream, Address start);
void note_piece(backend::Stream& stream, Address start, std::size_t bytes);
std::unique_ptr<backend::Event> make_event(device::DeviceState& device);
std::unique_ptr<backend::Stream> borrow_stream(device::DeviceState& device, NativeHandle handle);
std::unique_ptr<backend::Event> borrow_event(device::DeviceState& device, NativeHandle handle);

}  // namespace twinwarp::sim::plugin
