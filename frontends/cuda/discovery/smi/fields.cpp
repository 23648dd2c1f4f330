#include "frontends/cuda/discovery/smi/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>

namespace twinwarp::discovery::smi {
namespace {

#define TWINWARP_READ(...) \
  []([[maybe_unused]] const Machine& machine, [[maybe_unused]] const Gpu& gpu) { return fmt::format(__VA_ARGS__); }

std::string timestamp() {
  using std::chrono::milliseconds;
  const auto now = std::chrono::duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  return fmt::format("{}.{:03}", format_now("%Y/%m/%d %H:%M:%S"), now.count() % 1000);
}

constexpr auto kZero = TWINWARP_READ("0");
constexpr auto kEnabled = TWINWARP_READ("Enabled");
constexpr auto kDisabled = TWINWARP_READ("Disabled");
constexpr auto kAllMemory = TWINWARP_READ("{}", gpu.memory_bytes >> 20);
constexpr auto kLoad = TWINWARP_READ("{}", kIdlePercent);
constexpr auto kDraw = TWINWARP_READ("{}.00", kIdleWatts);
constexpr auto kLimit = TWINWARP_READ("{}.00", gpu.generation.max_watts);
constexpr auto kClock = TWINWARP_READ("{}", gpu.clock_megahertz);
constexpr auto kMemoryClock = TWINWARP_READ("{}", gpu.memory_megahertz);
constexpr auto kEcc = TWINWARP_READ("{}", gpu.has_ecc ? "Enabled" : "Disabled");
constexpr auto kMig = TWINWARP_READ("{}", gpu.generation.has_mig ? "Disabled" : "[N/A]");

// Each process simulates its own GPUs, so all memory is free in this one.
constexpr Field kGpuFields[] = {
    {"timestamp", "", TWINWARP_READ("{}", timestamp())},
    {"driver_version", "", TWINWARP_READ("{}", machine.versions.driver)},
    {"count", "", TWINWARP_READ("{}", machine.count)},
    {"index", "", TWINWARP_READ("{}", gpu.index)},
    {"name", "", TWINWARP_READ("{}", gpu.name), "gpu_name"},
    {"uuid", "", TWINWARP_READ("{}", gpu.uuid), "gpu_uuid"},
    {"serial", "", nullptr, "gpu_serial"},
    {"vbios_version"},
    {"compute_cap", "", TWINWARP_READ("{}.{}", gpu.compute_capability / 10, gpu.compute_capability % 10)},
    {"pci.bus_id", "", TWINWARP_READ("{}", gpu.pci_bus_id), "gpu_bus_id"},
    {"pci.domain", "", TWINWARP_READ("0x0000")},
    {"pci.bus", "", TWINWARP_READ("0x{:02X}", gpu.pci_bus)},
    {"pci.device", "", TWINWARP_READ("0x00")},
    {"pci.device_id", "", TWINWARP_READ("0x{:08X}", gpu.generation.pci_id)},
    {"pci.sub_device_id", "", TWINWARP_READ("0x00000000")},
    {"pcie.link.gen.current", "", TWINWARP_READ("{}", gpu.generation.pcie)},
    {"pcie.link.gen.gpucurrent", "", TWINWARP_READ("{}", gpu.generation.pcie)},
    {"pcie.link.gen.max", "", TWINWARP_READ("{}", gpu.generation.pcie)},
    {"pcie.link.width.current", "", TWINWARP_READ("{}", kPcieLanes)},
    {"pcie.link.width.max", "", TWINWARP_READ("{}", kPcieLanes)},
    {"compute_mode", "", TWINWARP_READ("Default")},
    {"persistence_mode", "", kEnabled},
    {"display_mode", "", kDisabled},
    {"display_active", "", kDisabled},
    {"accounting.mode", "", kDisabled},
    {"driver_model.current"},
    {"ecc.mode.current", "", kEcc},
    {"ecc.mode.pending", "", kEcc},
    {"ecc.errors.corrected.volatile.total", "", kZero},
    {"ecc.errors.corrected.aggregate.total", "", kZero},
    {"ecc.errors.uncorrected.volatile.total", "", kZero},
    {"ecc.errors.uncorrected.aggregate.total", "", kZero},
    {"mig.mode.current", "", kMig},
    {"mig.mode.pending", "", kMig},
    {"memory.total", "MiB", kAllMemory},
    {"memory.reserved", "MiB", kZero},
    {"memory.used", "MiB", kZero},
    {"memory.free", "MiB", kAllMemory},
    {"utilization.gpu", "%", kLoad},
    {"utilization.memory", "%", kLoad},
    {"utilization.encoder", "%"},
    {"utilization.decoder", "%"},
    {"fan.speed", "%"},
    {"pstate", "", TWINWARP_READ("P0")},
    {"temperature.gpu", "", TWINWARP_READ("{}", kIdleCelsius)},
    {"temperature.memory"},
    {"power.management", "", kEnabled},
    {"power.draw", "W", kDraw},
    {"power.draw.average", "W", kDraw},
    {"power.draw.instant", "W", kDraw},
    {"power.limit", "W", kLimit},
    {"enforced.power.limit", "W", kLimit},
    {"power.default_limit", "W", kLimit},
    {"power.min_limit", "W"},
    {"power.max_limit", "W", kLimit},
    {"clocks_event_reasons.active", "", TWINWARP_READ("0x{:016X}", 0), "clocks_throttle_reasons.active"},
    {"clocks.current.graphics", "MHz", kClock, "clocks.gr"},
    {"clocks.current.sm", "MHz", kClock, "clocks.sm"},
    {"clocks.current.memory", "MHz", kMemoryClock, "clocks.mem"},
    {"clocks.current.video", "MHz", nullptr, "clocks.video"},
    {"clocks.applications.graphics", "MHz", kClock, "clocks.applications.gr"},
    {"clocks.applications.memory", "MHz", kMemoryClock, "clocks.applications.mem"},
    {"clocks.max.graphics", "MHz", kClock, "clocks.max.gr"},
    {"clocks.max.sm", "MHz", kClock},
    {"clocks.max.memory", "MHz", kMemoryClock, "clocks.max.mem"},
};

#undef TWINWARP_READ

}  // namespace

std::span<const Field> gpu_fields() { return kGpuFields; }

const Field* find_field(std::span<const Field> fields, std::string_view name) {
  const auto found =
      std::ranges::find_if(fields, [&](const Field& field) { return field.name == name || field.alias == name; });
  return found != fields.end() && !name.empty() ? &*found : nullptr;
}

std::string show_field(std::string_view name, const Machine& machine, const Gpu& gpu) {
  const Field& field = *find_field(kGpuFields, name);
  const std::string value = field.read != nullptr ? field.read(machine, gpu) : "[N/A]";
  if (value == "[N/A]") return "N/A";
  return field.unit.empty() ? value : fmt::format("{} {}", value, field.unit);
}

std::string format_now(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, localtime_r(&now, &local))};
}

}  // namespace twinwarp::discovery::smi
