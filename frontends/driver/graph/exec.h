// Executable graphs.
#pragma once

#include "frontends/driver/graph/plan.h"

namespace twinwarp::driver {

struct Exec {
  Exec(const std::shared_ptr<Context>& home, Plan plan, cuuint64_t flags);
  Exec(const Exec&) = delete;
  ~Exec();

  // Takes on the graph's conditions and user objects, and those of the graphs within it.
  void take_resources(const Graph& graph);
  // The user objects go once the launches so far are done.
  void release_user_objects();
  // Call it whenever the plan's memory nodes may have changed.
  void list_block_uses();

  std::mutex mutex;  // It is taken after the graphs' lock, and alone is held while a launch is submitted.
  const cuuint64_t flags;
  Plan plan;
  std::unordered_map<CUgraphNode, Step*> steps;  // By the nodes of the graph that it was made from, at any depth.
  std::vector<BlockUse> block_uses;
  std::map<CUgraphConditionalHandle, Condition> conditions;
  std::set<std::shared_ptr<void>> user_objects;
  std::shared_ptr<void> instance = std::make_shared<char>();  // A graph watches it, to know that it is instantiated.
  Keep kept;
  Stream own_stream;
  Event done;  // The end of the latest launch.
};

using Execs = Owned<CUgraphExec, Exec, CUDA_ERROR_INVALID_VALUE>;

}  // namespace twinwarp::driver
