#include "core/link/link.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/binary/cubin.h"
#include "core/compile/compiler.h"
#include "core/debug/device_runtime.h"
#include "core/link/jit_link.h"
#include "core/link/resolve.h"
#include "core/signature/signature.h"
#include "core/symbols/demangle.h"
#include "core/system/descriptor.h"
#include "core/toolkit/toolkit.h"
#include "ptx/analysis/facts.h"
#include "ptx/parser/header.h"
#include "ptx/parser/optimization.h"
#include "ptx/ptxas/contraction.h"
#include "ptx/ptxas/unlocks.h"

namespace twinwarp::internal::link {
namespace {

// The driver supplies these, and the simulator has its own.
constexpr std::string_view kSystemCalls[] = {"vprintf", "malloc", "free", "__assertfail"};

bool is_in_device_runtime(std::string_view symbol) {
  return !is_system_call(symbol) && (symbol.starts_with("cuda") || symbol.starts_with("__cuda"));
}

// A cubin also runs on later devices of the same major version.
const std::string& cubin_for(const Piece& piece, const ptx::Architecture& architecture) {
  const auto newest = std::make_reverse_iterator(piece.cubins.upper_bound(architecture.number));
  if (newest != piece.cubins.rend() && newest->first / 10 == architecture.number / 10) return newest->second;
  throw Error({.code = Code::kNoBinaryForGpu,
               .cause = fmt::format("'{}' has no code for {}", piece.name, architecture.name()),
               .remedy = fmt::format("Build for sm_{}, or compile it again with PTX.", piece.cubins.begin()->first)});
}

class Linker {
 public:
  Linker(std::vector<Piece> pieces, const ptx::Architecture& oldest, const BuildOptions& options, Choices choices)
      : oldest_(oldest), options_(options), choices_(choices) {
    for (Piece& piece : resolve(std::move(pieces), oldest, options, module_.log)) {
      if (piece.cubins.empty()) {
        add_portable(std::move(piece));
      } else {
        native_.push_back(std::move(piece));
      }
    }
  }

  LinkedModule link(std::set<ptx::Architecture> architectures, Cubins cubins) {
    prefer_portable_definitions();
    link_ptx();
    for (const Piece& piece : native_) describe_native(piece);
    if (module_.kernels.empty()) return std::move(module_);
    const ptx::Architecture target = ptx::read_header(module_.ptx).target.value_or(oldest_);
    if (architectures.empty()) architectures.insert(target.specific() ? target : std::max(target, oldest_));
    const bool is_ptx_enough = native_.empty() && !needs_device_runtime_ && !options_.max_registers;
    for (const ptx::Architecture& architecture : architectures) {
      if (cubins == Cubins::kOnlyIfNeeded && is_ptx_enough) {
        compile::validate(module_.ptx, portable_[0].name, architecture);
      } else {
        note_resources(architecture, module_.cubins[architecture] = make_cubin(architecture));
      }
    }
    return std::move(module_);
  }

 private:
  void add_portable(Piece piece) {
    if (options_.debug)
      piece.ptx = ptx::with_optimization(debug::add_debug_runtime(std::move(piece.ptx)), ptx::kUnoptimized);
    // ptxas will not get the options that an input was first compiled with.
    if (choices_ == Choices::kSettled || ptx::has_optimization_record(piece.ptx))
      piece.ptx = ptx::with_explicit_contraction(piece.ptx);
    if (choices_ == Choices::kSettled) piece.ptx = ptx::with_unlocks_kept_in_place(piece.ptx);
    if (options_.debug) piece.ptx = ptx::with_optimization(piece.ptx, ptx::kUnoptimized);
    if (const auto& bounds = options_.launch_bounds) {
      std::string directives = fmt::format(".maxntid {}, 1, 1\n", bounds->max_threads_per_block);
      if (bounds->min_blocks_per_multiprocessor != 0)
        directives += fmt::format(".minnctapersm {}\n", bounds->min_blocks_per_multiprocessor);
      piece.ptx = ptx::with_default_bounds(piece.ptx, directives);
    }
    texts_.push_back(std::move(piece.ptx));
    portable_.push_back(std::move(piece));
  }

