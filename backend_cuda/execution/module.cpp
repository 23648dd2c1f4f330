#include "backend_cuda/execution/module.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "core/backend_api/forms.h"

namespace twinwarp::cuda::execution {
namespace {

using driver::Context;
using driver::Driver;

using backend::Form;
using ModuleHandle = std::unique_ptr<CUmod_st, driver::Release<&Driver::module_unload>>;

const Form& best_form(const backend::Image& image, int device) {
  const auto best = std::ranges::max_element(image.forms, {}, [&](const Form& form) {
    return std::tuple(runs_on(form, device), form.kind == Form::Kind::kCubin, form.architecture,
                      form.architecture_specific);
  });
  if (best != image.forms.end() && runs_on(*best, device)) return *best;
  throw Error({.code = Code::kNoBinaryForGpu,
               .cause = fmt::format("'{}' has no code that runs on this GPU", image.name),
               .remedy = fmt::format("Build it for sm_{}.", device)});
}

ModuleHandle load_form(Context& context, const Form& form, const std::string& name) {
  // The driver takes no size, so PTX must end in a NUL.
  const std::string code = backend::code_of(form);

  std::array<char, 4096> log{};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  CUmodule raw = nullptr;
  const CUresult result =
      context.attempt(&Driver::module_load, &raw, code.c_str(), options.size(), options.data(), values.data());
  if (result == CUDA_SUCCESS) return {raw, {&context}};
  const Error error = context.error(result);
  throw Error(
      {.code = error.code(),
       .cause = fmt::format("cannot load '{}': {}{}{}", name, error.cause(), log[0] != 0 ? "\n" : "", log.data()),
       .remedy = error.remedy()});
}

class Module final : public backend::Module {
 public:
  Module(Context& context, ModuleHandle handle) : context_(context), handle_(std::move(handle)) {}

  backend::Kernel* find_kernel(std::string_view symbol) override {
    const std::string name(symbol);
    const std::lock_guard lock(mutex_);
    if (const auto known = kernels_.find(name); known != kernels_.end()) return &known->second;
    CUfunction function = nullptr;
    if (!context_.call_unless(CUDA_ERROR_NOT_FOUND, &Driver::module_function, &function, handle_.get(), name.c_str())) {
      return nullptr;
    }
    return &kernels_.try_emplace(name, context_, function, name).first->second;
  }

  std::optional<backend::Variable> find_variable(std::string_view symbol) override {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (!context_.call_unless(CUDA_ERROR_NOT_FOUND, &Driver::module_global, &address, &bytes, handle_.get(),
                              std::string(symbol).c_str())) {
      return std::nullopt;
    }
    return backend::Variable{address, bytes};
  }

 private:
  Context& context_;
  ModuleHandle handle_;
  std::mutex mutex_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace

Kernel::Kernel(Context& context, CUfunction function, std::string symbol)
    : context_(context), function_(function), symbol_(std::make_shared<std::string>(std::move(symbol))) {
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    context.call(&Driver::function_attribute, &value, which, function);
    return static_cast<std::uint32_t>(value);
  };
  traits_.use = {.registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
                 .local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
                 .static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                 .constant_bytes = attribute(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)};
  traits_.max_threads_per_block = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (const std::uint32_t width = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)) {
    traits_.required_cluster = {width, attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                                attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
  }
  traits_.needs_cluster = attribute(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET) != 0;

  // The driver does not report the parameter count, but rejects the index after the last.
  std::size_t offset = 0;
  std::size_t size = 0;
  while (context.call_unless(CUDA_ERROR_INVALID_VALUE, &Driver::function_parameter, function, traits_.parameters.size(),
                             &offset, &size)) {
    traits_.parameters.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)});
  }
}

void Kernel::allow_dynamic_shared(std::uint32_t bytes) {
  context_.call(&Driver::function_set_attribute, function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                static_cast<int>(bytes));
}

void Kernel::allow_large_clusters(bool allowed) {
  context_.call(&Driver::function_set_attribute, function_, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                allowed ? 1 : 0);
}

std::unique_ptr<backend::Module> load_module(Context& context, const backend::Image& image, int compute_capability) {
  return std::make_unique<Module>(context, load_form(context, best_form(image, compute_capability), image.name));
}

}  // namespace twinwarp::cuda::execution
