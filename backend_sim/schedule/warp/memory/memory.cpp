#include "backend_sim/schedule/warp/memory/memory.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "backend_sim/abi/device_calls.h"
#include "backend_sim/schedule/displacement.h"
#include "backend_sim/schedule/warp/memory/gather.h"
#include "backend_sim/tuning/tuning.h"
#include "backend_sim/x86/memory_geometry.h"

namespace twinwarp::sim::schedule::warp::memory {
namespace {

LaneAccess describe(const MemoryCall& call, unsigned width) {
  return {call.access.space, !call.stored.empty(), call.bytes / call.count, call.count, width};
}

bool makes_a_pattern(const LaneOffsets& offsets, std::int64_t bytes) {
  constexpr auto kMaxOffset = static_cast<std::int64_t>(kMaxExtentBytes / 4);
  return llvm::all_of(
      offsets, [&](std::int64_t offset) { return offset % bytes == 0 && -kMaxOffset < offset && offset < kMaxOffset; });
}

llvm::Value* in_one_page(llvm::IRBuilder<>& ir, const Extent& extent) {
  if (extent.bytes > cpu::kMinPageBytes) return ir.getFalse();
  return ir.CreateICmpULE(ir.CreateAnd(extent.start, cpu::kMinPageBytes - 1),
                          ir.getInt64(cpu::kMinPageBytes - extent.bytes));
}

// The stores of a kernel that may bypass the caches: a few, at addresses that it does not read. Such stores are not
// ordered with others, so the kernel must have no means to tell another block of them.
Accesses find_streamable_stores(const llvm::Function& kernel) {
  llvm::SmallPtrSet<const llvm::Value*, 16> read;
  std::vector<const llvm::CallInst*> stores;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const std::optional<Mark> mark = mark_of(&instruction);
    const std::optional<NativeKind> native = native_kind(instruction);
    if (mark == Mark::kResolve || llvm::isa<llvm::FenceInst>(instruction) || (native && native != NativeKind::kPure))
      return {};
    if (mark != Mark::kLoad && mark != Mark::kStore) continue;
    const MemoryCall access(llvm::cast<llvm::CallInst>(instruction));
    if (access.access.is_strong()) return {};
    if (access.access.space != Space::kGlobal) continue;
    mark == Mark::kLoad ? void(read.insert(access.address))
                        : stores.push_back(llvm::cast<llvm::CallInst>(&instruction));
  }
  if (stores.size() > tuning::kMaxWideGlobalAccesses) return {};
  Accesses found;
  for (const llvm::CallInst* store : stores) {
    if (!read.contains(MemoryCall(*store).address)) found.insert(store);
  }
  return found;
}

}  // namespace

template <class T>
llvm::Constant* Memory::constant(const T& value) {
  const std::string bytes(reinterpret_cast<const char*>(&value), sizeof value);
  llvm::Constant*& known = constants_[bytes];
  if (!known) {
    llvm::GlobalVariable* global = ir_.CreateGlobalString(bytes, "", 0, nullptr, /*AddNull=*/false);
    global->setAlignment(llvm::Align(alignof(T)));
    known = global;
  }
  return known;
}

void Memory::emit(llvm::CallInst& call, llvm::Value* mask) {
  Request request{MemoryCall(call), mask, safe_.contains(&call)};
  const Shape& shape = lanes_.shape_of(request.address);
  if (shape.is_uniform() && !may_be_local(request.access.space, target_.footprint)) {
    return lanes_.define(&call, at_one_address(request));
  }
  // LLVM has no atomic access for several lanes. So each path, the slow one too, is volatile and lies between fences.
  const ir::Access access = request.access;
  if (access.is_strong()) request.access.ordering = Ordering::kVolatile;
  block_.fence_before(access);
  if (shape.is_affine() && makes_a_pattern(shape.offsets, request.bytes)) {
    if (!streamable_) streamable_ = find_streamable_stores(*call.getFunction());
    request.may_stream = target_.unit.gains_from_streaming && streamable_->contains(&call);
    request.is_prefetched = shares_lines_with_earlier(call, shape.offsets);
    lanes_.define(&call, at_affine_addresses(request, shape));
  } else {
    emit_scattered(call, request);
  }
  block_.fence_after(access);
}

// The last lane's store wins, as when threads run in turn.
Memory::Values Memory::at_one_address(const Request& request) {
  llvm::Value* zeros = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, lanes_.bits(request.mask), ir_.getTrue());
  llvm::Value* last_lane = ir_.CreateSub(ir_.getInt32(31), zeros);
  llvm::Value* thread = ir_.CreateAdd(lanes_.first_thread(), last_lane);
  llvm::Value* address = lanes_.emitted(request.address);
  Values elements;
  for (llvm::Value* stored : request.stored) {
    elements.push_back(lanes_.shape_of(stored).is_uniform()
                           ? lanes_.emitted(stored)
                           : ir_.CreateExtractElement(lanes_.vector(stored), last_lane));
  }
  const auto transfer = [&](llvm::Value* pointer) {
    if (elements.empty()) return block_.load(request, pointer);
    block_.store(request, pointer, elements);
    return Values{};
  };

  if (request.is_safe) return transfer(block_.pointer(request.access.space, address, thread));
  return block_.with_pointer(request, address, thread, transfer);
}

