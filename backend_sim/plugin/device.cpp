#include "backend_sim/plugin/device.h"

#include "backend_sim/loader/module.h"
#include "backend_sim/plugin/sharing.h"
#include "backend_sim/plugin/snapshots.h"
#include "backend_sim/plugin/stream.h"
#include "backend_sim/plugin/textures.h"
#include "core/backend_api/checks.h"
#include "core/backend_api/interruptible.h"

namespace twinwarp::sim::plugin {
namespace {

class SimulatedDevice final : public backend::Backend, public backend::Interruptible, public backend::Checking {
 public:
  SimulatedDevice(const model::DeviceModel& model, const backend::Options& options, observe::DeviceObservers observers)
      : state_(model, options, std::move(observers)), is_shaken_(options.simulator.shake_seed.has_value()) {}

  device::DeviceState& state() { return state_; }
  void set_handle(NativeHandle handle) { handle_ = handle; }

  const DeviceLimits& limits() const override { return state_.limits(); }
  std::uint64_t limit(backend::Limit which) override { return state_.limit(which); }
  void set_limit(backend::Limit which, std::uint64_t bytes) override { state_.set_limit(which, bytes); }

  std::uint64_t free_memory() override {
    state_.queue().check();
    return state_.memory().free_bytes();
  }

  std::unique_ptr<backend::Allocation> allocate(std::size_t bytes, MemoryKind kind) override {
    return state_.allocate(bytes, kind,
                           kind == MemoryKind::kDevice ? memory::Visibility::kDevice : memory::Visibility::kHost);
  }

  std::optional<backend::Region> find_region(Address address) override { return state_.memory().find(address); }

  std::unique_ptr<backend::Module> load(backend::Image image) override {
    state_.queue().check();
    const auto busy = state_.queue().note_busy_host();
    return std::make_unique<loader::Module>(state_, image);
  }

  backend::Textures& textures() override { return *textures_; }
  backend::Sharing& sharing() override { return *sharing_; }
  std::unique_ptr<backend::Snapshots> create_snapshots() override { return make_snapshots(state_); }

  std::unique_ptr<backend::Stream> create_stream(StreamKind kind) override {
    state_.queue().check();
    return make_stream(state_, kind);
  }

  std::unique_ptr<backend::Event> create_event() override {
    state_.queue().check();
    return make_event(state_);
  }

  std::unique_ptr<backend::Stream> borrow_stream(NativeHandle stream) override {
    return plugin::borrow_stream(state_, stream);
  }

  std::unique_ptr<backend::Event> borrow_event(NativeHandle event) override {
    return plugin::borrow_event(state_, event);
  }

  NativeHandle native_handle() const override { return handle_; }
  void synchronize() override { state_.synchronize(); }
  backend::LaunchCounts launch_counts() const override { return state_.kernel_uses().counts(); }
  void for_each_kernel(const backend::VisitKernel& visit) const override {
    state_.kernel_uses().for_each_kernel(visit);
  }
  void take_kernel_changes(const backend::VisitKernel& visit) override {
    state_.kernel_uses().take_kernel_changes(visit);
  }

  // Shaking holds work back, and waiting here would let it run.
  std::optional<std::string> find_stalled_kernel() override {
    return is_shaken_ ? std::nullopt : state_.queue().find_stalled_kernel();
  }

  Checking* checking() override { return this; }
  Interruptible* interruptible() override { return this; }

  void interrupt(const Error& reason) override { state_.interrupt(reason); }
  void while_waiting(std::function<void()> poll) override { state_.queue().while_waiting(std::move(poll)); }

  std::optional<History> history_of(Address address) override {
    for (const auto& observer : state_.observers()) {
      if (auto history = observer->history_of(address)) return history;
    }
    return std::nullopt;
  }

  std::vector<backend::Finding> find_leaks() override {
    std::vector<backend::Finding> leaks;
    state_.observers().notify(&observe::DeviceObserver::find_leaks, leaks);
    return leaks;
  }

  void allocate_in_order(backend::Stream& stream, Address start) override { note_allocate_async(stream, start); }
  void allow_early_start(backend::Stream& stream) override { note_early_start(stream); }
  void add_region(Address start, std::size_t bytes) override {
    state_.observers().notify(&observe::DeviceObserver::on_add_region, start, bytes);
  }
  void free_region(Address start) override {
    state_.observers().notify(&observe::DeviceObserver::on_free_region, start);
  }
  void settle_allocation(Address start) override {
    state_.observers().notify(&observe::DeviceObserver::on_settle_allocation, start);
  }
  void retire(backend::Stream& stream, Address start) override { note_free_async(stream, start); }
  void add_piece(backend::Stream& stream, Address start, std::size_t bytes) override {
    note_piece(stream, start, bytes);
  }
  void remove_pieces(Address start, std::size_t bytes) override {
    state_.observers().notify(&observe::DeviceObserver::on_remove_pieces, start, bytes);
  }

 private:
  device::DeviceState state_;
  const bool is_shaken_;
  std::unique_ptr<backend::Textures> textures_ = make_textures(state_);
  std::unique_ptr<backend::Sharing> sharing_ = make_sharing(state_, [](backend::Backend& peer) -> device::DeviceState& {
    return static_cast<SimulatedDevice&>(peer).state();
  });
  NativeHandle handle_ = nullptr;
};

}  // namespace

std::shared_ptr<backend::Backend> open_device(const backend::Options& options, observe::DeviceObservers observers) {
  static auto* contexts = new queue::Handles<SimulatedDevice>("context");  // Never destroyed, so that it works at exit.
  if (options.borrowed_context != nullptr) return contexts->at(options.borrowed_context);
  const model::DeviceModel& model = model::find_model(options.simulator.model);
  // In a forked child, the destructor would wait for threads that do not exist.
  const std::shared_ptr<SimulatedDevice> device(new SimulatedDevice(model, options, std::move(observers)),
                                                [](SimulatedDevice* unused) {
                                                  if (!unused->state().queue().is_inherited()) delete unused;
                                                });
  memory::Machine::get().add(std::shared_ptr<queue::Queue>(device, &device->state().queue()));
  device->set_handle(contexts->add(device));
  return device;
}

}  // namespace twinwarp::sim::plugin
