#include "backend_sim/jit/perf_map.h"
#include "backend_sim/loader/module.h"
#include "backend_sim/memory/virtual_memory.h"
#include "backend_sim/model/device_model.h"
#include "backend_sim/plugin/device.h"
#include "backend_sim/plugin/observers.h"
#include "core/backend_api/forms.h"

namespace twinwarp::sim::plugin {
namespace {

class Plugin final : public backend::Plugin {
 public:
  backend::Capabilities capabilities() const override {
    return {.is_simulator = true,
            .uses_host_memory = true,
            .has_stable_function_pointers = true,
            .supports_conditional_nodes = true};
  }

  std::vector<DeviceLimits> devices() override { return {model::find_model("").limits}; }

  std::vector<backend::SimulatedModel> models() override {
    std::vector<backend::SimulatedModel> models;
    for (const model::DeviceModel& model : model::device_models())
      models.push_back({.id = std::string(model.id), .limits = model.limits});
    return models;
  }

  std::map<int, int> hardware_attributes(const backend::Options& options) override {
    return model::find_model(options.simulator.model).attributes;
  }

  std::shared_ptr<backend::Backend> open(const backend::Options& options) override {
    if (options.simulator.names_code_for_perf) jit::enable_perf_map();
    return open_device(options, make_observers(options.simulator));
  }

  backend::VirtualMemory& virtual_memory(std::uint64_t device_bytes) override {
    return memory::virtual_memory(device_bytes);
  }

  std::optional<backend::DebugSymbols> debug_symbols(std::string_view ptx) override { return debug_symbols_of(ptx); }

  std::string show_code(const backend::Image& image) override {
    const auto runs_it = [&](const model::DeviceModel& model) {
      return best_form(image, backend::Form::Kind::kPtx, model.limits.compute_capability) != nullptr;
    };
    const auto found = std::ranges::find_if(model::device_models(), runs_it);
    return loader::show_lifted(image, found != model::device_models().end() ? *found : model::find_model(""));
  }
};

}  // namespace
}  // namespace twinwarp::sim::plugin

twinwarp::backend::Plugin* twinwarp_backend_plugin() {
  static twinwarp::sim::plugin::Plugin plugin;
  return &plugin;
}
