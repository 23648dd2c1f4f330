#include "backend_sim/check/block/bounds.h"

#include <fmt/core.h>

#include "backend_sim/check/races/lifetime.h"

namespace twinwarp::sim::check {
namespace {

using Storage = Variable::Storage;

// The address that a pointer into global memory was derived from, if that is known.
std::optional<Address> root_of(std::uint64_t anchor) {
  return anchor - kOnePointer < kVariableAnchor ? std::optional(anchor - kOnePointer) : std::nullopt;
}

Space space_of(Storage storage) {
  if (storage == Storage::kFrame) return Space::kLocal;
  return storage >= Storage::kShared ? Space::kShared : Space::kGlobal;
}

std::int64_t offset_from(std::uint64_t start, std::uint64_t address) {
  return static_cast<std::int64_t>(address - start);
}

// "a read of 4 bytes at"
std::string access_at(const Request& request) {
  const std::string_view verb = request.is_store ? "write" : "read";
  return fmt::format("{} {} of {} byte{} at", request.is_copy ? "an asynchronous" : "a", verb, request.bytes,
                     request.bytes == 1 ? "" : "s");
}

}  // namespace

void Extent::narrow_to(std::uint64_t other_start, std::uint64_t other_bytes) {
  const std::uint64_t end = std::min(start + bytes, other_start + other_bytes);
  start = std::max(start, other_start);
  bytes = end - start;
}

void Bounds::start() {
  reported_site_ = missed_block_site_ = 0;
  if (std::exchange(task_, block_.launch->task->first_block) != block_.launch->task->first_block) forget();
}

void Bounds::forget() {
  recent_ = {};
  recent_objects_ = {};
  held_.clear();
}

const Extent* Bounds::resolve(const Request& request) {
  const BlockContext& context = block_.context;
  Request at = request;
  if (at.space == Space::kGeneric) {
    const std::uint64_t in_windows = at.address - context.windows;
    const bool is_in_window = in_windows < window_offset(Space::kParam) + kWindowBytes;
    at.space = is_in_window ? static_cast<Space>(static_cast<unsigned>(Space::kShared) + in_windows / kWindowBytes)
                            : Space::kGlobal;
    if (is_in_window) at.address = in_windows % kWindowBytes;
  }
  if (at.space == Space::kParam) return nullptr;
  const bool is_in_cluster_window = at.space == Space::kShared && at.address >= kClusterStep;
  const std::uint64_t window = request.address - (is_in_cluster_window ? at.address % kClusterStep : at.address);

  Extent extent{request.anchor, 0, UINT64_MAX, request.space};
  if (at.space == Space::kLocal) {
    if (!fit_variable(at, extent) || at.address + at.bytes > context.local_bytes || at.address > context.local_bytes)
      return nullptr;
    extent.narrow_to(0, context.local_bytes);
    extent.region = {block_.local.get(), 0, Space::kLocal};
  } else if (!(at.space == Space::kShared ? fit_shared(at, extent) : fit_global(at, extent))) {
    return nullptr;
  }
  extent.start += window;
  extent.region.to_offset -= window;
  return &((is_in_cluster_window ? uncached_ : recent_[slot_of(request)]) = extent);
}

const Extent* Bounds::find_pointer(const std::byte* pointer, Request& request) {
  const auto from = [pointer](const std::byte* start) {
    return std::bit_cast<std::uint64_t>(pointer) - std::bit_cast<std::uint64_t>(start);
  };
  const BlockContext& context = block_.context;
  if ((from(context.range_memory) & context.outside_range_bits) == 0) {
    request.space = Space::kGlobal;
    request.address = context.range_start + from(context.range_memory);
    return find(request);
  }
  for (std::size_t rank = 0; rank < block_.cluster->size(); ++rank) {
    const BlockState* owner = (*block_.cluster)[rank];
    if (owner == nullptr || from(owner->context.shared_memory) >= context.shared_bytes) continue;
    request.space = Space::kShared;
    request.address =
        (owner == &block_ ? 0 : (rank + 1) * kClusterStep) + kSharedStart + from(owner->context.shared_memory);
    return find(request);
  }
  return nullptr;
}

// Also returns true if the anchor names no variable of that state space.
bool Bounds::fit_variable(const Request& at, Extent& extent) {
  const std::vector<Variable>& variables = block_.launch->kernel.variables;
  const std::uint64_t number = (at.anchor - kOnePointer - kVariableAnchor) >> kVariableShift;
  if (number >= variables.size() || space_of(variables[number].storage) != at.space) return true;
  const Variable& variable = variables[number];
  const BlockContext& context = block_.context;
  extent.start = variable.start + at.anchor % (1 << kVariableShift);
  if (at.space == Space::kGlobal)
    extent.start += variable.storage == Storage::kGlobals ? context.globals : context.constants;
  extent.bytes = variable.storage == Storage::kDynamicShared ? context.dynamic_shared_bytes : variable.bytes;
  if (extent.holds(at.address, at.bytes)) return true;
  report(at, FindingKind::kOutOfBounds, {.variable = &variable, .offset = offset_from(extent.start, at.address)},
         fmt::format(", which has {} bytes", extent.bytes));
  return false;
}

bool Bounds::fit_shared(Request at, Extent& extent) {
  BlockState* owner = &block_;
  if (at.address >= kClusterStep) {
    const std::uint64_t rank = at.address / kClusterStep - 1;
    if (rank >= block_.cluster->size()) return false;  // The access faults.
    owner = (*block_.cluster)[rank];
    at.address %= kClusterStep;
  }
  if (!fit_variable(at, extent)) return false;
  if (owner == nullptr) {
    missed_block_site_ = block_.sites.of(at.thread).site;
    return false;
  }
  if (owner != &block_) {
    owner->may_exit_too_soon = true;
    check_started(at, *owner);
  }
  extent.region = {
      owner->shared.get(),      0, Space::kShared, nullptr, owner, owner->context.shared_memory - kSharedStart,
      at.address < kSharedStart};
  if (extent.region.is_reserved) {
    extent.narrow_to(0, kSharedStart);
    return extent.holds(at.address, at.bytes);
  }
  const std::uint32_t bytes = block_.launch->shared_end - kSharedStart;
  if (at.address - kSharedStart >= block_.context.shared_bytes) return false;  // The access faults.
  if (at.address + at.bytes > block_.launch->shared_end) {
    report(at, FindingKind::kOutOfBounds, {.offset = offset_from(kSharedStart, at.address)},
           fmt::format(", which has {} bytes", bytes));
    return false;
  }
  extent.narrow_to(kSharedStart, bytes);
  return true;
}

void Bounds::check_started(const Request& at, const BlockState& owner) {
  if (!at.reports || block_.order.knows_of_start(owner.order.block(), at.thread)) return;
  const Subject subject = block_.names().subject_at(nullptr, at.address);
  block_.launch->findings.add(
      {FindingKind::kRace, subject.id(), block_.sites.of(at.thread).site, 0, block_.order.block()}, [&] {
        return subject.about(
            {.message =
                 fmt::format("{} {} in another block, which may not have started", access_at(at), subject.where()),
             .places = {block_.here(at.thread, backend::access_role(at.is_store))},
             .fix = "Synchronise the cluster before the first access to another block's shared memory."});
      });
}

Object* Bounds::object_at(Address address) {
  for (Object* recent : recent_objects_) {
    if (recent != nullptr && recent->holds(address, 1) && !recent->is_replaced) return recent;
  }
  SharedObject object = Checker::get().objects.at_or_before(address);
  if (object == nullptr) return nullptr;
  return recent_objects_[next_object_++ % recent_objects_.size()] = held_.emplace_back(std::move(object)).get();
}

// The host may pass a pointer that it has moved out of its array, for the kernel to move back, or one to the array's
// end, where the next may start. It then seems to belong to `home`, but the launch never uses it there.
bool Bounds::may_be_moved(Address root, Address home, Address target_end) const {
  return (root != home || root == target_end) && block_.launch->count_arguments(root) != 0;
}

bool Bounds::fit_piece(const Request& at, Address root, Extent& extent) {
  Pieces& pieces = Checker::get().pieces;
  const Task& task = *block_.launch->task;
  std::shared_ptr<const Piece> piece = pieces.find(root, task);
  if (piece == nullptr) return true;
  const Subject subject{.piece = piece, .offset = offset_from(piece->start, at.address)};
  if (!piece->holds(at.address, at.bytes)) {
    const Address home = piece->start;
    piece = pieces.find(at.address, task);
    const bool is_moved = piece && !piece->freed && piece->holds(at.address, at.bytes) &&
                          may_be_moved(root, home, piece->start + piece->bytes);
    // Of two equal arguments, one may be an end and the other a start.
    if (!is_moved || root != home || block_.launch->count_arguments(root) == 1)
      report(at, FindingKind::kOutOfBounds, subject, "", is_moved ? root : 0);
    if (!is_moved) return false;
  } else if (piece->freed) {
    report(at, FindingKind::kUseAfterFree, subject, ", which were freed");
    return false;
  } else if (block_.launch->count_arguments(root) != 0) {
    block_.launch->findings.note_used(root);
  }
  extent.narrow_to(piece->start, piece->bytes);
  return true;
}

bool Bounds::fit_global(const Request& at, Extent& extent) {
  const std::optional<Address> root = root_of(at.anchor);
  if (!fit_variable(at, extent) || (root && !fit_piece(at, *root, extent))) return false;
  Object* object = object_at(at.address);
  const bool is_inside = object != nullptr && object->holds(at.address, at.bytes) && !object->freed;
  const Object* intended = nullptr;
  if (root && !(is_inside && *root - object->start <= object->bytes)) {
    intended = object_at(*root);
    if (intended != nullptr &&
        (*root - intended->start > intended->bytes || intended->visibility == memory::Visibility::kMapping))
      intended = nullptr;
  } else if (root && *root != object->start && !Checker::get().pieces.is_used() &&
             block_.launch->count_arguments(*root) != 0) {
    block_.launch->findings.note_used(*root);
  }
  const BlockContext& context = block_.context;
  const bool is_in_range = ((at.address - context.range_start) & context.outside_range_bits) == 0;
  if (!is_inside || (intended != nullptr && !may_be_moved(*root, intended->start, object->start + object->bytes))) {
    // Outside the range, the address may be an unchecked device's memory. If not, the access faults.
    if (is_in_range || intended != nullptr || (object != nullptr && object->freed && object->holds(at.address, 1)))
      report_outside(at, intended);
    return false;
  }
  if (intended != nullptr) report_outside(at, intended, *root);

  Record use = block_.record_of(at.thread);
  use.is_store = at.is_store;
  check_allocated(block_.order, block_.launch->findings, *object, use);
  extent.narrow_to(object->start, object->bytes);
  extent.region = {&object->shadow, -object->address_at(0), Space::kGlobal, object};
  if (is_in_range) extent.region.host = context.range_memory + (object->address_at(0) - context.range_start);
  return true;
}

void Bounds::report(const Request& at, FindingKind kind, const Subject& subject, const std::string& rest,
                    Address if_used) {
  if (!at.reports || (at.may_overhang && if_used == 0)) return;
  const std::uint32_t site = block_.sites.of(at.thread).site;
  if (if_used == 0) reported_site_ = site;
  const Occurrence occurrence{
      .kind = kind, .object = subject.id(), .site = site, .block = block_.order.block(), .if_used = if_used};
  block_.launch->findings.add(occurrence, [&] {
    const bool is_nowhere = at.space == Space::kGlobal && !subject.variable && !subject.piece && !subject.object;
    return subject.about({.message = fmt::format("{} {}{}", access_at(at),
                                                 is_nowhere ? fmt::format("{:#x}", at.address) : subject.where(), rest),
                          .places = {block_.here(at.thread, backend::access_role(at.is_store))}});
  });
}

// With no intended object, it names the nearest.
void Bounds::report_outside(const Request& at, const Object* intended, Address if_used) {
  if (!at.reports) return;
  constexpr std::uint64_t kNear = 1 << 20;
  const Address address = at.address;
  const auto distance = [&](const Object* object) {
    if (object == nullptr) return UINT64_MAX;
    return address < object->start ? object->start - address
                                   : address - std::min(address, object->start + object->bytes);
  };
  const SharedObject next = intended == nullptr ? Checker::get().objects.after(address) : nullptr;
  if (intended == nullptr) intended = std::ranges::min({object_at(address), next.get()}, {}, distance);
  const bool is_in_range = address - block_.context.range_start < -block_.context.outside_range_bits;
  if (intended == nullptr || (distance(intended) > kNear && !is_in_range))
    return report(at, FindingKind::kOutOfBounds, {}, ", which is outside every allocation", if_used);
  report(at, intended->freed && intended->holds(address, 1) ? FindingKind::kUseAfterFree : FindingKind::kOutOfBounds,
         {.object = intended, .offset = offset_from(intended->start, address)},
         intended->freed ? ", which were freed" : "", if_used);
}

}  // namespace twinwarp::sim::check
