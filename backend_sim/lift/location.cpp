#include "backend_sim/lift/location.h"

#include <algorithm>
#include <cstddef>

#include "backend_sim/lift/refusal.h"

namespace twinwarp::sim::lift {
namespace {

struct SpaceRow {
  std::string_view name;
  ptx::Space declared;
  Space space;
};

constexpr SpaceRow kSpaces[] = {
    {"global", ptx::Space::kGlobal, Space::kGlobal}, {"const", ptx::Space::kConst, Space::kGlobal},
    {"shared", ptx::Space::kShared, Space::kShared}, {"local", ptx::Space::kLocal, Space::kLocal},
    {"param", ptx::Space::kParam, Space::kParam},
};

Space space_of(ptx::Space declared) { return std::ranges::find(kSpaces, declared, &SpaceRow::declared)->space; }

void require_in_bounds(const Location& location, unsigned bits) {
  if (bits / 8 > location.bytes_left) throw Refusal("the access is out of the parameter's bounds");
}

constexpr unsigned kMaxElementBits = 64;

}  // namespace

std::optional<ptx::Space> state_space_of(const ptx::Instruction& instruction) {
  for (const std::string_view modifier : instruction.modifiers) {
    const SpaceRow* row = std::ranges::find(kSpaces, modifier.substr(0, modifier.find(':')), &SpaceRow::name);
    if (row != std::end(kSpaces)) return row->declared;
  }
  return std::nullopt;
}

Ordering ordering_of(const ptx::Instruction& instruction) {
  if (instruction.has("acquire")) return Ordering::kAcquire;
  if (instruction.has("release")) return Ordering::kRelease;
  if (instruction.has("relaxed")) return Ordering::kRelaxed;
  // `.cg` and `.cv` bypass the L1 cache, so kernels poll with them.
  const bool is_volatile =
      instruction.has("cg") ? !instruction.has("nc") : instruction.has("volatile") || instruction.has("cv");
  return is_volatile ? Ordering::kVolatile : Ordering::kWeak;
}

Location locate(std::optional<ptx::Space> space, Value address) {
  address = address.bits().to(kU64);
  if (space == ptx::Space::kConst) address = generic_base(address.builder(), *space) + address;
  return {.space = space ? space_of(*space) : Space::kGeneric, .address = address};
}

Value generic_base(Builder& builder, ptx::Space space) {
  if (space == ptx::Space::kGlobal) return builder.u64(0);
  if (space == ptx::Space::kConst) return builder.context_field(kU64, offsetof(BlockContext, constants));
  return builder.context_field(kU64, offsetof(BlockContext, windows)) + window_offset(space_of(space));
}

Value is_in_window(ptx::Space space, Value generic) {
  return generic - generic_base(generic.builder(), space) < kWindowBytes;
}

Values load(Builder& builder, const Location& from, Scalar element, unsigned count, Ordering ordering) {
  if (element.bits > kMaxElementBits) return {join(load(builder, from, kU64, 2, ordering))};
  if (from.kind == Location::Kind::kMemory) return builder.load({from.space, ordering}, from.address, element, count);
  require_in_bounds(from, element.bits * count);
  Values values;
  for (unsigned i = 0; i < count; ++i) {
    const std::uint64_t offset = from.offset + i * element.bits / 8;
    values.push_back(from.kind == Location::Kind::kCell ? builder.read_cell(from.address, element, offset)
                                                        : builder.parameter(element, offset));
  }
  return values;
}

void store(Builder& builder, const Location& to, const Values& elements, Ordering ordering) {
  const unsigned width = elements[0].width();
  if (to.space == Space::kParam) throw Refusal("a kernel's parameters are read-only");
  if (width > kMaxElementBits) {
    store(builder, to, split(elements[0], 2), ordering);
  } else if (to.kind == Location::Kind::kMemory) {
    builder.store({to.space, ordering}, to.address, elements);
  } else {
    require_in_bounds(to, width * elements.size());
    for (std::size_t i = 0; i < elements.size(); ++i)
      builder.write_cell(to.address, elements[i], to.offset + i * width / 8);
  }
}

}  // namespace twinwarp::sim::lift