  // Given weak definitions in PTX and in a cubin, NVIDIA's linker might keep either. The simulator has only the PTX
  // one.
  void prefer_portable_definitions() {
    std::set<std::string> contested;
    for (const Piece& piece : native_) contested.insert(piece.interface.weak.begin(), piece.interface.weak.end());
    for (const auto* pieces : {&native_, &portable_}) {
      for (const Piece& piece : *pieces)
        std::erase_if(contested, [&](auto& each) { return piece.interface.strong.contains(each); });
    }
    for (std::size_t index = 0; index < texts_.size() && !contested.empty(); ++index) {
      texts_[index] = ptx::with_strong(texts_[index], contested);
      std::erase_if(contested, [&](auto& each) { return portable_[index].interface.weak.contains(each); });
    }
  }

  // Maps each symbol whose only or strong definition is in a cubin to that cubin's name.
  std::map<std::string, std::string> native_symbols() const {
    std::map<std::string, std::string> owners;
    for (const Piece& piece : native_) {
      for (const std::string& symbol : piece.interface.strong) owners.insert_or_assign(symbol, piece.name);
      for (const std::string& symbol : piece.interface.weak) {
        if (std::ranges::none_of(portable_, [&](const Piece& other) { return other.interface.defines(symbol); }))
          owners.emplace(symbol, piece.name);
      }
    }
    return owners;
  }

  void link_ptx() {
    if (texts_.empty()) {
      module_.ptx = fmt::format(".version 9.0\n.target {}\n.address_size 64\n", oldest_.name());
      return;
    }
    const auto owners = native_symbols();
    std::set<std::string> absent;
    for (const auto& [symbol, owner] : owners) absent.insert(symbol);
    ptx::rename_apart(texts_, absent);
    const ptx::Linked whole = ptx::link(texts_, {});
    for (const auto& [symbol, user] : whole.needed) {
      if (!absent.contains(symbol)) require_supplied(symbol, portable_[user].name);
    }
    module_.ptx = texts_.size() == 1 ? texts_[0] : whole.text;
    describe_portable(parse_ptx(module_.ptx, "the linked PTX"));
    if (native_.empty()) return;

    ptx::Linked portable = ptx::link(texts_, absent);
    module_.ptx = std::move(portable.text);
    for (KernelInfo& kernel : module_.kernels) {
      if (const auto cause = portable.left_out.find(kernel.symbol); cause != portable.left_out.end())
        kernel.gpu_only = no_portable_code(cause->second, owners.at(cause->second));
    }
  }

  static std::string no_portable_code(const std::string& symbol, std::string_view owner) {
    return fmt::format("'{}' is in '{}', which has no PTX", symbols::demangled_signature(symbol), owner);
  }

  void require_supplied(const std::string& symbol, std::string_view user) {
    needs_device_runtime_ |= is_in_device_runtime(symbol);
    if (is_supplied_at_load(symbol)) return;
    throw Error(
        {.code = Code::kNotFound,
         .cause = fmt::format("'{}' uses '{}', which no input defines", user, symbols::demangled_signature(symbol)),
         .remedy = "Add the input that defines it. Both must agree on `extern \"C\"`, and an object or a cubin "
                   "must be compiled with `-rdc=true`."});
  }

  void describe_portable(const ptx::Module& parsed) {
    for (const ptx::Variable& variable : parsed.variables) {
      if (variable.space == ptx::Space::kGlobal || variable.space == ptx::Space::kConst)
        module_.variables.insert(variable.name);
    }
    for (const ptx::Function& function : parsed.functions) {
      if (function.is_kernel && function.is_defined)
        module_.kernels.emplace_back(signature::describe_kernel(function)).cooperative =
            ptx::syncs_grid(parsed, function);
    }
  }

