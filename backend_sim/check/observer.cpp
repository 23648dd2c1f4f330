#include "backend_sim/check/observer.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "backend_sim/check/block_checks.h"
#include "backend_sim/check/copies.h"
#include "backend_sim/check/host_tasks.h"
#include "backend_sim/check/instrument/instrumenter.h"
#include "backend_sim/check/instrument/variables.h"

namespace twinwarp::sim::check {
namespace {

struct ModuleSites {
  std::uint32_t first;
};

struct KernelVariables {
  explicit KernelVariables(const jit::KernelSource& source)
      : all(instrument::Variables(source.module, source.layout, *source.plan).all()) {}

  std::vector<Variable> all;
  std::atomic<bool> has_sites = false;
};

struct EventClock {
  VectorClock clock;
};

class CheckObserver final : public observe::DeviceObserver {
 public:
  explicit CheckObserver(backend::CheckOptions options) : options_(std::move(options)) {
    checker_.script_stack = options_.script_stack;
  }

  observe::Requirements requirements() const override { return {.serial_execution = true, .red_zones = true}; }

  std::shared_ptr<const lift::Instrumenter> instrumenter() const override { return instrument::make_instrumenter(); }

  std::unique_ptr<observe::BlockObserver> make_block_observer(BlockContext& context) override {
    return std::make_unique<BlockChecks>(context);
  }

  void on_allocate(Address start, std::uint64_t bytes, memory::Visibility visibility) override {
    checker_.add_object(start, bytes, visibility);
  }

  void on_free(Address start) override { checker_.free_object(start); }

  void on_export(Address start) override {
    const std::lock_guard lock(checker_);
    checker_.objects.make_internal(start);
  }

  void on_load(const observe::ModuleInfo& module) override {
    const auto lines = std::ranges::count_if(module.text, [](char c) { return c == '\n' || c == '\r'; }) + 1;
    const std::lock_guard lock(checker_);
    module.attachments.get<ModuleSites>().first =
        checker_.sites.add_module(std::string(module.digest) + module.ptx.name, lines);
  }

  void on_launch(const observe::StreamInfo& stream, const observe::LaunchInfo& info) override {
    Launch& launch = attach_launch(info);
    launch.task = timeline_.add(task_of(info), clocks_of(stream));
    launch.findings.note_launch(launch.task->kernel, host_stack());
  }

  void on_nested_launch(const observe::LaunchInfo& parent, const observe::LaunchInfo& child) override {
    attach_launch(child).task = timeline_.add_child(task_of(child), *parent.attachments.find<Launch>()->task);
  }

  void on_copy(const observe::StreamInfo& stream, const observe::CopyInfo& copy, observe::Work& work) override {
    work = [this, copy, task = timeline_.add({.issued = host_stack()}, clocks_of(stream)), work = std::move(work)] {
      check_copy(*task, options_, copy.to, copy.from, copy.bytes);
      work();
    };
  }

  // A host function may tell any of the program's threads that it has run. It may also submit work and wait for it, as
  // a graph's conditional node does, and the stream's later tasks are then ordered after that work.
  void on_host_function(const observe::StreamInfo& stream, observe::Work& work) override {
    work = [this, before = timeline_.record(clocks_of(stream)), work = std::move(work)] {
      timeline_.host_waits(before);
      const std::uint64_t blocks = timeline_.blocks_so_far();
      work();
      if (timeline_.blocks_so_far() != blocks) timeline_.begin_epoch();
    };
  }

  std::unique_ptr<observe::TaskObserver> on_host_task(const observe::StreamInfo& stream,
                                                      const backend::HostTask& task) override {
    return make_task_checks(timeline_.add({.call = task.name, .issued = host_stack()}, clocks_of(stream)), options_);
  }

  void on_free_async(const observe::StreamInfo& stream, Address start, observe::Work& work) override {
    const auto task = timeline_.add({.issued = host_stack()}, clocks_of(stream));
    const std::lock_guard lock(checker_);
    Object* object = checker_.objects.at_or_before(start);
    if (object != nullptr && object->start == start) object->retired = task->issued;
    work = [this, task, start, work = std::move(work)] {
      if (work) work();
      check_free(*task, options_, start);
    };
  }

