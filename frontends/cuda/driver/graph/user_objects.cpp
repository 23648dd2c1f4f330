// A program's own resources, which live as long as the graphs that use them.
#include <climits>

#include "frontends/cuda/driver/graph/graph.h"

namespace twinwarp::driver::graph {
namespace {

struct UserObject {
  std::weak_ptr<void> object;
  References of_program;
};

// Never destroyed: a program's static destructors still call CUDA.
auto& user_objects() {
  static auto& all = *new Handles<CUuserObject, UserObject, CUDA_ERROR_INVALID_VALUE>;
  return all;
}

void check_count(unsigned count) { require(count != 0 && count <= INT_MAX); }

void retain(References& references, CUuserObject handle, unsigned count) {
  check_count(count);
  references.object = user_objects().at(handle)->object.lock();
  require(references.object != nullptr);
  references.count += count;
}

void release(References& references, CUuserObject handle, unsigned count) {
  check_count(count);
  const auto known = user_objects().at(handle);
  references.count -= std::min<std::uint64_t>(references.count, count);
  if (references.count == 0) references.object.reset();
  if (known->object.expired()) user_objects().remove(handle);
}

}  // namespace
}  // namespace twinwarp::driver::graph

using namespace twinwarp::driver;
using namespace twinwarp::driver::graph;

CUresult cuUserObjectCreate(CUuserObject* handle, void* data, CUhostFn destroy, unsigned count, unsigned flags) {
  return with_graphs([&] {
    check_count(count);
    require(handle != nullptr && destroy != nullptr && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    // `data` may be null, so the shared_ptr holds another, non-null pointer.
    const std::shared_ptr<void> object(handle, [=](void*) { destroy(data); });
    *handle = user_objects().add(object, References{object, count});
  });
}

CUresult cuUserObjectRetain(CUuserObject handle, unsigned count) {
  return with_graphs([&] { retain(user_objects().at(handle)->of_program, handle, count); });
}

CUresult cuUserObjectRelease(CUuserObject handle, unsigned count) {
  return with_graphs([&] { release(user_objects().at(handle)->of_program, handle, count); });
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject handle, unsigned count, unsigned flags) {
  return with_graphs([&] {
    require(flags <= CU_GRAPH_USER_OBJECT_MOVE);
    retain(graph_at(graph).user_objects[handle], handle, count);
    if (flags == CU_GRAPH_USER_OBJECT_MOVE) release(user_objects().at(handle)->of_program, handle, count);
  });
}

CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject handle, unsigned count) {
  return with_graphs([&] { release(graph_at(graph).user_objects[handle], handle, count); });
}
