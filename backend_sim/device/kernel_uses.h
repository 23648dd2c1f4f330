// What the report says of a device's launches: their number and schedules, and each kernel's times.
#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "core/backend_api/backend.h"

namespace twinwarp::sim::device {

class KernelUses {
 public:
  struct Record {
    backend::KernelUse total, untaken;
    bool has_changed = false;
  };

  // A module may be loaded any number of times. The record lasts as long as the device.
  Record& record_of(const std::string& symbol);

  // Returns the launch's number, from 1.
  std::uint64_t count_launch(Record& record, Schedule schedule);
  // A search of the caches, and the time that it and any lifting took.
  void count_request(Record& record, bool is_hit, std::chrono::nanoseconds time);
  void add_compile_time(Record& record, std::chrono::nanoseconds time);
  void add_run_time(Record& record, std::chrono::nanoseconds time);
  void note_fallback(backend::LaunchCounts::Fallback fallback);

  backend::LaunchCounts counts() const;
  // As the same functions of backend::Backend.
  void for_each_kernel(const backend::VisitKernel& visit) const;
  void take_kernel_changes(const backend::VisitKernel& visit);

 private:
  void add(Record& record, const backend::KernelUse& more);

  mutable std::mutex mutex_;
  backend::LaunchCounts counts_;
  std::map<std::string, Record> records_;
  std::vector<Record*> changed_;
};

}  // namespace twinwarp::sim::device