  void on_add_piece(const observe::StreamInfo& /*stream*/, Address start, std::uint64_t bytes,
                    observe::Work& work) override {
    const std::uint64_t now = timeline_.blocks_so_far();
    checker_.pieces.add({start, bytes, host_stack(), now});
    work = [this, start, bytes, now] { checker_.unset_piece(start, bytes, now); };
  }

  void on_remove_pieces(Address start, std::uint64_t bytes) override {
    checker_.pieces.remove(start, bytes, timeline_.blocks_so_far());
  }

  void on_other_write(Address start, std::uint64_t bytes) override { checker_.set_bytes(start, bytes); }

  void on_event_record(const observe::StreamInfo& stream, const observe::EventInfo& event) override {
    event.attachments.get<EventClock>().clock = timeline_.record(clocks_of(stream));
  }

  void on_stream_wait(const observe::StreamInfo& stream, const observe::EventInfo& event) override {
    timeline_.wait(clocks_of(stream), event.attachments.get<EventClock>().clock);
  }

  void on_host_wait_for_stream(const observe::StreamInfo& stream) override { timeline_.host_waits(clocks_of(stream)); }

  void on_host_wait_for_event(const observe::EventInfo& event) override {
    timeline_.host_waits(event.attachments.get<EventClock>().clock);
  }

  void on_host_wait_for_device() override { timeline_.host_waits(device_clocks_); }
  void on_external_wait() override { timeline_.begin_epoch(); }

  void on_worker_enter(const observe::LaunchInfo& /*launch*/) override {
    checker_.lock();
    checker_.yield_lock();
  }

  void on_worker_leave(const observe::LaunchInfo& launch) override {
    launch.attachments.find<Launch>()->findings.report_repeats();
    checker_.unlock();
  }

  std::optional<backend::Checking::History> history_of(Address address) override {
    const std::lock_guard lock(checker_);
    const Object* object = checker_.objects.at_or_before(address);
    if (object == nullptr || !object->holds(address, 1)) return std::nullopt;
    return {{object->start, object->bytes, object->allocated, object->freed ? object->freed : object->retired}};
  }

 private:
  Timeline::Stream clocks_of(const observe::StreamInfo& stream) {
    return {stream.attachments.get<StreamClock>(), device_clocks_, stream.kind};
  }

  static Task task_of(const observe::LaunchInfo& launch) {
    return {.blocks = launch.config.grid.volume(),
            .kernel = launch.kernel->source.function.name,
            .grid = launch.config.grid,
            .block = launch.config.block,
            .cluster = launch.config.cluster.value_or(Dim3())};
  }

  Launch& attach_launch(const observe::LaunchInfo& info) {
    const observe::KernelInfo& kernel = *info.kernel;
    const std::uint32_t first_site = kernel.module.attachments.get<ModuleSites>().first;
    auto& variables = kernel.attachments.get<KernelVariables>(kernel.source);
    if (!variables.has_sites) {
      const std::lock_guard lock(checker_);
      for (const ptx::Function* function : kernel.source.plan->functions)
        checker_.sites.add_function(first_site, kernel.module.ptx, *function);
      variables.has_sites = true;
    }
    const layout::KernelFootprint& footprint = kernel.source.footprint;
    const std::uint32_t dynamic = info.config.shared_bytes;
    const std::uint32_t shared =
        dynamic != 0 ? footprint.dynamic_shared_offset + dynamic : footprint.static_shared_bytes;
    return info.attachments.get<Launch>(kernel.source.function.name, variables.all, first_site, kSharedStart + shared,
                                        options_);
  }

  backend::CheckOptions options_;
  Checker& checker_ = Checker::get();
  Timeline& timeline_ = checker_.timeline;
  DeviceClocks device_clocks_;
};

}  // namespace

std::shared_ptr<observe::DeviceObserver> make_observer(const backend::CheckOptions& options) {
  return std::make_shared<CheckObserver>(options);
}

}  // namespace twinwarp::sim::check
