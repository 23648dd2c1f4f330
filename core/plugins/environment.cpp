#include "core/tooling/environment.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <mutex>

#include "core/plugins/model_choice.h"
#include "core/plugins/plugins.h"
#include "core/raw/capabilities.h"
#include "core/raw/identity.h"
#include "core/report/counting.h"
#include "support/text.h"

namespace twinwarp::internal::plugins {
namespace {

constexpr unsigned kMaxWorkers = 4096;
constexpr unsigned kMaxDevices = 16;
constexpr unsigned kMaxMebibytes = 256 * 1024;

constexpr std::pair<std::string_view, bool> kSwitchValues[] = {
    {"1", true},  {"true", true},   {"on", true},   {"yes", true},
    {"0", false}, {"false", false}, {"off", false}, {"no", false},
};
constexpr std::pair<std::string_view, Schedule> kScheduleValues[] = {
    {"auto", Schedule::kAuto}, {"thread", Schedule::kThread}, {"warp", Schedule::kWarp}};

template <typename Value, std::size_t kCount>
auto one_of(const std::pair<std::string_view, Value> (&table)[kCount]) {
  return [&table](std::string_view text) -> std::optional<Value> {
    for (const auto& [name, value] : table) {
      if (name == text) return value;
    }
    return std::nullopt;
  };
}

auto count_up_to(unsigned max) {
  return [max](std::string_view text) -> std::optional<unsigned> {
    const auto count = to_number<unsigned>(text);
    return count > 0U && count <= max ? count : std::nullopt;
  };
}

template <typename Value>
auto switch_between(Value off, Value on) {
  return [=](std::string_view text) -> std::optional<Value> {
    const std::optional<bool> is_on = tooling::to_switch(text);
    return is_on ? std::optional(*is_on ? on : off) : std::nullopt;
  };
}

std::optional<CheckMode> to_check_mode(std::string_view text) {
  return text == "strict" ? CheckMode::kStrict : switch_between(CheckMode::kOff, CheckMode::kOn)(text);
}

bool needs_simulator(const DeviceOptions& options) {
  return options.check.value_or(CheckMode::kOff) != CheckMode::kOff || options.shake_seed;
}

// An empty variable counts as unset.
template <typename Value, typename Parse>
void fill_from(std::optional<Value>& value, const char* variable, Parse parse, std::string_view allowed) {
  const char* text = std::getenv(variable);
  if (value || text == nullptr || trim(text).empty()) return;
  value = parse(to_lower(trim(text)));
  if (value) return;
  throw Error({.code = Code::kInvalidValue,
               .cause = fmt::format("{} has the unknown value '{}'", variable, text),
               .remedy = fmt::format("Set it to {}, or unset it.", allowed)});
}

// Resolved at load time: the loader's path to this library may be relative, and the program may change directory. It is
// a C string, since a constructor of ours must not call `operator new`.
const char* own_path = nullptr;

[[gnu::constructor(102)]] void remember_own_path() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&remember_own_path), &library);
  own_path = realpath(library.dli_fname, nullptr);
}

}  // namespace

backend::SimulatedModel selected_model(backend::Plugin& simulator, bool settles) {
  const std::vector<backend::SimulatedModel> models = simulator.models();
  const auto by_id = [&](std::string_view id) -> std::optional<backend::SimulatedModel> {
    if (id == "auto") return automatic_model(models, settles);
    for (const backend::SimulatedModel& model : models) {
      if (model.id == id) return model;
    }
    return std::nullopt;
  };
  std::string ids = "auto";
  for (const backend::SimulatedModel& model : models) ids += (&model == &models.back() ? " or " : ", ") + model.id;
  std::optional<backend::SimulatedModel> selected;
  fill_from(selected, "TWINWARP_SIM_MODEL", by_id, ids);
  return selected ? *selected : automatic_model(models, settles);
}

std::optional<std::uint64_t> simulated_memory() {
  std::optional<unsigned> mebibytes;
  fill_from(mebibytes, "TWINWARP_SIM_MEMORY_MB", count_up_to(kMaxMebibytes),
            fmt::format("a number from 1 to {}", kMaxMebibytes));
  return mebibytes ? std::optional(std::uint64_t{*mebibytes} << 20) : std::nullopt;
}

bool is_debugged() {
  std::optional<bool> is_on;
  fill_from(is_on, "TWINWARP_DEBUG", tooling::to_switch, "1 or 0");
  return is_on.value_or(false);
}

bool is_under_perf() {
  std::optional<bool> is_on;
  fill_from(is_on, "TWINWARP_PERF_MAP", tooling::to_switch, "1 or 0");
  return is_on.value_or(std::getenv("PERF_BUILDID_DIR") != nullptr);  // perf exports it to its children.
}

// No lock is held while a plugin loads: a library's constructor may be calling us with the dynamic loader's.
backend::Plugin& plugin_for(Backend backend) {
  static std::atomic<backend::Plugin*> loaded[2];
  std::atomic<backend::Plugin*>& known = loaded[backend == Backend::kSim ? 0 : 1];
  if (known != nullptr) return *known;
  const auto path = tooling::plugin_directory() / fmt::format("backend_{}.so", to_string(backend));
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "twinwarp_backend_plugin") : nullptr;
  if (entry == nullptr) {
    throw Error({.code = Code::kLibraryNotFound,
                 .cause = fmt::format("cannot load the {} backend: {}", to_string(backend), dlerror()),
                 .remedy = std::filesystem::exists(path)
                               ? "Install any missing library, or raise the process's limits (`ulimit -v`)."
                               : "Run `make`, or copy the whole of twinwarp's lib folder."});
  }
  return *(known = reinterpret_cast<decltype(&twinwarp_backend_plugin)>(entry)());
}

}  // namespace twinwarp::internal::plugins

