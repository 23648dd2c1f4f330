// Sums the counters of each kernel's instructions by source line.
#include <algorithm>
#include <cstring>

#include "core/counts/stored_module.h"
#include "core/report/counting.h"
#include "core/report/report.h"
#include "core/symbols/demangle.h"
#include "ptx/counting/instruction_kinds.h"
#include "ptx/counting/layout.h"
#include "ptx/ptxas/contraction.h"
#include "support/text.h"

namespace twinwarp::internal::profile {
namespace {

using report::Counter;
using report::Counters;
using Words = std::span<const std::uint64_t>;
using Lines = std::map<std::pair<std::string, std::uint32_t>, report::LineProfile>;

static_assert(Counters::index_of(Counter::kFirstClass) + static_cast<std::size_t>(ptx::InstructionClass::kControl) +
                  1 ==
              std::size(report::kCounterNames));

template <class T>
T read_at(Words words, std::uint32_t first) {
  T value;
  std::memcpy(&value, &words[first], sizeof value);
  return value;
}

void add_access(Counters& counters, ptx::AccessKind kind, const ptx::AccessCounters& access) {
  const auto add = [&](Counter load, const ptx::AccessCounters::Traffic& traffic) {
    const std::size_t first = Counters::index_of(load) + 3 * static_cast<std::size_t>(kind);
    counters.values[first] += traffic.requests;
    counters.values[first + 1] += traffic.units;
    counters.values[first + 2] += traffic.excess;
  };
  add(Counter::kGlobalLoad, access.global);
  add(Counter::kSharedLoad, access.shared);
  counters[kind == ptx::AccessKind::kLoad ? Counter::kLocalLoadRequests : Counter::kLocalStoreRequests] +=
      access.local_requests;
  counters[Counter::kConstantLoadRequests] += access.constant_requests;
}

Counters counters_of(const ptx::Instruction& instruction, const ptx::CounterLayout::Place& place, Words words) {
  const auto run = read_at<ptx::RunCounters>(words, place.run);
  Counters counters;
  counters[Counter::kInstructions] = run.warps;
  counters[Counter::kActiveLanes] = run.lanes;
  counters.values[Counters::index_of(Counter::kFirstClass) + static_cast<std::size_t>(class_of(instruction))] =
      run.warps;
  if (is_conditional_branch(instruction)) {
    counters[Counter::kBranches] = run.warps;
    counters[Counter::kDivergentBranches] = run.divergent;
  }
  if (const auto kind = access_kind_of(instruction))
    add_access(counters, *kind, read_at<ptx::AccessCounters>(words, place.own));
  return counters;
}

// The innermost line of the user's, else the innermost of a library's. Null if the instruction has no line.
const ptx::SourceLocation* shown_location(const counts::StoredModule& module, const ptx::Function& function,
                                          const ptx::Instruction& instruction) {
  const ptx::SourceLocation* innermost = nullptr;
  for (const ptx::SourceLocation* at = &instruction.source;; at = &function.inlined_calls[at->inlined_at - 1]) {
    const counts::SourceFile* file = module.file_of(*at);
    if (file != nullptr && !file->is_library) return at;
    if (file != nullptr && innermost == nullptr) innermost = at;
    if (at->inlined_at == 0) return innermost;
  }
}

// Returns the words that follow the function's.
Words add_function(Lines& lines, counts::StoredModule& module, std::uint32_t index, Words words) {
  ptx::Function function = module.function(index);
  ptx::transform_as_ptxas(function);
  const ptx::CounterLayout layout = lay_out_profile(function);
  const ptx::SourceLocation* location = nullptr;
  for (std::size_t at = 0; at < function.body.size(); ++at) {
    const ptx::Instruction& instruction = function.body[at];
    // What the compiler has added goes with the line before it.
    if (const ptx::SourceLocation* own = shown_location(module, function, instruction)) location = own;
    const Counters counters = counters_of(instruction, layout.places[at], words);
    if (counters[Counter::kInstructions] + counters.global().requests + counters.shared().requests == 0) continue;
    report::LineProfile line{module.ptx().name, instruction.position.line};
    if (location != nullptr) {
      line = {module.file_of(*location)->path, location->line};
    } else {
      line.ptx_text = trim(module.line(line.number));
    }
    lines.try_emplace({line.file, line.number}, line).first->second.counters += counters;
  }
  return words.subspan(layout.words);
}

}  // namespace
}  // namespace twinwarp::internal::profile

namespace twinwarp::internal::report {

void CountingSession::add_profile(Report& report) const {
  std::vector<counts::Store::Kernel> kernels = store_->kernels(backend::Counting::kProfile);
  std::ranges::stable_sort(kernels, {}, [](const auto& kernel) { return kernel.description.module; });
  const std::map<std::uint64_t, counts::Store::Module> modules = store_->modules();
  std::map<std::string, std::pair<KernelProfile, profile::Lines>> by_name;
  std::optional<counts::StoredModule> module;
  std::uint64_t parsed_key = 0;
  for (const counts::Store::Kernel& kernel : kernels) {
    const backend::CountedKernel& description = kernel.description;
    if (!module || parsed_key != description.module) module.emplace(modules.at(description.module), source_folders_);
    parsed_key = description.module;
    auto& [whole, lines] = by_name[symbols::demangled_name(module->ptx().functions.at(description.functions[0]).name)];
    profile::Words rest = kernel.own_counts();
    for (const std::uint32_t function : description.functions)
      rest = profile::add_function(lines, *module, function, rest);
    whole.is_regrouped |= kernel.own_counts().back() != 0;
    whole.is_unfinished |= kernel.is_unfinished();
  }
  for (auto& [name, entry] : by_name) {
    auto& [whole, lines] = entry;
    for (auto& [place, line] : lines) {
      whole.total += line.counters;
      whole.lines.push_back(std::move(line));
    }
    const auto known = std::ranges::find(report.kernels, name, &Report::Kernel::name);
    (known != report.kernels.end() ? *known : report.kernels.emplace_back(Report::Kernel{name})).profile =
        std::move(whole);
  }
}

}  // namespace twinwarp::internal::report
