#include "core/dispatch/dispatcher_state.h"

#include <fmt/format.h>

#include "core/bundle/merge.h"
#include "core/dispatch/probe.h"
#include "core/dispatch/specialize.h"
#include "core/dispatch/spelling.h"
#include "core/runtime/state.h"

namespace twinwarp::internal::dispatch {
namespace {

// A cubin beats PTX that the driver must compile. Code with neither is left for the load to reject.
int suitability(const Overload& overload, int compute_capability) {
  return overload.has_cubin_for(compute_capability) ? 2 : int{overload.has_ptx_for(compute_capability)};
}

bool is_duplicate(const Overload& one, const Overload& other) {
  const auto cubins = [](const Overload& overload) -> auto& {
    return overload.bundle.modules()[overload.kernel.module].cubins;
  };
  constexpr auto kArchitecture = &ModuleInfo::Cubin::architecture;
  return one.signature == other.signature &&
         std::ranges::equal(cubins(one), cubins(other), {}, kArchitecture, kArchitecture);
}

std::deque<Overload> overloads_in(const Bundle& bundle, std::string_view name) {
  std::deque<Overload> overloads;
  for (const KernelInfo* kernel : kernels_named(bundle.kernels(), name)) overloads.emplace_back(bundle, *kernel);
  return overloads;
}

const Overload* with_signature(const Overloads& overloads, std::string_view signature) {
  const auto found = std::ranges::find(overloads, signature, &Overload::signature);
  return found != overloads.end() ? *found : nullptr;
}

std::string list(std::string heading, const Overloads& overloads) {
  for (const Overload* overload : overloads) heading += "\n  " + describe_overload(*overload);
  return heading;
}

}  // namespace

DispatcherState::DispatcherState(bundle::DispatcherInfo recipe, Supplies supplies,
                                 std::span<const std::string_view> needed)
    : recipe_(std::move(recipe)),
      supplies_(std::move(supplies)),
      needed_extensions_(needed.begin(), needed.end()),
      may_compile_(recipe_.may_compile),
      calls_(recipe_.calls),
      used_extensions_(needed_extensions_.begin(), needed_extensions_.end()) {}

void DispatcherState::close(std::vector<std::string> signatures, int compute_capability) {
  closed_with_ = std::move(signatures);
  compile_signatures(compute_capability);
}

void DispatcherState::compile_signatures(int compute_capability) {
  closed_sets_.get(compute_capability, [&] {
    for (const Bundle& bundle : specialize_for_signatures(recipe_, *closed_with_, compute_capability)) add(bundle);
    return true;
  });
}

void DispatcherState::add(const Bundle& bundle) {
  const std::deque<Overload> fresh = overloads_in(bundle, recipe_.kernel);
  const std::lock_guard lock(mutex_);
  const std::size_t before = overloads_.size();
  for (const Overload& overload : fresh) {
    const auto is_its_duplicate = [&](const Overload& other) { return is_duplicate(overload, other); };
    if (std::ranges::none_of(overloads_, is_its_duplicate)) overloads_.push_back(overload);
  }
  if (overloads_.size() != before) bundles_.push_back(bundle);
}

const Binding* DispatcherState::find(const runtime::DeviceState& device, std::span<const Argument> arguments) const {
  for (const Link* link = newest_.load(std::memory_order_acquire); link != nullptr; link = link->next) {
    if (link->binding.serves(device, arguments)) return &link->binding;
  }
  return nullptr;
}

const Binding& DispatcherState::bind(const Stream& stream, std::span<const Argument> arguments) {
  const Binding* binding = find(Access::state(stream)->device, arguments);
  return binding != nullptr ? *binding : create_binding(stream, arguments);
}

const Binding& DispatcherState::create_binding(const Stream& stream, std::span<const Argument> arguments) {
  require_extensions(arguments);
  const Device device = stream.device();
  const runtime::DeviceState& place = Access::state(stream)->device;
  const Overload& overload = resolve(arguments, device.limits().compute_capability);
  const Module& module = loaded_.get({&place, Access::state(overload.bundle).get()},
                                     [&] { return device.load(overload.bundle, supplies_.callbacks); });
  Kernel kernel = module.kernel(overload.kernel.symbol);

  const std::lock_guard lock(mutex_);
  if (const Binding* binding = find(place, arguments)) return *binding;
  calls_.emplace(call_key(arguments), overload.signature);
  for (const Argument& argument : arguments) {
    if (!argument.extension.empty()) used_extensions_.emplace(argument.extension);
  }
  const Link& link = links_.emplace_back(place, arguments, overload, std::move(kernel), newest_.load());
  newest_.store(&link, std::memory_order_release);
  return link.binding;
}

void DispatcherState::require_extensions(std::span<const Argument> arguments) const {
  std::vector<std::string> missing = needed_extensions_;
  for (const std::string& name : supplies_.extensions) std::erase(missing, name);
  for (const Argument& argument : arguments) std::erase(missing, argument.extension);
  if (missing.empty()) return;
  throw Error({.code = Code::kNotFound,
               .cause = fmt::format("kernel '{}' needs the argument extension{} '{}'", recipe_.kernel,
                                    missing.size() == 1 ? "" : "s", fmt::join(missing, "', '")),
               .remedy = "Pass an argument whose twinwarp::Extension has that name, or if you convert the argument "
                         "yourself, name it in FromBundleOptions::extensions."});
}

const Overload& DispatcherState::resolve(std::span<const Argument> arguments, int compute_capability) {
  if (closed_with_ && may_compile_) compile_signatures(compute_capability);
  const Overload* overload = known(arguments, compute_capability);
  if (closed_with_ || !may_compile_ || !can_specialize(recipe_)) {
    return overload != nullptr ? *overload
                               : choose(available_overloads(compute_capability), arguments,
                                        "Compilation is disabled for this dispatcher.");
  }
  if (overload != nullptr && overload->has_cubin_for(compute_capability)) return *overload;
  try {
    return compile(arguments, compute_capability);
  } catch (const Error& error) {
    const Overloads offer = available_overloads(compute_capability);
    if (error.code() != Code::kCompilerNotFound || offer.empty()) throw;
    if (overload != nullptr) return *overload;
    return choose(offer, arguments, fmt::format("No other can be compiled: {}.", error.cause()));
  }
}

// Returns the overload that such a call resolved to before, or else an exact match, which compiling could not improve.
const Overload* DispatcherState::known(std::span<const Argument> arguments, int compute_capability) const {
  const Overloads offer = available_overloads(compute_capability);
  const Overloads best = best_overloads(offer, arguments);
  const std::lock_guard lock(mutex_);
  if (const auto call = calls_.find(call_key(arguments)); call != calls_.end()) {
    const Overload* earlier = with_signature(offer, call->second);
    if (earlier != nullptr && takes(*earlier, arguments)) return earlier;
  }
  return best.size() == 1 && takes_unconverted(*best.front(), arguments) ? best.front() : nullptr;
}

// Chooses only among this compilation's overloads, so that the result does not depend on earlier calls.
const Overload& DispatcherState::compile(std::span<const Argument> arguments, int compute_capability) {
  const Bundle& bundle = compiled_.get({call_probe(recipe_.kernel, arguments), compute_capability},
                                       [&] { return specialize_for_call(recipe_, arguments, compute_capability); });
  const std::deque<Overload> fresh = overloads_in(bundle, recipe_.kernel);
  Overloads offer;
  for (const Overload& overload : fresh) offer.push_back(&overload);
  std::string note;
  if (best_overloads(offer, arguments).empty()) {
    for (const Overload* earlier : available_overloads(compute_capability)) {
      if (with_signature(offer, earlier->signature) == nullptr && !takes(*earlier, arguments)) offer.push_back(earlier);
    }
    note = diagnose_call(recipe_, arguments, compute_capability);
  }
  const std::string& signature = choose(offer, arguments, note).signature;
  add(bundle);
  return *with_signature(available_overloads(compute_capability), signature);
}

// Returns each signature once, with its best code for the device.
Overloads DispatcherState::available_overloads(int compute_capability) const {
  const std::lock_guard lock(mutex_);
  Overloads offer;
  for (const Overload& overload : overloads_) {
    const auto rival = std::ranges::find(offer, overload.signature, &Overload::signature);
    if (rival == offer.end()) {
      offer.push_back(&overload);
    } else if (suitability(overload, compute_capability) > suitability(**rival, compute_capability)) {
      *rival = &overload;
    }
  }
  return offer;
}

const Overload& DispatcherState::choose(const Overloads& offer, std::span<const Argument> arguments,
                                        std::string_view note) const {
  const Overloads best = best_overloads(offer, arguments);
  if (best.size() == 1) return *best.front();
  std::string remedy = offer.empty() ? "The dispatcher has no overloads yet." : list("It has:", offer);
  if (!best.empty())
    remedy += list("\nThe call is ambiguous. Convert the arguments to the types of one of these:", best);
  if (best.empty() && !note.empty()) remedy.append("\n").append(note);
  throw Error({.code = Code::kInvalidValue,
               .cause = fmt::format("{} overload of kernel '{}' takes {}", best.empty() ? "no" : "more than one",
                                    recipe_.kernel, describe_call(arguments)),
               .remedy = std::move(remedy)});
}

std::vector<std::string> DispatcherState::signatures() const {
  std::vector<std::string> texts;
  for (const Overload* overload : available_overloads(0)) texts.push_back(overload->signature);
  return texts;
}

bundle::BundleState DispatcherState::serialize() const {
  const std::lock_guard lock(mutex_);
  bundle::BundleState state = bundle::merge_bundles(bundles_);
  state.extensions.assign(used_extensions_.begin(), used_extensions_.end());
  state.dispatcher = recipe_;
  state.dispatcher->may_compile = may_compile_ && !closed_with_;
  state.dispatcher->calls = calls_;
  return state;
}

}  // namespace twinwarp::internal::dispatch
