// LLVM's code generator and ORC.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <cstdint>
#include "backend_sim/ir/natives.h"
#include "backend_sim/jit/tier.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace twinwarp::sim::jit {

struct ObjectCode {
  std::string file;
  std::uint64_t stack_bytes = 0;  // The sum of all functions' frame sizes.
};

// This must happen before any code is added to the module.
void set_target(llvm::Module& module);

ObjectCode generate_code(llvm::Module& module, Effort effort);

// The CPU that code is generated for, and its features.
const std::string& host_target();

// Links an object file into this process, and returns its entry. The code is unloaded with the last copy of the result.
std::shared_ptr<void> load_object(std::string_view object, const char* entry, const ir::Natives& natives);

// The line of the code at this offset from `entry`, followed by the lines of the calls that it is inlined into.
std::vector<unsigned> find_lines(std::string_view object, const char* entry, std::ptrdiff_t distance);

}  // namespace twinwarp::sim::jit
