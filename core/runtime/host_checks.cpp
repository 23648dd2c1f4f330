// The host-side checks that the driver API makes: double frees and leaks.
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

}  // namespace

void add_piece(const Stream& stream, Address start, std::size_t bytes) {
  runtime::StreamState& state = *Access::state(stream);
  backend::Checking* checker = checker_of(state.device);
  if (checker == nullptr || bytes == 0) return;
  device_with_pieces() = state.device.weak_from_this();
  state.use([&](backend::Stream& queue) { checker->add_piece(queue, start, bytes); });
}

void remove_pieces(Address start, std::size_t bytes) {
  if (const auto device = device_with_pieces().load().lock()) checker_of(*device)->remove_pieces(start, bytes);
}

bool is_checking(const Device& device) { return Access::state(device)->reporter.log().is_checking(); }

void retire_checked(const Stream& stream, Address start) {
  runtime::StreamState& state = *Access::state(stream);
  backend::Checking* checker = checker_of(state.device);
  if (checker != nullptr) state.submit([&](backend::Stream& queue) { checker->retire(queue, start); });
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
  findings::FoldedFindings leaks;
  for (const Address start : starts) {
    const auto history = history_of(state, start);
    if (!history) continue;
    Finding leak = findings::describe({.kind = backend::FindingKind::kLeak,
                                       .message = "device memory is never freed",
                                       .places = {{.role = backend::Role::kAllocated, .host = history->allocated}}});
    leak.bytes = history->bytes;
    leaks.add(findings::identity_of(leak), leak);
  }
  for (const Finding& leak : leaks.all()) state.reporter.log().add(leak);
}

}  // namespace twinwarp::internal::raw
