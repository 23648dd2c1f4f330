#include "backend_sim/check/block/launch.h"

#include <algorithm>
#include <cstring>

#include "backend_sim/check/instrument/variables.h"

namespace twinwarp::sim::check {
namespace {

std::uint32_t shared_bytes_of(const observe::LaunchInfo& info) {
  const layout::KernelFootprint& footprint = info.kernel->source.footprint;
  const std::uint32_t dynamic = info.config.shared_bytes;
  return dynamic != 0 ? footprint.dynamic_shared_offset + dynamic : footprint.static_shared_bytes;
}

}  // namespace

KernelFacts::KernelFacts(const observe::KernelInfo& kernel)
    : variables(instrument::Variables(kernel.source.module, kernel.source.layout, *kernel.source.plan).all()),
      traits(instrument::traits_of(kernel.source.module, *kernel.source.plan)),
      first_site(kernel.module.attachments.get<ModuleSites>().first) {
  for (const ptx::Function* function : kernel.source.plan->functions)
    Checker::get().sites.add_function(first_site, kernel.module.ptx, *function);
}

Launch::Launch(const observe::LaunchInfo& info, const backend::CheckOptions& options)
    : kernel(info.kernel->attachments.get<KernelFacts>(*info.kernel)),
      shared_end(kSharedStart + shared_bytes_of(info)),
      findings(options),
      options_(options) {}

Task Launch::describe(const observe::LaunchInfo& info) const {
  return {.blocks = info.config.grid.volume(),
          .kernel = info.kernel->source.function.name,
          .grid = info.config.grid,
          .block = info.config.block,
          .cluster = info.config.cluster.value_or(Dim3()),
          .may_signal_host = kernel.traits.may_signal_host};
}

const Task::Start& Launch::begin_block(const BlockContext& context) {
  std::call_once(has_started_, [&] {
    start_ = Checker::get().timeline.start(*task);
    arguments_.resize(context.parameter_bytes / sizeof(Address));
    if (!arguments_.empty())
      std::memcpy(arguments_.data(), context.parameter_memory, arguments_.size() * sizeof(Address));
    std::ranges::sort(arguments_);
    Checker::get().objects.forget_below(start_.dead_below);
  });
  return start_;
}

void Launch::end_block() { ++blocks_ended_ == task->blocks ? findings.report() : findings.report_if_overdue(); }

std::size_t Launch::count_arguments(Address value) const { return std::ranges::equal_range(arguments_, value).size(); }

StreamClock& Launch::clock_of(observe::DeviceStream stream, std::uint64_t block, std::uint32_t thread) {
  using enum observe::DeviceStream::Kind;
  const bool is_per_block = stream.kind == kOfBlock || stream.kind == kOfThread;
  StreamClock& clock =
      streams_[{stream.kind, is_per_block ? block : stream.handle, stream.kind == kOfThread ? thread : 0}];
  if (stream.kind == kFireAndForget) clock = {};
  return clock;
}

void Launch::add_child(const observe::LaunchInfo& info, observe::DeviceStream stream, std::uint64_t block,
                       std::uint32_t thread, const VectorClock& known) {
  Launch& child = info.attachments.get<Launch>(info, options_);
  Task described = child.describe(info);
  described.after = known;
  const std::lock_guard lock(streams_mutex_);
  const bool is_tail = stream.kind == observe::DeviceStream::Kind::kTail;
  child.task = Checker::get().timeline.add_child(std::move(described), task,
                                                 is_tail ? nullptr : &clock_of(stream, block, thread));
}

void Launch::record_event(std::uint64_t event, observe::DeviceStream stream, std::uint64_t block,
                          std::uint32_t thread) {
  const std::lock_guard lock(streams_mutex_);
  events_[event] = clock_of(stream, block, thread).clock;
}

void Launch::wait_for_event(std::uint64_t event, observe::DeviceStream stream, std::uint64_t block,
                            std::uint32_t thread) {
  const std::lock_guard lock(streams_mutex_);
  clock_of(stream, block, thread).clock |= events_[event];
}

}  // namespace twinwarp::sim::check
