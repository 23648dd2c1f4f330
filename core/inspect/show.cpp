#include <fmt/format.h>

#include "core/compile/source.h"
#include "core/plugins/plugins.h"
#include "core/system/process.h"
#include "core/toolkit/toolkit.h"
#include "ptx/parser/header.h"
#include "support/text.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal::inspect {
namespace {

std::string show_nvvm(const ModuleInfo& module) {
  std::string text;
  for (const auto& [name, bytes] : module.inputs) {
    const Source source{std::string(name), std::string(text_of(bytes))};
    if (compile::language_of(source) != compile::Language::kNvvm) continue;
    text += compile::binary_language_of(source.text) ? fmt::format("; {} is bitcode, which llvm-dis can show\n", name)
                                                     : fmt::format("; {}\n{}", name, source.text);
  }
  return text;
}

std::string show_llvm(const ModuleInfo& module) {
  const ptx::Architecture target = ptx::parse_architecture(module.ptx_architecture).value_or(ptx::Architecture{});
  return plugins::plugin_for(Backend::kSim)
      .show_code({.name = std::string(module.name),
                  .forms = {{backend::Form::Kind::kPtx, target.number, target.specific(), bytes_of(module.ptx)}}});
}

std::string disassemble(const ModuleInfo& module, const char* flag) {
  std::string text;
  for (const auto& [architecture, bytes] : module.cubins) {
    const system::TemporaryDirectory folder;
    folder.add("module.cubin", text_of(bytes));
    const system::ProcessResult finished =
        system::run_program(toolkit::require_disassembler(), {flag, "module.cubin"}, folder);
    if (!finished.succeeded) {
      throw Error({.code = Code::kInvalidImage,
                   .cause = fmt::format("nvdisasm cannot read the {} cubin of '{}':\n{}", architecture, module.name,
                                        trim(finished.output)),
                   .remedy = "Use the nvdisasm of CUDA 13 or later."});
    }
    text += fmt::format("// {} for {}\n{}", replace_all(module.name, "\n", " "), architecture, finished.output);
  }
  return text;
}

// In the order of View.
constexpr std::string (*kViews[])(const ModuleInfo&) = {
    show_nvvm,
    [](const ModuleInfo& module) { return std::string(module.ptx); },
    show_llvm,
    [](const ModuleInfo& module) { return std::string(module.link_log); },
    [](const ModuleInfo& module) { return disassemble(module, "--print-line-info"); },
    [](const ModuleInfo& module) { return disassemble(module, "--output-control-flow-graph"); },
};

}  // namespace

}  // namespace twinwarp::internal::inspect

namespace twinwarp {

std::string Bundle::show(View view) const {
  std::string text;
  for (const ModuleInfo& module : modules()) text += internal::inspect::kViews[static_cast<std::size_t>(view)](module);
  if (view != View::kNvvm || !text.empty()) return text;
  throw Error({.code = Code::kNotFound,
               .cause = "the bundle has no NVVM IR, since none of its inputs was NVVM IR",
               .remedy = "CUDA 13's compilers do not emit NVVM IR. Look at the PTX, or at the simulator's LLVM IR."});
}

}  // namespace twinwarp
