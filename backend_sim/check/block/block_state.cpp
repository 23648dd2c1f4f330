#include "backend_sim/check/block/block_state.h"

#include <fmt/core.h>

namespace twinwarp::sim::check {
namespace {

// A block ignores the entries that earlier ones have left.
void renew(std::unique_ptr<Shadow>& shadow, std::uint64_t bytes) {
  if (!shadow || shadow->bytes() != bytes) shadow = std::make_unique<Shadow>(bytes, /*is_unset=*/true);
  for (std::uint64_t offset = 0; offset < bytes; offset += kPageBytes) {
    shadow->page(offset).unset.reset(true);
    shadow->page(offset).releases.reset();
  }
}

struct Cause {
  FindingKind kind;
  std::string_view what;
  Role role;
  std::string_view fix{};
};

Cause cause_of(std::uint32_t origin, bool is_from_object) {
  switch (origin & kCauseBits) {
    case kFromOutOfBounds:
      return {FindingKind::kOutOfBounds, "a value that a vector load read out of bounds", Role::kRead};
    case kFromNonMember:
      return {FindingKind::kBadMask, "a value shuffled from a lane outside the mask", Role::kFetched};
    case kFromProduct:
      return {FindingKind::kRace, "a value read from the accumulator of a wgmma in flight", Role::kRead,
              "Wait with wgmma.wait_group before reading the accumulator."};
    default:
      return {FindingKind::kUninitialized, "an uninitialised value", Role::kRead,
              is_from_object ? "" : "Give the local variable a first value on every path."};
  }
}

}  // namespace

void BlockState::start(Launch& own_launch, std::uint64_t index) {
  launch = &own_launch;
  const Task& task = *launch->task;
  const instrument::Traits& traits = launch->kernel.traits;
  const bool has_cluster = task.cluster.volume() > 1;
  const std::uint32_t threads = task.block.volume();
  context.first_site = launch->kernel.first_site;
  order.start(task, launch->begin_block(context), task.first_block + index);
  const Races::Orders orders{traits.orders_some_blocks || has_cluster, traits.orders_some_warps || has_cluster};
  races.start(launch->findings, names(), orders);
  sites.start(launch->kernel.first_site, threads);
  renew(shared, kSharedStart + context.shared_bytes);
  renew(local, std::uint64_t{threads} * context.local_bytes);
  phase.start(orders.some_warps ? nullptr : shared.get());
  may_exit_too_soon = false;
  warps_that_polled = 0;
}

void BlockState::use(std::uint32_t thread, std::uint32_t origin, std::string_view how) {
  const Sites& all_sites = Checker::get().sites;
  const Sites::Source source = all_sites.source_of(origin & kSiteBits);
  const Cause cause = cause_of(origin, source.object != 0);
  const std::uint64_t object = source.object != 0 ? source.object : backend::Finding::kWholeKernel;
  launch->findings.add({cause.kind, object, sites.of(thread).site, origin & kSiteBits, order.block()}, [&] {
    return backend::Finding{.message = fmt::format("{} {}", cause.what, how),
                            .places = {here(thread, Role::kUsed), all_sites.place_of(origin & kSiteBits, cause.role)},
                            .fix = std::string(cause.fix),
                            .variable = source.variable};
  });
}

}  // namespace twinwarp::sim::check
