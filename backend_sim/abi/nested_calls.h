// The device runtime of dynamic parallelism. `thread` is an index in the block, addresses are generic, and each
// std::uint32_t result is a cudaError_t. A dim3 is three arguments.
#pragma once

#include "backend_sim/abi/block_context.h"

namespace twinwarp::sim::nested {

using Caller = const BlockContext*;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

U64 parameter_buffer(Caller block, U32 thread, U64 alignment, U64 bytes);
U32 launch(Caller block, U32 thread, U64 kernel, U64 buffer, U32 grid_x, U32 grid_y, U32 grid_z, U32 block_x,
           U32 block_y, U32 block_z, U32 shared_bytes, U64 stream);
U64 configure(Caller block, U32 thread, U64 kernel, U32 grid_x, U32 grid_y, U32 grid_z, U32 block_x, U32 block_y,
              U32 block_z, U32 shared_bytes);
U32 launch_configured(Caller block, U32 thread, U64 buffer, U64 stream);

U32 create_stream(Caller block, U32 thread, U64 result, U32 flags);
U32 create_event(Caller block, U32 thread, U64 result, U32 flags);
U32 destroy(Caller block, U32 thread, U64 handle);
U32 record(Caller block, U32 thread, U64 event, U64 stream);
U32 record_with_flags(Caller block, U32 thread, U64 event, U64 stream, U32 flags);
U32 wait(Caller block, U32 thread, U64 stream, U64 event, U32 flags);

U32 allocate(Caller block, U32 thread, U64 result, U64 bytes);
U32 release(Caller block, U32 thread, U64 address);
U32 copy(Caller block, U32 thread, U64 to, U64 from, U64 bytes, U32 kind, U64 stream);
U32 copy_rows(Caller block, U32 thread, U64 to, U64 to_pitch, U64 from, U64 from_pitch, U64 width, U64 height, U32 kind,
              U64 stream);
U32 fill(Caller block, U32 thread, U64 to, U32 value, U64 bytes, U64 stream);
U32 fill_rows(Caller block, U32 thread, U64 to, U64 pitch, U32 value, U64 width, U64 height, U64 stream);

U32 take_last_error(Caller block, U32 thread);
U32 peek_last_error(Caller block, U32 thread);
U64 error_name(Caller block, U32 thread, U32 code);
U64 error_text(Caller block, U32 thread, U32 code);
U32 get_device(Caller block, U32 thread, U64 result);
U32 get_attribute(Caller block, U32 thread, U64 result, U32 attribute, U32 device);
U32 get_limit(Caller block, U32 thread, U64 result, U32 limit);
U32 get_kernel_attributes(Caller block, U32 thread, U64 result, U64 kernel);

}  // namespace twinwarp::sim::nested
