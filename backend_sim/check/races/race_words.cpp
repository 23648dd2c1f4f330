#include "backend_sim/check/races/race_words.h"

#include <fmt/core.h>

namespace twinwarp::sim::check {
namespace {

enum Distance { kOwnThread, kOtherLane, kOtherWarp, kOtherBlock, kOtherTask };

Record by_thread(Record record, unsigned thread) {
  record.thread = thread;
  if (!record.is_in_proxy()) record.lanes = 0;
  return record;
}

}  // namespace

RacingPair::RacingPair(const Record& access, const Record& earlier, const Task& task, const Task* other, unsigned byte)
    : access_(by_thread(access, access.thread_at(byte))),
      earlier_(by_thread(earlier, earlier.thread_at(byte))),
      task_(task),
      other_(other) {
  if (access_.thread == earlier_.thread) earlier_.thread = earlier.partner_at(byte);
  if (access_.thread == earlier_.thread) access_.thread = access.partner_at(byte);
}

int RacingPair::distance() const {
  if (earlier_.block != access_.block) return task_.has(earlier_.block) ? kOtherBlock : kOtherTask;
  if (earlier_.warp() != access_.warp()) return kOtherWarp;
  return earlier_.thread != access_.thread ? kOtherLane : kOwnThread;
}

std::vector<backend::Place> RacingPair::places() const {
  return {place_of(access_, &task_, backend::access_role(access_.is_store)),
          place_of(earlier_, other_, backend::other_access_role(earlier_.is_store))};
}

std::string_view RacingPair::relation() const {
  constexpr std::string_view kInLaunch[] = {" that the thread has not waited for", " by another lane",
                                            " by another warp", " by another block"};
  if (distance() != kOtherTask) return kInLaunch[distance()];
  if (task_.is_host_access || (other_ != nullptr && other_->is_host_access)) return "";
  if (task_.parent != nullptr || (other_ != nullptr && other_->parent != nullptr)) return " by another kernel";
  return other_ != nullptr && other_->stream == task_.stream ? " by an earlier kernel in its stream"
                                                             : " in another stream";
}

std::string_view RacingPair::fix_in_launch() const {
  const auto either = [&](const auto& test) { return test(earlier_) || test(access_); };
  const auto either_is = [&](Manner manner) {
    return either([&](const Record& record) { return record.manner == manner; });
  };
  if (earlier_.manner == Manner::kProduct)
    return "Wait with wgmma.wait_group before the barrier or arrival that lets the operand be written again.";
  if (either_is(Manner::kTensorMap))
    return "Wait for the copies that use a tensor map before changing it, and synchronise with the thread that changes "
           "it.";
  if (access_.manner == Manner::kGrouped && earlier_.manner == Manner::kGrouped && distance() == kOtherBlock &&
      access_.is_store && earlier_.is_store)
    return "Give each block a tile of its own, or add to it with cp.reduce.async.bulk.";
  if (access_.is_store && (access_.manner == Manner::kTracked || access_.manner == Manner::kCopy) && !earlier_.is_store)
    return "Refill a stage only after all its readers, in every block that receives it, have released it. Release it "
           "only after reading.";
  if (earlier_.manner == Manner::kGrouped) {
    return earlier_.is_store
               ? "Wait with cp.async.bulk.wait_group, without .read, before announcing or using the data."
               : "Wait with cp.async.bulk.wait_group.read, and then at a barrier, before the source is written again.";
  }
  if (earlier_.manner == Manner::kTracked)
    return "Wait for the right phase of the copy's mbarrier first, and expect all of its bytes.";
  if (earlier_.is_in_flight) return "Wait for the copy in the thread that issued it, and then at a barrier.";
  if (either([](const Record& record) {
        return record.strength == Strength::kBlock || record.strength == Strength::kCluster;
      }) &&
      distance() == kOtherBlock)
    return "Widen the scope of the atomic, so that it includes both blocks.";
  if (distance() == kOtherLane)
    return "Put __syncwarp() between the two accesses: a warp's lanes need not run in step.";
  if (distance() != kOtherBlock)
    return "Put __syncthreads() or another barrier between the two accesses, or make both atomic.";
  if (task_.cluster.volume() > 1)
    return "Order the blocks by a release and an acquire whose scope includes both, as cluster.sync() does in a "
           "cluster.";
  return "Use atomics, or order the blocks by a release and an acquire, such as a __threadfence() on each side of an "
         "atomic flag.";
}

std::string_view RacingPair::fix_across_tasks() const {
  if (task_.is_host_access || (other_ != nullptr && other_->is_host_access))
    return "Synchronise with the stream, or with an event after that work, before the host uses the memory.";
  if (task_.parent != nullptr || (other_ != nullptr && other_->parent != nullptr))
    return "Launch both kernels into one stream, or the later one into cudaStreamTailLaunch, after the data is "
           "written.";
  if (other_ != nullptr && other_->stream == task_.stream)
    return "Call cudaGridDependencySynchronize() before this access.";
  if (earlier_.site != 0 || !earlier_.is_store)
    return "Order the streams with an event, or synchronise with the first.";
  return "Order the streams with an event, or synchronise with the first. A cudaMemcpy from pageable memory may return "
         "before its data has landed.";
}

RaceWords RacingPair::as_unordered() const {
  return {
      fmt::format("{} is not synchronised with {}{}", name_of(access_, &task_), name_of(earlier_, other_), relation()),
      std::string(distance() == kOtherTask ? fix_across_tasks() : fix_in_launch())};
}

RaceWords RacingPair::as_read_only() const {
  return {"a read through the read-only cache takes data that is written after its kernel may have started",
          "Read it with a plain load: no texture, no __ldg(), and no `const __restrict__` on its pointer."};
}

RaceWords RacingPair::as_unfenced(Proxy proxy) const {
  return {
      fmt::format("no proxy fence lies between {} and {}", name_of(earlier_, other_), name_of(access_, &task_)),
      proxy == kTensorMaps
          ? "Release the map with fence.proxy.tensormap after the write, and acquire it with another before the copy."
          : "Run fence.proxy.async in each writing thread, after its write and before the barrier."};
}

}  // namespace twinwarp::sim::check
