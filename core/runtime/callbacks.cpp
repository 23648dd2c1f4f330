#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "core/runtime/module_state.h"

namespace twinwarp::internal::runtime {
namespace {

std::vector<ModuleCallbacks> in_bundle_order(const Bundle& bundle, const std::vector<ModuleCallbacks>& supplied) {
  std::vector<ModuleCallbacks> needed;
  for (const std::string_view name : bundle.callbacks()) {
    const auto found = std::ranges::find(supplied, name, &ModuleCallbacks::name);
    if (found == supplied.end()) {
      throw Error({.code = Code::kInvalidValue,
                   .cause = fmt::format("the bundle needs the callbacks '{}', which were not supplied", name),
                   .remedy = "A bundle stores only their name. Pass ModuleCallbacks of that name when you load it."});
    }
    needed.push_back(*found);
  }
  return needed;
}

class CallbackScope {
 public:
  explicit CallbackScope(std::shared_ptr<ModuleState> state) : module_(Access::make<Module>(std::move(state))) {}
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;

  // Runs the tear-downs, also when a later set-up has thrown.
  ~CallbackScope() {
    for (const ModuleCallbacks& callbacks : started_) {
      try {
        if (callbacks.tear_down) callbacks.tear_down(module_);
      } catch (const std::exception& error) {
        std::fprintf(stderr, "twinwarp: the tear-down of '%s' failed: %s\n", callbacks.name.c_str(), error.what());
      }
    }
  }

  void start(ModuleCallbacks callbacks) {
    if (callbacks.set_up) callbacks.set_up(module_);
    started_.push_back(std::move(callbacks));
  }

 private:
  Module module_;
  std::vector<ModuleCallbacks> started_;
};

}  // namespace

std::shared_ptr<ModuleState> load_with_callbacks(const std::shared_ptr<DeviceState>& device, const Bundle& bundle,
                                                 const std::vector<ModuleCallbacks>& supplied) {
  std::vector<ModuleCallbacks> needed = in_bundle_order(bundle, supplied);
  std::vector<backend::Image> images;
  images.reserve(bundle.modules().size());
  for (std::size_t index = 0; index < bundle.modules().size(); ++index) images.push_back(image_of(bundle, index));
  auto state = std::make_shared<ModuleState>(device, std::move(images), bundle);
  if (needed.empty()) return state;

  auto scope = std::make_shared<CallbackScope>(state);
  for (ModuleCallbacks& callbacks : needed) scope->start(std::move(callbacks));
  device->synchronize();  // A kernel on any stream may depend on the set-ups' work.
  return {scope, state.get()};
}

}  // namespace twinwarp::internal::runtime
