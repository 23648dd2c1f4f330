#pragma once

namespace twinwarp::backend {

// How backends differ. Callers test these, and never which backend they have.
struct Capabilities {
  // The plugin lists models and interprets SimulatorOptions. An unsupported feature is a refusal, since a GPU has it.
  bool is_simulator = false;
  // Kernels run as SASS, so KernelTraits has their real register counts and a module needs no PTX.
  bool runs_machine_code = false;
  // Device memory that has been written takes the host's RAM.
  bool uses_host_memory = false;
  // A device function has the same address in every process.
  bool has_stable_function_pointers = false;
  // A kernel's cudaGraphSetConditional accepts the conditional handles of our libcuda.
  bool supports_conditional_nodes = false;
};

}  // namespace twinwarp::backend
