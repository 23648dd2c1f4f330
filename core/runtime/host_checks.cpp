// What the driver API tells the checks, and the checks that it makes itself: double frees and leaks.
#include "core/findings/describe.h"
#include "core/findings/host_stack.h"
#include "core/findings/log.h"
#include "core/raw/checks.h"
#include "core/runtime/state.h"

namespace twinwarp::internal::raw {
namespace {

backend::Checking* checker_of(const runtime::DeviceState& device) {
  return device.reporter.log().is_checking() ? device.backend->checking() : nullptr;
}

std::optional<backend::Checking::History> history_of(const runtime::DeviceState& device, Address start) {
  backend::Checking* checker = checker_of(device);
  auto history = checker != nullptr ? checker->history_of(start) : std::nullopt;
  return history && history->start == start ? history : std::nullopt;
}

// All devices' checks share their pieces, so any device that has had one can remove them.
std::atomic<std::weak_ptr<runtime::DeviceState>>& device_with_pieces() {
  static auto& one =
      *new std::atomic<std::weak_ptr<runtime::DeviceState>>;  // Never destroyed, so that it works at exit.
  return one;
}

template <typename Call>
void submit_if_checking(const Stream& stream, Call call) {
  runtime::StreamState& state = *Access::state(stream);
  backend::Checking* checker = checker_of(state.device);
  if (checker != nullptr) state.submit([&](backend::Stream& queue) { call(*checker, queue); });
}

}  // namespace

void add_piece(const Stream& stream, Address start, std::size_t bytes) {
  runtime::StreamState& state = *Access::state(stream);
  backend::Checking* checker = checker_of(state.device);
  if (checker == nullptr || bytes == 0) return;
  device_with_pieces() = state.device.weak_from_this();
  state.use([&](backend::Stream& queue) { checker->add_piece(queue, start, bytes); });
}

void add_region(const Device& device, Address start, std::size_t bytes) {
  const auto& state = Access::state(device);
  backend::Checking* checker = checker_of(*state);
  if (checker == nullptr || bytes == 0) return;
  device_with_pieces() = state->weak_from_this();
  checker->add_region(start, bytes);
}

void free_region(Address start) {
  if (const auto device = device_with_pieces().load().lock()) checker_of(*device)->free_region(start);
}

void remove_pieces(Address start, std::size_t bytes) {
  if (const auto device = device_with_pieces().load().lock()) checker_of(*device)->remove_pieces(start, bytes);
}

bool is_checking(const Device& device) { return Access::state(device)->reporter.log().is_checking(); }

void allocate_in_order(const Stream& stream, Address start) {
  submit_if_checking(stream, [&](auto& checker, auto& queue) { checker.allocate_in_order(queue, start); });
}

void retire_checked(const Stream& stream, Address start) {
  submit_if_checking(stream, [&](auto& checker, auto& queue) { checker.retire(queue, start); });
}

void settle_checked(const Device& device, Address start) {
  if (backend::Checking* checker = checker_of(*Access::state(device))) checker->settle_allocation(start);
}

void allow_early_start(const Stream& stream) {
  submit_if_checking(stream, [](auto& checker, auto& queue) { checker.allow_early_start(queue); });
}

bool report_if_freed(const Device& device, Address start) {
  const runtime::DeviceState& state = *Access::state(device);
  const auto history = history_of(state, start);
  if (!history || !history->freed) return false;
  state.reporter.log().receive({.kind = backend::FindingKind::kDoubleFree,
                                .message = "memory is freed twice",
                                .places = {{.role = backend::Role::kFreedAgain, .host = findings::current_stack()},
                                           {.role = backend::Role::kFreed, .host = *history->freed},
                                           {.role = backend::Role::kAllocated, .host = history->allocated}}});
  return true;
}

// Leaks are folded first, so that each is printed with its total size.
void report_leaks(const Device& device, std::span<const Address> starts) {
  const runtime::DeviceState& state = *Access::state(device);
  backend::Checking* checker = checker_of(state);
  if (checker == nullptr) return;
  findings::FoldedFindings leaks;
  const auto fold = [&](const backend::Finding& found) {
    Finding leak = findings::describe(found);
    leak.bytes = found.bytes;
    leaks.add(findings::identity_of(leak), leak);
  };
  for (const Address start : starts) {
    const auto history = history_of(state, start);
    if (!history) continue;
    fold({.kind = backend::FindingKind::kLeak,
          .message = "device memory is never freed",
          .places = {{.role = backend::Role::kAllocated, .host = history->allocated}},
          .bytes = history->bytes});
  }
  for (const backend::Finding& found : checker->find_leaks()) fold(found);
  for (const Finding& leak : leaks.all()) state.reporter.log().add(leak);
}

}  // namespace twinwarp::internal::raw
