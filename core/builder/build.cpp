#include "twinwarp/build.h"

#include <fmt/format.h>

#include <deque>
#include <set>

#include "core/binary/cubin.h"
#include "core/builder/resolve_types.h"
#include "core/bundle/format.h"
#include "core/bundle/library.h"
#include "core/bundle/lookup.h"
#include "core/compile/compiler.h"
#include "core/compile/source.h"
#include "core/link/link.h"
#include "core/signature/signature.h"
#include "core/symbols/demangle.h"
#include "core/system/elf_file.h"
#include "core/toolkit/toolkit.h"
#include "ptx/parser/header.h"
#include "support/text.h"

namespace twinwarp::internal::builder {
namespace fs = std::filesystem;
namespace {

constexpr int kDefaultArchitecture = 90;

// NVRTC's diagnostics for a source that only nvcc can compile.
constexpr std::string_view kHostCodeSigns[] = {"JIT mode", "cannot open source file", "could not open source file"};

// nvcc's diagnostic for a kernel that launches another.
constexpr std::string_view kNeedsLinkingSign = "separate compilation";

std::set<ptx::Architecture> architectures_of(const BuildOptions& options) {
  std::set<ptx::Architecture> architectures;
  for (const std::string& name : options.architectures) {
    const auto architecture = ptx::parse_architecture(name);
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
  std::ranges::move(compile::math_part_flags(options), std::back_inserter(words));
  if (options.lto) words.emplace_back("--lto");
  if (const auto& bounds = options.launch_bounds)
    words.push_back(
        fmt::format("--launch-bounds={},{}", bounds->max_threads_per_block, bounds->min_blocks_per_multiprocessor));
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
  // NVRTC's name for the list of instances.
  if (contains(log, "__nv_name_map"))
    return "Each --kernel, or each of `kernels`, must name a kernel of the source, or an instance of one.";
  return "";
}

// Without requested architectures, an input cubin decides, since it links with no other.
ptx::Architecture oldest_of(const std::set<ptx::Architecture>& architectures, const std::vector<Source>& sources) {
  if (!architectures.empty()) return *architectures.begin();
  for (const Source& source : sources) {
    if (compile::language_of(source) != compile::Language::kElf) continue;
    const Elf64_Ehdr header = system::ElfFile(source.text, source.name).header();
    if (header.e_machine == EM_CUDA) return {binary::architecture_of_cubin(header)};
  }
  // An H100 would run an object's sm_90a code, where it has some.
  const ptx::Architecture specific{kDefaultArchitecture, 'a'};
  for (const Source& source : sources) {
    if (!compile::binary_language_of(source.text) || compile::language_of(source) == compile::Language::kNvvm) continue;
    for (const link::Piece& piece : link::unpack(source, specific)) {
      if (ptx::read_header(piece.ptx).target == specific) return specific;
    }
  }
  return {kDefaultArchitecture};
}

void require_valid_bounds(const BuildOptions& options) {
  constexpr std::uint32_t kMaxThreads = 1024;
  if (!options.launch_bounds) return;
  const std::uint32_t threads = options.launch_bounds->max_threads_per_block;
  if (threads != 0 && threads <= kMaxThreads) return;
  throw Error({.code = Code::kInvalidValue,
               .cause = fmt::format("a launch bound of {} threads is not from 1 to {}", threads, kMaxThreads)});
}

// Normalises the text inputs. A library's source that was also passed directly is used once.
std::vector<Source> inputs_of(std::vector<Source> sources, const BuildOptions& options) {
  for (Source& source : bundle::linked_libraries(options).sources()) {
    if (std::ranges::count(sources, source) == 0) sources.push_back(std::move(source));
  }
  for (Source& source : sources) {
    compile::language_of(source);
    if (!compile::binary_language_of(source.text)) source = compile::normalized(source);
  }
  return sources;
}

class Builder {
 public:
  Builder(const std::vector<Source>& sources, const BuildOptions& options)
      : sources_(sources),
        options_(options),
        architectures_(architectures_of(options)),
        oldest_(oldest_of(architectures_, sources)),
        instances_left_(options.kernels) {
    for (std::string& word : spell_options(options)) bundle_.options.push_back(keep(std::move(word)));
    for (std::string& name : bundle::callback_names(options)) bundle_.callbacks.push_back(keep(std::move(name)));
    bundle_.extensions.assign(options.extensions.begin(), options.extensions.end());
    bundle_.error_messages = options.error_messages;
    note_tool("twinwarp " TWINWARP_VERSION);
  }

  Bundle build() {
    auto cuda_left = std::ranges::count(sources_, compile::Language::kCuda, compile::language_of);
    for (const Source& source : sources_) {
      const compile::Language language = compile::language_of(source);
      if (language == compile::Language::kCuda) {
        add_cuda(source, --cuda_left == 0);
      } else if (language == compile::Language::kPtx) {
        pieces_.push_back(link::ptx_piece(file_name(source), source.text, source.name));
      } else if (language == compile::Language::kNvvm) {
        add_nvvm(source);
      } else {
        std::ranges::move(link::unpack(source, oldest_), std::back_inserter(pieces_));
      }
    }
    const link::LinkedModule linked =
        link::link_pieces(std::move(pieces_), oldest_, architectures_, options_, link::Contraction::kExplicit);
    for (const std::string& tool : linked.tools) note_tool(tool);
    add_kernels(linked.kernels);
    add_module(linked);
    return bundle::encode_bundle(bundle_);
  }

 private:
  static std::string file_name(const Source& source) { return fs::path(source.name).filename(); }

  // The last CUDA source must instantiate every template that no earlier one could.
  void add_cuda(const Source& source, bool is_last) {
    compile::Unit unit{source, options_, oldest_, include_directories(source, options_),
                       sources_.size() > 1 ? compile::Unit::Form::kRelocatable : compile::Unit::Form::kWholeProgram};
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

    const std::string label = "the PTX of " + source.name;
    link::Piece& piece = pieces_.emplace_back(
        link::ptx_piece(unit.file_name(), compile::with_relative_files(compiled.code, file_roots(unit)), label));
    std::vector<KernelInfo> kernels;
    for (const ptx::Function& function : link::parse_ptx(piece.ptx, label).functions) {
      if (!function.is_kernel || !function.is_defined) continue;
      KernelInfo& kernel = kernels.emplace_back(signature::describe_kernel(function));
      // An instance keeps the requested name, which its symbol may spell differently.
      const auto asked = std::ranges::find(compiled.symbols, kernel.symbol);
      if (asked != compiled.symbols.end()) kernel.name = trim(instances[asked - compiled.symbols.begin()]);
    }
    resolve_types(kernels, *compiler, unit);
    for (const KernelInfo& kernel : kernels) warn_if_untyped(kernel);
    std::ranges::move(kernels, std::back_inserter(typed_kernels_));

    if (!optimizes_across()) return;
    unit.form = compile::Unit::Form::kLtoIr;
    piece.lto_ir = compile(unit, instances).second.code;
  }

  void add_nvvm(const Source& source) {
    compile::Unit unit{.source = source, .options = options_, .architecture = oldest_};
    link::Piece& piece = pieces_.emplace_back(
        link::ptx_piece(unit.file_name(), compile::compile_nvvm(unit), "the PTX of " + source.name));
    note_tool(compile::nvvm_version());
    unit.form = compile::Unit::Form::kLtoIr;
    if (optimizes_across()) piece.lto_ir = compile::compile_nvvm(unit);
  }

  // A lone source is optimised as a whole anyway.
  bool optimizes_across() const { return compile::uses_lto(options_) && sources_.size() > 1; }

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

  static std::vector<fs::path> file_roots(const compile::Unit& unit) {
    std::vector<fs::path> roots = toolkit::toolkit_include_directories();
    roots.insert(roots.end(), unit.include_directories.begin(), unit.include_directories.end());
    return roots;
  }

  // Falls back to nvcc for what NVRTC rejects: host code, and headers that our standard headers lack.
  std::pair<const compile::Compiler*, compile::Compiled> compile(compile::Unit& unit,
                                                                 const std::vector<std::string>& instances) {
    compile::Compiled compiled = compile::nvrtc().compile(unit, instances);
    if (compiled.succeeded) return {&compile::nvrtc(), std::move(compiled)};
    const bool has_host_code =
        std::ranges::any_of(kHostCodeSigns, [&](auto sign) { return contains(compiled.log, sign); });
    if (!nvcc_) nvcc_ = compile::find_nvcc();
    if (nvcc_) {
      compile::Compiled second = nvcc_->compile(unit, instances);
      if (second.succeeded) return {nvcc_.get(), std::move(second)};
      if (unit.form == compile::Unit::Form::kWholeProgram && contains(second.log, kNeedsLinkingSign)) {
        unit.form = compile::Unit::Form::kRelocatable;
        return compile(unit, instances);
      }
      if (has_host_code) compiled = std::move(second);
    }
    throw Error({.code = Code::kInvalidSource,
                 .cause = fmt::format("cannot compile '{}':\n{}", unit.source.name, trim(compiled.log)),
                 .remedy = remedy_for(compiled.log, has_host_code && !nvcc_)});
  }

  void add_kernels(const std::vector<KernelInfo>& kernels) {
    for (KernelInfo kernel : kernels) {
      const auto typed = std::ranges::find(typed_kernels_, kernel.symbol, &KernelInfo::symbol);
      if (typed != typed_kernels_.end()) {
        kernel.name = typed->name;
        kernel.parameters = typed->parameters;
      }
      if (kernel.gpu_only) warn(fmt::format("kernel '{}' runs only on a GPU: {}", kernel.name, *kernel.gpu_only));
      bundle_.kernels.push_back(std::move(kernel));
    }
    for (const std::string& name : instances_left_) bundle::find_kernel(bundle_.kernels, name);
    if (bundle_.kernels.empty()) {
      throw Error({.code = Code::kInvalidSource,
                   .cause = "the sources have no kernel",
                   .remedy = "Mark a function __global__, or name a template's instance in `kernels`, or as --kernel "
                             "'scale<float>'."});
    }
  }

  void add_module(const link::LinkedModule& linked) {
    ModuleInfo module{.name = keep(file_name(sources_.front())),
                      .ptx = linked.ptx,
                      .ptx_architecture = keep(ptx::read_header(linked.ptx).target.value_or(oldest_).name()),
                      .debug = options_.debug,
                      .link_log = linked.log};
    for (const auto& [architecture, cubin] : linked.cubins)
      module.cubins.push_back({keep(architecture.name()), bytes_of(cubin)});
    for (const Source& source : sources_) {
      const compile::Language language = compile::language_of(source);
      if (sources_.size() > 1 || (language != compile::Language::kCuda && language != compile::Language::kPtx))
        module.inputs.push_back({keep(file_name(source)), bytes_of(source.text)});
    }
    bundle_.modules.push_back(std::move(module));
    for (const std::string& symbol : linked.variables) {
      const bool compilers_own = symbol.starts_with('$') || symbol.starts_with("__");
      if (!compilers_own) bundle_.variables.push_back({symbols::demangled_name(symbol), symbol});
    }
  }

  const std::vector<Source>& sources_;
  const BuildOptions& options_;
  std::set<ptx::Architecture> architectures_;
  ptx::Architecture oldest_;
  std::vector<link::Piece> pieces_;
  std::vector<KernelInfo> typed_kernels_;  // With the types from their C++ source.
  std::vector<std::string> instances_left_;
  std::unique_ptr<compile::Compiler> nvcc_;
  std::deque<std::string> texts_;  // Owns the strings that the views in `bundle_` refer to.
  bundle::BundleState bundle_;
};

}  // namespace

}  // namespace twinwarp::internal::builder

namespace twinwarp {

Bundle build(const std::vector<Source>& sources, const BuildOptions& options) {
  internal::builder::require_valid_bounds(options);
  try {
    const std::vector<Source> inputs = internal::builder::inputs_of(sources, options);
    return internal::builder::Builder(inputs, options).build();
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error({.code = Code::kOperatingSystem, .cause = error.what()});
  }
}

}  // namespace twinwarp
