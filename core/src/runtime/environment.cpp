#include "twinwarp/internal/environment.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <mutex>

#include "runtime/plugins.h"
#include "support/text.h"

namespace twinwarp::internal {
namespace {

constexpr unsigned kMostWorkers = 4096;
constexpr unsigned kMostDevices = 16;

constexpr std::pair<std::string_view, Backend> kSwitchValues[] = {
    {"1", Backend::kSim},  {"true", Backend::kSim},   {"on", Backend::kSim},   {"yes", Backend::kSim},
    {"0", Backend::kCuda}, {"false", Backend::kCuda}, {"off", Backend::kCuda}, {"no", Backend::kCuda},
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

auto count_up_to(unsigned most) {
  return [most](std::string_view text) -> std::optional<unsigned> {
    const auto count = to_unsigned(text);
    return count > 0U && count <= most ? count : std::nullopt;
  };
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

std::filesystem::path find_plugin_directory() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&find_plugin_directory), &library);
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname, ignored).parent_path() / "twinwarp";
}

// Found as the library loads: the loader's path to it may be relative, and the program may change directory.
[[gnu::constructor]] void remember_plugin_directory() { plugin_directory(); }

}  // namespace

DeviceOptions with_environment(DeviceOptions options) {
  fill_from(options.backend, "TWINWARP_ENABLE_CUDASIM", one_of(kSwitchValues), "1 for the simulator or 0 for the GPU");
  fill_from(options.schedule, "TWINWARP_SCHEDULE", one_of(kScheduleValues), "thread, warp or auto");
  fill_from(options.workers, "TWINWARP_THREADS", count_up_to(kMostWorkers),
            fmt::format("a number from 1 to {}", kMostWorkers));
  fill_from(options.simulated_devices, "TWINWARP_SIM_DEVICES", count_up_to(kMostDevices),
            fmt::format("a number from 1 to {}", kMostDevices));
  return options;
}

std::size_t simulated_model(const std::vector<DeviceLimits>& models) {
  const auto by_name = [&](std::string_view name) -> std::optional<std::size_t> {
    for (std::size_t index = 0; index < models.size(); ++index) {
      if (contains(to_lower(replace_all(models[index].name, "-", " ")), fmt::format(" {} ", name))) return index;
    }
    return std::nullopt;
  };
  std::optional<std::size_t> model;
  fill_from(model, "TWINWARP_SIM_MODEL", by_name, "h100, l4, a100 or t4");
  return model.value_or(0);
}

Backend automatic_backend() {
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

std::filesystem::path plugin_directory() {
  static const auto* directory = new std::filesystem::path(find_plugin_directory());  // Still there at exit.
  return *directory;
}

backend::Plugin& plugin_for(Backend backend) {
  const auto path = plugin_directory() / fmt::format("backend_{}.so", to_string(backend));
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "twinwarp_backend_plugin") : nullptr;
  if (entry == nullptr) {
    throw Error({.code = Code::kLibraryNotFound,
                 .cause = fmt::format("cannot load the {} backend: {}", to_string(backend), dlerror()),
                 .remedy = "Run `make`, or copy the whole of twinwarp's lib folder."});
  }
  return *reinterpret_cast<decltype(&twinwarp_backend_plugin)>(entry)();
}

}  // namespace twinwarp::internal
