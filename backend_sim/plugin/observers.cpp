// Every observer is registered here, and nothing else outside its folder names it.
#include "backend_sim/plugin/observers.h"

#include "backend_sim/check/observer.h"

namespace twinwarp::sim::plugin {

observe::DeviceObservers make_observers(const backend::SimulatorOptions& options) {
  observe::DeviceObservers observers;
  if (options.checks) observers.add(check::make_observer(*options.checks));
  return observers;
}

}  // namespace twinwarp::sim::plugin
