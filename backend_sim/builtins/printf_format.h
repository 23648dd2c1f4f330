// Formats the text of a device `printf`.
#pragma once

#include <cstdint>
#include <string>

namespace twinwarp::sim::builtins {

// A thread's view of generic addresses. A read may end the launch without unwinding.
class PrintfMemory {
 public:
  virtual std::uint64_t read(std::uint64_t address, unsigned bytes) const = 0;
  void append_string(std::uint64_t address, std::string& to, std::size_t limit = std::string::npos) const;

 protected:
  ~PrintfMemory() = default;
};

// Returns the number of arguments used, as CUDA's printf does. `arguments` holds the promoted values, each aligned to
// its size.
int format_printf(const PrintfMemory& memory, std::uint64_t format, std::uint64_t arguments, std::string& to);

}  // namespace twinwarp::sim::builtins
