// Stream memory operations: cuStreamWaitValue and cuStreamWriteValue.
#include "core/raw/sharing.h"
#include "frontends/cuda/driver/memory/block_table.h"
#include "frontends/cuda/driver/memory/work.h"
#include "frontends/cuda/driver/state/stream_capture.h"

namespace twinwarp::driver::memory {
namespace {

using Operation = CUstreamBatchMemOpParams;

constexpr unsigned kMaxOperations = 256;

bool is_wait(const Operation& one) {
  return one.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 || one.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64;
}

bool is_write(const Operation& one) {
  return one.operation == CU_STREAM_MEM_OP_WRITE_VALUE_32 || one.operation == CU_STREAM_MEM_OP_WRITE_VALUE_64;
}

// A write's parameters have the same layout as a wait's.
backend::Word word_of(const Operation& one) {
  const auto& fields = one.waitValue;
  const bool is_wide =
      one.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64 || one.operation == CU_STREAM_MEM_OP_WRITE_VALUE_64;
  return {fields.address, is_wide ? fields.value64 : fields.value, is_wide ? 8U : 4U};
}

CUresult submit(CUstream stream, CUstreamBatchMemOpType type, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  Operation one{.waitValue = {.operation = type, .address = address, .value64 = value, .flags = flags}};
  return cuStreamBatchMemOp(stream, 1, &one, 0);
}

}  // namespace

void check(Context& context, std::span<const Operation> operations) {
  require(operations.size() <= kMaxOperations);
  for (const Operation& one : operations) {
    require(one.operation != CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES, CUDA_ERROR_NOT_SUPPORTED);
    if (one.operation == CU_STREAM_MEM_OP_BARRIER) {
      require(one.memoryBarrier.flags <= CU_STREAM_MEMORY_BARRIER_TYPE_GPU);
      continue;
    }
    const unsigned flags = one.waitValue.flags;
    require(!is_wait(one) || (flags & CU_STREAM_WAIT_VALUE_FLUSH) == 0, CUDA_ERROR_NOT_SUPPORTED);
    require(is_wait(one) ? flags <= CU_STREAM_WAIT_VALUE_NOR
                         : is_write(one) && flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
    const backend::Word word = word_of(one);
    const auto memory = find_memory(context, word.address);
    require(memory && memory->kind() != MemoryKind::kManaged && word.address % word.bytes == 0);
    require(word.bytes <= memory->address() + memory->size() - word.address);
  }
}

// Every write is preceded by a memory barrier, so an explicit barrier adds nothing.
void run(Context& /*context*/, const Stream& stream, std::span<const Operation> operations) {
  for (const Operation& one : operations) {
    if (is_write(one)) internal::raw::write_word(stream, word_of(one));
    if (is_wait(one))
      internal::raw::wait_for_word(stream, word_of(one), static_cast<backend::Word::Test>(one.waitValue.flags));
  }
}

}  // namespace twinwarp::driver::memory

using namespace twinwarp::driver;
using namespace twinwarp::driver::memory;

CUresult cuStreamBatchMemOp(CUstream handle, unsigned count, CUstreamBatchMemOpParams* list, unsigned flags) {
  return guarded([&] {
    const FoundStream stream = stream_of(handle);
    require(flags == 0 && (list != nullptr || count == 0));
    const std::span<const Operation> operations(list, count);
    check(*stream.context, operations);
    if (!try_capture(stream, operations)) run(*stream.context, stream->stream, operations);
  });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return submit(stream, CU_STREAM_MEM_OP_WAIT_VALUE_32, address, value, flags);
}

CUresult cuStreamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  return submit(stream, CU_STREAM_MEM_OP_WAIT_VALUE_64, address, value, flags);
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return submit(stream, CU_STREAM_MEM_OP_WRITE_VALUE_32, address, value, flags);
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  return submit(stream, CU_STREAM_MEM_OP_WRITE_VALUE_64, address, value, flags);
}
