#include "frontends/cuda/discovery/gpus/gpus.h"

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "core/raw/capabilities.h"
#include "core/raw/driver_release.h"
#include "core/raw/identity.h"
#include "frontends/cuda/shim/used_memory.h"

namespace twinwarp::discovery {
namespace {

constexpr Generation kGenerations[] = {
    {75, "Turing", 6, 64, 0x1EB810DE, 70, false, 3},        {80, "Ampere", 7, 64, 0x20B010DE, 400, true, 4},
    {89, "Ada Lovelace", 8, 128, 0x27B810DE, 72, false, 4}, {90, "Hopper", 9, 128, 0x233010DE, 700, true, 5},
    {120, "Blackwell", 10, 128, 0x2B8510DE, 575, false, 5}, {121, "Blackwell", 10, 128, 0x2E1210DE, 140, false, 5},
};

// A model with no row takes that of the next older one.
Generation generation_of(int compute_capability) {
  Generation found = kGenerations[0];
  for (const Generation& generation : kGenerations) {
    if (generation.compute_capability <= compute_capability) found = generation;
  }
  return found;
}

}  // namespace

std::vector<Gpu> list_gpus() {
  namespace raw = internal::raw;
  std::vector<Gpu> gpus;
  for (const DeviceLimits& limits : raw::all_simulated_devices()) {
    const auto index = static_cast<int>(gpus.size());
    std::map<int, int> attributes = raw::hardware_attributes(Backend::kSim, index);
    const auto attribute = [&](CUdevice_attribute which) { return static_cast<unsigned>(attributes[which]); };
    gpus.push_back({.index = index,
                    .name = limits.name,
                    .uuid = raw::uuid_text_of(index),
                    .pci_bus = raw::pci_bus_of(index),
                    .pci_bus_id = fmt::format("00000000:{:02X}:00.0", raw::pci_bus_of(index)),
                    .compute_capability = limits.compute_capability,
                    .generation = generation_of(limits.compute_capability),
                    .multiprocessors = limits.multiprocessors,
                    .memory_bytes = limits.memory_bytes,
                    .memory_bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
                    .clock_megahertz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
                    .memory_megahertz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1000,
                    .has_ecc = attribute(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0});
  }
  return gpus;
}

// No release has these minor numbers, and they pass a script's test for the first release of the branch.
Versions find_versions() {
  const internal::raw::DriverRelease release = internal::raw::chosen_driver_release();
  const int major = release.cuda / 1000;
  const std::string driver = fmt::format("{}.99.99", release.branch);
  return {.cuda = release.cuda,
          .cuda_text = fmt::format("{}.{}", major, release.cuda % 1000 / 10),
          .driver = driver,
          .nvml = fmt::format("{}.{}", major, driver)};
}

// A process that has not loaded our driver has no context.
std::optional<std::uint64_t> used_memory(const Gpu& gpu) {
  const auto ask = reinterpret_cast<decltype(&twinwarp_used_memory)>(dlsym(RTLD_DEFAULT, "twinwarp_used_memory"));
  std::uint64_t bytes = 0;
  return ask != nullptr && ask(gpu.index, &bytes) ? std::optional(bytes) : std::nullopt;
}

}  // namespace twinwarp::discovery
