// A kernel may be given one buffer both as its output and as an input that every block reads with `ld.global.nc`. That
// is a race, which a GPU forgives: the read-only cache is not coherent, and keeps the input as it first was. Our blocks
// run one after another, and would each see the others' output. So such a launch reads a copy.
#pragma once

#include "backend_sim/exec/grid.h"
#include "backend_sim/memory/address_space.h"
#include "core/backend_api/backend.h"
#include "ptx/analysis/shared_inputs.h"

namespace twinwarp::sim::loader {

class ReadOnlyCache {
 public:
  ReadOnlyCache(const ptx::Function& kernel, const backend::KernelTraits& traits);

  // Points the grid's parameters to any copies that it needs.
  void separate_inputs(exec::Grid& grid, memory::AddressSpace& memory) const;

 private:
  std::vector<std::size_t> inputs_, others_;  // Offsets into the parameters.
};

}  // namespace twinwarp::sim::loader
