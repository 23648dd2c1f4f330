#include "backend_sim/check/report/names.h"

#include <fmt/core.h>

#include "core/backend_api/symbols.h"

namespace twinwarp::sim::check {
namespace {

using Storage = Variable::Storage;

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

// "_ZZ6filterPfE4tile" is the tile of filter().
std::string readable(const std::string& symbol) {
  const std::string name = backend::demangled(symbol);
  return name.substr(name.rfind(':') + 1);
}

std::string name_of(const Variable& variable) {
  constexpr std::string_view kStorageNames[] = {"global variable", "constant", "shared variable",
                                                "dynamic shared memory", "local array"};
  const std::string_view storage = kStorageNames[static_cast<int>(variable.storage)];
  return variable.name.empty() ? fmt::format("a {}", storage)
                               : fmt::format("{} '{}'", storage, readable(variable.name));
}

void add_place(std::vector<backend::Place>& places, const Event& event, Role role) {
  if (event.site != 0) places.push_back(Checker::get().sites.place_of(event.site, role));
  if (!event.stack.empty()) places.push_back({.role = role, .host = event.stack});
}

std::string_view manner_of(const Record& record) {
  if (record.manner == Manner::kProduct) return "a wgmma's";
  if (record.manner == Manner::kTensorMap) return "a tensor copy's";
  if (record.is_in_flight || record.is_in_proxy()) return "an asynchronous";
  if (record.strength == Strength::kWeak || record.strength == Strength::kSpeculative) return "a";
  if (record.strength == Strength::kVolatileData) return "a volatile";
  if (record.strength == Strength::kBlock) return "a block-scoped atomic";
  return record.strength == Strength::kCluster ? "a cluster-scoped atomic" : "an atomic or volatile";
}

}  // namespace

std::uint64_t Subject::id() const {
  if (variable != nullptr) return std::hash<std::string>()(variable->name) + variable->start + 2;
  if (piece != nullptr) return piece->start;
  if (object == nullptr) return backend::Finding::kWholeKernel;
  return object->allocated.site != 0 ? object->allocated.site : object->start;  // A kernel's blocks count as one.
}

std::string Subject::name() const {
  if (variable != nullptr) return name_of(*variable);
  if (piece == nullptr && object == nullptr) return "the block's shared memory";
  return fmt::format("the {} bytes at {:#x}", piece ? piece->bytes : object->bytes,
                     piece ? piece->start : object->start);
}

std::string Subject::where() const { return fmt::format("offset {} of {}", offset, name()); }

backend::Finding Subject::about(backend::Finding finding) const {
  if (variable != nullptr) {
    finding.variable = variable->name;
  } else if (piece != nullptr) {
    add_place(finding.places, {piece->allocated}, Role::kAllocated);
    if (piece->freed) add_place(finding.places, {*piece->freed}, Role::kFreed);
  } else if (object != nullptr) {
    add_place(finding.places, object->allocated, Role::kAllocated);
    if (object->freed) add_place(finding.places, *object->freed, Role::kFreed);
  }
  return finding;
}

Subject Names::subject_at(const Object* object, std::uint64_t shadow_offset) const {
  const auto from = [](std::uint64_t address, std::uint64_t start) {
    return static_cast<std::int64_t>(address - start);
  };
  if (object == nullptr) {
    const Variable* best = nullptr;
    for (const Variable& variable : variables) {
      const bool is_shared = variable.storage == Storage::kShared || variable.storage == Storage::kDynamicShared;
      if (is_shared && variable.start <= shadow_offset && (!best || variable.start > best->start)) best = &variable;
    }
    return {.variable = best, .offset = from(shadow_offset, best ? best->start : kSharedStart)};
  }
  const Address address = object->address_at(shadow_offset);
  for (const Variable& variable : variables) {
    if (variable.storage == Storage::kGlobals && address - globals - variable.start < variable.bytes)
      return {.variable = &variable, .offset = from(address, globals + variable.start)};
  }
  auto piece = object->freed ? nullptr : Checker::get().pieces.find(address, *task);
  const std::int64_t offset = from(address, piece ? piece->start : object->start);
  return {.piece = std::move(piece), .object = object, .offset = offset};
}

backend::Place place_of(const Record& record, const Task* task, Role role, unsigned byte) {
  backend::Place place = Checker::get().sites.place_of(record.site, role);
  if (task == nullptr) return place;
  place.host = task->issued;
  if (task->kernel.empty()) return place;
  place.kernel = task->kernel;
  place.block = block_of(*task, record.block - task->first_block);
  place.thread = coordinates_in(task->block, record.thread_at(byte));
  return place;
}

std::string name_of(const Record& record, const Task* task) {
  const std::string_view access = record.is_store ? "write" : "read";
  if (record.site == 0) return fmt::format("{}'s {}", task && !task->call.empty() ? task->call : "a copy", access);
  return fmt::format("{} {}{}", manner_of(record), access, record.manner == Manner::kTensorMap ? " of its map" : "");
}

}  // namespace twinwarp::sim::check
