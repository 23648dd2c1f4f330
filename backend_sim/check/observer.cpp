#include "backend_sim/check/observer.h"

#include <algorithm>

#include "backend_sim/check/block/block_checks.h"
#include "backend_sim/check/block/word_locks.h"
#include "backend_sim/check/copies.h"
#include "backend_sim/check/host_accesses.h"
#include "backend_sim/check/host_tasks.h"
#include "backend_sim/check/instrument/instrumenter.h"

namespace twinwarp::sim::check {
namespace {

struct EventClock {
  VectorClock clock;
};

class CheckObserver final : public observe::DeviceObserver {
 public:
  explicit CheckObserver(backend::CheckOptions options) : options_(std::move(options)) {
    checker_.script_stack = options_.script_stack;
  }

  observe::Requirements requirements() const override { return {.exact_addresses = true, .red_zones = true}; }

  std::shared_ptr<const lift::Instrumenter> instrumenter() const override { return instrument::make_instrumenter(); }

  std::unique_ptr<observe::BlockObserver> make_block_observer(BlockContext& context) override {
    return std::make_unique<BlockChecks>(context);
  }

  void on_allocate(Address start, std::uint64_t bytes, memory::Visibility visibility) override {
    // Each device reports a mapping.
    const SharedObject known = visibility == memory::Visibility::kMapping ? objects_.starting_at(start) : nullptr;
    if (known && !known->freed && known->bytes == bytes && known->visibility == visibility) return;
    checker_.pieces.remove(start, bytes, timeline_.blocks_so_far());
    objects_.add({start,
                  bytes,
                  visibility,
                  {visibility == memory::Visibility::kInternal ? backend::HostStack() : host_stack()},
                  &options_});
    if (visibility == memory::Visibility::kHost) host_.note_allocation(start, bytes);
  }

  void on_free(Address start) override {
    check_host_accesses();
    host_.forget(start);
    objects_.free(start, {host_stack()});
  }

  void on_export(Address start) override {
    const SharedObject object = objects_.starting_at(start);
    if (!object) return;
    object->visibility = memory::Visibility::kInternal;
    object->shadow.clear();
  }

  void on_load(const observe::ModuleInfo& module) override {
    const auto lines = std::ranges::count_if(module.text, [](char c) { return c == '\n' || c == '\r'; }) + 1;
    module.attachments.get<ModuleSites>().first =
        checker_.sites.add_module(std::string(module.digest) + module.ptx.name, lines);
  }

  void on_launch(const observe::StreamInfo& stream, const observe::LaunchInfo& info, Bytes parameters) override {
    Launch& launch = info.attachments.get<Launch>(info, options_);
    launch.task = add_task(launch.describe(info), stream);
    launch.findings.note_launch(launch.task->kernel, host_stack());
    host_.watch_launch(launch.task, parameters);
  }

  void on_allow_early_start(const observe::StreamInfo& stream) override {
    timeline_.allow_early_start(clocks_of(stream));
  }

  void on_copy(const observe::StreamInfo& stream, const observe::CopyInfo& copy, observe::Work& work) override {
    const auto task = add_task({.issued = host_stack()}, stream);
    host_.watch_copy(task, copy.to, copy.bytes, /*is_written=*/true);
    if (copy.from) host_.watch_copy(task, *copy.from, copy.bytes, /*is_written=*/false);
    work = [this, copy, task, work = std::move(work)] {
      check_copy(*task, options_, copy.to, copy.from, copy.bytes);
      work();
    };
  }

  // A host function may tell any of the program's threads that it has run. It may also submit work and wait for it, as
  // a graph's conditional node does, and the stream's later tasks are then ordered after that work.
  void on_host_function(const observe::StreamInfo& stream, observe::Work& work) override {
    const auto task = add_task(
        {.call = "a host function", .issued = host_stack(), .is_host_access = true, .may_signal_host = true}, stream);
    timeline_.note_meeting_with_host(*task);
    work = [this, task, work = std::move(work)] {
      host_waits(task->after);
      const std::uint64_t blocks = timeline_.blocks_so_far();
      host_.run_function(task, work, options_);
      timeline_.host_waits(*task);
      if (timeline_.blocks_so_far() != blocks) timeline_.begin_epoch();
    };
  }

  std::unique_ptr<observe::TaskObserver> on_host_task(const observe::StreamInfo& stream,
                                                      const backend::HostTask& task) override {
    return make_task_checks(add_task({.call = task.name, .issued = host_stack()}, stream), options_);
  }

  void on_allocate_async(const observe::StreamInfo& stream, Address start, observe::Work& work) override {
    const auto task = add_task({.issued = host_stack()}, stream);
    const SharedObject object = objects_.starting_at(start);
    std::uint64_t none = 0;
    if (!object || (!object->freed && object->allocation_block.compare_exchange_strong(none, task->first_block)))
      return;
    // Each launch of a graph allocates the same memory again.
    work = [this, task, start] {
      const SharedObject old = objects_.starting_at(start);
      if (old && old->freed)
        objects_.add({start, old->bytes, old->visibility, old->allocated, old->device})->allocation_block =
            task->first_block;
    };
  }

  void on_settle_allocation(Address start) override {
    if (const SharedObject object = objects_.starting_at(start)) object->allocation_block = 0;
  }

