// Goes through all the code of a session, whether it ran or not.
#include <fmt/format.h>

#include <algorithm>

#include "core/coverage/line_counts.h"
#include "core/report/counting.h"
#include "core/report/summary.h"
#include "core/symbols/demangle.h"
#include "core/system/files.h"
#include "ptx/parser/parse.h"
#include "support/text.h"

namespace twinwarp::internal::coverage {
namespace {

constexpr std::size_t kMaxNames = 8;

std::string list_of(const std::set<std::string>& names) {
  std::vector<std::string> shown;
  for (const std::string& name : names) {
    if (shown.size() < kMaxNames) shown.push_back(fmt::format("'{}'", report::printable(name)));
  }
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     names.size() > kMaxNames ? fmt::format(" and {} more", names.size() - kMaxNames) : "");
}

// A compiler writes these by itself, and gives them no lines.
bool may_be_implicit(std::string_view name) {
  const std::size_t scope = name.rfind("::");
  if (scope == std::string_view::npos) return contains(name, "thunk to");
  const std::string_view own = name.substr(scope + 2), owner = name.substr(0, std::min(scope, name.find('<')));
  return own.starts_with('~') || own == "operator=" || owner == own || owner.ends_with(fmt::format("::{}", own));
}

// With no line information, only its name tells whose a function is. The compilers' helpers are not mangled.
bool may_be_users(const ptx::Function& function, std::string_view name) {
  constexpr std::string_view kPrefixes[] = {"cub::",   "thrust::", "cuda::", "std::", "cooperative_groups::",
                                            "numba::", "at::",     "c10::",  "cupy_", "twinwarp",
                                            "__"};
  const bool is_library = std::ranges::any_of(kPrefixes, [&](auto prefix) { return name.starts_with(prefix); });
  return (!is_library || name.starts_with("__main__")) &&
         (function.is_kernel || (name != function.name && !may_be_implicit(name)));
}

class Gathering {
 public:
  explicit Gathering(const std::vector<std::filesystem::path>& folders) : folders_(folders) {}

  void add_module(const counts::Store::Module& stored, const std::vector<const counts::Store::Kernel*>& kernels) try {
    counts::StoredModule module(stored, folders_);
    Sources sources(module, stored.ptx, outlines_);
    std::map<std::uint32_t, Executions> ran = sum_kernels(module, kernels);
    for (std::uint32_t index = 0; index < module.ptx().functions.size(); ++index) {
      const ptx::Function& declared = module.ptx().functions[index];
      if (!declared.is_defined) continue;
      const ptx::Function function = module.ptx().files.empty() ? ptx::Function() : module.function(index);
      if (std::ranges::any_of(function.body, [](const ptx::Instruction& each) { return each.source.line != 0; })) {
        add_function(tracefile_, function, ran.try_emplace(index, function).first->second, sources);
      } else if (const std::string name = symbols::demangled_name(declared.name); may_be_users(declared, name)) {
        without_lines_.insert(name);
      }
    }
  } catch (const ptx::ParseError&) {
    unreadable_.emplace(stored.name);
  }

  // genhtml stops at a source that it cannot read. If none is here, the sources are elsewhere, as after a replay.
  std::vector<std::string> finish(const std::filesystem::path& path) {
    std::set<std::string> missing;
    for (const auto& [source, record] : tracefile_) {
      if (!record.exists) missing.insert(source);
    }
    const bool keeps_missing = missing.size() == tracefile_.size();
    if (!keeps_missing) std::erase_if(tracefile_, [](const auto& entry) { return !entry.second.exists; });
    system::write_file(path, bytes_of(to_lcov(tracefile_)));

    std::vector<std::string> notices;
    const auto add = [&](const std::set<std::string>& names, std::string_view form) {
      if (!names.empty()) notices.push_back(fmt::format(fmt::runtime(form), list_of(names)));
    };
    add(without_lines_,
        "coverage leaves out code with no line information: {}\nBuild it with `nvcc -lineinfo` or `-G`, `twinwarp "
        "build --lineinfo`, NVRTC's `-lineinfo`, or Numba's `@cuda.jit(lineinfo=True)`.");
    add(unfinished_,
        "coverage is incomplete for kernels that did not finish: {}\nFix their fault, or wait for them before the "
        "program ends.");
    add(unreadable_, "coverage leaves out modules whose PTX cannot be parsed: {}\nLoad them to see the error.");
    add(missing, keeps_missing ? "coverage names sources that are not here: {}\nRun in the folder in which they were "
                                 "compiled, or correct the paths on the file's `SF:` lines."
                               : "coverage leaves out sources that are not here: {}\nRun in the folder in which they "
                                 "were compiled. Build from files and not from strings, and keep them until the end.");
    if (tracefile_.empty() && notices.empty())
      notices.emplace_back("coverage is empty, since no kernel of yours was loaded while it counted");
    return notices;
  }

 private:
  std::map<std::uint32_t, Executions> sum_kernels(counts::StoredModule& module,
                                                  const std::vector<const counts::Store::Kernel*>& kernels) {
    std::map<std::uint32_t, Executions> ran;
    if (!module.has_users_files()) return ran;
    for (const counts::Store::Kernel* kernel : kernels) {
      if (kernel->is_unfinished())
        unfinished_.insert(symbols::demangled_name(module.ptx().functions.at(kernel->description.functions[0]).name));
      std::span<const std::uint64_t> rest = kernel->own_counts();
      for (const std::uint32_t index : kernel->description.functions) {
        const ptx::Function function = module.function(index);
        rest = ran.try_emplace(index, function).first->second.add(function, rest);
      }
    }
    return ran;
  }

  const std::vector<std::filesystem::path>& folders_;
  Outlines outlines_;
  Tracefile tracefile_;
  std::set<std::string> without_lines_, unreadable_, unfinished_;
};

}  // namespace
}  // namespace twinwarp::internal::coverage

namespace twinwarp::internal::report {

std::vector<std::string> CountingSession::write_coverage(const std::filesystem::path& path) const {
  const std::vector<counts::Store::Kernel> kernels = store_->kernels(backend::Counting::kCoverage);
  std::map<std::uint64_t, std::vector<const counts::Store::Kernel*>> by_module;
  for (const counts::Store::Kernel& kernel : kernels) by_module[kernel.description.module].push_back(&kernel);
  coverage::Gathering gathering(source_folders_);
  for (const auto& [key, module] : store_->modules()) gathering.add_module(module, by_module[key]);
  return gathering.finish(path);
}

}  // namespace twinwarp::internal::report
