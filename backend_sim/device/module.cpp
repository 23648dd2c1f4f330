#include "device/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "backend/forms.h"
#include "check/checker.h"
#include "lift/call_graph.h"
#include "ptx/parse.h"

namespace twinwarp::sim {
namespace {

using Bodies = ptx::LazyModule::Bodies;

constexpr std::uint64_t kSegmentAlignment = 1024;

constexpr const char* kRunTimeRemedy =
    "\nA cubin that the program makes must be made under `twinwarp run`. If it came from a cache, name an empty one in "
    "NUMBA_CACHE_DIR, TRITON_CACHE_DIR or PYCUDA_CACHE_DIR. If it came from `nvcc -cubin` or `ptxas`, add -lineinfo.";

// The newest PTX that the device can run, as the driver chooses it.
const backend::Form& choose_ptx(const backend::Image& image, int capability) {
  if (const backend::Form* best = best_form(image, backend::Form::Kind::kPtx, capability)) return *best;
  const auto any_ptx = std::ranges::find(image.forms, backend::Form::Kind::kPtx, &backend::Form::kind);
  const bool has_ptx = any_ptx != image.forms.end();
  const bool lacks_only_ptx =
      !has_ptx && (image.forms.empty() || best_form(image, backend::Form::Kind::kCubin, capability) != nullptr);
  std::string cause = fmt::format("'{}' has only SASS, and the simulator runs PTX", image.name);
  if (!lacks_only_ptx) {
    const backend::Form& other = has_ptx ? *any_ptx : image.forms.front();
    cause = fmt::format("'{}' has {} for sm_{}{}, which the simulated sm_{} cannot run", image.name,
                        has_ptx ? "PTX" : "only SASS", other.architecture, other.architecture_specific ? "a" : "",
                        capability);
  }
  throw Error({.code = Code::kNoBinaryForGpu,
               .cause = std::move(cause),
               .remedy = fmt::format("Build it with `nvcc -arch=sm_{0}`, with CMAKE_CUDA_ARCHITECTURES={0}, or with "
                                     "`twinwarp build --arch sm_{0}`. Each keeps the PTX.{1}",
                                     capability, lacks_only_ptx && !image.is_from_compiler ? kRunTimeRemedy : "")});
}

// Nothing if all of the image was linked with no PTX.
std::optional<std::string_view> ptx_text(const backend::Image& image, int capability) {
  const auto is_ptx = [](const backend::Form& form) { return form.kind == backend::Form::Kind::kPtx; };
  if (!image.without_ptx.empty() && std::ranges::none_of(image.forms, is_ptx)) return std::nullopt;
  const Bytes text = choose_ptx(image, capability).bytes;
  return std::string_view(reinterpret_cast<const char*>(text.data()), text.size());
}

Error invalid_ptx(const ptx::ParseError& error) { return Error({Code::kInvalidPtx, error.what(), "Correct the PTX."}); }

ptx::LazyModule parse_image(const backend::Image& image, int capability, Bodies bodies) {
  const std::optional<std::string_view> text = ptx_text(image, capability);
  if (!text) return {};
  try {
    ptx::LazyModule parsed(*text, image.name, bodies);
    if (parsed.module().address_size == 64) return parsed;
    throw Error({Code::kInvalidPtx, fmt::format("'{}' has 32-bit addresses", image.name), "Compile it for 64 bits."});
  } catch (const ptx::ParseError& error) {
    throw invalid_ptx(error);
  }
}

}  // namespace

Module::Module(Device& device, const backend::Image& image)
    : device_(device),
      without_ptx_(image.without_ptx),
      text_owner_(image.owner),
      parsed_(parse_image(image, device.limits().compute_capability,
                          image.is_from_compiler ? Bodies::kMayWait : Bodies::kParseNow)),
      digest_(digest_of(ptx_text(image, device.limits().compute_capability).value_or(""))),
      layout_(lay_out_module(ptx_)),
      declared_sizes_(image, device.limits()) {
  declared_sizes_.check_module(layout_);
  const bool has_managed = std::ranges::any_of(ptx_.variables, &ptx::Variable::managed);
  const Segment globals =
      allocate_segment(layout_.global_bytes, has_managed ? MemoryKind::kManaged : MemoryKind::kDevice);
  const Segment constants = allocate_segment(layout_.constant_bytes, MemoryKind::kDevice);
  write_initial_values(ptx_, layout_, globals, constants);
  device.memory().describe(context_);
  context_.globals = globals.address;
  context_.constants = constants.address;
  if (!device.checks()) return;
  const std::string_view text = ptx_text(image, device.limits().compute_capability).value_or("");
  const std::lock_guard lock(check::Checker::get());
  context_.first_site = check::Checker::get().sites.add_module(
      digest_ + image.name, std::ranges::count_if(text, [](char c) { return c == '\n' || c == '\r'; }) + 1);
}

Module::~Module() { device_.drain(); }

Segment Module::allocate_segment(std::uint64_t bytes, MemoryKind kind) {
  if (bytes == 0) return {};
  segments_.push_back(device_.allocate_opaque(bytes + kSegmentAlignment, kind));
  const Address address = round_up(segments_.back()->address(), kSegmentAlignment);
  std::byte* memory = device_.memory().locate(address, bytes);
  // A larger one has new pages, which cost nothing until they are used.
  if (bytes <= AddressSpace::kLargestPiece) std::memset(memory, 0, bytes);
  return {address, {memory, bytes}};
}

backend::Kernel* Module::find_kernel(std::string_view symbol) {
  if (const auto refused = without_ptx_.find(symbol); refused != without_ptx_.end()) {
    throw Error({.code = Code::kNoBinaryForGpu,
                 .cause = refused->second + ", and the simulator runs PTX",
                 .remedy = "Link that code as source, as PTX or in a fatbin that has PTX, or run it on a GPU."});
  }
  return kernel_of(ptx_.find_function(symbol));
}

Kernel* Module::kernel_at(std::uint64_t address) {
  const std::uint64_t index = address / function_address(0) - 1;
  return index < ptx_.functions.size() && function_address(index) == address ? kernel_of(&ptx_.functions[index])
                                                                             : nullptr;
}

Kernel* Module::kernel_of(const ptx::Function* function) {
  if (!function || !function->is_kernel || !function->is_defined) return nullptr;
  const std::lock_guard lock(mutex_);
  try {
    parsed_.complete(*function);
  } catch (const ptx::ParseError& error) {
    throw invalid_ptx(error);
  }
  const KernelSource source{.module = ptx_,
                            .layout = layout_,
                            .function = *function,
                            .cache = device_.code_cache(),
                            .module_digest = digest_,
                            .probes = {.checks = device_.checks() != nullptr, .loops = device_.has_timeout()}};
  return &kernels_.try_emplace(function, device_, *this, source, context_).first->second;
}

std::string Module::describe_line(std::uint32_t line) {
  const std::lock_guard lock(mutex_);
  for (const ptx::Function& function : ptx_.functions) {
    const auto found = std::ranges::find(function.body, line, [](const auto& step) { return step.position.line; });
    const auto file = found == function.body.end() ? ptx_.files.end() : ptx_.files.find(found->source.file);
    if (file != ptx_.files.end()) return fmt::format("PTX line {}, from {}:{}", line, file->second, found->source.line);
  }
  return fmt::format("PTX line {}", line);
}

std::optional<backend::Variable> Module::find_variable(std::string_view symbol) {
  const auto found = std::ranges::find(ptx_.variables, symbol, &ptx::Variable::name);
  if (found == ptx_.variables.end() || found->linkage == ptx::Linkage::kExtern) return std::nullopt;
  if (found->space != ptx::Space::kGlobal && found->space != ptx::Space::kConst) return std::nullopt;
  const Address segment = found->space == ptx::Space::kGlobal ? context_.globals : context_.constants;
  return backend::Variable{segment + layout_.offsets[found - ptx_.variables.begin()], found->size()};
}

std::string show_lifted(const backend::Image& image, int capability) {
  const ptx::LazyModule parsed = parse_image(image, capability, Bodies::kParseNow);
  const ptx::Module& module = parsed.module();
  const ModuleLayout layout = lay_out_module(module);
  std::string text;
  for (const ptx::Function& function : module.functions) {
    if (!function.is_kernel || !function.is_defined) continue;
    try {
      text += show_lifted({module, layout, function, measure_kernel(module, function)}) + "\n";
    } catch (const Error& refusal) {
      text += fmt::format("; {}\n\n", refusal.cause());
    }
  }
  return text;
}

}  // namespace twinwarp::sim
