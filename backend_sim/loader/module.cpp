#include "backend_sim/loader/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "backend_sim/host/own_stack.h"
#include "backend_sim/jit/digest.h"
#include "backend_sim/layout/call_graph.h"
#include "core/backend_api/forms.h"
#include "ptx/parser/parse.h"
#include "ptx/ptxas/contraction.h"
#include "support/text.h"

namespace twinwarp::sim::loader {
namespace {

using Bodies = ptx::LazyModule::Bodies;

constexpr std::uint64_t kSegmentAlignment = 1024;

std::string remedy_for_no_ptx(const backend::Image& image, int capability) {
  const model::DeviceModel* oldest = nullptr;
  for (const model::DeviceModel& model : model::device_models()) {
    const int other = model.limits.compute_capability;
    if (best_form(image, backend::Form::Kind::kPtx, other) != nullptr &&
        (oldest == nullptr || other < oldest->limits.compute_capability))
      oldest = &model;
  }
  const std::string other_model =
      oldest != nullptr
          ? fmt::format("Simulate a GPU that can, with `--model {0}` or TWINWARP_SIM_MODEL={0}.", oldest->id)
          : "";
  if (image.how_to_get_ptx) return other_model.empty() ? image.how_to_get_ptx() : other_model;
  return fmt::format("Build it from source with `twinwarp build --arch sm_{}`, which says what that GPU lacks.{}{}",
                     capability, other_model.empty() ? "" : "\n", other_model);
}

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
    const char* suffix = other.architecture_specific ? "a" : other.family_specific ? "f" : "";
    cause = fmt::format("'{}' has {} for sm_{}{}, which the simulated sm_{} cannot run", image.name,
                        has_ptx ? "PTX" : "only SASS", other.architecture, suffix, capability);
    if (has_ptx && internal::contains(code_of(other), "tcgen05."))
      cause += ". It uses `tcgen05`, which no simulated GPU has";
  }
  throw Error(
      {.code = Code::kNoBinaryForGpu, .cause = std::move(cause), .remedy = remedy_for_no_ptx(image, capability)});
}

// Returns nothing if the whole image was linked without PTX.
std::optional<std::string_view> ptx_text(const backend::Image& image, int capability) {
  const auto is_ptx = [](const backend::Form& form) { return form.kind == backend::Form::Kind::kPtx; };
  if (!image.without_ptx.empty() && std::ranges::none_of(image.forms, is_ptx)) return std::nullopt;
  const Bytes text = choose_ptx(image, capability).bytes;
  return std::string_view(reinterpret_cast<const char*>(text.data()), text.size());
}

Error unreadable_ptx(const ptx::ParseError& error) {
  return Error({Code::kNotSupported, fmt::format("the simulator cannot parse this PTX: {}", error.what()),
                "Run it on a GPU. If ptxas accepts it, please report this."});
}

Error invalid_ptx(const backend::Image& image, const ptx::ParseError& error) {
  if (image.is_from_compiler || has_cubin(image)) return unreadable_ptx(error);
  return Error({.code = Code::kInvalidPtx, .cause = error.what()});
}

ptx::LazyModule parse_image(const backend::Image& image, int capability, Bodies bodies) {
  const std::optional<std::string_view> text = ptx_text(image, capability);
  if (!text) return {};
  try {
    ptx::LazyModule parsed = host::on_own_stack([&] { return ptx::LazyModule(*text, image.name, bodies); });
    if (parsed.module().address_size == 64) return parsed;
    throw Error({Code::kInvalidPtx, fmt::format("'{}' has 32-bit addresses", image.name), "Compile it for 64 bits."});
  } catch (const ptx::ParseError& error) {
    throw invalid_ptx(image, error);
  }
}

// A kernel is transformed when it is first requested.
void transform_device_functions(ptx::LazyModule& parsed) {
  for (const ptx::Function& function : parsed.module().functions) {
    if (!function.is_kernel) ptx::transform_as_ptxas(parsed.complete(function));
  }
}

}  // namespace

Module::Module(device::DeviceState& device, const backend::Image& image)
    : device_(device),
      without_ptx_(image.without_ptx),
      text_owner_(image.owner),
      machine_code_(image.machine_code),
      parsed_(parse_image(image, device.limits().compute_capability, Bodies::kMayWait)),
      digest_(jit::digest_of(ptx_text(image, device.limits().compute_capability).value_or(""))),
      info_{ptx_, ptx_text(image, device.limits().compute_capability).value_or(""), digest_},
      layout_(layout::lay_out_module(ptx_)),
      declared_sizes_(image, device.limits()) {
  if (!image.forms.empty() && !has_cubin(image)) validator_.emplace(ptx_);
  host::on_own_stack([&] {
    for (const ptx::Function& function : ptx_.functions) {
      if (image.is_from_compiler && function.is_kernel) continue;
      try {
        parsed_.inspect(function, [&](const ptx::Function& whole) { validate(whole); });
      } catch (const ptx::ParseError& error) {
        throw invalid_ptx(image, error);
      }
    }
    transform_device_functions(parsed_);
  });
  declared_sizes_.check_module(layout_);
  const bool has_managed = std::ranges::any_of(ptx_.variables, &ptx::Variable::managed);
  const layout::Segment globals =
      allocate_segment(layout_.global_bytes, has_managed ? MemoryKind::kManaged : MemoryKind::kDevice);
  const layout::Segment constants = allocate_segment(layout_.constant_bytes, MemoryKind::kDevice);
  layout::write_initial_values(ptx_, layout_, globals, constants);
  device.memory().describe(context_);
  context_.model = &device.model();
  context_.globals = globals.address;
  context_.constants = constants.address;
  device.observers().notify(&observe::DeviceObserver::on_load, info_);
}

