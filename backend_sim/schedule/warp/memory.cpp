#include "schedule/warp/memory.h"

#include <llvm/IR/Module.h>

#include <algorithm>
#include <cstring>

#include "abi/device_calls.h"

namespace twinwarp::sim {
namespace {

LaneAccess describe(const MemoryCall& call, unsigned width) {
  return {call.access.space, !call.stored.empty(), call.bytes / call.count, call.count, width};
}

bool makes_a_pattern(const LaneOffsets& offsets, std::int64_t bytes) {
  constexpr auto kFurthest = static_cast<std::int64_t>(kLongestExtent / 4);
  return llvm::all_of(
      offsets, [&](std::int64_t offset) { return offset % bytes == 0 && -kFurthest < offset && offset < kFurthest; });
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
  const Request request{MemoryCall(call), mask, safe_.contains(&call)};
  const Shape& shape = lanes_.shape_of(request.address);
  if (shape.is_uniform() && !may_be_local(request.access.space, target_.footprint)) {
    lanes_.define(&call, at_one_address(request));
  } else if (shape.is_affine() && makes_a_pattern(shape.offsets, request.bytes)) {
    lanes_.define(&call, at_affine_addresses(request, shape));
  } else {
    lanes_.define(&call, at_any_addresses(request));
  }
}

// As when threads run in turn, the last lane's store is the one that stays.
Memory::Values Memory::at_one_address(const Request& request) {
  llvm::Value* zeros = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, lanes_.bits(request.mask), ir_.getTrue());
  llvm::Value* last_lane = ir_.CreateSub(ir_.getInt32(31), zeros);
  llvm::Value* thread = ir_.CreateAdd(lanes_.first_thread(), last_lane);
  llvm::Value* address = lanes_.held(request.address);
  llvm::Value* pointer = request.is_safe ? block_.pointer(request.access.space, address, thread)
                                         : block_.resolve(request, address, thread);
  if (request.stored.empty()) return block_.load(request, pointer);

  Values elements;
  for (llvm::Value* stored : request.stored) {
    elements.push_back(lanes_.shape_of(stored).is_uniform()
                           ? lanes_.held(stored)
                           : ir_.CreateExtractElement(lanes_.vector(stored), last_lane));
  }
  block_.store(request, pointer, elements);
  return {};
}

Memory::Values Memory::at_affine_addresses(const Request& request, const Shape& shape) {
  const LaneOffsets offsets = shape.is_uniform() ? lanes_.steps(0) : shape.offsets;
  llvm::Value* base = lanes_.held(request.address);
  llvm::Value* room = lanes_.room(request.address);

  const auto lane_by_lane = [&] {
    AffineAccess affine;
    std::memset(&affine, 0, sizeof affine);  // Its padding becomes part of the code.
    affine.access = describe(request, lanes_.width());
    std::copy(offsets.begin(), offsets.end(), affine.offsets);
    if (shape.wrap) {
      affine.wrap_step = shape.wrap->step;
      std::copy(shape.wrap->distances.begin(), shape.wrap->distances.end(), affine.distances);
    }
    return through_device(request, [&](llvm::Value* data) {
      block_.call(
          "access_affine", &access_affine, ir_.getVoidTy(),
          {block_.block(), constant(affine), lanes_.first_thread(), lanes_.bits(request.mask), data, base, room});
    });
  };

  if (!shape.wrap) return directly(request, base, offsets, ir_.getTrue(), lane_by_lane);
  if (request.is_safe) {  // The active lanes' addresses are small, and a wrap changes no low bit.
    llvm::Value* unwrapped = ir_.CreateSExt(ir_.CreateTrunc(base, ir_.getInt32Ty()), ir_.getInt64Ty());
    return directly(request, unwrapped, offsets, ir_.getTrue(), lane_by_lane);
  }
  llvm::Value* none_wraps = ir_.CreateICmpUGE(room, ir_.getInt32(*llvm::max_element(shape.wrap->distances)));
  return directly(request, base, offsets, none_wraps, lane_by_lane);
}

// Addresses that analysis cannot follow often turn out to be consecutive.
Memory::Values Memory::at_any_addresses(const Request& request) {
  llvm::Value* addresses = ir_.CreateFreeze(lanes_.vector(request.address));
  const auto lane_by_lane = [&] {
    llvm::Value* list = lanes_.scratch(1);
    ir_.CreateAlignedStore(addresses, list, llvm::Align(32));
    return through_device(request, [&](llvm::Value* data) {
      block_.call("access_lanes", &access_lanes, ir_.getVoidTy(),
                  {block_.block(), constant(describe(request, lanes_.width())), lanes_.first_thread(),
                   lanes_.bits(request.mask), data, list});
    });
  };
  if (request.access.space == Space::kLocal) return lane_by_lane();

  const LaneOffsets offsets = lanes_.steps(request.bytes);
  llvm::Value* base = ir_.CreateExtractElement(addresses, std::uint64_t{0});
  llvm::Value* expected = ir_.CreateAdd(lanes_.splat(base), lanes_.constants(ir_.getInt64Ty(), offsets));
  llvm::Value* strays = lanes_.both(request.mask, ir_.CreateICmpNE(addresses, expected));
  return directly(request, base, offsets, ir_.CreateNot(lanes_.any(strays)), lane_by_lane);
}

// If `holds`, each active lane's address is `base` plus its offset.
Memory::Values Memory::directly(const Request& request, llvm::Value* base, const LaneOffsets& offsets,
                                llvm::Value* holds, const Path& otherwise) {
  const Space space = request.access.space;
  if (!request.is_safe) {
    const auto [least, most] = std::minmax_element(offsets.begin(), offsets.end());
    const Extent extent{space, ir_.CreateAdd(base, ir_.getInt64(*least)),
                        static_cast<std::uint64_t>(*most - *least) + request.bytes, request.bytes};
    holds = ir_.CreateAnd(block_.is_inside(extent), holds);
  }
  LaneOffsets on_host = offsets;
  if (space == Space::kLocal) {
    for (unsigned lane = 0; lane < on_host.size(); ++lane) on_host[lane] += lane * target_.footprint.local_bytes;
  }
  const Pattern pattern(lanes_, request, on_host);
  const auto pointer = [&] { return block_.pointer(space, base, lanes_.first_thread()); };

  const bool is_store = !request.stored.empty();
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
    const Values old = pattern.load(pointer());
    for (unsigned i = 0; i < request.count; ++i) values[i] = ir_.CreateSelect(request.mask, values[i], old[i]);
    pattern.store(pointer(), values);
    return Values{};
  };

  llvm::Value* is_full = lanes_.all(request.mask);
  const bool has_mask_registers = target_.unit.has_mask_registers;
  const bool can_mask = pattern.is_consecutive() && !request.access.ordered &&
                        (has_mask_registers || request.bytes / request.count >= sizeof(std::uint32_t));
  if (is_full == ir_.getTrue() || (is_private(space) && !is_store)) return block_.choose(holds, whole, otherwise);
  if (can_mask && has_mask_registers) return block_.choose(holds, masked, otherwise);
  if (is_private(space) && pattern.is_consecutive()) return block_.choose(holds, blended, otherwise);
  if (!can_mask) return block_.choose(ir_.CreateAnd(holds, is_full), whole, otherwise);
  return block_.choose(holds, [&] { return block_.choose(is_full, whole, masked); }, otherwise);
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

}  // namespace twinwarp::sim
