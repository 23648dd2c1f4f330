#include "context.h"
#include "twinwarp/internal/files.h"
#include "twinwarp/internal/raw.h"

namespace twinwarp::driver {

void Variables::add(CUmodule module, const Memory& variable) {
  const std::lock_guard lock(mutex_);
  by_end_.try_emplace(variable.address() + variable.size(), module, variable);
}

void Variables::remove_all_of(CUmodule module) {
  const std::lock_guard lock(mutex_);
  std::erase_if(by_end_, [&](const auto& item) { return item.second.first == module; });
}

std::optional<Memory> Variables::find(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_end_.upper_bound(address);
  if (found == by_end_.end() || found->second.second.address() > address) return std::nullopt;
  return found->second.second;
}

}  // namespace twinwarp::driver

using namespace twinwarp::driver;

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&](Context& context) {
    require(module != nullptr && image != nullptr);
    *module = context.modules.add(twinwarp::internal::load_image(context.device, image));
  });
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return cuModuleLoadData(module, image); }

// The options tune the driver's compiler and ask for its logs, which we leave empty.
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  if (count != 0 && (options == nullptr || values == nullptr)) return CUDA_ERROR_INVALID_VALUE;
  for (unsigned i = 0; i < count; ++i) {
    const bool is_log = options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER;
    if (is_log && values[i] != nullptr) *static_cast<char*>(values[i]) = '\0';
    if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES || options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) {
      values[i] = nullptr;
    }
  }
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return in_context([&](Context&) {
    require(path != nullptr);
    return cuModuleLoadData(module, twinwarp::internal::read_file(path).c_str());
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return in_context([&](Context& context) {
    const auto object = context.modules.remove(module);
    context.variables.remove_all_of(module);
    const std::lock_guard lock(object->mutex);
    for (const auto& [name, function] : object->functions) context.functions.remove(function);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context([&](Context& context) {
    require(function != nullptr && name != nullptr);
    const auto object = context.modules.at(module);
    const std::lock_guard lock(object->mutex);
    if (!object->functions.contains(name)) {
      object->functions.emplace(name, context.functions.add(object->module.kernel(name)));
    }
    *function = object->functions.at(name);
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return in_context([&](Context& context) {
    require(name != nullptr);
    const auto variable = context.modules.at(module)->module.variable(name);
    context.variables.add(module, variable);
    if (address != nullptr) *address = variable.address();
    if (bytes != nullptr) *bytes = variable.size();
  });
}
