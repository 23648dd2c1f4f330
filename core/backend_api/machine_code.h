#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace twinwarp::backend {

// The resource usage of an image's SASS, for a backend that runs none. All calls are thread-safe.
class MachineCode {
 public:
  // Stack frame sizes of a kernel and its callees, by symbol.
  using Frames = std::map<std::string, std::uint32_t, std::less<>>;
  struct Use {
    std::uint32_t registers = 0;
    Frames frame_bytes;
  };

  virtual ~MachineCode() = default;
  // These two read the cubin that the device would run, if the image has one.
  virtual std::optional<std::uint32_t> registers_in_cubin(const std::string& kernel) const = 0;
  virtual Frames frames_in_cubin(const std::string& kernel) const = 0;
  // Runs ptxas on the PTX, as a driver would, through the disk cache. Returns nothing if ptxas is missing or fails.
  virtual std::optional<Use> assemble(const std::string& kernel, const std::vector<std::string>& options) const = 0;
  // Returns ptxas's errors for the PTX, or nothing if ptxas accepts it or is not installed.
  virtual std::optional<std::string> find_errors() const = 0;
};

}  // namespace twinwarp::backend
