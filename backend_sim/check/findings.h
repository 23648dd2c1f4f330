// The findings of one task. Each is described once, and its repeats are only counted.
#pragma once

#include <array>
#include <map>

#include "backend_sim/check/checker.h"

namespace twinwarp::sim::check {

class Findings {
 public:
  Findings(const backend::CheckOptions& options, const Sites& sites) : options_(options), sites_(sites) {}
  Findings(const Findings&) = delete;
  Findings& operator=(const Findings&) = delete;
  ~Findings() { report_repeats(); }

  bool is_strict() const { return options_.strict; }

  void note_launch(std::string kernel, backend::HostStack stack) {
    launch_ = {.role = Role::kLaunched, .kernel = std::move(kernel), .host = std::move(stack)};
  }

  // `describe` returns the message and the places, and is called only for a new finding.
  void add(FindingKind kind, std::uint32_t site, std::uint32_t other_site, const auto& describe) {
    const auto [low, high] = std::minmax({sites_.first_on_same_line(site), sites_.first_on_same_line(other_site)});
    const auto [entry, is_new] = known_.try_emplace({kind, low, high});
    if (!is_new) return void(++entry->second.count);
    backend::Finding& finding = entry->second = describe();
    finding.kind = kind;
    if (!launch_.host.empty()) finding.places.push_back(launch_);
    options_.report(finding);
    finding.count = 0;
  }

  void report_repeats();

 private:
  const backend::CheckOptions& options_;
  const Sites& sites_;
  backend::Place launch_;
  std::map<std::tuple<FindingKind, std::uint32_t, std::uint32_t>, backend::Finding> known_;
};

// Where an access was made. `task` may be null.
backend::Place place_of(const Record& record, const Task* task, Role role);

// "the 400 bytes at 0x7f00", and where they were allocated and freed.
std::string name_of(const Object& object);
void add_history(std::vector<backend::Place>& places, const Object& object);
// The same, for the object's piece at the address if the task sees one.
void add_history(std::vector<backend::Place>& places, const Object& object, Address address, const Task& task);

// For an access that is not synchronised with a free, and happened to run first.
backend::Finding race_with_free(const Record& use, const Object& object, backend::Place free);

// "an atomic", "an asynchronous write"
std::string name_of(const Record& record);

}  // namespace twinwarp::sim::check
