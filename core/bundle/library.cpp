#include "core/bundle/library.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "twinwarp/error.h"

namespace twinwarp::internal::bundle {

// A library is finished before it is added to another, so its contents can be copied and no cycle can form.
struct LibraryState {
  std::unique_lock<std::mutex> lock_to_change() {
    std::unique_lock lock(mutex);
    if (!finished) return lock;
    throw Error({.code = Code::kInvalidValue,
                 .cause = "the library is finished, and cannot change",
                 .remedy = "Fill it before it is built with or added to another, or add it to a new library."});
  }

  std::mutex mutex;
  bool finished = false;
  std::vector<Source> sources;
  std::vector<std::shared_ptr<const ModuleCallbacks>> callbacks;
};
namespace {

template <typename T>
void add_once(std::vector<T>& items, T item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(std::move(item));
}

// A bundle stores only the names of callbacks, so each name must be unique.
void require_own_name(const LibraryState& library, const std::shared_ptr<const ModuleCallbacks>& added) {
  for (const auto& held : library.callbacks) {
    if (held == added || held->name != added->name) continue;
    throw Error({.code = Code::kInvalidValue,
                 .cause = fmt::format("two sets of callbacks are both named '{}'", added->name),
                 .remedy = "Rename one, or put them in one library that the others add."});
  }
}

}  // namespace

Library linked_libraries(const BuildOptions& options) {
  Library all;
  for (const Library& library : options.libraries) all.add(library);
  return all;
}

std::vector<std::string> callback_names(const BuildOptions& options) {
  std::vector<std::string> names;
  for (const ModuleCallbacks& callbacks : linked_libraries(options).callbacks()) add_once(names, callbacks.name);
  for (const std::string& name : options.callbacks) add_once(names, name);
  return names;
}

}  // namespace twinwarp::internal::bundle

namespace twinwarp {

Library::Library() : state_(std::make_shared<internal::bundle::LibraryState>()) {}

Library& Library::add(Source source) {
  const auto lock = state_->lock_to_change();
  internal::bundle::add_once(state_->sources, std::move(source));
  return *this;
}

Library& Library::add(const Library& library) {
  if (library.state_ == state_) throw Error({.code = Code::kInvalidValue, .cause = "a library cannot contain itself"});
  library.finish();
  const auto lock = state_->lock_to_change();
  for (const auto& callbacks : library.state_->callbacks) internal::bundle::require_own_name(*state_, callbacks);
  for (const auto& callbacks : library.state_->callbacks) internal::bundle::add_once(state_->callbacks, callbacks);
  for (const Source& source : library.state_->sources) internal::bundle::add_once(state_->sources, source);
  return *this;
}

Library& Library::add(ModuleCallbacks callbacks) {
  auto added = std::make_shared<const ModuleCallbacks>(std::move(callbacks));
  const auto lock = state_->lock_to_change();
  internal::bundle::require_own_name(*state_, added);
  state_->callbacks.push_back(std::move(added));
  return *this;
}

void Library::finish() const {
  const std::lock_guard lock(state_->mutex);
  state_->finished = true;
}

std::vector<Source> Library::sources() const {
  const std::lock_guard lock(state_->mutex);
  return state_->sources;
}

std::vector<ModuleCallbacks> Library::callbacks() const {
  const std::lock_guard lock(state_->mutex);
  std::vector<ModuleCallbacks> all;
  all.reserve(state_->callbacks.size());
  for (const auto& callbacks : state_->callbacks) all.push_back(*callbacks);
  return all;
}

}  // namespace twinwarp
