#include "backend_sim/check/findings.h"

#include <fmt/core.h>

namespace twinwarp::sim::check {
namespace {

Dim3 coordinates_in(Dim3 shape, std::uint64_t index) {
  return Dim3(index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y);
}

// Blocks count through each cluster before the next.
Dim3 block_of(const Task& task, std::uint64_t index) {
  const Dim3 size = task.cluster, clusters(task.grid.x / size.x, task.grid.y / size.y, task.grid.z / size.z);
  const Dim3 cluster = coordinates_in(clusters, index / size.volume()),
             rank = coordinates_in(size, index % size.volume());
  return {cluster.x * size.x + rank.x, cluster.y * size.y + rank.y, cluster.z * size.z + rank.z};
}

}  // namespace

void Findings::report_repeats() {
  for (auto& [key, finding] : known_) {
    if (finding.count != 0) options_.report(finding);
    finding.count = 0;
  }
}

backend::Place place_of(const Record& record, const Task* task, Role role) {
  backend::Place place = Checker::get().sites.place_of(record.site, role);
  if (task == nullptr) return place;
  place.host = task->issued;
  if (task->kernel.empty()) return place;
  place.kernel = task->kernel;
  place.block = block_of(*task, record.block - task->first_block);
  place.thread = coordinates_in(task->block, record.thread);
  return place;
}

std::string name_of(const Object& object) { return fmt::format("the {} bytes at {:#x}", object.bytes, object.start); }

void add_history(std::vector<backend::Place>& places, const Object& object) {
  if (!object.allocated.empty()) places.push_back({.role = Role::kAllocated, .host = object.allocated});
  if (object.freed && !object.freed->empty()) places.push_back({.role = Role::kFreed, .host = *object.freed});
  if (object.allocated_by != 0) places.push_back(Checker::get().sites.place_of(object.allocated_by, Role::kAllocated));
  if (object.freed_by != 0) places.push_back(Checker::get().sites.place_of(object.freed_by, Role::kFreed));
}

void add_history(std::vector<backend::Place>& places, const Object& object, Address address, const Task& task) {
  const auto piece = object.freed ? nullptr : Checker::get().pieces.find(address, task);
  if (piece == nullptr) return add_history(places, object);
  places.push_back({.role = Role::kAllocated, .host = piece->allocated});
}

backend::Finding race_with_free(const Record& use, const Object& object, backend::Place free) {
  const auto task = Checker::get().timeline.task_of(use.block);
  backend::Finding finding{
      .message = fmt::format("{} in {} is not synchronised with their free", name_of(use), name_of(object)),
      .places = {place_of(use, task.get(), backend::access_role(use.is_store)), std::move(free)}};
  add_history(finding.places, object);
  return finding;
}

std::string name_of(const Record& record) {
  const std::string_view access = record.is_store ? "write" : "read";
  if (record.site == 0) {
    const auto task = Checker::get().timeline.task_of(record.block);
    return fmt::format("{}'s {}", task && !task->call.empty() ? task->call : "a copy", access);
  }
  const std::string_view manner = record.is_in_flight                          ? "an asynchronous"
                                  : !record.is_strong || record.is_speculative ? "a"
                                  : record.is_cta_scope                        ? "a block-scoped atomic"
                                                                               : "an atomic or volatile";
  return fmt::format("{} {}", manner, access);
}

}  // namespace twinwarp::sim::check
