#pragma once

#include "frontends/cuda/driver/state/context.h"

namespace twinwarp::driver::memory {

// A context part: the module variables whose addresses the program has obtained.
class Variables {
 public:
  void add(CUmodule module, const Memory& variable);
  void remove_all_of(CUmodule module);
  std::optional<Memory> find(Address address) const;

 private:
  mutable std::mutex mutex_;
  std::map<Address, std::pair<CUmodule, Memory>> by_end_;
};

}  // namespace twinwarp::driver::memory