  void on_free_async(const observe::StreamInfo& stream, Address start, observe::Work& work) override {
    const auto task = add_task({.issued = host_stack()}, stream);
    if (const SharedObject object = objects_.starting_at(start))
      object->retired = std::make_shared<const backend::HostStack>(task->issued);
    work = [this, task, start, work = std::move(work)] {
      if (work) work();
      check_free(*task, options_, start);
    };
  }

  void on_add_piece(const observe::StreamInfo& /*stream*/, Address start, std::uint64_t bytes,
                    observe::Work& work) override {
    const std::uint64_t now = timeline_.blocks_so_far();
    checker_.pieces.add({start, bytes, host_stack(), now});
    // A later task in another stream may have written it by then.
    work = [this, start, bytes, now] {
      const SharedObject object = objects_.holding(start, bytes);
      if (object && object->visibility == memory::Visibility::kDevice && !timeline_.has_started_from(now))
        object->shadow.unset_bytes(object->offset_of(start), bytes);
    };
  }

  void on_add_region(Address start, std::uint64_t bytes) override {
    checker_.pieces.add({start, bytes, host_stack(), timeline_.blocks_so_far()});
  }
  void on_free_region(Address start) override { checker_.pieces.free(start, host_stack(), timeline_.blocks_so_far()); }

  void on_remove_pieces(Address start, std::uint64_t bytes) override {
    checker_.pieces.remove(start, bytes, timeline_.blocks_so_far());
  }

  void on_other_write(Address start, std::uint64_t bytes) override {
    if (const SharedObject object = objects_.holding(start, bytes))
      object->shadow.set_bytes(object->offset_of(start), bytes);
  }

  void on_listen(const observe::StreamInfo& stream) override {
    timeline_.note_meeting_with_host(*add_task({.may_signal_host = true}, stream));
  }

  // The host may be polling the word.
  void on_signal(const observe::StreamInfo& stream, Address word, observe::Work& work) override {
    const SharedObject object = objects_.holding(word, 1);
    if (!object || object->visibility == memory::Visibility::kDevice) return;
    work = [this, before = timeline_.record(clocks_of(stream)), work = std::move(work)] {
      host_waits(before);
      work();
    };
  }

  void on_event_record(const observe::StreamInfo& stream, const observe::EventInfo& event) override {
    event.attachments.get<EventClock>().clock = timeline_.record(clocks_of(stream));
  }

  void on_stream_wait(const observe::StreamInfo& stream, const observe::EventInfo& event) override {
    timeline_.wait(clocks_of(stream), event.attachments.get<EventClock>().clock);
  }

  void on_host_wait_for_stream(const observe::StreamInfo& stream) override { host_waits(clocks_of(stream)); }
  void on_host_wait_for_event(const observe::EventInfo& event) override {
    host_waits(event.attachments.get<EventClock>().clock);
  }
  void on_host_wait_for_device() override { host_waits(device_clocks_); }
  void on_external_wait() override { timeline_.begin_epoch(); }

  void on_worker_leave(const observe::LaunchInfo& launch) override {
    word_locks::unlock_all();  // An access may have faulted.
    launch.attachments.find<Launch>()->findings.report_if_overdue();
  }

  std::optional<backend::Checking::History> history_of(Address address) override {
    const SharedObject object = objects_.at_or_before(address);
    if (object == nullptr || !object->holds(address, 1)) return std::nullopt;
    backend::Checking::History history{object->start, object->bytes, object->allocated.stack};
    if (const auto retired = object->retired.load()) history.freed = *retired;
    if (object->freed) history.freed = object->freed->stack;
    return history;
  }

  void find_leaks(std::vector<backend::Finding>& leaks) override {
    for (const SharedObject& object : objects_.live()) {
      const Event& allocated = object->allocated;
      if (object->device != &options_ || (allocated.site == 0 && object->visibility != memory::Visibility::kArray))
        continue;
      leaks.push_back(
          {.kind = FindingKind::kLeak,
           .message =
               allocated.site != 0 ? "memory from a kernel's malloc is never freed" : "a CUDA array is never freed",
           .places = {allocated.site != 0 ? checker_.sites.place_of(allocated.site, Role::kAllocated)
                                          : backend::Place{.role = Role::kAllocated, .host = allocated.stack}},
           .bytes = object->bytes});
    }
  }

 private:
  Timeline::Stream clocks_of(const observe::StreamInfo& stream) {
    return {stream.attachments.get<StreamClock>(), device_clocks_, stream.kind};
  }

  void check_host_accesses() { host_.check_pending(options_); }

  std::shared_ptr<const Task> add_task(Task task, const observe::StreamInfo& stream) {
    check_host_accesses();
    return timeline_.add(std::move(task), clocks_of(stream));
  }

  template <class Awaited>
  void host_waits(const Awaited& awaited) {
    check_host_accesses();
    timeline_.host_waits(awaited);
    host_.release_finished();
  }

  backend::CheckOptions options_;
  Checker& checker_ = Checker::get();
  Timeline& timeline_ = checker_.timeline;
  Objects& objects_ = checker_.objects;
  HostAccesses& host_ = HostAccesses::get();
  DeviceClocks device_clocks_;
};

}  // namespace

std::shared_ptr<observe::DeviceObserver> make_observer(const backend::CheckOptions& options) {
  return std::make_shared<CheckObserver>(options);
}

}  // namespace twinwarp::sim::check
