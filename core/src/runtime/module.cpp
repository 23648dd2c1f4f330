#include "twinwarp/module.h"

#include <fmt/format.h>

#include "bundle/architecture.h"
#include "bundle/names.h"
#include "bundle/raw_image.h"
#include "debug/device_runtime.h"
#include "runtime/module_state.h"
#include "support/text.h"
#include "twinwarp/internal/raw.h"

namespace twinwarp {
namespace internal {
namespace {

using backend::Form;

Form form_of(Form::Kind kind, std::string_view architecture_name, Bytes bytes) {
  const Architecture architecture = Architecture::parse(architecture_name).value();
  return {kind, architecture.number, architecture.specific(), bytes};
}

// Of a kernel with no bundle, only the layout is known.
KernelInfo untyped_info(const std::string& symbol, const backend::KernelTraits& traits) {
  KernelInfo info{.name = demangle(symbol).name,
                  .symbol = symbol,
                  .max_threads_per_block = traits.max_threads_per_block,
                  .required_block = traits.required_block};
  for (const auto [offset, size] : traits.parameters) {
    info.parameters.push_back({.spelling = fmt::format(".b8[{}]", size), .type = {.size = size}, .offset = offset});
  }
  return info;
}

void require_same_layout(const KernelInfo& info, const backend::KernelTraits& traits) {
  const auto same = [](const Parameter& parameter, const backend::ParameterSlot& slot) {
    return parameter.offset == slot.offset && parameter.type.size == slot.size;
  };
  if (std::ranges::equal(info.parameters, traits.parameters, same)) return;
  throw Error({.code = Code::kInvalidImage,
               .cause = fmt::format("the bundle and its code disagree on the parameters of kernel '{}'", info.name),
               .remedy = "Rebuild it with `twinwarp build`."});
}

[[noreturn]] void throw_missing(std::string_view what, std::string_view symbol) {
  throw Error({.code = Code::kNotFound, .cause = fmt::format("the module has no {} '{}'", what, symbol)});
}

// Kernels that are under way still need their code and variables.
struct Unloading {
  ~Unloading() {
    if (may_be_running) device.synchronize_quietly();
  }

  DeviceState& device;
  std::vector<std::unique_ptr<backend::Module>> modules;
  bool may_be_running;
};

}  // namespace

backend::Image image_of(const Bundle& bundle, std::size_t index) {
  const ModuleInfo& module = bundle.modules()[index];
  backend::Image image{.name = std::string(module.name), .owner = Access::state(bundle)};
  for (const auto& cubin : module.cubins) {
    image.forms.push_back(form_of(Form::Kind::kCubin, cubin.architecture, cubin.bytes));
  }
  if (!module.ptx.empty())
    image.forms.push_back(form_of(Form::Kind::kPtx, module.ptx_architecture, bytes_of(module.ptx)));
  for (const KernelInfo& kernel : bundle.kernels()) {
    if (kernel.module != index || !kernel.gpu_only) continue;
    image.without_ptx[kernel.symbol] = fmt::format("kernel '{}' is GPU-only: {}", kernel.name, *kernel.gpu_only);
  }
  return image;
}

ModuleState::ModuleState(std::shared_ptr<DeviceState> device, std::vector<backend::Image> images,
                         std::optional<Bundle> bundle)
    : device_(std::move(device)), bundle_(std::move(bundle)) {
  for (backend::Image& image : images) {
    modules_.push_back(device_->watch([&] { return device_->backend->load(std::move(image)); }));
  }
}

ModuleState::~ModuleState() {
  device_->frees.dispose(std::make_shared<Unloading>(*device_, std::move(modules_), !kernels_.empty()));
}

FailureWatch* ModuleState::failures_of(const KernelInfo& kernel) {
  if (!bundle_ || !bundle_->modules()[kernel.module].debug) return nullptr;
  const auto record = device_->watch([&] { return modules_[kernel.module]->find_variable(kFailureVariable); });
  if (!record) return nullptr;
  return &failures_.try_emplace(kernel.module, record->address, bundle_->error_messages()).first->second;
}

Kernel ModuleState::kernel(const std::shared_ptr<ModuleState>& self, std::string_view name) {
  const KernelInfo* info = bundle_ ? &bundle_->kernel(name) : nullptr;
  const std::string symbol(info != nullptr ? info->symbol : name);
  backend::Module& module = *modules_[info != nullptr ? info->module : 0];
  backend::Kernel* kernel = device_->watch([&] { return module.find_kernel(symbol); });
  if (kernel == nullptr) throw_missing("kernel", symbol);

  const std::lock_guard lock(mutex_);
  auto known = kernels_.find(kernel);
  if (known == kernels_.end()) {
    KernelInfo described = info != nullptr ? *info : untyped_info(symbol, kernel->traits());
    require_same_layout(described, kernel->traits());
    FailureWatch* failures = failures_of(described);
    known = kernels_.try_emplace(kernel, *device_, *kernel, std::move(described), failures).first;
  }
  return Access::make<Kernel>(std::shared_ptr<KernelState>(self, &known->second));
}

Memory ModuleState::variable(const std::shared_ptr<ModuleState>& self, std::string_view name) {
  const VariableInfo info =
      bundle_ ? find_variable(Access::state(*bundle_)->variables, name) : VariableInfo{.symbol = std::string(name)};
  const auto variable = device_->watch([&] { return modules_[info.module]->find_variable(info.symbol); });
  if (!variable) throw_missing("variable", info.symbol);
  auto memory = std::make_shared<MemoryState>();
  memory->device = device_;
  memory->address = variable->address;
  memory->size = variable->bytes;
  memory->module = self;
  return Access::make<Memory>(std::move(memory));
}

Module load_image(const Device& device, const void* image) {
  return Access::make<Module>(
      std::make_shared<ModuleState>(Access::state(device), std::vector{read_raw_image(image)}, std::nullopt));
}

}  // namespace internal

Module Device::load(const Bundle& bundle, const std::vector<ModuleCallbacks>& callbacks) const {
  return internal::Access::make<Module>(internal::load_with_callbacks(state_, bundle, callbacks));
}

Kernel Module::kernel(std::string_view name) const { return state_->kernel(state_, name); }
Memory Module::variable(std::string_view name) const { return state_->variable(state_, name); }

}  // namespace twinwarp
