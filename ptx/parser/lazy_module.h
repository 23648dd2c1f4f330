#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

struct Parser;

// A module whose kernels may have empty bodies until they are wanted. Bodies wait only in a large text, and only if it
// has no indirect call, since any kernel might take the address that one goes to.
class LazyModule {
 public:
  // A fault in a body that waits is found late, so it is for a compiler's output.
  enum class Bodies { kParseNow, kMayWait };

  LazyModule();  // An empty one.
  // Throws ParseError. `text` must outlive it.
  LazyModule(std::string_view text, std::string name, Bodies bodies);
  LazyModule(LazyModule&&) noexcept;
  ~LazyModule();

  const Module& module() const { return *module_; }
  // Gives one of the module's functions its body, and changes no other. Throws ParseError.
  Function& complete(const Function& function);

 private:
  std::unique_ptr<Module> module_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace twinwarp::ptx
