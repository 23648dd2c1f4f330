// Formats the text of a device `printf`.
#pragma once

#include <cstdint>
#include <string>

namespace twinwarp::sim {

// A thread's view of generic addresses. A read may end the launch without unwinding.
class PrintfMemory {
 public:
  virtual std::uint64_t read(std::uint64_t address, unsigned bytes) const = 0;
  void append_string(std::uint64_t address, std::string& to, std::size_t limit = std::string::npos) const;

 protected:
  ~PrintfMemory() = default;
};

// `arguments` holds the promoted values, each aligned to its size. Gives how many it used, as CUDA's printf does.
int format_printf(const PrintfMemory& memory, std::uint64_t format, std::uint64_t arguments, std::string& to);

}  // namespace twinwarp::sim
