#include "backend_sim/jit/compiler.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/xxhash.h>
#include <pthread.h>

#include "backend_sim/ir/lines.h"
#include "backend_sim/jit/compiled.h"
#include "backend_sim/jit/object_code.h"
#include "backend_sim/jit/own_library.h"
#include "backend_sim/lift/kernel/lift_kernel.h"
#include "backend_sim/schedule/entry.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/thread/thread_schedule.h"
#include "backend_sim/schedule/warp/emit/warp_schedule.h"
#include "backend_sim/tuning/tuning.h"
#include "backend_sim/x86/vector_unit.h"

namespace twinwarp::sim::jit {
namespace {

template <class Scheduler>
Compiled compile_in(llvm::Module& module, const KernelSource& source, Effort effort, const Scheduler& scheduler) {
  CodeGenerator generator(module, effort);
  ir::LiftedKernel lifted = lift::kernel::lift_kernel(
      {source.module, source.layout, *source.plan, source.model, source.instrumenters, /*notes_loops=*/true}, module);
  ExecutionPlan plan = scheduler(lifted);
  const auto is_fault = [](const llvm::Function& function) {
    return ir::native_kind(function) == ir::NativeKind::kFault;
  };
  // A line table adds a tenth to compile time. So it is made only if the PTX has source lines, or if the kernel can
  // trap, which leaves no other trace of where it happened.
  if (!source.module.files.empty() || llvm::any_of(module, is_fault)) {
    ir::finish_lines(module);
  } else {
    llvm::StripDebugInfo(module);
  }

  // Invalid IR would crash the code generator, or be miscompiled.
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) {
    throw Error({.code = Code::kUnknown,
                 .cause = fmt::format("the simulator generated invalid LLVM IR for kernel '{}': {}",
                                      source.function.name, problems.substr(0, 1000)),
                 .remedy = "This is a bug in twinwarp. Please report it, and try the other TWINWARP_SCHEDULE."});
  }
  return {.plan = std::move(plan), .natives = std::move(lifted.natives), .object = generator.generate()};
}

template <class Scheduler>
Compiled compile(const KernelSource& source, Effort effort, const Scheduler& scheduler) {
  auto context = std::make_unique<llvm::LLVMContext>();
  try {
    // The context owns the module.
    return compile_in(*new llvm::Module("kernel", *context), source, effort, scheduler);
  } catch (const std::bad_alloc&) {
    // LLVM is not exception-safe, so its objects may be half constructed. They are leaked.
    std::ignore = context.release();
    throw Error(
        {.code = Code::kOutOfMemory,
         .cause = fmt::format("the host ran out of memory while compiling kernel '{}'", source.function.name),
         .remedy = "Raise the process's limits (`ulimit -v`), or try TWINWARP_SCHEDULE=thread, which needs less."});
  }
}

// The build ID covers all of our code and LLVM's. The module's digest covers the kernel and its layout.
std::string key_of(const KernelSource& source, std::string_view variant, Effort effort) {
  std::string instrumenters;
  for (const auto& instrumenter : source.instrumenters) instrumenters += instrumenter->name() + ";";
  return fmt::format("{}\n{}\n{} {} {} {}\n{}\n{}\n{}", own_build_id(), host_target(), variant,
                     static_cast<int>(effort), source.model.id, instrumenters, source.module_digest,
                     source.function.name, source.module.name);
}

// `variant` must name everything that `make` depends on, other than the source.
template <class Make>
Compiled find_or_make(const KernelSource& source, std::string_view variant, Effort effort, const Make& make) {
  if (source.cache == nullptr || own_build_id().empty()) return make(effort);
  const std::string key = key_of(source, variant, effort);
  if (const auto entry = source.cache->find(key)) {
    if (auto found = unpack(*entry)) return std::move(*found);
  }
  Compiled compiled = make(effort);
  if (const auto entry = pack(compiled)) source.cache->store(key, *entry);
  return compiled;
}

std::size_t default_thread_stack_bytes() {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  if (pthread_attr_init(&attributes) != 0) return 0;
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

// Quick code gives each value its own stack slot, and so may need too much stack.
template <class Make>
Compiled find_or_make_within(std::uint64_t stack_bytes, const KernelSource& source, std::string_view variant,
                             Effort effort, const Make& make) {
  if (effort == Effort::kQuick && !source.footprint.has_dynamic_stack) {
    Compiled quick = find_or_make(source, variant, Effort::kQuick, make);
    if (quick.object.stack_bytes <= stack_bytes) return quick;
  }
  return find_or_make(source, variant, Effort::kFull, make);
}

Executable load(Compiled compiled) {
  return {std::move(compiled.plan), load_object(compiled.object.file, schedule::kEntryName, compiled.natives),
          compiled.object.stack_bytes, std::move(compiled.object.file)};
}

}  // namespace

std::vector<unsigned> Executable::lines_at(const void* program_counter) const {
  return find_lines(object_file, schedule::kEntryName,
                    static_cast<const std::byte*>(program_counter) - static_cast<const std::byte*>(entry.get()));
}

std::string digest_of(std::string_view text) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Executable compile_for_threads(const KernelSource& source, Effort effort) {
  const auto make = [&](Effort chosen) { return compile(source, chosen, schedule::thread::schedule_threads); };
  return load(find_or_make_within(tuning::kMaxQuickStackBytes, source, "threads", effort, make));
}

Executable compile_for_warps(const KernelSource& source, Dim3 block, Effort effort, std::string& refusal) {
  const schedule::warp::WarpTarget target{block, source.footprint, cpu::vector_unit()};
  const std::string variant =
      fmt::format("warps {} {} {} {} {}", block.x, block.y, block.z, target.unit.lanes, target.unit.has_mask_registers);
  Compiled compiled =
      find_or_make_within(default_thread_stack_bytes() / 2, source, variant, effort, [&](Effort chosen) {
        try {
          return compile(source, chosen, [&](ir::LiftedKernel& lifted) {
            return schedule::warp::emit::schedule_warps(lifted, target);
          });
        } catch (const schedule::warp::NotVectorizable& reason) {
          return Compiled{.refusal = reason.what()};
        }
      });
  refusal = compiled.refusal;
  return compiled.object.file.empty() ? Executable() : load(std::move(compiled));
}

std::string show_lifted(const KernelSource& source) {
  llvm::LLVMContext context;
  llvm::Module module(source.function.name, context);
  const CodeGenerator generator(module, Effort::kQuick);
  lift::kernel::lift_kernel({source.module, source.layout, *source.plan, source.model}, module);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) schedule::simplify(function);
  }
  llvm::StripDebugInfo(module);
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

}  // namespace twinwarp::sim::jit
