#include "backend_sim/loader/kernel_code.h"

#include <algorithm>

#include "backend_sim/host/own_stack.h"

namespace twinwarp::sim::loader {
namespace {

using Clock = std::chrono::steady_clock;

bool may_poll(const jit::KernelSource& source) {
  constexpr std::string_view kOpcodes[] = {"atom", "mbarrier", "nanosleep", "membar", "fence"};
  constexpr std::string_view kModifiers[] = {"volatile", "relaxed", "acquire", "cluster", "cv", "cg"};
  return std::ranges::any_of(source.plan->functions, [&](const ptx::Function* function) {
    return std::ranges::any_of(function->body, [&](const ptx::Instruction& instruction) {
      return std::ranges::count(kOpcodes, instruction.opcode) != 0 ||
             std::ranges::find_first_of(instruction.modifiers, kModifiers) != instruction.modifiers.end();
    });
  });
}

}  // namespace

KernelCode::KernelCode(device::DeviceState& device, const jit::KernelSource& source)
    : device_(device),
      source_(source),
      tiering_(source, device.schedule()),
      may_poll_(may_poll(source)),
      use_(device.kernel_uses().record_of(source.function.name)) {}

// The pool reads the module. A forked child has none of its threads.
KernelCode::~KernelCode() {
  if (device_.queue().is_inherited()) return;
  if (quick_.valid()) quick_.wait();
  for (const auto& [block, shape] : shapes_) {
    if (shape.best_.valid()) shape.best_.wait();
  }
}

void KernelCode::assign_to(exec::Grid& grid) {
  const Dim3 block = grid.info.config.block;
  const std::lock_guard lock(mutex_);
  Shape& shape = shapes_.try_emplace({block.x, block.y, block.z}, *this, block).first->second;
  grid.starts_with_best_code = tiering_.starts_with_best(grid.info.config.grid, block);
  Future& first = grid.starts_with_best_code ? shape.best_ : quick_;
  if (!first.valid() && !shape.is_hot())
    first = start(grid.starts_with_best_code ? shape.best_tier_ : tiering_.quick(), /*is_urgent=*/false);
  grid.code = &shape;
  grid.may_poll = may_poll_;
  grid.context.grid_id = device_.kernel_uses().count_launch(use_, shape.best_tier_.schedule);
}

// The first lifting happens here, so that the launch itself fails if the simulator lacks an instruction.
KernelCode::Future KernelCode::start(jit::Tier tier, bool is_urgent) {
  const Clock::time_point begun = Clock::now();
  const auto compilation = std::make_shared<jit::Compilation>(source_, tier);
  const auto promise = std::make_shared<std::promise<jit::SharedExecutable>>();
  const jit::SharedExecutable found = host::on_own_stack([&] {
    jit::SharedExecutable known = compilation->find();
    if (!known && !is_accepted_) compilation->lift();
    return known;
  });
  is_accepted_ = true;
  device_.kernel_uses().count_request(use_, found != nullptr, Clock::now() - begun);
  Future future = promise->get_future();
  if (found) {
    note(*found);
    promise->set_value(found);
    return future;
  }
  const auto finish = [this, compilation, promise] {
    try {
      const Clock::time_point resumed = Clock::now();
      const jit::SharedExecutable made = compilation->finish();
      device_.kernel_uses().add_compile_time(use_, Clock::now() - resumed);
      note(*made);
      promise->set_value(made);
    } catch (...) {
      promise->set_exception(std::current_exception());
    }
  };
  device_.compilers().add(finish, is_urgent);
  return future;
}

void KernelCode::note(const jit::Executable& code) {
  if (!code.refusal.empty()) device_.kernel_uses().note_fallback({source_.function.name, code.refusal});
  if (source_.footprint.has_dynamic_stack && device_.schedule() != Schedule::kThread)
    device_.kernel_uses().note_fallback({source_.function.name, "it has recursion or alloca"});
}

jit::SharedExecutable KernelCode::Shape::wait_for(exec::Grid& grid) {
  if (grid.starts_with_best_code) is_hot_ = true;
  std::unique_lock lock(kernel_.mutex_);
  const bool is_best = is_hot();
  if (is_best && !best_.valid()) best_ = kernel_.start(best_tier_, /*is_urgent=*/true);
  const Future code = is_best ? best_ : kernel_.quick_;
  lock.unlock();
  if (code.wait_for(std::chrono::seconds(0)) != std::future_status::ready) grid.clock.pause_for([&] { code.wait(); });
  return code.get();
}

// The grid's other blocks will probably do as much.
void KernelCode::Shape::count_work(const ExecutionPlan& plan, std::uint64_t work, std::uint64_t blocks) {
  if (is_hot()) return;
  const std::uint64_t enough = jit::Tiering::work_before_best(plan);
  if (work_.fetch_add(work, std::memory_order_relaxed) + work >= enough || blocks > enough / work) is_hot_ = true;
}

bool KernelCode::Shape::may_wait(const exec::Grid& grid) {
  std::unique_lock lock(kernel_.mutex_);
  const Future code = grid.starts_with_best_code && best_.valid() ? best_
                      : kernel_.quick_.valid()                    ? kernel_.quick_
                                                                  : best_;
  lock.unlock();
  try {
    return code.get()->plan.may_wait();
  } catch (const Error&) {
    return false;  // The launch is about to fail.
  }
}

void KernelCode::Shape::on_end(const exec::Grid& grid) {
  kernel_.device_.kernel_uses().add_run_time(kernel_.use_, grid.clock.elapsed());
}

}  // namespace twinwarp::sim::loader