namespace twinwarp::internal {

std::optional<bool> tooling::to_switch(std::string_view text) {
  return plugins::one_of(plugins::kSwitchValues)(to_lower(trim(text)));
}

std::optional<std::chrono::duration<double>> tooling::to_seconds(std::string_view text) {
  if (text.ends_with('s')) text.remove_suffix(1);
  const auto seconds = to_number<double>(trim(text));
  if (!seconds || !std::isfinite(*seconds) || *seconds < 0) return std::nullopt;
  return std::chrono::duration<double>(*seconds);
}

DeviceOptions tooling::with_environment(DeviceOptions options) {
  if (plugins::needs_simulator(options) && !options.backend) options.backend = Backend::kSim;
  if (report::is_counting()) {
    if (options.backend == Backend::kCuda) {
      throw Error({.code = Code::kInvalidValue,
                   .cause = "only the simulator can count for coverage or a profile, but the GPU backend was selected",
                   .remedy = "Choose the simulator, or run without them."});
    }
    options.backend = Backend::kSim;
  }
  plugins::fill_from(options.backend, "TWINWARP_ENABLE_CUDASIM", plugins::switch_between(Backend::kCuda, Backend::kSim),
                     "1 for the simulator or 0 for the GPU");
  plugins::fill_from(options.check, "TWINWARP_CHECK", plugins::to_check_mode, "1, 0 or strict");
  plugins::fill_from(
      options.shake_seed, "TWINWARP_SHAKE", [](std::string_view text) { return to_number<std::uint64_t>(text); },
      "a non-negative integer");
  if (plugins::needs_simulator(options)) {
    if (options.backend == Backend::kCuda) {
      throw Error({.code = Code::kInvalidValue,
                   .cause = "only the simulator can check or shake kernels, but the GPU backend was selected",
                   .remedy = "Choose the simulator, or turn off TWINWARP_CHECK, TWINWARP_SHAKE and their options."});
    }
    options.backend = Backend::kSim;
  }
  plugins::fill_from(options.schedule, "TWINWARP_SCHEDULE", plugins::one_of(plugins::kScheduleValues),
                     "thread, warp or auto");
  plugins::fill_from(options.workers, "TWINWARP_THREADS", plugins::count_up_to(plugins::kMaxWorkers),
                     fmt::format("a number from 1 to {}", plugins::kMaxWorkers));
  plugins::fill_from(options.simulated_devices, "TWINWARP_SIM_DEVICES", plugins::count_up_to(plugins::kMaxDevices),
                     fmt::format("a number from 1 to {}", plugins::kMaxDevices));
  plugins::fill_from(options.timeout, "TWINWARP_TIMEOUT", to_seconds, "a number of seconds, such as 60 or 0.5");
  return options;
}

Backend tooling::automatic_backend() {
  try {
    if (!list_devices(Backend::kCuda).empty()) return Backend::kCuda;
  } catch (const Error& error) {
    if (error.code() != Code::kNoDevice && error.code() != Code::kLibraryNotFound) throw;
  }
  static std::once_flag noticed;
  std::call_once(noticed, [] {
    std::fputs(
        "twinwarp: no GPU found, so the simulator runs the kernels (TWINWARP_ENABLE_CUDASIM=1 hides this line)\n",
        stderr);
  });
  return Backend::kSim;
}

std::vector<std::string> tooling::simulated_models() {
  std::vector<std::string> ids;
  for (const backend::SimulatedModel& model : plugins::plugin_for(Backend::kSim).models()) ids.push_back(model.id);
  return ids;
}

std::filesystem::path tooling::plugin_directory() {
  return std::filesystem::path(plugins::own_path != nullptr ? plugins::own_path : "").parent_path() / "twinwarp";
}

backend::Capabilities raw::capabilities_of(Backend backend) { return plugins::plugin_for(backend).capabilities(); }

std::map<int, int> raw::hardware_attributes(Backend backend, int ordinal) {
  backend::Plugin& plugin = plugins::plugin_for(backend);
  backend::Options options{.ordinal = ordinal};
  if (plugin.capabilities().is_simulator) options.simulator.model = plugins::selected_model(plugin).id;
  return plugin.hardware_attributes(options);
}

}  // namespace twinwarp::internal

namespace twinwarp {

std::string_view to_string(Backend backend) { return backend == Backend::kSim ? "sim" : "cuda"; }

std::vector<DeviceLimits> list_devices(Backend backend, std::optional<unsigned> simulated_devices) {
  backend::Plugin& plugin = internal::plugins::plugin_for(backend);
  if (!plugin.capabilities().is_simulator) return plugin.devices();
  internal::tooling::with_environment({.backend = backend});  // Reports an invalid setting.
  DeviceLimits model = internal::plugins::selected_model(plugin).limits;
  model.memory_bytes = internal::plugins::simulated_memory().value_or(model.memory_bytes);
  return {simulated_devices ? *simulated_devices : internal::raw::visible_simulated_devices().size(), model};
}

}  // namespace twinwarp
