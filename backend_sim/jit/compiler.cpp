#include "backend_sim/jit/compiler.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/xxhash.h>
#include <pthread.h>

#include "backend_sim/jit/compiled.h"
#include "backend_sim/jit/host.h"
#include "backend_sim/jit/object_code.h"
#include "backend_sim/jit/own_library.h"
#include "backend_sim/lift/ir/lines.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/schedule.h"

namespace twinwarp::sim {
namespace {

template <class Scheduler>
Compiled compile_in(llvm::Module& module, const KernelSource& source, Effort effort, const Scheduler& schedule) {
  CodeGenerator generator(module, effort);
  LiftedKernel lifted = lift_kernel(source.module, source.layout, source.function, module, source.probes);
  Plan plan = schedule(lifted);
  // A line table adds a tenth to the compile, so it is only for source lines, and for a trap, which has no other clue.
  if (!source.module.files.empty() || module.getFunction("native.fault") != nullptr) {
    finish_lines(module);
  } else {
    llvm::StripDebugInfo(module);
  }

  // Code generation would crash on a mistake of ours, or make something of it.
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) {
    throw Error({.code = Code::kUnknown,
                 .cause = fmt::format("the simulator made invalid code of kernel '{}': {}", source.function.name,
                                      problems.substr(0, 1000)),
                 .remedy = "This is a fault in twinwarp. Please report it, and try the other TWINWARP_SCHEDULE."});
  }
  return {.plan = std::move(plan), .natives = std::move(lifted.natives), .object = generator.generate()};
}

template <class Scheduler>
Compiled compile(const KernelSource& source, Effort effort, const Scheduler& schedule) {
  auto context = std::make_unique<llvm::LLVMContext>();
  try {
    return compile_in(*new llvm::Module("kernel", *context), source, effort, schedule);  // The context owns it.
  } catch (const std::bad_alloc&) {
    // LLVM does not clean up after an exception, so its objects may be half made.
    std::ignore = context.release();
    throw Error(
        {.code = Code::kOutOfMemory,
         .cause = fmt::format("the host ran out of memory while kernel '{}' was compiled", source.function.name),
         .remedy = "Raise the process's limits (`ulimit -v`), or try TWINWARP_SCHEDULE=thread, which needs less."});
  }
}

// The build stands for all of our code and LLVM's, and the module's text for the kernel and its layout.
std::string key_of(const KernelSource& source, std::string_view variant, Effort effort) {
  return fmt::format("{}\n{}\n{} {} {} {}\n{}\n{}\n{}", own_build_id(), host_target(), variant,
                     static_cast<int>(effort), source.probes.checks, source.probes.loops, source.module_digest,
                     source.function.name, source.module.name);
}

// `variant` names all that `make` depends on, beyond the source.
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

// Quick code gives each value a place of its own on the stack, which may be too much.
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
  return {std::move(compiled.plan), load_object(compiled.object.file, kEntryName, compiled.natives),
          compiled.object.stack_bytes, std::move(compiled.object.file)};
}

}  // namespace

std::vector<unsigned> Executable::lines_at(const void* program_counter) const {
  return find_lines(object_file, kEntryName,
                    static_cast<const std::byte*>(program_counter) - static_cast<const std::byte*>(entry.get()));
}

std::string digest_of(std::string_view text) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Executable compile_for_threads(const KernelSource& source, Effort effort) {
  constexpr std::uint64_t kMaxStackBytes = std::uint64_t{512} << 10;  // Each of a block's threads may need as much.
  const auto make = [&](Effort chosen) { return compile(source, chosen, schedule_threads); };
  return load(find_or_make_within(kMaxStackBytes, source, "threads", effort, make));
}

Executable compile_for_warps(const KernelSource& source, Dim3 block, Effort effort, std::string& refusal) {
  const WarpTarget target{block, source.footprint, host_vector_unit()};
  const std::string variant =
      fmt::format("warps {} {} {} {} {}", block.x, block.y, block.z, target.unit.lanes, target.unit.has_mask_registers);
  Compiled compiled =
      find_or_make_within(default_thread_stack_bytes() / 2, source, variant, effort, [&](Effort chosen) {
        try {
          return compile(source, chosen, [&](LiftedKernel& lifted) { return schedule_warps(lifted, target); });
        } catch (const NotVectorizable& reason) {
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
  lift_kernel(source.module, source.layout, source.function, module);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) tidy(function);
  }
  llvm::StripDebugInfo(module);
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

}  // namespace twinwarp::sim
