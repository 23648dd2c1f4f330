#include "device/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "ptx/parse.h"

namespace twinwarp::sim {
namespace {

constexpr std::uint64_t kSegmentAlignment = 1024;

// The newest PTX that the device can run, as the driver chooses it.
const backend::Form& choose_ptx(const backend::Image& image, int capability) {
  const backend::Form* best = nullptr;
  const backend::Form* other = nullptr;
  for (const backend::Form& form : image.forms) {
    if (form.kind != backend::Form::Kind::kPtx) continue;
    other = &form;
    const bool fits = form.architecture_specific ? form.architecture == capability : form.architecture <= capability;
    if (fits && (!best || std::pair(form.architecture, form.architecture_specific) >
                              std::pair(best->architecture, best->architecture_specific))) {
      best = &form;
    }
  }
  if (best) return *best;
  throw Error({.code = Code::kNoBinaryForGpu,
               .cause = other
                            ? fmt::format("'{}' has PTX for sm_{}{}, which the simulated sm_{} cannot run", image.name,
                                          other->architecture, other->architecture_specific ? "a" : "", capability)
                            : fmt::format("'{}' has only SASS, and the simulator runs PTX", image.name),
               .remedy = fmt::format("Build it with `twinwarp build --arch sm_{0}`, or with "
                                     "`nvcc -gencode arch=compute_{0},code=compute_{0}`.",
                                     capability)});
}

ptx::Module parse_image(const backend::Image& image, int capability) {
  const auto is_ptx = [](const backend::Form& form) { return form.kind == backend::Form::Kind::kPtx; };
  if (!image.without_ptx.empty() && std::ranges::none_of(image.forms, is_ptx)) return {};
  const Bytes text = choose_ptx(image, capability).bytes;
  try {
    ptx::Module module = ptx::parse({reinterpret_cast<const char*>(text.data()), text.size()}, image.name);
    if (module.address_size == 64) return module;
    throw Error({Code::kInvalidPtx, fmt::format("'{}' has 32-bit addresses", image.name), "Compile it for 64 bits."});
  } catch (const ptx::ParseError& error) {
    throw Error({Code::kInvalidPtx, error.what(), "Correct the PTX."});
  }
}

}  // namespace

Module::Module(Device& device, const backend::Image& image)
    : device_(device),
      without_ptx_(image.without_ptx),
      ptx_(parse_image(image, device.limits().compute_capability)),
      layout_(lay_out_module(ptx_)) {
  const bool has_managed = std::ranges::any_of(ptx_.variables, &ptx::Variable::managed);
  const Segment globals =
      allocate_segment(layout_.global_bytes, has_managed ? MemoryKind::kManaged : MemoryKind::kDevice);
  const Segment constants = allocate_segment(layout_.constant_bytes, MemoryKind::kDevice);
  write_initial_values(ptx_, layout_, globals, constants);
  device.memory().describe(context_);
  context_.globals = globals.address;
  context_.constants = constants.address;
}

Module::~Module() { device_.queue().drain(); }

Segment Module::allocate_segment(std::uint64_t bytes, MemoryKind kind) {
  if (bytes == 0) return {};
  segments_.push_back(device_.allocate(bytes + kSegmentAlignment, kind));
  const Address address = round_up(segments_.back()->address(), kSegmentAlignment);
  std::byte* memory = device_.memory().locate(address, bytes);
  std::memset(memory, 0, bytes);
  return {address, {memory, bytes}};
}

backend::Kernel* Module::find_kernel(std::string_view symbol) {
  if (const auto refused = without_ptx_.find(symbol); refused != without_ptx_.end()) {
    throw Error({.code = Code::kNoBinaryForGpu,
                 .cause = refused->second + ", and the simulator runs PTX",
                 .remedy = "Link that code as source, as PTX or in a fatbin that has PTX, or run it on a GPU."});
  }
  const ptx::Function* function = ptx_.find_function(symbol);
  if (!function || !function->is_kernel || !function->is_defined) return nullptr;
  const std::lock_guard lock(mutex_);
  return &kernels_.try_emplace(function, device_, ptx_, layout_, *function, context_).first->second;
}

std::optional<backend::Variable> Module::find_variable(std::string_view symbol) {
  const auto found = std::ranges::find(ptx_.variables, symbol, &ptx::Variable::name);
  if (found == ptx_.variables.end() || found->linkage == ptx::Linkage::kExtern) return std::nullopt;
  if (found->space != ptx::Space::kGlobal && found->space != ptx::Space::kConst) return std::nullopt;
  const Address segment = found->space == ptx::Space::kGlobal ? context_.globals : context_.constants;
  return backend::Variable{segment + layout_.offsets[found - ptx_.variables.begin()], found->size()};
}

std::string show_lifted(const backend::Image& image, int capability) {
  const ptx::Module module = parse_image(image, capability);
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
