#include <atomic>
#include <stdexcept>

#include "backend_sim/observe/device_observer.h"
#include "backend_sim/observe/instrument/instrumenter.h"

namespace twinwarp::sim::observe {

unsigned reserve_state_slot() {
  static std::atomic<unsigned> next = 0;
  const unsigned slot = next++;
  if (slot >= kObserverSlots) throw std::length_error("too many kinds of observer: raise kObserverSlots");
  return slot;
}

Requirements& Requirements::operator|=(const Requirements& other) {
  events.lines |= other.events.lines;
  events.accesses |= other.events.accesses;
  exact_addresses |= other.exact_addresses;
  red_zones |= other.red_zones;
  return *this;
}

Requirements requirements_of(const DeviceObservers& observers) {
  Requirements all;
  for (const auto& observer : observers) all |= observer->requirements();
  return all;
}

lift::Instrumenters instrumenters_of(const DeviceObservers& observers) {
  lift::Instrumenters all;
  const KernelEvents events = requirements_of(observers).events;
  if (events.lines || events.accesses) all.push_back(instrument::make_instrumenter(events));
  for (const auto& observer : observers) {
    if (auto own = observer->instrumenter()) all.push_back(std::move(own));
  }
  return all;
}

}  // namespace twinwarp::sim::observe
