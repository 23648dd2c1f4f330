#pragma once

#include "backend_sim/device/device.h"

namespace twinwarp::sim {

std::unique_ptr<backend::Stream> make_stream(Device& device, StreamKind kind);
void submit_checked_free(backend::Stream& stream, Address start);
std::unique_ptr<backend::Event> make_event(Device& device);
std::unique_ptr<backend::Stream> borrow_stream(Device& device, NativeHandle handle);
std::unique_ptr<backend::Event> borrow_event(Device& device, NativeHandle handle);

}  // namespace twinwarp::sim
