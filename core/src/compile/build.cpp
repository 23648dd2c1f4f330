#include "twinwarp/build.h"

#include <fmt/format.h>

#include <deque>
#include <set>

#include "bundle/format.h"
#include "bundle/names.h"
#include "compile/compiler.h"
#include "compile/signature.h"
#include "compile/source.h"
#include "compile/toolkit.h"
#include "ptx/parse.h"
#include "support/text.h"

namespace twinwarp {
namespace internal {
namespace fs = std::filesystem;
namespace {

constexpr int kDefaultArchitecture = 90;

// What NVRTC says of a source that only nvcc can take.
constexpr std::string_view kHostCodeSigns[] = {"JIT mode", "cannot open source file", "could not open source file"};

std::set<Architecture> architectures_of(const BuildOptions& options) {
  std::set<Architecture> architectures;
  for (const std::string& name : options.architectures) {
    const auto architecture = Architecture::parse(name);
    if (!architecture) {
      throw Error({.code = Code::kInvalidValue,
                   .cause = fmt::format("'{}' is not an architecture", name),
                   .remedy = "Name one such as sm_80, sm_90 or sm_90a."});
    }
    architectures.insert(*architecture);
  }
  return architectures;
}

// Include folders are left out: they are paths of this machine.
std::vector<std::string> spell_options(const BuildOptions& options) {
  std::vector<std::string> words;
  if (options.debug) words.emplace_back("--debug");
  if (options.line_info) words.emplace_back("--lineinfo");
  if (options.fast_math) words.emplace_back("--fast-math");
  if (options.max_registers) words.push_back(fmt::format("--max-registers={}", *options.max_registers));
  for (const std::string& define : options.defines) words.push_back("-D" + define);
  return words;
}

std::vector<fs::path> include_directories(const Source& source, const BuildOptions& options) {
  std::vector<fs::path> directories = {fs::absolute(source.name).parent_path()};
  directories.insert(directories.end(), options.include_directories.begin(), options.include_directories.end());
  for (fs::path& directory : directories) directory = fs::weakly_canonical(fs::current_path() / directory);
  return directories;
}

std::string remedy_for(std::string_view log, bool lacks_nvcc) {
  if (lacks_nvcc)
    return "Host code and the host's headers need nvcc. Install CUDA Toolkit 13 and set CUDA_HOME to its folder.";
  // What NVRTC calls the list of instances.
  if (contains(log, "__nv_name_map")) return "Each --kernel must name a kernel of the source, or an instance of one.";
  return "";
}

ptx::Module parse_ptx(std::string_view text, const std::string& name) {
  try {
    return ptx::parse(text, name);
  } catch (const ptx::ParseError& error) {
    throw Error({.code = Code::kInvalidPtx, .cause = error.what()});
  }
}

class Builder {
 public:
  explicit Builder(const BuildOptions& options)
      : options_(options), architectures_(architectures_of(options)), instances_left_(options.kernels) {
    for (std::string& word : spell_options(options)) bundle_.options.push_back(keep(std::move(word)));
    note_tool("twinwarp " TWINWARP_VERSION);
  }

  // The last CUDA source must make every instance that no earlier one could.
  void add_cuda(const Source& source, bool is_last) {
    const Unit unit{source, options_,
                    architectures_.empty() ? Architecture{kDefaultArchitecture} : *architectures_.begin(),
                    include_directories(source, options_)};
    std::vector<std::string> instances = is_last ? instances_left_ : std::vector<std::string>();
    auto [compiler, compiled] = compile(unit, instances);
    if (!is_last) {
      for (const std::string& name : instances_left_) {
        if (compiler->symbols(unit, "", {name})) instances.push_back(name);
      }
      if (!instances.empty()) std::tie(compiler, compiled) = compile(unit, instances);
    }
    for (const std::string& name : instances) std::erase(instances_left_, name);
    if (!trim(compiled.log).empty()) warn(trim(compiled.log));
    note_tool(compiler->version());

    const std::string ptx = as_ascii(with_relative_files(compiled.ptx, file_roots(unit)));
    std::vector<KernelInfo> kernels = add_module(unit.file_name(), ptx, "the PTX of " + source.name);
    for (KernelInfo& kernel : kernels) {
      // An instance goes by the name that it was asked for, which the symbol may spell otherwise.
      const auto asked = std::ranges::find(compiled.symbols, kernel.symbol);
      if (asked != compiled.symbols.end()) kernel.name = trim(instances[asked - compiled.symbols.begin()]);
    }
    resolve_types(kernels, *compiler, unit);
    for (const KernelInfo& kernel : kernels) warn_if_untyped(kernel);
    add_kernels(std::move(kernels));
  }

  void add_ptx(const Source& source) {
    add_kernels(add_module(fs::path(source.name).filename(), as_ascii(source.text), source.name));
  }

  Bundle finish() {
    for (const std::string& name : instances_left_) find_kernel(bundle_.kernels, name);
    if (bundle_.kernels.empty()) {
      throw Error({.code = Code::kInvalidSource,
                   .cause = "the sources have no kernel",
                   .remedy = "Mark a function __global__, or name a template's instance: --kernel 'scale<float>'."});
    }
    note_tool(tool_version(require_tool("ptxas")));
    return seal(bundle_);
  }

