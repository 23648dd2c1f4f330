// The simulated machine, as NVML and nvidia-smi describe it. Nothing here initialises CUDA or opens a device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace twinwarp::discovery {

// The simulator has no sensors, so every GPU reads as idle.
constexpr unsigned kIdleCelsius = 30, kIdleWatts = 0, kIdlePercent = 0;

// What a compute capability decides, by the data sheet of the GPU that we simulate for it.
struct Generation {
  int compute_capability;
  const char* architecture;
  unsigned nvml_architecture;
  unsigned cores_per_multiprocessor;
  unsigned pci_id;  // The product, and then the vendor.
  unsigned max_watts;
  bool has_mig;
  unsigned pcie;  // The generation of its PCI Express link.
};

constexpr unsigned kPcieLanes = 16;

struct Gpu {
  int index;
  std::string name, uuid;
  int pci_bus;
  std::string pci_bus_id;
  int compute_capability;
  Generation generation;
  unsigned multiprocessors;
  std::uint64_t memory_bytes;
  unsigned memory_bus_bits, clock_megahertz, memory_megahertz;
  bool has_ecc;
};

struct Versions {
  int cuda;
  std::string cuda_text, driver, nvml;
};

// Both throw for an invalid setting. CUDA_VISIBLE_DEVICES hides no GPU here.
std::vector<Gpu> list_gpus();
Versions find_versions();

// Each process simulates its own GPUs, so this is what the caller has allocated. Nullopt if it has no context there.
std::optional<std::uint64_t> used_memory(const Gpu& gpu);

}  // namespace twinwarp::discovery