Module::~Module() { device_.drain(); }

void Module::validate(const ptx::Function& function) {
  if (!validator_) return;
  validator_->check(function);
  if (validator_->needs_ptxas()) ask_ptxas();
}

void Module::ask_ptxas() {
  if (!validator_ || !machine_code_ || has_asked_ptxas_) return;
  if (const auto errors = machine_code_->find_errors())
    throw Error({.code = Code::kInvalidPtx, .cause = fmt::format("'{}' is not valid:\n{}", ptx_.name, *errors)});
  has_asked_ptxas_ = true;
}

layout::Segment Module::allocate_segment(std::uint64_t bytes, MemoryKind kind) {
  if (bytes == 0) return {};
  const bool is_managed = kind == MemoryKind::kManaged;
  segments_.push_back(device_.allocate(bytes + kSegmentAlignment, kind,
                                       is_managed ? memory::Visibility::kHost : memory::Visibility::kInternal));
  const Address address = round_up(segments_.back()->address(), kSegmentAlignment);
  if (is_managed) device_.observers().notify(&observe::DeviceObserver::on_other_write, address, bytes);
  std::byte* memory = device_.memory().locate(address, bytes);
  // A larger allocation has fresh pages, which are zero and stay uncommitted.
  if (bytes <= memory::AddressSpace::kMaxSuballocation) std::memset(memory, 0, bytes);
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
  const std::uint64_t index = address / layout::function_address(0) - 1;
  return index < ptx_.functions.size() && layout::function_address(index) == address ? kernel_of(&ptx_.functions[index])
                                                                                     : nullptr;
}

Kernel* Module::kernel_of(const ptx::Function* function) {
  if (!function || !function->is_kernel || !function->is_defined) return nullptr;
  const std::lock_guard lock(mutex_);
  if (const auto known = kernels_.find(function); known != kernels_.end()) return &known->second;
  return host::on_own_stack([&] { return add_kernel(function); });
}

Kernel* Module::add_kernel(const ptx::Function* function) {
  try {
    ptx::Function& whole = parsed_.complete(*function);
    validate(whole);
    ptx::transform_as_ptxas(whole);
  } catch (const ptx::ParseError& error) {
    throw unreadable_ptx(error);
  }
  const jit::KernelSource source{.module = ptx_,
                                 .layout = layout_,
                                 .function = *function,
                                 .plan = std::make_shared<layout::KernelPlan>(ptx_, *function),
                                 .model = device_.model(),
                                 .cache = device_.code_cache(),
                                 .instrumenters = device_.instrumenters()};
  return &kernels_.try_emplace(function, device_, *this, source, context_).first->second;
}

std::string Module::describe_line(std::uint32_t line) {
  const std::lock_guard lock(mutex_);
  for (const ptx::Function& function : ptx_.functions) {
    const auto found = std::ranges::find(function.body, line, [](const auto& step) { return step.position.line; });
    if (found == function.body.end()) continue;
    const auto name = [&](const ptx::SourceLocation& at) {
      const auto file = ptx_.files.find(at.file);
      return file == ptx_.files.end() || at.line == 0 ? "" : fmt::format("{}:{}", file->second, at.line);
    };
    // Line 0 marks compiler-generated code, which is attributed to the preceding line.
    auto step = found;
    while (step->source.line == 0 && step != function.body.begin()) --step;
    if (name(step->source).empty()) break;
    std::string text = fmt::format("PTX line {}, from {}", line, name(step->source));
    for (const ptx::SourceLocation* at = &step->source; at->inlined_at != 0;) {
      at = &function.inlined_calls[at->inlined_at - 1];
      if (!name(*at).empty()) text += ", inlined at " + name(*at);
    }
    return text;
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

std::string show_lifted(const backend::Image& image, const model::DeviceModel& model) {
  ptx::LazyModule parsed = parse_image(image, model.limits.compute_capability, Bodies::kParseNow);
  const ptx::Module& module = parsed.module();
  transform_device_functions(parsed);
  const layout::ModuleLayout layout = layout::lay_out_module(module);
  std::string text;
  for (const ptx::Function& function : module.functions) {
    if (!function.is_kernel || !function.is_defined) continue;
    try {
      ptx::transform_as_ptxas(parsed.complete(function));
      const auto plan = std::make_shared<layout::KernelPlan>(module, function);
      text += jit::show_lifted({module, layout, function, plan, model, plan->footprint}) + "\n";
    } catch (const Error& refusal) {
      text += fmt::format("; {}\n\n", refusal.cause());
    }
  }
  return text;
}

}  // namespace twinwarp::sim::loader
