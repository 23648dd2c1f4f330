// LLVM's code generator and ORC.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backend_sim/jit/effort.h"
#include "backend_sim/lift/lift.h"

namespace llvm {
class TargetMachine;
}

namespace twinwarp::sim {

struct ObjectCode {
  std::string file;
  std::uint64_t stack_bytes = 0;  // The frames of all its functions.
};

class CodeGenerator {
 public:
  // Gives the module the host's target, which it needs before it gets any code.
  CodeGenerator(llvm::Module& module, Effort effort);
  ~CodeGenerator();

  ObjectCode generate();

 private:
  llvm::Module& module_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

// The CPU that code is generated for, and its features.
const std::string& host_target();

// Links an object file into this process. The code is unloaded when the last owner of `entry` goes.
std::shared_ptr<void> load_object(std::string_view object, const char* entry, const Natives& natives);

// The line of the code at this distance from `entry`, and then those of the calls that it was inlined at.
std::vector<unsigned> find_lines(std::string_view object, const char* entry, std::ptrdiff_t distance);

}  // namespace twinwarp::sim
