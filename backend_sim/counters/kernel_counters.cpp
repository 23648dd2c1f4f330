#include "backend_sim/counters/kernel_counters.h"

namespace twinwarp::sim::counters {
namespace {

using backend::Counting;

struct StoredModule {
  StoredModule(backend::CountStore& store, const observe::ModuleInfo& module)
      : key(store.add_module(module.ptx.name, module.text)) {}

  std::uint64_t key;
};

template <Counting kKind>
struct Described {
  Described(backend::CountStore& store, const observe::KernelInfo& info) {
    const layout::KernelPlan& plan = *info.source.plan;
    backend::CountedKernel own{kKind, stored_module(store, info.module), {}, KernelLayout(kKind, plan).words + 1};
    for (const ptx::Function* function : plan.functions)
      own.functions.push_back(function - info.module.ptx.functions.data());
    kernel = std::make_shared<backend::CountedKernel>(std::move(own));
  }

  std::shared_ptr<const backend::CountedKernel> kernel;
};

const std::shared_ptr<const backend::CountedKernel>& description_of(backend::CountStore& store, Counting kind,
                                                                    const observe::KernelInfo& info) {
  return kind == Counting::kCoverage ? info.attachments.get<Described<Counting::kCoverage>>(store, info).kernel
                                     : info.attachments.get<Described<Counting::kProfile>>(store, info).kernel;
}

}  // namespace

KernelLayout::KernelLayout(Counting kind, const layout::KernelPlan& plan) {
  for (const ptx::Function* function : plan.functions) {
    ptx::CounterLayout own = kind == Counting::kCoverage ? lay_out_coverage(*function) : lay_out_profile(*function);
    for (ptx::CounterLayout::Place& place : own.places) {
      place.run += words;
      place.own += words;
    }
    words += own.words;
    functions.emplace(function, std::move(own));
  }
  if (kind == Counting::kProfile) words += ptx::kProfileTrailerWords;
}

std::span<std::uint64_t> BorrowedCounters::of(const observe::LaunchInfo& launch, const BlockContext& block) {
  if (!words_ || block.grid_id != grid_id_) {
    const auto& kernel = description_of(store_, kind_, *launch.kernel);
    if (kernel != kernel_) words_ = store_.borrow(*kernel);
    kernel_ = kernel;
    grid_id_ = block.grid_id;
  }
  return {words_.get(), kernel_->words - 1};
}

void expect_blocks(backend::CountStore& store, Counting kind, const observe::LaunchInfo& launch) {
  const backend::CountedKernel& kernel = *description_of(store, kind, *launch.kernel);
  const auto& grid = launch.config.grid;
  store.borrow(kernel).get()[kernel.words - 1] += std::uint64_t{grid.x} * grid.y * grid.z;
}

std::uint64_t stored_module(backend::CountStore& store, const observe::ModuleInfo& module) {
  return module.attachments.get<StoredModule>(store, module).key;
}

}  // namespace twinwarp::sim::counters