Memory::Values Memory::at_affine_addresses(const Request& request, const Shape& shape) {
  const LaneOffsets offsets = shape.is_uniform() ? lanes_.steps(0) : shape.offsets;
  llvm::Value* base = lanes_.emitted(request.address);
  llvm::Value* headroom = lanes_.headroom(request.address);

  const auto per_lane = [&] {
    AffineAccess affine;
    std::memset(&affine, 0, sizeof affine);  // The struct's padding becomes part of the generated code.
    affine.access = describe(request, lanes_.width());
    affine.is_shared_row =
        request.access.space == Space::kShared && request.count == 1 && offsets == lanes_.steps(request.bytes);
    std::copy(offsets.begin(), offsets.end(), affine.offsets);
    if (shape.wrap) {
      affine.wrap_step = shape.wrap->step;
      std::copy(shape.wrap->distances.begin(), shape.wrap->distances.end(), affine.distances);
    }
    return through_device(request, [&](llvm::Value* data) {
      block_.call(
          "access_affine", &access_affine, ir_.getVoidTy(),
          {block_.block(), constant(affine), lanes_.first_thread(), lanes_.bits(request.mask), data, base, headroom});
    });
  };

  if (!shape.wrap) return directly(request, base, offsets, ir_.getTrue(), per_lane);
  if (request.is_safe) {  // The active lanes' addresses are small, and a wrap changes no low bit.
    llvm::Value* unwrapped = ir_.CreateSExt(ir_.CreateTrunc(base, ir_.getInt32Ty()), ir_.getInt64Ty());
    return directly(request, unwrapped, offsets, ir_.getTrue(), per_lane);
  }
  llvm::Value* none_wraps = ir_.CreateICmpUGE(headroom, ir_.getInt32(*llvm::max_element(shape.wrap->distances)));
  return directly(request, base, offsets, none_wraps, per_lane);
}

Memory::Values Memory::at_listed_addresses(const Request& request, llvm::Value* addresses) {
  llvm::Value* list = lanes_.scratch(1);
  ir_.CreateAlignedStore(addresses, list, llvm::Align(32));
  return through_device(request, [&](llvm::Value* data) {
    block_.call("access_lanes", &access_lanes, ir_.getVoidTy(),
                {block_.block(), constant(describe(request, lanes_.width())), lanes_.first_thread(),
                 lanes_.bits(request.mask), data, list});
  });
}

// The fast path. If `holds` is true, each active lane's address is `base` plus its offset.
Memory::Values Memory::directly(const Request& request, llvm::Value* base, const LaneOffsets& offsets,
                                llvm::Value* holds, const Path& otherwise) {
  const auto cached = [&] { return through_caches(request, base, offsets, holds, otherwise); };
  const std::uint64_t bytes = std::uint64_t{lanes_.width()} * request.bytes;
  if (!request.may_stream || offsets != lanes_.steps(request.bytes) || bytes % cpu::kCacheLineBytes != 0)
    return cached();
  llvm::Value* streams = ir_.CreateIsNotNull(block_.field(ir_.getInt32Ty(), offsetof(BlockContext, outgrows_caches)));
  llvm::Value* fills_lines =
      ir_.CreateAnd(lanes_.all(request.mask), block_.is_inside({Space::kGlobal, base, bytes, cpu::kCacheLineBytes}));
  const auto streamed = [&] {
    Pattern(lanes_, request, offsets).stream(block_.pointer(Space::kGlobal, base, nullptr), stored_vectors(request));
    return Values{};
  };
  return block_.choose(ir_.CreateNot(ir_.CreateAnd(ir_.CreateAnd(streams, holds), fills_lines)), cached, streamed);
}

