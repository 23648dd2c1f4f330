#include "backend_sim/schedule/warp/memory/pattern.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <bit>
#include <set>
#include "backend_sim/tuning/tuning.h"
#include "backend_sim/x86/memory_geometry.h"

namespace twinwarp::sim::schedule::warp::memory {

Pattern::Pattern(Lanes& lanes, const MemoryCall& access, LaneOffsets offsets)
    : lanes_(lanes),
      ir_(lanes.ir()),
      access_(access),
      offsets_(std::move(offsets)),
      element_bytes_(access.bytes / access.count) {}

bool Pattern::is_consecutive() const { return offsets_ == lanes_.steps(access_.bytes); }

Pattern::Values Pattern::separate(llvm::Value* run, Offsets offsets, std::int64_t start) const {
  Values values;
  for (unsigned element = 0; element < access_.count; ++element) {
    llvm::SmallVector<int> picks;
    for (const std::int64_t offset : offsets) picks.push_back((offset - start) / element_bytes_ + element);
    values.push_back(ir_.CreateShuffleVector(run, picks));
  }
  return values;
}

llvm::Value* Pattern::interleave(const Values& values, Offsets offsets, std::int64_t start) const {
  llvm::SmallVector<int> picks(offsets.size() * access_.count);
  for (unsigned element = 0; element < access_.count; ++element) {
    for (unsigned lane = 0; lane < offsets.size(); ++lane) {
      picks[(offsets[lane] - start) / element_bytes_ + element] = element * offsets.size() + lane;
    }
  }
  return ir_.CreateShuffleVector(values.size() == 1 ? values[0] : llvm::concatenateVectors(ir_, values), picks);
}

Pattern::Values Pattern::load(llvm::Value* pointer, Offsets offsets) const {
  const auto [min, max] = std::minmax_element(offsets.begin(), offsets.end());
  if (*min == *max) {
    Values values = lanes_.block().load(access_, byte_offset(ir_, pointer, *min));
    for (llvm::Value*& value : values) value = ir_.CreateVectorSplat(offsets.size(), value);
    return values;
  }
  std::uint64_t elements = (*max - *min + access_.bytes) / element_bytes_;
  if (is_block_private(access_.access.space)) elements = std::bit_ceil(elements);
  const auto run_at = [&](std::int64_t start, std::uint64_t length) {
    return ir_.CreateAlignedLoad(llvm::FixedVectorType::get(access_.element, length), byte_offset(ir_, pointer, start),
                                 llvm::Align(element_bytes_), access_.access.is_strong());
  };
  const std::uint64_t wanted = offsets.size() * access_.count;
  if (elements <= (access_.count == 1 ? tuning::kMaxShuffledStride : 2) * wanted) {
    if (std::has_single_bit(elements)) return separate(run_at(*min, elements), offsets, *min);
    if (!access_.access.is_strong()) {  // Two overlapping loads, so that nothing beyond the last lane is read.
      const std::uint64_t half = std::bit_floor(elements);
      const auto overlap = static_cast<std::int64_t>(2 * half - elements) * element_bytes_;
      const std::int64_t middle = *min + static_cast<std::int64_t>(half) * element_bytes_;
      LaneOffsets places(offsets.begin(), offsets.end());
      for (std::int64_t& place : places) place += place < middle ? 0 : overlap;
      llvm::Value* lower = run_at(*min, half);
      return separate(llvm::concatenateVectors(ir_, {lower, run_at(middle - overlap, half)}), places, *min);
    }
  }
  if (offsets.size() <= tuning::kMinSplitLanes) return load_apart(pointer, offsets);

  Values values = load(pointer, offsets.take_front(offsets.size() / 2));
  const Values upper = load(pointer, offsets.take_back(offsets.size() / 2));
  for (unsigned i = 0; i < access_.count; ++i) values[i] = llvm::concatenateVectors(ir_, {values[i], upper[i]});
  return values;
}

Pattern::Values Pattern::load_apart(llvm::Value* pointer, Offsets offsets) const {
  Values values(access_.count, llvm::PoisonValue::get(llvm::FixedVectorType::get(access_.element, offsets.size())));
  for (unsigned lane = 0; lane < offsets.size(); ++lane) {
    const Values own = lanes_.block().load(access_, byte_offset(ir_, pointer, offsets[lane]));
    for (unsigned i = 0; i < access_.count; ++i) values[i] = ir_.CreateInsertElement(values[i], own[i], lane);
  }
  return values;
}

void Pattern::store(llvm::Value* pointer, Offsets offsets, const Values& values) const {
  const std::set<std::int64_t> distinct(offsets.begin(), offsets.end());
  const std::int64_t start = *distinct.begin();
  const auto bytes = static_cast<std::uint64_t>(*distinct.rbegin() - start + access_.bytes);
  if (distinct.size() == offsets.size() && bytes == offsets.size() * access_.bytes) {
    ir_.CreateAlignedStore(interleave(values, offsets, start), byte_offset(ir_, pointer, start),
                           llvm::Align(element_bytes_), access_.access.is_strong());
    return;
  }
  const bool is_few = offsets.size() <= tuning::kMinSplitLanes;
  const std::size_t piece = is_few ? 1 : offsets.size() / 2;
  for (std::size_t first = 0; first < offsets.size(); first += piece) {
    Values part;
    for (llvm::Value* value : values) {
      part.push_back(is_few ? ir_.CreateExtractElement(value, first)
                            : ir_.CreateShuffleVector(value, llvm::createSequentialMask(first, piece, 0)));
    }
    if (is_few) {
      lanes_.block().store(access_, byte_offset(ir_, pointer, offsets[first]), part);
    } else {
      store(pointer, offsets.slice(first, piece), part);
    }
  }
}

void Pattern::stream(llvm::Value* pointer, const Values& values) const {
  llvm::StoreInst* store =
      ir_.CreateAlignedStore(interleave(values, offsets_, 0), pointer, llvm::Align(cpu::kCacheLineBytes));
  store->setMetadata(llvm::LLVMContext::MD_nontemporal,
                     llvm::MDNode::get(ir_.getContext(), llvm::ConstantAsMetadata::get(ir_.getInt32(1))));
}

llvm::Value* Pattern::mask_of_elements(llvm::Value* mask) const {
  if (access_.count == 1) return mask;
  return ir_.CreateShuffleVector(mask, llvm::createReplicatedMask(access_.count, offsets_.size()));
}

Pattern::Values Pattern::load_masked(llvm::Value* pointer, llvm::Value* mask) const {
  llvm::Type* type = llvm::FixedVectorType::get(access_.element, offsets_.size() * access_.count);
  if (!is_consecutive()) {
    llvm::Value* pointers = ir_.CreatePtrAdd(pointer, lanes_.constants(ir_.getInt32Ty(), offsets_));
    return {
        ir_.CreateMaskedGather(type, pointers, llvm::Align(element_bytes_), mask, llvm::Constant::getNullValue(type))};
  }
  llvm::Value* run = ir_.CreateMaskedLoad(type, pointer, llvm::Align(element_bytes_), mask_of_elements(mask),
                                          llvm::Constant::getNullValue(type));
  return separate(run, offsets_, 0);
}

void Pattern::store_masked(llvm::Value* pointer, const Values& values, llvm::Value* mask) const {
  if (!is_consecutive()) {
    llvm::Value* pointers = ir_.CreatePtrAdd(pointer, lanes_.constants(ir_.getInt32Ty(), offsets_));
    ir_.CreateMaskedScatter(values[0], pointers, llvm::Align(element_bytes_), mask);
    return;
  }
  ir_.CreateMaskedStore(interleave(values, offsets_, 0), pointer, llvm::Align(element_bytes_), mask_of_elements(mask));
}

}  // namespace twinwarp::sim::schedule::warp::memory
