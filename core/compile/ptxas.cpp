// nvJitLink could make the cubin too, but it compiles for separate linking, which gives other code than nvcc's.
#include <fmt/format.h>

#include "core/compile/compiler.h"
#include "core/compile/toolkit.h"
#include "core/system/process.h"
#include "support/text.h"

namespace twinwarp::internal {

ToolOutput assemble(std::string_view ptx, std::string_view name, const Architecture& architecture,
                    const BuildOptions& options) {
  const TemporaryDirectory folder;
  folder.add("module.ptx", ptx);
  std::vector<std::string> arguments = {"module.ptx", "--output-file=module.cubin",
                                        "--gpu-name=" + architecture.name()};
  if (options.debug)
    arguments.insert(arguments.end(), {"--device-debug", "--dont-merge-basicblocks", "--return-at-end"});
  if (options.line_info && !options.debug) arguments.emplace_back("--generate-line-info");
  if (options.max_registers) arguments.push_back(fmt::format("--maxrregcount={}", *options.max_registers));

  const Finished finished = run_program(require_tool("ptxas"), std::move(arguments), folder);
  const std::string log = replace_all(trim(finished.output), "module.ptx", name);
  if (!finished.succeeded) {
    throw Error({.code = Code::kInvalidPtx,
                 .cause = fmt::format("cannot assemble the PTX of {} for {}:\n{}", name, architecture.name(), log)});
  }
  return {read_file(folder.path() / "module.cubin"), log};
}

}  // namespace twinwarp::internal
