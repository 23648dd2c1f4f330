// The loads and stores whose addresses the shape analysis cannot prove to be affine.
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

#include "backend_sim/schedule/warp/memory/gather.h"
#include "backend_sim/schedule/warp/memory/memory.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::schedule::warp::memory {
namespace {

// Whether the address varies because of a loaded value, as with a table of indices.
bool comes_from_memory(const Lanes& lanes, const llvm::Value* address) {
  llvm::SmallSetVector<const llvm::Value*, 32> sources;
  sources.insert(address);
  for (unsigned i = 0; i < sources.size() && i < tuning::kMaxAddressSources; ++i) {
    if (lanes.shape_of(sources[i]).is_affine()) continue;
    if (mark_of(sources[i]) == Mark::kLoad) return true;
    sources.insert_range(llvm::cast<llvm::Instruction>(sources[i])->operand_values());
  }
  return false;
}

}  // namespace

void Memory::emit_scattered(const llvm::CallInst& call, const Request& request) {
  if (done_.contains(&call)) return;
  if (!has_few_scattered_) has_few_scattered_ = has_few_scattered(*call.getFunction());
  const std::optional<Indexed> indexed = Indexed::of(lanes_, request.address);
  if (!indexed) return lanes_.define(&call, at_any_addresses(request));
  const Neighbours::Run* run = neighbours_.run_of(call);
  if (!run) return lanes_.define(&call, at_indexed_addresses(request, *indexed, 1));

  const std::int64_t place = llvm::find(*run, &call) - run->begin();
  const Values values = at_indexed_addresses(request, indexed->moved_by(-place * request.bytes), run->size());
  for (const auto& [load, value] : llvm::zip_equal(*run, values)) {
    lanes_.define(load, {value});
    done_.insert(load);
  }
}

// Addresses that analysis cannot follow often turn out to be consecutive.
Memory::Values Memory::at_any_addresses(const Request& request) {
  llvm::Value* addresses = ir_.CreateFreeze(lanes_.vector(request.address));
  const auto per_lane = [&] { return at_listed_addresses(request, addresses); };
  const Space space = request.access.space;
  const auto inside = [&] { return inside_space(request, addresses); };
  const auto anywhere = [&] {
    if (has_few_scattered_ != true && !fits_host_gather(request)) return per_lane();
    if (request.is_safe) return inside();
    llvm::Value* outside = ir_.CreateNot(block_.is_inside({space, addresses, request.bytes, request.bytes}));
    return block_.choose(ir_.CreateNot(lanes_.any(lanes_.both(request.mask, outside))), inside, per_lane);
  };
  if (space == Space::kLocal || comes_from_memory(lanes_, request.address)) return anywhere();

  const LaneOffsets offsets = lanes_.steps(request.bytes);
  llvm::Value* base = ir_.CreateExtractElement(addresses, std::uint64_t{0});
  llvm::Value* expected = ir_.CreateAdd(lanes_.splat(base), lanes_.constants(ir_.getInt64Ty(), offsets));
  llvm::Value* mismatches = lanes_.both(request.mask, ir_.CreateICmpNE(addresses, expected));
  return directly(request, base, offsets, ir_.CreateNot(lanes_.any(mismatches)), anywhere);
}

// Performs the request `neighbours` times, at consecutive addresses.
Memory::Values Memory::at_indexed_addresses(const Request& request, const Indexed& address, unsigned neighbours) {
  const auto for_each = [&](const std::function<Values(const Indexed&)>& access) {
    Values values;
    for (std::int64_t i = 0; i < neighbours; ++i) values.append(access(address.moved_by(i * request.bytes)));
    return values;
  };
  const auto listed = [&](const Indexed& one) { return at_listed_addresses(request, one.addresses()); };

  Request whole = request;
  whole.count *= neighbours;
  whole.bytes *= neighbours;
  const bool is_local = request.access.space == Space::kLocal;
  const auto inside = [&] {
    if (has_few_scattered_ != true) {
      return for_each([&](const Indexed& one) { return inside_space(request, one.addresses()); });
    }
    const LaneArrays arrays{address, is_local ? target_.footprint.local_bytes : 0};
    if (request.stored.empty()) return gather(lanes_, whole, arrays, request.mask);
    scatter(lanes_, request, arrays, request.mask, stored_vectors(request));
    return Values{};
  };
  const auto anywhere = [&] {
    if (has_few_scattered_ != true && !fits_host_gather(request)) return for_each(listed);
    return block_.choose(address.is_inside(whole, request.bytes, request.mask), inside,
                         [&] { return for_each(listed); });
  };
  if (is_local || comes_from_memory(lanes_, request.address)) return anywhere();

  const LaneOffsets offsets = lanes_.steps(request.bytes);
  llvm::Value* is_consecutive = address.is_consecutive(request.bytes, request.mask);
  if (neighbours == 1) return directly(request, address.address_of_first(), offsets, is_consecutive, anywhere);
  Request unchecked = request;
  unchecked.is_safe = false;  // Only this load is known to be in bounds, and not its neighbours.
  const auto consecutively = [&](const Indexed& one) {
    return directly(unchecked, one.address_of_first(), offsets, ir_.getTrue(), [&] { return listed(one); });
  };
  return block_.choose(is_consecutive, [&] { return for_each(consecutively); }, anywhere);
}

Memory::Values Memory::inside_space(const Request& request, llvm::Value* addresses) {
  const Space space = request.access.space;
  if (space == Space::kLocal) {
    addresses =
        ir_.CreateAdd(addresses, lanes_.constants(ir_.getInt64Ty(), lanes_.steps(target_.footprint.local_bytes)));
  }
  llvm::Value* pointers = ir_.CreatePtrAdd(block_.pointer(space, ir_.getInt64(0), lanes_.first_thread()), addresses);
  const llvm::Align alignment(request.bytes);
  if (request.stored.empty()) {
    if (has_few_scattered_ == true) return gather(lanes_, request, pointers, request.mask);
    llvm::Type* type = lanes_.vector_type(request.element);
    return {ir_.CreateMaskedGather(type, pointers, alignment, request.mask, llvm::Constant::getNullValue(type))};
  }
  if (has_few_scattered_ == true) {
    scatter(lanes_, request, pointers, request.mask, stored_vectors(request));
  } else {
    ir_.CreateMaskedScatter(lanes_.vector(request.stored[0]), pointers, alignment, request.mask);
  }
  return {};
}

bool Memory::fits_host_gather(const Request& request) const {
  return target_.unit.has_gather && !request.access.is_strong() && request.count == 1 &&
         request.bytes >= sizeof(std::uint32_t);
}

// Unrolling many accesses for each lane would take too long to compile.
bool Memory::has_few_scattered(const llvm::Function& kernel) const {
  const std::size_t accesses = llvm::count_if(llvm::instructions(kernel), [&](const llvm::Instruction& instruction) {
    const std::optional<Mark> mark = mark_of(&instruction);
    return (mark == Mark::kLoad || mark == Mark::kStore) && !neighbours_.follows(instruction) &&
           !lanes_.shape_of(MemoryCall(llvm::cast<llvm::CallInst>(instruction)).address).is_affine();
  });
  return accesses * lanes_.width() <= tuning::kMaxUnrolledScatteredLanes;
}

}  // namespace twinwarp::sim::schedule::warp::memory
