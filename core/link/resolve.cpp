#include "core/link/resolve.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/compile/compiler.h"
#include "core/link/jit_link.h"
#include "core/symbols/demangle.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::link {
namespace {

using Symbols = std::set<std::string>;

Symbols unresolved(const std::vector<Piece>& pieces) {
  Symbols symbols;
  for (const Piece& piece : pieces) symbols.insert(piece.interface.needed.begin(), piece.interface.needed.end());
  for (const Piece& piece : pieces)
    std::erase_if(symbols, [&](const std::string& symbol) { return piece.interface.defines(symbol); });
  return symbols;
}

void require_single_definitions(const std::vector<Piece>& pieces) {
  std::map<std::string_view, std::string_view> owners;
  for (const Piece& piece : pieces) {
    for (const std::string& symbol : piece.interface.strong) {
      const auto [owner, added] = owners.emplace(symbol, piece.name);
      if (added) continue;
      throw Error({.code = Code::kInvalidSource,
                   .cause = fmt::format("'{}' is defined in both '{}' and '{}'", symbols::demangled_signature(symbol),
                                        owner->second, piece.name),
                   .remedy = "Remove or rename one, or make it `static` or `inline`."});
    }
  }
}

// Moves the first member that defines one of `symbols`, if there is one.
bool take_member(std::vector<Piece>& members, const Symbols& symbols, std::vector<Piece>& pieces) {
  const auto member = std::ranges::find_if(members, [&](const Piece& piece) {
    return std::ranges::any_of(symbols, [&](const std::string& symbol) { return piece.interface.defines(symbol); });
  });
  if (member == members.end()) return false;
  pieces.push_back(std::move(*member));
  members.erase(member);
  return true;
}

// LTO drops a function that only PTX or a cubin calls. A variable that holds its address keeps it, whatever its type.
std::string keep_alive_module(const Symbols& functions, const ptx::Architecture& oldest, const BuildOptions& options) {
  std::string declarations;
  std::string addresses;
  for (const std::string& function : functions) {
    declarations += fmt::format("declare void @\"{}\"()\n", function);
    addresses += fmt::format("{}void ()* @\"{}\"", addresses.empty() ? "" : ", ", function);
  }
  const Source source{"kept functions", fmt::format(R"(target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
{0}
@__twinwarp_kept = addrspace(1) global [{1} x void ()*] [{2}]
@llvm.used = appending global [1 x i8*] [i8* addrspacecast (i8 addrspace(1)* bitcast ([{1} x void ()*] addrspace(1)* @__twinwarp_kept to i8 addrspace(1)*) to i8*)], section "llvm.metadata"
!nvvmir.version = !{{!0}}
!0 = !{{i32 2, i32 0}}
)",
                                                    declarations, functions.size(), addresses)};
  BuildOptions plain = options;
  plain.debug = false;
  return compile::compile_nvvm(
      {.source = source, .options = plain, .architecture = oldest, .form = compile::Unit::Form::kLtoIr});
}

class Optimizer {
 public:
  Optimizer(const ptx::Architecture& oldest, const BuildOptions& options, std::vector<std::string> flags = {})
      : oldest_(oldest), options_(options), flags_(std::move(flags)) {}

  std::vector<Piece> merge(const std::vector<Piece>& pieces) {
    std::vector<Piece> rest;
    Symbols wanted;
    for (const Piece& piece : pieces) {
      if (!piece.lto_ir.empty() && (piece.ptx.empty() || compile::uses_lto(options_))) {
        inputs_.push_back({piece.name, piece.lto_ir});
      } else {
        wanted.insert(piece.interface.needed.begin(), piece.interface.needed.end());
        rest.push_back(piece);
      }
    }
    if (inputs_.empty()) return rest;
    Piece merged = optimize({});
    // The symbols that it already defines are variables. One that is still undefined when kept is defined elsewhere.
    std::erase_if(wanted, [&](const std::string& symbol) {
      return merged.interface.defines(symbol) || merged.interface.needed.contains(symbol);
    });
    std::erase_if(wanted, [&](const std::string& symbol) {
      return std::ranges::any_of(rest, [&](const Piece& piece) { return piece.interface.defines(symbol); });
    });
    while (!wanted.empty()) {
      Piece kept = optimize(wanted);
      if (std::erase_if(wanted, [&](const std::string& symbol) { return kept.interface.needed.contains(symbol); }) != 0)
        continue;
      merged = std::move(kept);
      break;
    }
    rest.insert(rest.begin(), std::move(merged));
    return rest;
  }

  const std::string& log() const { return log_; }

 private:
  Piece optimize(const Symbols& kept) {
    std::vector<std::string_view> names;
    names.reserve(inputs_.size());
    for (const JitInput& input : inputs_) names.push_back(input.name);
    const std::string name = fmt::format("{}", fmt::join(names, " + "));
    const std::string keeper = kept.empty() ? "" : keep_alive_module(kept, oldest_, options_);
    std::vector<JitInput> inputs = inputs_;
    if (!kept.empty()) inputs.push_back({"kept functions", keeper});
    const compile::ToolOutput output = link_to_ptx(inputs, oldest_, options_, flags_);
    log_ = fmt::format("optimised as LTO-IR: {}\n{}{}", name, output.log, output.log.empty() ? "" : "\n");
    return ptx_piece(name, ptx::with_visible(output.code, kept), "the PTX of " + name);
  }

  ptx::Architecture oldest_;
  const BuildOptions& options_;
  std::vector<std::string> flags_;
  std::vector<JitInput> inputs_;
  std::string log_;
};

}  // namespace

Piece optimize_across(const std::vector<Piece>& pieces, const ptx::Architecture& architecture,
                      const BuildOptions& options, std::vector<std::string> flags) {
  return Optimizer(architecture, options, std::move(flags)).merge(pieces).front();
}

std::vector<Piece> resolve(std::vector<Piece> pieces, const ptx::Architecture& oldest, const BuildOptions& options,
                           std::string& log) {
  std::vector<Piece> members;
  std::ranges::copy_if(pieces, std::back_inserter(members), &Piece::optional);
  std::erase_if(pieces, std::mem_fn(&Piece::optional));
  for (;;) {
    while (take_member(members, unresolved(pieces), pieces)) {
    }
    require_single_definitions(pieces);
    Optimizer optimizer(oldest, options);
    std::vector<Piece> merged = optimizer.merge(pieces);
    // The undefined symbols of bare LTO-IR are known only now.
    if (take_member(members, unresolved(merged), pieces)) continue;
    require_single_definitions(merged);
    for (const Piece& piece : pieces)
      log += fmt::format("input: {}{}\n", piece.name, piece.cubins.empty() ? "" : ", which has no portable code");
    for (const Piece& member : members) log += fmt::format("not needed: {}\n", member.name);
    log += optimizer.log();
    return merged;
  }
}

}  // namespace twinwarp::internal::link
