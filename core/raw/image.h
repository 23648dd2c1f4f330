// Device code as the CUDA driver API takes it, apart from any device.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "twinwarp/build.h"
#include "twinwarp/device.h"

namespace twinwarp::internal {

class TWINWARP_API RawImage {
 public:
  // `start` is a fatbin, a fatbin's wrapper, a cubin, or PTX that ends in a NUL. It is copied. `capability` is that of
  // the devices that will load it.
  RawImage(const void* start, int capability);

  Module load(const Device& device) const;

  // By symbol.
  const std::set<std::string>& kernels() const;
  const std::set<std::string>& managed_variables() const;
  // The virtual architecture that it was compiled for.
  int ptx_architecture() const;
  // Why the simulator cannot run the very code that a GPU would. Mostly empty.
  const std::string& refusal() const;

  struct State;

 private:
  std::shared_ptr<const State> state_;
};

// What a linker's input holds for the simulator.
struct PortableCode {
  std::vector<std::string> ptx;
  bool has_lto_ir = false;
  bool is_incomplete = false;  // Some of it is only machine code.
};

// The device runtime's archive holds nothing, since the simulator has its own. Throws if the input is damaged.
// `architecture` is a name such as "sm_90a".
TWINWARP_API PortableCode portable_code_of(const Source& input, std::string_view architecture);

// The PTX with a record of the options that ptxas compiled it with, which the simulator then follows.
TWINWARP_API std::string with_ptxas_options(std::string_view ptx, std::string_view options);
// The same for PTX that is yet to be compiled with them: if they forbid FMA contraction, so does the result.
TWINWARP_API std::string with_jit_options(std::string_view ptx, std::string_view options);

// The cubin with a further section, which holds these modules. NVIDIA's driver and tools ignore it.
TWINWARP_API std::string with_ptx(std::string_view cubin, const std::vector<std::string>& modules);
// Those that `with_ptx` added, or else those that `-lineinfo` or `-G` left, with the cubin's ptxas options.
TWINWARP_API std::vector<std::string> ptx_in_cubin(std::string_view cubin);

// A cubin that carries its PTX. It needs the toolkit.
TWINWARP_API std::string link_inputs(const std::vector<Source>& inputs, int capability, const BuildOptions& options);

// Where the toolkit keeps one of its shared libraries.
TWINWARP_API std::optional<std::filesystem::path> find_toolkit_library(const std::string& name);

}  // namespace twinwarp::internal