Memory::Values Memory::through_caches(const Request& request, llvm::Value* base, const LaneOffsets& offsets,
                                      llvm::Value* holds, const Path& otherwise) {
  const Space space = request.access.space;
  const auto [min, max] = std::minmax_element(offsets.begin(), offsets.end());
  const Extent extent{space, ir_.CreateAdd(base, ir_.getInt64(*min)),
                      static_cast<std::uint64_t>(*max - *min) + request.bytes, request.bytes};
  if (!request.is_safe) holds = ir_.CreateAnd(block_.is_inside(extent), holds);
  LaneOffsets on_host = offsets;
  if (space == Space::kLocal) {
    for (unsigned lane = 0; lane < on_host.size(); ++lane) on_host[lane] += lane * target_.footprint.local_bytes;
  }
  const Pattern pattern(lanes_, request, on_host);
  const auto pointer = [&] { return block_.pointer(space, base, lanes_.first_thread()); };

  const bool is_store = !request.stored.empty();
  if (!is_block_private(space)) prefetch(request, pointer(), offsets);
  const Path whole = [&] {
    if (!is_store) return pattern.load(pointer());
    pattern.store(pointer(), stored_vectors(request));
    return Values{};
  };
  const Path masked = [&] {
    if (!is_store) return pattern.load_masked(pointer(), request.mask);
    pattern.store_masked(pointer(), stored_vectors(request), request.mask);
    return Values{};
  };
  const Path blended = [&] {
    Values values = stored_vectors(request);
    // With a plain load, LLVM would make a masked store of these, which AMD's cores run in microcode.
    Request reload = request;
    reload.access.ordering = Ordering::kVolatile;
    const Values old = Pattern(lanes_, reload, on_host).load(pointer());
    for (unsigned i = 0; i < request.count; ++i) values[i] = ir_.CreateSelect(request.mask, values[i], old[i]);
    pattern.store(pointer(), values);
    return Values{};
  };
  const Path store_per_lane = [&] {
    std::array<std::int32_t, kWarpSize> table{};
    llvm::copy(on_host, table.begin());
    scatter_some(lanes_, request, pointer(), constant(table), request.mask, stored_vectors(request));
    return Values{};
  };

  llvm::Value* is_full = lanes_.all(request.mask);
  const bool has_mask_registers = target_.unit.has_mask_registers;
  const bool can_mask = pattern.is_consecutive() && !request.access.is_strong() &&
                        (has_mask_registers || request.bytes / request.count >= sizeof(std::uint32_t));
  if (is_full == ir_.getTrue() || (is_block_private(space) && !is_store)) return block_.choose(holds, whole, otherwise);
  if (can_mask && has_mask_registers) return block_.choose(holds, masked, otherwise);
  if (is_block_private(space) && pattern.is_consecutive()) return block_.choose(holds, blended, otherwise);
  const bool is_host_masked = can_mask || fits_host_gather(request);
  if (is_host_masked || is_store) {
    return block_.choose(
        holds, [&] { return block_.choose(is_full, whole, is_host_masked ? masked : store_per_lane); }, otherwise);
  }
  // Inactive lanes may be read if they share a page with the active ones.
  llvm::Value* is_harmless = request.access.is_strong() ? is_full : ir_.CreateOr(is_full, in_one_page(ir_, extent));
  return block_.choose(ir_.CreateAnd(holds, is_harmless), whole, otherwise);
}

// The fields of a struct lie in the same cache lines, and so do the neighbours in a row.
bool Memory::shares_lines_with_earlier(const llvm::CallInst& call, const LaneOffsets& offsets) {
  const auto [base, offset] = split_address(MemoryCall(call).address);
  const auto [earlier, is_first] = prefetched_.try_emplace({call.getParent(), base}, offset);
  const std::int64_t stride = offsets.size() > 1 ? offsets[1] : 0;
  if (!is_first && std::abs(offset - earlier->second) < std::max<std::int64_t>(stride, cpu::kCacheLineBytes))
    return true;
  earlier->second = offset;
  return false;
}

// Between loop iterations, or between blocks, an access usually advances by a constant stride. The host's hardware
// prefetcher does not detect that.
void Memory::prefetch(const Request& request, llvm::Value* pointer, const LaneOffsets& offsets) {
  const std::int64_t run = *llvm::max_element(offsets) + request.bytes;
  if (request.access.is_strong() || request.is_prefetched || run > tuning::kMaxPrefetchLines * cpu::kCacheLineBytes ||
      lanes_.width() == 1)
    return;
  llvm::Value* slot = loop_.persistent_slot(ir_);
  llvm::Value* now = ir_.CreateFreeze(ir_.CreatePtrToInt(pointer, ir_.getInt64Ty()));
  llvm::Value* step = ir_.CreateSub(now, ir_.CreateLoad(ir_.getInt64Ty(), slot));
  ir_.CreateStore(now, slot);
  llvm::Value* ahead = ir_.CreatePtrAdd(pointer, ir_.CreateMul(step, ir_.getInt64(tuning::kPrefetchDistance)));
  for (std::int64_t line = 0; line < run; line += cpu::kCacheLineBytes) {
    block_.prefetch(byte_offset(ir_, ahead, line), /*for_writing=*/false);
  }
}

Memory::Values Memory::through_device(const Request& request, const std::function<void(llvm::Value*)>& call) {
  llvm::Value* data = lanes_.scratch(0);
  const unsigned row_bytes = lanes_.width() * request.bytes / request.count;
  const llvm::Align alignment(std::min(32U, row_bytes));
  const Values stored = stored_vectors(request);
  for (unsigned i = 0; i < stored.size(); ++i) {
    ir_.CreateAlignedStore(stored[i], byte_offset(ir_, data, i * row_bytes), alignment);
  }
  call(data);
  Values loaded;
  for (unsigned i = 0; stored.empty() && i < request.count; ++i) {
    loaded.push_back(
        ir_.CreateAlignedLoad(lanes_.vector_type(request.element), byte_offset(ir_, data, i * row_bytes), alignment));
  }
  return loaded;
}

Memory::Values Memory::stored_vectors(const Request& request) const {
  Values vectors;
  for (llvm::Value* stored : request.stored) vectors.push_back(lanes_.vector(stored));
  return vectors;
}

}  // namespace twinwarp::sim::schedule::warp::memory
