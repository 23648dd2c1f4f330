#include "backend_sim/jit/compiler.h"

#include <fmt/core.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include "backend_sim/ir/lines.h"
#include "backend_sim/jit/compiled.h"
#include "backend_sim/jit/digest.h"
#include "backend_sim/jit/object_code.h"
#include "backend_sim/jit/own_library.h"
#include "backend_sim/jit/perf_map.h"
#include "backend_sim/jit/recent_code.h"
#include "backend_sim/lift/kernel/lift_kernel.h"
#include "backend_sim/schedule/entry.h"
#include "backend_sim/schedule/interpreted/translate.h"
#include "backend_sim/schedule/passes.h"
#include "backend_sim/schedule/segments.h"
#include "backend_sim/schedule/thread/thread_schedule.h"
#include "backend_sim/schedule/warp/emit/warp_schedule.h"
#include "backend_sim/tuning/tuning.h"
#include "backend_sim/x86/vector_unit.h"

namespace twinwarp::sim::jit {
namespace {

void require_valid(const llvm::Module& module, const KernelSource& source) {
  // Invalid IR would crash the code generator, or be miscompiled.
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (!llvm::verifyModule(module, &stream)) return;
  throw Error({.code = Code::kUnknown,
               .cause = fmt::format("the simulator generated invalid LLVM IR for kernel '{}': {}", source.function.name,
                                    problems.substr(0, 1000)),
               .remedy = "This is a bug in twinwarp. Please report it, and try the other TWINWARP_SCHEDULE."});
}

// Throws NotVectorizable.
Compiled compile(const KernelSource& source, ir::LiftedKernel& lifted, Tier tier) {
  llvm::Module& module = *lifted.entry->getParent();
  Compiled compiled;
  if (tier.is_bytecode()) {
    compiled.plan = schedule::interpreted::translate(lifted, compiled.program);
  } else if (tier.schedule == Schedule::kWarp) {
    const bool is_instrumented = std::ranges::any_of(source.instrumenters, [](const auto& instrumenter) {
      return instrumenter->inflates_code() || instrumenter->needs_whole_warps();
    });
    compiled.plan = schedule::warp::emit::schedule_warps(
        lifted, {tier.block, source.footprint, cpu::vector_unit(), is_instrumented});
  } else {
    compiled.plan = schedule::thread::schedule_threads(lifted, /*counts_work=*/tier.effort == Effort::kQuick);
  }
  const auto is_fault = [](const llvm::Function& function) {
    return ir::native_kind(function) == ir::NativeKind::kFault;
  };
  // A line table adds a tenth to compile time. So it is made only if the PTX has source lines, or if the kernel can
  // trap, which leaves no other trace of where it happened.
  const bool has_lines = !source.module.files.empty() || llvm::any_of(module, is_fault);
  if (tier.is_bytecode()) {
    if (!has_lines) compiled.program.lines = {};
    return compiled;
  }
  if (!source.footprint.has_dynamic_stack) schedule::cut_long_functions(module);
  has_lines ? ir::finish_lines(module) : void(llvm::StripDebugInfo(module));
  require_valid(module, source);
  compiled.natives = std::move(lifted.natives);
  compiled.object = generate_code(module, tier.effort);
  return compiled;
}

// The build ID covers all of our code and LLVM's.
std::string key_of(const KernelSource& source, Tier tier) {
  std::string variant = fmt::format("{} {}", static_cast<int>(tier.schedule), static_cast<int>(tier.effort));
  if (tier.schedule == Schedule::kWarp && tier.effort == Effort::kFull)
    variant += fmt::format(" {} {} {}", tier.block.x, tier.block.y, tier.block.z);
  for (const auto& instrumenter : source.instrumenters) variant += ";" + instrumenter->name();
  return digest_of(
      fmt::format("{}\n{}\n{}\n{}\n{}", own_build_id(), host_target(), variant, source.model.id, source.digest));
}

bool has_disk_cache(const KernelSource& source) { return source.cache != nullptr && !own_build_id().empty(); }

SharedExecutable load(const KernelSource& source, Compiled compiled, Tier tier) {
  std::shared_ptr<void> entry;
  if (!compiled.object.file.empty()) {
    entry = load_object(compiled.object.file, schedule::kEntryName, compiled.natives);
    add_to_perf_map(compiled.object.file, schedule::kEntryName, entry.get(), source.function.name);
  }
  return std::make_shared<Executable>(Executable{.plan = std::move(compiled.plan),
                                                 .is_quick = tier.effort == Effort::kQuick,
                                                 .entry = std::move(entry),
                                                 .program = std::move(compiled.program),
                                                 .stack_bytes = compiled.object.stack_bytes,
                                                 .object_file = std::move(compiled.object.file),
                                                 .refusal = std::move(compiled.refusal),
                                                 .first_lines = std::move(compiled.first_lines)});
}

}  // namespace

std::vector<unsigned> Executable::lines_at(const void* program_counter) const {
  if (entry) {
    return find_lines(object_file, schedule::kEntryName,
                      static_cast<const std::byte*>(program_counter) - static_cast<const std::byte*>(entry.get()));
  }
  if (program.lines.empty()) return {};
  return {program.lines[static_cast<const bytecode::Op*>(program_counter) - program.ops.data()]};
}

unsigned Executable::line_in(const KernelSource& source, unsigned line) const {
  std::uint32_t first = 0, moved = 0;
  for (std::size_t i = 0; i < first_lines.size(); ++i) {
    if (first_lines[i] > line || first_lines[i] < first) continue;
    first = first_lines[i];
    moved = source.plan->functions[i]->position.line;
  }
  return line - first + moved;
}

struct Compilation::Lifted {
  llvm::LLVMContext context;
  ir::LiftedKernel kernel{};  // The context owns its module.
};

Compilation::Compilation(const KernelSource& source, Tier tier)
    : source_(source), tier_(tier), key_(key_of(source, tier)) {}

Compilation::~Compilation() = default;

template <class Step>
auto Compilation::guarded(const Step& step) {
  try {
    return step();
  } catch (const std::bad_alloc&) {
    // LLVM is not exception-safe, so its objects may be half constructed. They are leaked.
    std::ignore = lifted_.release();
    throw Error(
        {.code = Code::kOutOfMemory,
         .cause = fmt::format("the host ran out of memory while compiling kernel '{}'", source_.function.name),
         .remedy = "Raise the process's limits (`ulimit -v`), or try TWINWARP_SCHEDULE=thread, which needs less."});
  }
}

SharedExecutable Compilation::find() const {
  if (SharedExecutable recent = find_recent(key_)) return recent;
  const std::optional<std::string> entry = has_disk_cache(source_) ? source_.cache->find(key_) : std::nullopt;
  std::optional<Compiled> found = entry ? unpack(*entry) : std::nullopt;
  return found ? keep_recent(key_, load(source_, std::move(*found), tier_)) : nullptr;
}

void Compilation::lift() {
  guarded([&] {
    lifted_ = std::make_unique<Lifted>();
    lifted_->context.setDiscardValueNames(true);
    auto* module = new llvm::Module("kernel", lifted_->context);
    set_target(*module);
    lifted_->kernel = lift::kernel::lift_kernel(
        {source_.module, source_.layout, *source_.plan, source_.model, source_.instrumenters, /*notes_loops=*/true},
        *module);
  });
}

SharedExecutable Compilation::finish() {
  std::string refusal;
  for (Tier tier = tier_;; lifted_.reset()) {
    if (!lifted_) lift();
    Compiled compiled;
    try {
      compiled = guarded([&] { return compile(source_, lifted_->kernel, tier); });
    } catch (const schedule::warp::NotVectorizable& reason) {
      // Bytecode takes any number of calls.
      if (tier.is_bytecode()) refusal = reason.what();
      tier = tier.is_bytecode() ? Tier{Schedule::kThread, tier_.effort} : Tier{Schedule::kWarp, Effort::kQuick};
      continue;
    }
    // Quick machine code gives each value its own stack slot.
    if (tier.effort == Effort::kQuick && compiled.object.stack_bytes > tuning::kMaxQuickStackBytes) {
      tier.effort = Effort::kFull;
      continue;
    }
    compiled.refusal = std::move(refusal);
    for (const ptx::Function* function : source_.plan->functions)
      compiled.first_lines.push_back(function->position.line);
    if (const auto entry = has_disk_cache(source_) ? pack(compiled) : std::nullopt) source_.cache->store(key_, *entry);
    return keep_recent(key_, load(source_, std::move(compiled), tier_));
  }
}

std::string show_lifted(const KernelSource& source) {
  llvm::LLVMContext context;
  llvm::Module module(source.function.name, context);
  set_target(module);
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
