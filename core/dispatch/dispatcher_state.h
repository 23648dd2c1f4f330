#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <set>

#include "core/bundle/format.h"
#include "core/dispatch/binding.h"
#include "core/dispatch/match.h"
#include "core/dispatch/once_map.h"
#include "twinwarp/stream.h"

namespace twinwarp::internal::dispatch {

// The state that a Dispatcher's copies share. Nothing is ever removed, so references into it stay valid.
class DispatcherState {
 public:
  struct Supplies {
    std::vector<ModuleCallbacks> callbacks;
    std::vector<std::string> extensions;
  };

  // `needed` are the extensions that a launch must have.
  DispatcherState(bundle::DispatcherInfo recipe, Supplies supplies, std::span<const std::string_view> needed = {});

  // Restricts the dispatcher to these overloads. They are compiled now, and again for any other compute capability.
  void close(std::vector<std::string> signatures, int compute_capability);
  void add(const Bundle& bundle);
  void disable_compilation() { may_compile_ = false; }

  // For argument types that have been seen before, this takes no lock and allocates nothing.
  const Binding& bind(const Stream& stream, std::span<const Argument> arguments);

  std::vector<std::string> signatures() const;
  // The result's views refer to this object.
  bundle::BundleState serialize() const;

 private:
  struct Link {
    Link(const runtime::DeviceState& device, std::span<const Argument> arguments, const Overload& overload,
         Kernel kernel, const Link* next)
        : binding(device, arguments, overload, std::move(kernel)), next(next) {}
    Binding binding;
    const Link* next;
  };

  const Binding* find(const runtime::DeviceState& device, std::span<const Argument> arguments) const;
  const Binding& create_binding(const Stream& stream, std::span<const Argument> arguments);
  void require_extensions(std::span<const Argument> arguments) const;
  void compile_signatures(int compute_capability);

  const Overload& resolve(std::span<const Argument> arguments, int compute_capability);
  const Overload& compile(std::span<const Argument> arguments, int compute_capability);
  const Overload* known(std::span<const Argument> arguments, int compute_capability) const;
  Overloads available_overloads(int compute_capability) const;
  const Overload& choose(const Overloads& offer, std::span<const Argument> arguments, std::string_view note) const;

  const bundle::DispatcherInfo recipe_;
  const Supplies supplies_;
  const std::vector<std::string> needed_extensions_;
  std::optional<std::vector<std::string>> closed_with_;
  std::atomic<bool> may_compile_;

  mutable std::mutex mutex_;  // Guards the next four members. Never held while compiling or loading.
  std::vector<Bundle> bundles_;
  std::deque<Overload> overloads_;
  std::map<std::string, std::string> calls_;  // As DispatcherInfo's.
  std::set<std::string> used_extensions_;

  OnceMap<int, bool> closed_sets_;
  OnceMap<std::pair<std::string, int>, Bundle> compiled_;
  OnceMap<std::pair<const runtime::DeviceState*, const bundle::BundleState*>, Module> loaded_;

  std::deque<Link> links_;  // Grows under `mutex_`, and is read through `newest_` with no lock.
  std::atomic<const Link*> newest_ = nullptr;
};

}  // namespace twinwarp::internal::dispatch
