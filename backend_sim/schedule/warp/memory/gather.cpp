#include "backend_sim/schedule/warp/memory/gather.h"

#include <llvm/Analysis/VectorUtils.h>

namespace twinwarp::sim::schedule::warp::memory {
namespace {

enum Scratch { kData, kPlaces, kNowhere };

using PointerOf = std::function<llvm::Value*(llvm::Value* lane)>;

llvm::Value* list(Lanes& lanes, Scratch slot, llvm::Value* vector) {
  lanes.ir().CreateAlignedStore(vector, lanes.scratch(slot), llvm::Align(32));
  return lanes.scratch(slot);
}

// Volatile, or LLVM would extract the entry from the vector's registers, which is slower.
llvm::Value* entry(llvm::IRBuilder<>& ir, llvm::Type* type, llvm::Value* list, llvm::Value* lane) {
  return ir.CreateLoad(type, ir.CreateGEP(type, list, lane), /*isVolatile=*/true);
}

PointerOf list_pointers(Lanes& lanes, llvm::Value* pointers, llvm::Value* mask) {
  llvm::IRBuilder<>& ir = lanes.ir();
  llvm::Value* listed = list(lanes, kPlaces, ir.CreateSelect(mask, pointers, lanes.splat(lanes.scratch(kNowhere))));
  return [&ir, listed](llvm::Value* lane) { return entry(ir, ir.getPtrTy(), listed, lane); };
}

PointerOf list_indices(Lanes& lanes, Space space, const LaneArrays& arrays) {
  llvm::IRBuilder<>& ir = lanes.ir();
  llvm::Value* listed = list(lanes, kPlaces, arrays.address.indices());
  // The freeze keeps LLVM from recomputing the sum for each lane.
  llvm::Value* array = ir.CreateFreeze(lanes.block().pointer(space, arrays.address.base(), lanes.first_thread()));
  llvm::Type* element = llvm::ArrayType::get(ir.getInt8Ty(), arrays.address.scale());
  return [=, &ir, lane_bytes = arrays.lane_bytes](llvm::Value* lane) {
    llvm::Value* pointer = ir.CreateGEP(element, array, entry(ir, ir.getInt32Ty(), listed, lane));
    return lane_bytes == 0 ? pointer : ir.CreatePtrAdd(pointer, ir.CreateMul(lane, ir.getInt32(lane_bytes)));
  };
}

// The type in which one lane's elements move as a single access.
llvm::Type* piece_of(llvm::IRBuilder<>& ir, const MemoryCall& access) {
  if (access.bytes <= sizeof(std::uint64_t)) return ir.getIntNTy(8 * access.bytes);
  return llvm::FixedVectorType::get(access.element, access.count);
}

llvm::Align alignment_of(const MemoryCall& access) {
  return llvm::Align(access.access.is_strong() ? access.bytes : access.bytes / access.count);
}

Lanes::Values load_each(Lanes& lanes, const MemoryCall& access, const PointerOf& pointer_of) {
  llvm::IRBuilder<>& ir = lanes.ir();
  llvm::Type* piece = piece_of(ir, access);
  Lanes::Values pieces;
  for (unsigned lane = 0; lane < lanes.width(); ++lane) {
    pieces.push_back(
        ir.CreateAlignedLoad(piece, pointer_of(ir.getInt32(lane)), alignment_of(access), access.access.is_strong()));
  }
  llvm::Value* packed = nullptr;
  if (piece->isVectorTy()) {
    packed = llvm::concatenateVectors(ir, pieces);
  } else {
    packed = llvm::PoisonValue::get(lanes.vector_type(piece));
    for (unsigned lane = 0; lane < lanes.width(); ++lane) packed = ir.CreateInsertElement(packed, pieces[lane], lane);
  }
  packed = ir.CreateBitCast(packed, llvm::FixedVectorType::get(access.element, lanes.width() * access.count));
  Lanes::Values values;
  for (unsigned i = 0; i < access.count; ++i) {
    values.push_back(ir.CreateShuffleVector(packed, llvm::createStrideMask(i, access.count, lanes.width())));
  }
  return values;
}

// Returns a function that emits one lane's store.
auto lane_store(Lanes& lanes, const MemoryCall& access, const Lanes::Values& values, PointerOf pointer_of) {
  llvm::IRBuilder<>& ir = lanes.ir();
  llvm::Value* packed = values[0];
  if (access.count > 1) {
    packed = ir.CreateShuffleVector(llvm::concatenateVectors(ir, values),
                                    llvm::createInterleaveMask(lanes.width(), access.count));
  }
  return [&ir, &access, data = list(lanes, kData, packed), pointer_of = std::move(pointer_of)](llvm::Value* lane) {
    llvm::Value* piece = entry(ir, piece_of(ir, access), data, lane);
    ir.CreateAlignedStore(piece, pointer_of(lane), alignment_of(access), access.access.is_strong());
  };
}

}  // namespace

Lanes::Values gather(Lanes& lanes, const MemoryCall& access, llvm::Value* pointers, llvm::Value* mask) {
  return load_each(lanes, access, list_pointers(lanes, pointers, mask));
}

void scatter(Lanes& lanes, const MemoryCall& access, llvm::Value* pointers, llvm::Value* mask,
             const Lanes::Values& values) {
  const auto store = lane_store(lanes, access, values, list_pointers(lanes, pointers, mask));
  for (unsigned lane = 0; lane < lanes.width(); ++lane) store(lanes.ir().getInt32(lane));
}

Lanes::Values gather(Lanes& lanes, const MemoryCall& access, const LaneArrays& arrays, llvm::Value* mask) {
  llvm::IRBuilder<>& ir = lanes.ir();
  const PointerOf pointer_of = list_indices(lanes, access.access.space, arrays);
  const auto redirect_inactive_lanes = [&] {
    llvm::Value* active = ir.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes.bits(mask), ir.getTrue());
    llvm::Value* index = entry(ir, ir.getInt32Ty(), lanes.scratch(kPlaces), active);
    list(lanes, kPlaces, ir.CreateSelect(mask, arrays.address.indices(), lanes.splat(index)));
  };
  lanes.block().branch(lanes.all(mask), [] {}, redirect_inactive_lanes);
  return load_each(lanes, access, pointer_of);
}

void scatter(Lanes& lanes, const MemoryCall& access, const LaneArrays& arrays, llvm::Value* mask,
             const Lanes::Values& values) {
  const auto store = lane_store(lanes, access, values, list_indices(lanes, access.access.space, arrays));
  const auto store_all = [&] {
    for (unsigned lane = 0; lane < lanes.width(); ++lane) store(lanes.ir().getInt32(lane));
  };
  lanes.block().branch(lanes.all(mask), store_all, [&] { lanes.for_each_active(mask, store); });
}

void scatter_some(Lanes& lanes, const MemoryCall& access, llvm::Value* pointer, llvm::Value* offsets, llvm::Value* mask,
                  const Lanes::Values& values) {
  llvm::IRBuilder<>& ir = lanes.ir();
  const auto pointer_of = [&](llvm::Value* lane) {
    return ir.CreatePtrAdd(pointer, entry(ir, ir.getInt32Ty(), offsets, lane));
  };
  lanes.for_each_active(mask, lane_store(lanes, access, values, pointer_of));
}

}  // namespace twinwarp::sim::schedule::warp::memory
