#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "command.h"

namespace twinwarp::cli {
namespace {

using Json = nlohmann::ordered_json;

struct InspectCall {
  std::string bundle;
  bool json = false;
  bool ptx = false;
};

Json describe(const Parameter& parameter) {
  Json json = {{"spelling", parameter.spelling},
               {"type", to_string(parameter.type)},
               {"offset", parameter.offset},
               {"size", parameter.type.size}};
  if (parameter.type.kind == Type::Kind::kPointer) json["pointee"] = to_string(parameter.pointee);
  return json;
}

Json describe(const KernelInfo& kernel) {
  Json json = {
      {"name", kernel.name}, {"symbol", kernel.symbol}, {"module", kernel.module}, {"parameters", Json::array()}};
  for (const Parameter& parameter : kernel.parameters) json["parameters"].push_back(describe(parameter));
  if (kernel.max_threads_per_block) json["max_threads_per_block"] = *kernel.max_threads_per_block;
  if (const auto& block = kernel.required_block) json["required_block"] = {block->x, block->y, block->z};
  return json;
}

Json describe(const ModuleInfo& module) {
  const auto code = [](std::string_view architecture, std::size_t bytes) {
    return Json{{"architecture", architecture}, {"bytes", bytes}};
  };
  Json json = {
      {"name", module.name}, {"ptx", code(module.ptx_architecture, module.ptx.size())}, {"cubins", Json::array()}};
  for (const auto& cubin : module.cubins) json["cubins"].push_back(code(cubin.architecture, cubin.bytes.size()));
  return json;
}

void print_json(const Bundle& bundle) {
  Json json = {
      {"kernels", Json::array()}, {"modules", Json::array()}, {"options", bundle.options()}, {"tools", bundle.tools()}};
  for (const KernelInfo& kernel : bundle.kernels()) json["kernels"].push_back(describe(kernel));
  for (const ModuleInfo& module : bundle.modules()) json["modules"].push_back(describe(module));
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_kernel(const KernelInfo& kernel) {
  fmt::print("  {}", kernel.signature());
  if (kernel.max_threads_per_block) fmt::print(", at most {} threads", *kernel.max_threads_per_block);
  if (const auto& block = kernel.required_block) fmt::print(", blocks of {} x {} x {}", block->x, block->y, block->z);
  fmt::print("\n");
}

void print_summary(const Bundle& bundle) {
  for (const ModuleInfo& module : bundle.modules()) {
    fmt::print("{}: PTX for {} ({} bytes)", module.name, module.ptx_architecture, module.ptx.size());
    for (const auto& cubin : module.cubins)
      fmt::print(", cubin for {} ({} bytes)", cubin.architecture, cubin.bytes.size());
    fmt::print("\n");
    for (const KernelInfo& kernel : bundle.kernels()) {
      if (&bundle.modules()[kernel.module] == &module) print_kernel(kernel);
    }
  }
  if (!bundle.options().empty()) fmt::print("options: {}\n", fmt::join(bundle.options(), " "));
  fmt::print("tools: {}\n", fmt::join(bundle.tools(), ", "));
}

int run(const InspectCall& call) {
  if (call.json && call.ptx) throw UsageError("give --json or --ptx, not both");
  const Bundle bundle = Bundle::open(call.bundle);
  if (call.json) {
    print_json(bundle);
  } else if (call.ptx) {
    for (const ModuleInfo& module : bundle.modules()) fmt::print("{}", module.ptx);
  } else {
    print_summary(bundle);
  }
  return kSuccess;
}

}  // namespace

Command inspect_command() {
  const auto call = std::make_shared<InspectCall>();
  return {"inspect",
          "Show a bundle's kernels and code",
          {
              {"BUNDLE", &call->bundle, "A .twb file", "", true},
              {"--json", &call->json, "As JSON, with each parameter's type and offset"},
              {"--ptx", &call->ptx, "The PTX of each module"},
          },
          [call] { return run(*call); }};
}

}  // namespace twinwarp::cli
