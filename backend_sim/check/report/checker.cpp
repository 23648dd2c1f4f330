#include "backend_sim/check/report/checker.h"

#include <algorithm>

#include "support/host_stack.h"

namespace twinwarp::sim::check {

Checker& Checker::get() {
  static Checker* const kInstance = new Checker;
  return *kInstance;
}

backend::HostStack host_stack() {
  // In a Debug build, twinwarp's own frames can take most of these.
  constexpr int kMaxFrames = 64;
  backend::HostStack stack = return_addresses(kMaxFrames);
  if (const auto script_stack = Checker::get().script_stack.load())
    std::ranges::copy(script_stack(), std::back_inserter(stack));
  return stack;
}

}  // namespace twinwarp::sim::check
