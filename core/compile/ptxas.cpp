// nvJitLink could produce the cubin too, but it compiles relocatable code, which differs from nvcc's.
#include <fmt/format.h>

#include "core/compile/compiler.h"
#include "core/system/process.h"
#include "core/toolkit/toolkit.h"
#include "support/text.h"

namespace twinwarp::internal::compile {

ToolOutput assemble(std::string_view ptx, std::string_view name, const ptx::Architecture& architecture,
                    const BuildOptions& options) {
  const system::TemporaryDirectory folder;
  folder.add("module.ptx", ptx);
  std::vector<std::string> arguments = {"module.ptx", "--output-file=module.cubin",
                                        "--gpu-name=" + architecture.name()};
  if (options.debug)
    arguments.insert(arguments.end(), {"--device-debug", "--dont-merge-basicblocks", "--return-at-end"});
  if (options.line_info && !options.debug) arguments.emplace_back("--generate-line-info");
  if (options.max_registers) arguments.push_back(fmt::format("--maxrregcount={}", *options.max_registers));

  const system::ProcessResult finished =
      system::run_program(toolkit::require_tool("ptxas"), std::move(arguments), folder);
  const std::string log = replace_all(trim(finished.output), "module.ptx", name);
  if (!finished.succeeded) {
    throw Error({.code = Code::kInvalidPtx,
                 .cause = fmt::format("cannot assemble the PTX of {} for {}:\n{}", name, architecture.name(), log)});
  }
  return {system::read_file(folder.path() / "module.cubin"), log};
}

}  // namespace twinwarp::internal::compile
