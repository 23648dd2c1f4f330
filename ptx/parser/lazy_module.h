#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

struct Parser;

// A module whose kernel bodies may be parsed on demand. That happens only in a large text with no indirect call, since
// any kernel might take the address of an indirect call's target.
class LazyModule {
 public:
  // An error in a deferred body is found only by `complete` or `inspect`.
  enum class Bodies { kParseNow, kMayWait };

  LazyModule();  // An empty module.
  // Throws ParseError. `text` must outlive it.
  LazyModule(std::string_view text, std::string name, Bodies bodies);
  LazyModule(LazyModule&&) noexcept;
  ~LazyModule();

  const Module& module() const { return *module_; }
  // Parses the body of one of the module's functions, and changes no other. Throws ParseError.
  Function& complete(const Function& function);
  // The same, but a deferred body is not kept: parsed, it takes thirty times the memory of its text.
  void inspect(const Function& function, const std::function<void(const Function&)>& visit);

 private:
  std::unique_ptr<Module> module_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace twinwarp::ptx
