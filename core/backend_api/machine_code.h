#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace twinwarp::backend {

// What a GPU's code for an image takes, for a backend that has no such code. Calls may come from any thread.
class MachineCode {
 public:
  using Frames = std::map<std::string, std::uint32_t, std::less<>>;  // Of a kernel and its callees, by symbol.
  struct Use {
    std::uint32_t registers = 0;
    Frames frame_bytes;
  };

  virtual ~MachineCode() = default;
  // By the cubin that the device would run, if the image has one.
  virtual std::optional<std::uint32_t> registers_in_cubin(const std::string& kernel) const = 0;
  virtual Frames frames_in_cubin(const std::string& kernel) const = 0;
  // Runs ptxas on the PTX, as a driver would, unless the disk cache has the answer. Nothing if ptxas cannot tell.
  virtual std::optional<Use> assemble(const std::string& kernel, const std::vector<std::string>& options) const = 0;
  // What ptxas objects to in the PTX. Nothing if it accepts it, or is not installed.
  virtual std::optional<std::string> find_errors() const = 0;
};

}  // namespace twinwarp::backend
