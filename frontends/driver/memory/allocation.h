// The memory that a program can name by address.
#pragma once

#include "frontends/driver/context.h"

namespace twinwarp::driver {

// The allocation or the variable that holds `address`.
std::optional<Memory> find_memory(Context& context, Address address);

// The variables whose addresses have been given out. A part of the context.
class Variables {
 public:
  void add(CUmodule module, const Memory& variable);
  void remove_all_of(CUmodule module);
  std::optional<Memory> find(Address address) const;

 private:
  mutable std::mutex mutex_;
  std::map<Address, std::pair<CUmodule, Memory>> by_end_;
};

}  // namespace twinwarp::driver
