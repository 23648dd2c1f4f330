// Bounds checks: finds the object at an address, and compares it with the object that the address was derived from.
#include <fmt/core.h>

#include "backend_sim/check/block_checks.h"
#include "core/backend_api/symbols.h"

namespace twinwarp::sim::check {
namespace {

using Storage = Variable::Storage;

constexpr BlockChecks::Target kOutOfBounds{.is_out_of_bounds = true};

bool is_one_pointer(std::uint64_t anchor) { return anchor / kOnePointer == 1; }

// "_ZZ6filterPfE4tile" is the tile of filter().
std::string readable(const std::string& symbol) {
  const std::string name = backend::demangled(symbol);
  return name.substr(name.rfind(':') + 1);
}

std::string name_of_variable(const Variable& variable) {
  constexpr std::string_view kStorageNames[] = {"global variable", "constant", "shared variable",
                                                "dynamic shared memory", "local array"};
  const std::string_view storage = kStorageNames[static_cast<int>(variable.storage)];
  return variable.name.empty() ? fmt::format("a {}", storage)
                               : fmt::format("{} '{}'", storage, readable(variable.name));
}

}  // namespace

// "a read of 4 bytes at"
std::string BlockChecks::access_at(AccessForm form) const {
  const std::string_view verb = form.is_store ? "write" : "read";
  if (form.whole_bytes == 0) return fmt::format("an asynchronous {} of {} bytes that reaches", verb, copy_bytes_);
  return fmt::format("a {} of {} byte{} at", verb, unsigned{form.whole_bytes}, form.whole_bytes == 1 ? "" : "s");
}

std::string BlockChecks::name_of(const Target& target) const {
  for (const Variable& variable : *launch_->variables) {
    if (target.object == nullptr || variable.storage != Storage::kGlobals) continue;
    const std::uint64_t offset = target.object->start + target.offset - context_.globals - variable.start;
    if (offset < variable.bytes) return fmt::format("offset {} of {}", offset, name_of_variable(variable));
  }
  if (target.object != nullptr) {
    const Address address = target.object->address_at(target.offset);
    if (const auto piece = checker_.pieces.find(address, *launch_->task))
      return fmt::format("offset {} of {}", address - piece->start, check::name_of(*piece));
    return fmt::format("offset {} of {}", target.offset - target.object->start % 4, check::name_of(*target.object));
  }
  const Variable* best = nullptr;
  for (const Variable& variable : *launch_->variables) {
    const bool is_shared = variable.storage == Storage::kShared || variable.storage == Storage::kDynamicShared;
    if (is_shared && variable.start <= target.offset && (!best || variable.start > best->start)) best = &variable;
  }
  if (best == nullptr) return "shared memory";
  return fmt::format("offset {} of {}", target.offset - best->start, name_of_variable(*best));
}

// Also returns true if the anchor names no variable of that state space.
bool BlockChecks::is_in_variable(std::uint32_t thread, AccessForm form, Space space, std::uint64_t address,
                                 std::uint64_t anchor, bool reports) {
  const std::uint64_t number = (anchor - kOnePointer - kVariableAnchor) >> kVariableShift;
  if (number >= launch_->variables->size()) return true;
  const Variable& variable = (*launch_->variables)[number];
  const Storage storage = variable.storage;
  if (space != (storage == Storage::kFrame    ? Space::kLocal
                : storage >= Storage::kShared ? Space::kShared
                                              : Space::kGlobal))
    return true;
  std::uint64_t offset = address - variable.start - anchor % (1 << kVariableShift);
  if (space == Space::kGlobal) offset -= storage == Storage::kGlobals ? context_.globals : context_.constants;
  const std::uint64_t bytes = storage == Storage::kDynamicShared ? context_.dynamic_shared_bytes : variable.bytes;
  if (offset < bytes && form.bytes <= bytes - offset) return true;
  if (!reports) return false;
  threads_[thread].is_out_of_bounds = true;
  launch_->findings.add(FindingKind::kOutOfBounds, threads_[thread].site, 0, [&] {
    return backend::Finding{
        .message = fmt::format("{} offset {} of {}, which has {} bytes", access_at(form),
                               static_cast<std::int64_t>(offset), name_of_variable(variable), bytes),
        .places = {here(thread, backend::access_role(form.is_store))}};
  });
  return false;
}

void BlockChecks::report_out_of_bounds(std::uint32_t thread, AccessForm form, Address address, const Object* intended) {
  constexpr std::uint64_t kNear = 1 << 20;
  const auto distance = [&](const Object* object) {
    if (object == nullptr) return UINT64_MAX;
    return address < object->start ? object->start - address
                                   : address - std::min(address, object->start + object->bytes);
  };
  if (intended == nullptr)
    intended =
        std::ranges::min({checker_.objects.at_or_before(address), checker_.objects.after(address)}, {}, distance);
  const bool is_freed = intended != nullptr && intended->freed && intended->holds(address, 1);
  threads_[thread].is_out_of_bounds = true;
  launch_->findings.add(
      is_freed ? FindingKind::kUseAfterFree : FindingKind::kOutOfBounds, threads_[thread].site, 0, [&] {
        backend::Finding finding{
            .message = fmt::format("{} {:#x}, which is outside every allocation", access_at(form), address),
            .places = {here(thread, backend::access_role(form.is_store))}};
        if (distance(intended) > kNear &&
            !(intended != nullptr && address - context_.range_start < -context_.outside_range_bits))
          return finding;
        finding.message =
            fmt::format("{} offset {} of {}{}", access_at(form), static_cast<std::int64_t>(address - intended->start),
                        check::name_of(*intended), intended->freed ? ", which were freed" : "");
        add_history(finding.places, *intended);
        return finding;
      });
}

void BlockChecks::report_overrun(std::uint32_t thread, AccessForm form, Address address, const Piece& piece) {
  threads_[thread].is_out_of_bounds = true;
  launch_->findings.add(FindingKind::kOutOfBounds, threads_[thread].site, 0, [&] {
    return backend::Finding{
        .message = fmt::format("{} offset {} of {}", access_at(form), static_cast<std::int64_t>(address - piece.start),
                               check::name_of(piece)),
        .places = {here(thread, backend::access_role(form.is_store)),
                   {.role = Role::kAllocated, .host = piece.allocated}}};
  });
}

BlockChecks::Target BlockChecks::locate_global(std::uint32_t thread, AccessForm form, Address address,
                                               std::uint64_t anchor, bool reports) {
  if (!is_in_variable(thread, form, Space::kGlobal, address, anchor, reports)) return kOutOfBounds;
  if (const Piece* piece = overrun_piece(form, address, anchor)) {
    if (reports) report_overrun(thread, form, address, *piece);
    return kOutOfBounds;
  }
  Object* object = checker_.objects.at_or_before(address, threads_[thread].site);
  const bool is_inside = object != nullptr && object->holds(address, form.bytes) && !object->freed;
  const Object* intended = nullptr;
  const Address root = anchor - kOnePointer;
  if (is_one_pointer(anchor) && (anchor & kVariableAnchor) == 0 &&
      !(is_inside && root - object->start <= object->bytes)) {
    intended = checker_.objects.at_or_before(root);
    if (intended != nullptr &&
        (root - intended->start > intended->bytes || intended->visibility == memory::Visibility::kMapping))
      intended = nullptr;
  }
  const std::uint64_t in_range = address - context_.range_start;
  const bool is_in_range = (in_range & context_.outside_range_bits) == 0;
  if (is_inside && intended == nullptr) {
    return {&object->shadow, object->offset_of(address),
            Space::kGlobal,  false,
            object,          is_in_range ? context_.range_memory + in_range : nullptr};
  }
  // Outside the range, the address may be an unchecked device's memory. If not, the access faults.
  const bool is_in_freed = object != nullptr && object->freed && object->holds(address, 1);
  if (!is_in_range && intended == nullptr && !is_in_freed) return {};
  if (reports) report_out_of_bounds(thread, form, address, intended);
  return kOutOfBounds;
}

BlockChecks::Target BlockChecks::locate_shared(std::uint32_t thread, AccessForm form, std::uint64_t address,
                                               std::uint64_t anchor, bool reports) {
  BlockChecks* owner = this;
  if (const std::uint64_t rank = address / kClusterStep - 1;
      address >= kClusterStep && rank < cluster_->blocks.size()) {
    owner = cluster_->blocks[rank];
    address %= kClusterStep;
  }
  if (!is_in_variable(thread, form, Space::kShared, address, anchor, reports)) return kOutOfBounds;
  if (owner == nullptr) {
    threads_[thread].missed_block_at = threads_[thread].site;
    return {};
  }
  // Cooperative groups synchronise in the reserved shared memory.
  if (address < kSharedStart) return {&owner->shared_, address, Space::kShared, /*is_trusted=*/true};
  const std::uint64_t offset = address - kSharedStart;
  if (offset >= context_.shared_bytes) return {};  // The access faults.
  if (address + form.bytes <= launch_->shared_end) {
    return {&owner->shared_,          address, Space::kShared,
            launch_->trusts(address), nullptr, owner->context_.shared_memory + offset};
  }
  if (!reports) return kOutOfBounds;
  threads_[thread].is_out_of_bounds = true;
  launch_->findings.add(FindingKind::kOutOfBounds, threads_[thread].site, 0, [&] {
    return backend::Finding{.message = fmt::format("{} offset {} of the block's shared memory, which has {} bytes",
                                                   access_at(form), offset, launch_->shared_end - kSharedStart),
                            .places = {here(thread, backend::access_role(form.is_store))}};
  });
  return kOutOfBounds;
}

BlockChecks::Target BlockChecks::locate(std::uint32_t thread, AccessForm form, std::uint64_t address,
                                        std::uint64_t anchor, bool reports) {
  if ((address & (form.bytes - 1)) != 0) return {};  // The access faults.
  auto space = static_cast<Space>(form.space);
  if (space == Space::kGeneric && address - context_.windows < window_offset(Space::kParam) + kWindowBytes) {
    space = static_cast<Space>(static_cast<unsigned>(Space::kShared) + (address - context_.windows) / kWindowBytes);
    address -= context_.windows + window_offset(space);
  }
  if (space == Space::kShared) return locate_shared(thread, form, address, anchor, reports);
  if (space == Space::kParam) return {};
  if (space != Space::kLocal) return locate_global(thread, form, address, anchor, reports);
  if (!is_in_variable(thread, form, space, address, anchor, reports)) return kOutOfBounds;
  if (address >= context_.local_bytes) return {};
  return {&local_, std::uint64_t{thread} * context_.local_bytes + address, space};
}

// For an asynchronous copy, whose ends are already resolved to host pointers.
BlockChecks::Target BlockChecks::locate_host(std::uint32_t thread, const std::byte* pointer, std::uint32_t bytes,
                                             bool is_store, std::uint64_t anchor, bool reports) {
  if (pointer == nullptr || bytes == 0) return {};
  const auto offset_from = [pointer](const std::byte* start) {
    return std::bit_cast<std::uint64_t>(pointer) - std::bit_cast<std::uint64_t>(start);
  };
  AccessForm form{.space = static_cast<std::uint32_t>(Space::kGlobal), .bytes = 1, .is_store = is_store};
  copy_bytes_ = bytes;
  std::uint64_t address = context_.range_start + offset_from(context_.range_memory);
  for (std::size_t rank = 0; rank < cluster_->blocks.size(); ++rank) {
    const BlockChecks* owner = cluster_->blocks[rank];
    if (owner == nullptr || offset_from(owner->context_.shared_memory) >= context_.shared_bytes) continue;
    form.space = static_cast<std::uint32_t>(Space::kShared);
    address = (rank + 1) * kClusterStep + kSharedStart + offset_from(owner->context_.shared_memory);
  }
  const bool is_global = form.space == static_cast<std::uint32_t>(Space::kGlobal);
  if (is_global && (offset_from(context_.range_memory) & context_.outside_range_bits) != 0) return {};
  const Target first = locate(thread, form, address, anchor, reports);
  if (first.shadow == nullptr) return {};
  const bool names_variable = is_one_pointer(anchor) && (anchor & kVariableAnchor) != 0;
  const Target last =
      locate(thread, form, address + bytes - 1, is_global && !names_variable ? kOnePointer + address : anchor, reports);
  return last.shadow == first.shadow ? first : Target{};
}

}  // namespace twinwarp::sim::check
