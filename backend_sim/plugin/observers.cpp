// Every observer is registered here, and nothing else outside its folder names it.
#include "backend_sim/plugin/observers.h"

#include "backend_sim/check/observer.h"
#include "backend_sim/coverage/observer.h"
#include "backend_sim/debug/observer.h"
#include "backend_sim/debug/puppet.h"
#include "backend_sim/profile/observer.h"

namespace twinwarp::sim::plugin {

observe::DeviceObservers make_observers(const backend::SimulatorOptions& options) {
  observe::DeviceObservers observers;
  // It comes first, so that a thread is at its new line before another observer's code runs there.
  if (options.is_debugged) observers.add(debug::make_observer());
  // These come before the checks, whose call must be the last before an access.
  const auto counts = [&](backend::Counting kind) { return options.counts && options.counts->wants(kind); };
  if (counts(backend::Counting::kCoverage)) observers.add(coverage::make_observer(options.counts));
  if (counts(backend::Counting::kProfile)) observers.add(profile::make_observer(options.counts));
  if (options.checks)
    observers.add(
        check::make_observer(options.is_debugged ? debug::stopping_at_findings(*options.checks) : *options.checks));
  return observers;
}

std::optional<backend::DebugSymbols> debug_symbols_of(std::string_view ptx) { return debug::preview_symbols(ptx); }

}  // namespace twinwarp::sim::plugin
