#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "frontends/cli/command.h"

namespace twinwarp::cli {
namespace {

using Json = nlohmann::ordered_json;

struct ViewFlag {
  const char* name;
  Bundle::View view;
  const char* help;
};

constexpr ViewFlag kViewFlags[] = {
    {"--nvvm", Bundle::View::kNvvm, "The inputs that were NVVM IR"},
    {"--ptx", Bundle::View::kPtx, "The linked PTX"},
    {"--llvm", Bundle::View::kLlvm, "The simulator's LLVM IR"},
    {"--link-log", Bundle::View::kLinkLog, "What was linked, and what the tools said"},
    {"--sass", Bundle::View::kSass, "The GPU's machine code; needs nvdisasm"},
    {"--cfg", Bundle::View::kControlFlow, "Its control-flow graph, for Graphviz; needs nvdisasm"},
};

struct InspectCall {
  std::string bundle;
  bool json = false;
  std::array<bool, std::size(kViewFlags)> views{};
};

Json describe(const Parameter& parameter) {
  Json json = {{"spelling", parameter.spelling},
               {"type", to_string(parameter.type)},
               {"offset", parameter.offset},
               {"bytes", parameter.type.size}};
  if (parameter.type.kind == Type::Kind::kPointer) json["pointee"] = to_string(parameter.pointee);
  return json;
}

Json describe(const KernelInfo& kernel) {
  Json json = {
      {"name", kernel.name}, {"symbol", kernel.symbol}, {"module", kernel.module}, {"parameters", Json::array()}};
  for (const Parameter& parameter : kernel.parameters) json["parameters"].push_back(describe(parameter));
  if (kernel.max_threads_per_block) json["max_threads_per_block"] = *kernel.max_threads_per_block;
  if (const auto& block = kernel.required_block) json["required_block"] = {block->x, block->y, block->z};
  json["cooperative"] = kernel.cooperative;
  if (kernel.gpu_only) json["gpu_only_reason"] = *kernel.gpu_only;
  json["resources"] = Json::object();
  for (const auto& [architecture, use] : kernel.resources) {
    json["resources"][architecture] = {{"registers", use.registers},
                                       {"local_bytes", use.local_bytes},
                                       {"static_shared_bytes", use.static_shared_bytes},
                                       {"constant_bytes", use.constant_bytes}};
  }
  return json;
}

Json describe(const ModuleInfo& module) {
  const auto code = [](std::string_view architecture, std::size_t bytes) {
    return Json{{"architecture", architecture}, {"bytes", bytes}};
  };
  Json json = {
      {"name", module.name}, {"ptx", code(module.ptx_architecture, module.ptx.size())}, {"cubins", Json::array()}};
  for (const auto& cubin : module.cubins) json["cubins"].push_back(code(cubin.architecture, cubin.bytes.size()));
  json["debug"] = module.debug;
  json["inputs"] = Json::array();
  for (const auto& [name, bytes] : module.inputs) json["inputs"].push_back({{"name", name}, {"bytes", bytes.size()}});
  return json;
}

void print_json(const Bundle& bundle) {
  Json json = {
      {"kernels", Json::array()}, {"modules", Json::array()}, {"options", bundle.options()}, {"tools", bundle.tools()}};
  json["callbacks"] = bundle.callbacks();
  json["extensions"] = bundle.extensions();
  json["error_messages"] = Json::object();
  for (const auto& [code, text] : bundle.error_messages()) json["error_messages"][std::to_string(code)] = text;
  for (const KernelInfo& kernel : bundle.kernels()) json["kernels"].push_back(describe(kernel));
  for (const ModuleInfo& module : bundle.modules()) json["modules"].push_back(describe(module));
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_kernel(const KernelInfo& kernel) {
  fmt::print("  {}", kernel.signature());
  if (kernel.max_threads_per_block) fmt::print(", at most {} threads", *kernel.max_threads_per_block);
  if (const auto& block = kernel.required_block) fmt::print(", blocks of {} x {} x {}", block->x, block->y, block->z);
  fmt::print("{}\n", kernel.cooperative ? ", cooperative" : "");
  if (kernel.gpu_only) fmt::print("    runs only on a GPU: {}\n", *kernel.gpu_only);
  for (const auto& [architecture, use] : kernel.resources) fmt::print("    {}: {}\n", architecture, to_string(use));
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
  if (!bundle.callbacks().empty()) fmt::print("callbacks: {}\n", fmt::join(bundle.callbacks(), ", "));
  if (!bundle.extensions().empty()) fmt::print("extensions: {}\n", fmt::join(bundle.extensions(), ", "));
  if (!bundle.options().empty()) fmt::print("options: {}\n", fmt::join(bundle.options(), " "));
  fmt::print("tools: {}\n", fmt::join(bundle.tools(), ", "));
}

int run(const InspectCall& call) {
  if (std::ranges::count(call.views, true) > (call.json ? 0 : 1))
    throw UsageError("give one of --json, --ptx and the other views, not several");
  const std::size_t view = std::ranges::find(call.views, true) - call.views.begin();
  const Bundle bundle = Bundle::open(call.bundle);
  if (call.json) {
    print_json(bundle);
  } else if (view < call.views.size()) {
    fmt::print("{}", bundle.show(kViewFlags[view].view));
  } else {
    print_summary(bundle);
  }
  return kSuccess;
}

}  // namespace

Command inspect_command() {
  const auto call = std::make_shared<InspectCall>();
  std::vector<Option> options = {
      {"BUNDLE", &call->bundle, "A .twb file", "", true},
      {"--json", &call->json, "As JSON, with each parameter's type and offset"},
  };
  for (std::size_t view = 0; view < call->views.size(); ++view)
    options.push_back({kViewFlags[view].name, &call->views[view], kViewFlags[view].help});
  return {"inspect", "Show a bundle's kernels and code", std::move(options), [call] { return run(*call); }};
}

}  // namespace twinwarp::cli
