#include "twinwarp/build.h"

#include <fmt/format.h>

#include <deque>
#include <set>

#include "core/binary/cubin.h"
#include "core/builder/compile_sources.h"
#include "core/builder/older_gpus.h"
#include "core/bundle/format.h"
#include "core/bundle/library.h"
#include "core/bundle/lookup.h"
#include "core/compile/compiler.h"
#include "core/compile/source.h"
#include "core/link/link.h"
#include "core/symbols/demangle.h"
#include "core/system/elf_file.h"
#include "ptx/parser/header.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::builder {
namespace {

constexpr int kDefaultArchitecture = 90;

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
        oldest_(oldest_of(architectures_, sources)) {
    for (std::string& word : spell_options(options)) bundle_.options.push_back(keep(std::move(word)));
    for (std::string& name : bundle::callback_names(options)) bundle_.callbacks.push_back(keep(std::move(name)));
    bundle_.extensions.assign(options.extensions.begin(), options.extensions.end());
    bundle_.error_messages = options.error_messages;
    note_tool("twinwarp " TWINWARP_VERSION);
  }

  Bundle build() {
    std::optional<OlderGpus> older_gpus;
    if (wants_older_gpus()) older_gpus.emplace(sources_, options_);
    CompiledSources compiled = compile_sources(sources_, options_, {oldest_});
    for (const std::string& tool : compiled.tools) note_tool(tool);
    link::LinkedModule linked =
        link::link_pieces(std::move(compiled.pieces), oldest_, architectures_, options_, link::Choices::kSettled);
    const std::vector<std::string> older_ptx = older_gpus && !linked.kernels.empty()
                                                   ? older_gpus->add_to(linked, compiled.used_nvcc)
                                                   : std::vector<std::string>();
    for (const std::string& tool : linked.tools) note_tool(tool);
    add_kernels(linked.kernels, compiled);
    add_module(linked, older_ptx);
    return bundle::encode_bundle(bundle_);
  }

 private:
  // A PTX file has only its own target.
  bool wants_older_gpus() const {
    const auto is_ptx = [](const Source& source) { return compile::language_of(source) == compile::Language::kPtx; };
    return architectures_.empty() && oldest_ == ptx::Architecture{kDefaultArchitecture} &&
           !std::ranges::all_of(sources_, is_ptx);
  }

  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  void note_tool(std::string version) {
    if (std::ranges::count(bundle_.tools, version) == 0) bundle_.tools.push_back(keep(std::move(version)));
  }

  void warn(std::string_view text) const {
    if (options_.on_warning) options_.on_warning(text);
  }

  void add_kernels(const std::vector<KernelInfo>& kernels, const CompiledSources& compiled) {
    for (KernelInfo kernel : kernels) {
      const auto typed = std::ranges::find(compiled.typed_kernels, kernel.symbol, &KernelInfo::symbol);
      if (typed != compiled.typed_kernels.end()) {
        kernel.name = typed->name;
        kernel.parameters = typed->parameters;
      }
      if (kernel.gpu_only) warn(fmt::format("kernel '{}' runs only on a GPU: {}", kernel.name, *kernel.gpu_only));
      bundle_.kernels.push_back(std::move(kernel));
    }
    for (const std::string& name : compiled.instances_left) bundle::find_kernel(bundle_.kernels, name);
    if (bundle_.kernels.empty()) {
      throw Error({.code = Code::kInvalidSource,
                   .cause = "the sources have no kernel",
                   .remedy = "Mark a function __global__, or name a template's instance in `kernels`, or as --kernel "
                             "'scale<float>'."});
    }
  }

  void add_module(const link::LinkedModule& linked, const std::vector<std::string>& older_ptx) {
    ModuleInfo module{.name = keep(file_name(sources_.front())),
                      .ptx = linked.ptx,
                      .ptx_architecture = keep(ptx::read_header(linked.ptx).target.value_or(oldest_).name()),
                      .debug = options_.debug,
                      .link_log = linked.log};
    for (const std::string& text : older_ptx)
      module.older_ptx.push_back({keep(ptx::read_header(text).target.value().name()), text});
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