 private:
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  void note_tool(std::string version) {
    if (std::ranges::count(bundle_.tools, version) == 0) bundle_.tools.push_back(keep(std::move(version)));
  }

  void warn(std::string_view text) const {
    if (options_.on_warning) options_.on_warning(text);
  }

  void warn_if_untyped(const KernelInfo& kernel) const {
    if (kernel.parameters.empty() || !kernel.parameters.front().spelling.starts_with('.')) return;
    warn(fmt::format("cannot find the C++ types of kernel '{}', so its arguments are checked against its PTX alone",
                     kernel.name));
  }

  static std::vector<fs::path> file_roots(const Unit& unit) {
    std::vector<fs::path> roots = toolkit_include_directories();
    roots.insert(roots.end(), unit.include_directories.begin(), unit.include_directories.end());
    return roots;
  }

  // nvcc gets whatever NVRTC refuses: host code, and also what our standard headers lack.
  std::pair<const Compiler*, Compiled> compile(const Unit& unit, const std::vector<std::string>& instances) {
    Compiled compiled = nvrtc().compile(unit, instances);
    if (compiled.succeeded) return {&nvrtc(), std::move(compiled)};
    const bool has_host_code =
        std::ranges::any_of(kHostCodeSigns, [&](auto sign) { return contains(compiled.log, sign); });
    if (!nvcc_) nvcc_ = find_nvcc();
    if (nvcc_) {
      Compiled second = nvcc_->compile(unit, instances);
      if (second.succeeded) return {nvcc_.get(), std::move(second)};
      if (has_host_code) compiled = std::move(second);
    }
    throw Error({.code = Code::kInvalidSource,
                 .cause = fmt::format("cannot compile '{}':\n{}", unit.source.name, trim(compiled.log)),
                 .remedy = remedy_for(compiled.log, has_host_code && !nvcc_)});
  }

  // Gives the module's kernels. Messages call the PTX `label`.
  std::vector<KernelInfo> add_module(std::string name, const std::string& ptx, const std::string& label) {
    const ptx::Module parsed = parse_ptx(ptx, label);
    const Architecture target = Architecture::of_ptx(ptx).value_or(Architecture{parsed.architecture});
    ModuleInfo module{.name = keep(std::move(name)), .ptx = keep(ptx), .ptx_architecture = keep(target.name())};
    const std::set by_default = {target.specific() ? target : std::max(target, Architecture{kDefaultArchitecture})};
    for (const Architecture& architecture : architectures_.empty() ? by_default : architectures_) {
      module.cubins.push_back(
          {keep(architecture.name()), bytes_of(keep(assemble(ptx, label, architecture, options_)))});
    }

    const std::size_t index = bundle_.modules.size();
    bundle_.modules.push_back(std::move(module));
    for (const ptx::Variable& variable : parsed.variables) {
      const bool on_device = variable.space == ptx::Space::kGlobal || variable.space == ptx::Space::kConst;
      const bool compilers_own = variable.name.starts_with('$') || variable.name.starts_with("__");
      if (on_device && !compilers_own)
        bundle_.variables.push_back({demangle(variable.name).name, variable.name, index});
    }
    std::vector<KernelInfo> kernels;
    for (const ptx::Function& function : parsed.functions) {
      if (function.is_kernel && function.is_defined) kernels.emplace_back(describe_kernel(function)).module = index;
    }
    return kernels;
  }

  // As in a link, a template's instance may be in several sources, and anything else in one.
  void add_kernels(std::vector<KernelInfo> kernels) {
    for (KernelInfo& kernel : kernels) {
      const auto earlier = std::ranges::find(bundle_.kernels, kernel.symbol, &KernelInfo::symbol);
      if (earlier == bundle_.kernels.end()) {
        bundle_.kernels.push_back(std::move(kernel));
      } else if (!kernel.name.ends_with('>')) {
        throw Error({.code = Code::kInvalidSource,
                     .cause = fmt::format("kernel '{}' is defined in both '{}' and '{}'", kernel.name,
                                          bundle_.modules[earlier->module].name, bundle_.modules[kernel.module].name),
                     .remedy = "Rename one, or build two bundles."});
      }
    }
  }

  const BuildOptions& options_;
  std::set<Architecture> architectures_;
  std::vector<std::string> instances_left_;
  std::unique_ptr<Compiler> nvcc_;
  std::deque<std::string> texts_;  // What the views in `bundle_` refer to.
  BundleState bundle_;
};

}  // namespace
}  // namespace internal

Bundle build(const std::vector<Source>& sources, const BuildOptions& options) {
  using internal::Language;
  const auto is_cuda = [](const Source& source) { return internal::language_of(source) == Language::kCuda; };
  auto cuda_left = std::ranges::count_if(sources, is_cuda);
  try {
    internal::Builder builder(options);
    for (const Source& source : sources) {
      if (is_cuda(source)) {
        builder.add_cuda(internal::normalized(source), --cuda_left == 0);
      } else {
        builder.add_ptx(internal::normalized(source));
      }
    }
    return builder.finish();
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error({.code = Code::kOperatingSystem, .cause = error.what()});
  }
}

}  // namespace twinwarp