  void describe_native(const Piece& piece) {
    const binary::CubinFile cubin(piece.cubins.begin()->second, piece.name);
    if (!cubin.relocatable() && native_.size() + portable_.size() > 1) {
      throw Error(
          {.code = Code::kInvalidImage,
           .cause = fmt::format("'{}' is not a relocatable cubin, so it cannot be linked with other code", piece.name),
           .remedy = "Compile it with `nvcc -rdc=true`, or give it a bundle of its own."});
    }
    needs_device_runtime_ |= std::ranges::any_of(piece.interface.needed, is_in_device_runtime);
    for (std::string& symbol : cubin.variables()) module_.variables.insert(std::move(symbol));
    for (KernelInfo& kernel : cubin.kernels()) {
      if (std::ranges::count(module_.kernels, kernel.symbol, &KernelInfo::symbol) != 0) continue;
      kernel.gpu_only = no_portable_code(kernel.symbol, piece.name);
      module_.kernels.push_back(std::move(kernel));
    }
  }

  std::string make_cubin(const ptx::Architecture& architecture) {
    if (native_.empty() && texts_.size() == 1 && !needs_device_runtime_) {
      module_.tools.insert(toolkit::tool_version(toolkit::require_tool("ptxas")));
      return take("ptxas", architecture, compile::assemble(texts_[0], portable_[0].name, architecture, options_));
    }
    std::vector<JitInput> inputs;
    inputs.reserve(texts_.size() + native_.size());
    for (std::size_t index = 0; index < texts_.size(); ++index)
      inputs.push_back({portable_[index].name, texts_[index]});
    for (const Piece& piece : native_) {
      const std::string& cubin = cubin_for(piece, architecture);
      if (!binary::CubinFile(cubin, piece.name).relocatable()) return cubin;
      inputs.push_back({piece.name, cubin});
    }
    const std::string device_runtime = needs_device_runtime_ ? system::read_file(device_runtime_path()) : "";
    if (needs_device_runtime_) inputs.push_back({"libcudadevrt.a", device_runtime});
    module_.tools.insert(jit_link_version());
    return take(needs_device_runtime_ ? "nvJitLink, with libcudadevrt.a" : "nvJitLink", architecture,
                link_to_cubin(inputs, architecture, options_));
  }

  std::string take(std::string_view tool, const ptx::Architecture& architecture, compile::ToolOutput output) {
    module_.log += fmt::format("{}: {}\n", architecture.name(), tool);
    if (!output.log.empty()) {
      module_.log += output.log + '\n';
      if (options_.on_warning) options_.on_warning(output.log);
    }
    return std::move(output.code);
  }

  void note_resources(const ptx::Architecture& architecture, std::string_view cubin) {
    const auto resources = binary::CubinFile(cubin, "the linked cubin").resources();
    for (KernelInfo& kernel : module_.kernels) {
      const auto found = resources.find(kernel.symbol);
      if (found == resources.end()) {
        throw Error({.code = Code::kNoBinaryForGpu,
                     .cause = fmt::format("the code for {} lacks kernel '{}'", architecture.name(), kernel.name),
                     .remedy = "Compile its source again for that architecture, or with PTX."});
      }
      const ResourceUse& use = kernel.resources[architecture.name()] = found->second;
      module_.log += fmt::format("  {}: {}\n", kernel.name, to_string(use));
    }
  }

  ptx::Architecture oldest_;
  const BuildOptions& options_;
  Choices choices_;
  std::vector<Piece> portable_, native_;
  std::vector<std::string> texts_;  // The PTX of `portable_`.
  bool needs_device_runtime_ = false;
  LinkedModule module_;
};

}  // namespace

bool is_system_call(std::string_view symbol) {
  return std::ranges::count(kSystemCalls, symbol) != 0 || symbol.starts_with("__cuda_syscall");
}

bool is_supplied_at_load(std::string_view symbol) { return is_system_call(symbol) || is_in_device_runtime(symbol); }

LinkedModule link_pieces(std::vector<Piece> pieces, const ptx::Architecture& oldest,
                         std::set<ptx::Architecture> architectures, const BuildOptions& options, Choices choices,
                         Cubins cubins) {
  const bool has_lto_ir = std::ranges::any_of(pieces, [](const Piece& piece) { return !piece.lto_ir.empty(); });
  LinkedModule module = Linker(std::move(pieces), oldest, options, choices).link(std::move(architectures), cubins);
  if (has_lto_ir) module.tools.insert(jit_link_version());
  return module;
}

}  // namespace twinwarp::internal::link
