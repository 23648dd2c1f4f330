#include "backend_sim/device/checked_stream.h"

#include "backend_sim/check/block_checks.h"
#include "backend_sim/check/copies.h"

namespace twinwarp::sim {
namespace {

check::Timeline& timeline() { return check::Checker::get().timeline; }

}  // namespace

check::Task task_of(const Grid& grid, const LaunchConfig& config) {
  return {.blocks = grid.blocks,
          .kernel = std::string(grid.kernel_symbol),
          .grid = config.grid,
          .block = config.block,
          .cluster = config.cluster.value_or(Dim3())};
}

check::Timeline::Stream CheckedStream::clocks() const {
  using enum check::Timeline::Rule;
  StreamOrder& order = device_.order();
  return {stream_->clock, order.clocks,
          order.is_legacy(*stream_)                ? kLegacy
          : stream_->kind == StreamKind::kBlocking ? kBlocking
                                                   : kNonBlocking};
}

void CheckedStream::launch(Grid& grid, const LaunchConfig& config) const {
  if (!device_.checks()) return;
  grid.checks->task = timeline().add(task_of(grid, config), clocks());
  grid.checks->findings.note_launch(grid.checks->task->kernel, check::host_stack());
}

CheckedStream::Work CheckedStream::copy(Address to, std::optional<Address> from, std::size_t bytes, Work work) const {
  if (!device_.checks()) return work;
  return [=, task = timeline().add({.issued = check::host_stack()}, clocks()), options = device_.checks(),
          work = std::move(work)] {
    check::check_copy(*task, *options, to, from, bytes);
    work();
  };
}

CheckedStream::Work CheckedStream::free(Address start) const {
  const auto task = timeline().add({.issued = check::host_stack()}, clocks());
  const std::lock_guard lock(check::Checker::get());
  check::Object* object = check::Checker::get().objects.at_or_before(start);
  if (object != nullptr && object->start == start) object->retired = task->issued;
  return [=, options = device_.checks()] { check::check_free(*task, *options, start); };
}

// The function may tell any of the program's threads that it has run. It may also have work done and wait for it, as a
// graph's conditional node does, which the stream's later tasks then come after.
CheckedStream::Work CheckedStream::call_host(Work work) const {
  if (!device_.checks()) return work;
  return [before = record(), work = std::move(work)] {
    timeline().host_waits(before);
    const std::uint64_t blocks = timeline().blocks_so_far();
    work();
    if (timeline().blocks_so_far() != blocks) timeline().end_era();
  };
}

check::Clock CheckedStream::record() const { return device_.checks() ? timeline().record(clocks()) : check::Clock(); }

void CheckedStream::wait(const check::Clock& event) const {
  if (device_.checks()) timeline().wait(clocks(), event);
}

void CheckedStream::host_waits() const {
  if (device_.checks()) timeline().host_waits(clocks());
}

}  // namespace twinwarp::sim
