// The checks of one block that is under way, used again for the next. Each call needs the Checker's lock.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/check/findings.h"
#include "backend_sim/check/order.h"

namespace twinwarp::sim::check {

// What the blocks of a checked launch have in common.
struct Launch {
  Launch(std::shared_ptr<const std::vector<Variable>> variables, std::uint32_t shared_end,
         const backend::CheckOptions& options);

  bool trusts(std::uint64_t shared_address) const {
    const auto holds = [&](const Variable* variable) { return shared_address - variable->start < variable->bytes; };
    return trusts_shared_memory && std::ranges::none_of(callers_shared, holds);
  }

  std::shared_ptr<const Task> task;
  std::shared_ptr<const std::vector<Variable>> variables;
  std::uint32_t shared_end;  // The address after the last byte that the kernel has asked for.
  Findings findings;
  // CUB's and Thrust's own kernels dump values into one slot of shared memory, and compare ones that they then drop.
  // So only the bounds of the library's shared memory are checked, and a functor's own variables in full.
  bool trusts_shared_memory = false;
  std::vector<const Variable*> callers_shared;
};

// What the blocks of a cluster have in common. A block that is in none is one by itself.
struct ClusterChecks {
  std::vector<BlockChecks*> blocks;   // Null once it has finished.
  std::array<Knowledge, 2> arrivals;  // At the barrier's even and odd phases.
};

class BlockChecks {
 public:
  explicit BlockChecks(const BlockContext& context) : context_(context) {}

  // accesses.cpp
  void start(Launch& launch, std::uint64_t index, std::shared_ptr<ClusterChecks> cluster);
  void finish() { std::ranges::replace(cluster_->blocks, this, nullptr); }
  void note_place(std::uint32_t thread, std::uint32_t line, Meeting meeting = Meeting::kNone) {
    Thread& own = threads_[thread];
    std::uint32_t site = context_.first_site + line;
    // Threads meet at an instruction, whoever has called its function.
    if (own.caller != 0 && meeting < Meeting::kWarpAligned) site = checker_.sites.called_from(own.caller, site);
    own.has_strayed &= own.site == site;
    own.site = site;
    own.meeting = meeting;
    latest_thread_ = thread;
  }
  std::uint32_t enter_call(std::uint32_t thread) {
    return std::exchange(threads_[thread].caller, threads_[thread].site);
  }
  void leave_call(std::uint32_t thread, std::uint32_t caller) { threads_[thread].caller = caller; }
  std::uint32_t latest_thread() const { return latest_thread_; }
  [[gnu::noinline]] void use(std::uint32_t thread, std::uint32_t origin, std::string_view how);
  std::uint64_t load(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor);
  void store(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor, std::uint64_t shadow,
             std::uint32_t value);
  std::uint64_t update(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor,
                       std::uint64_t shadow, std::uint32_t operand);
  // The simulator's own code has written these.
  void set_bytes(std::uint32_t thread, Space space, std::uint64_t address, std::uint32_t bytes);

  // bounds.cpp
  // Some memory, as an access finds it.
  struct Target {
    Shadow* shadow = nullptr;  // Null if it is not watched.
    std::uint64_t offset = 0;
    Space space = Space::kGlobal;
    bool is_trusted = false;          // Only releases and acquires count there.
    const Object* object = nullptr;   // In global memory.
    const std::byte* host = nullptr;  // Null if it is not known.
    bool is_out_of_bounds = false;
  };
  Target locate(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor, bool reports);

  // races.cpp and races.h
  struct Copy {
    const std::byte *to, *from;
    std::uint32_t bytes, source_bytes;
    bool reduces;
  };
  void note_anchors(std::uint32_t thread, std::uint64_t to, std::uint64_t from) {
    anchors_ = {threads_[thread].site, to, from};
  }
  void issue(std::uint32_t thread, const Copy& copy);
  void land(std::uint32_t thread, const Copy& copy);

  // meetings.cpp
  Order& order() { return order_; }
  void meet_lanes(unsigned warp, std::uint32_t members, std::uint32_t live);
  void arrive(unsigned barrier, unsigned warp, std::uint32_t lanes);
  void pass(unsigned barrier, std::uint32_t waiting_warps, bool are_all_that_live);
  void arrive_in_cluster(std::uint32_t thread);
  void pass_in_cluster(std::uint32_t thread);
  struct Mbarrier {
    Knowledge arrived, passed;
  };
  Mbarrier& mbarrier(const void* state) { return mbarriers_[state]; }
  void touch_mbarrier(std::uint32_t thread, std::uint64_t address, bool initialises);
  // What has ended the launch. It was found at `threads`.
  void report_fault(backend::FindingKind kind, const std::string& cause, std::span<const std::uint32_t> threads);

  // heap.cpp
  void allocate(std::uint32_t thread, Address start, std::uint64_t bytes);
  // False, with a finding, if it is free already.
  bool free(std::uint32_t thread, Address start);

 private:
  struct Thread {
    std::uint32_t site = 0;
    std::uint32_t caller = 0;  // The site of the call that it is in.
    Meeting meeting = Meeting::kNone;
    std::uint8_t cluster_phase = 0;
    std::uint32_t missed_block_at = 0;  // The site of an access to a block that had exited.
    bool has_strayed = false;           // Its latest access, which has been reported.
  };
  struct Barrier {
    Knowledge arrived;
    std::uint32_t first_thread = ~0U, site = 0;  // Of those that every thread must reach by one instruction.
  };

  // One warp's stores of a value that another thread has stored.
  struct Repeat {
    Record first;
    std::uint32_t lanes = 0;
  };

  // Of most accesses, with less work. It gives no shadow for the others.
  Target locate_quickly(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor);
  Target locate_global(std::uint32_t thread, AccessForm form, Address address, std::uint64_t anchor, bool reports);
  Target locate_shared(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor,
                       bool reports);
  Target locate_host(std::uint32_t thread, const std::byte* pointer, std::uint32_t bytes, bool is_store,
                     std::uint64_t anchor, bool reports);
  bool is_in_variable(std::uint32_t thread, AccessForm form, Space space, std::uint64_t address, std::uint64_t anchor,
                      bool reports);
  void report_stray(std::uint32_t thread, AccessForm form, Address address, const Object* meant);
  std::string name_of(const Target& target) const;
  std::string access_at(AccessForm form) const;

  std::uint64_t load_any(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor);
  void store_any(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor,
                 std::uint64_t shadow, std::uint32_t value);
  Record record_of(std::uint32_t thread, AccessForm form) const;
  backend::Place here(std::uint32_t thread, backend::Role role) const;
  inline void check_races(const Target& target, Record access, unsigned bytes, bool changes_nothing);
  inline void check_cell(const Target& target, Page& page, std::uint32_t offset, Record access, bool changes_nothing);
  [[gnu::noinline]] void keep_repeat(Page& page, std::uint32_t offset, const Record& store);
  [[gnu::noinline]] bool knows_repeated_value(const Target& target, Page& page, std::uint32_t offset,
                                              std::uint32_t thread);
  static void observe(const Target& target, const Record& access, unsigned bytes);
  inline bool is_apart(const Target& target, const Record& earlier, std::uint32_t thread);
  void report_race(const Target& target, Record access, const Record& earlier);
  [[gnu::noinline]] void synchronize_at(const Target& target, std::uint32_t thread, AccessForm form, bool reads,
                                        bool writes);
  std::uint64_t read_shadow(const Target& target, std::uint32_t thread, unsigned bytes);
  void write_shadow(const Target& target, std::uint32_t thread, unsigned bytes, std::uint64_t shadow);
  void report_divergence(std::uint32_t thread, std::uint32_t other, std::uint32_t other_site);

  const BlockContext& context_;
  Checker& checker_ = Checker::get();
  Launch* launch_ = nullptr;
  std::shared_ptr<ClusterChecks> cluster_;
  std::uint64_t first_in_cluster_ = 0, blocks_in_cluster_ = 1;
  std::uint32_t latest_thread_ = 0;
  struct {
    std::uint32_t site = 0;
    std::uint64_t to = 0, from = 0;
  } anchors_;                     // Of the latest asynchronous copy that had any.
  std::uint32_t copy_bytes_ = 0;  // Of the one being located.
  Order order_;
  Shadow shared_, local_;
  std::vector<Thread> threads_;
  std::array<Barrier, 16> barriers_;
  std::map<const void*, Mbarrier> mbarriers_;
  std::map<std::pair<const Page*, std::uint32_t>, std::vector<Repeat>> repeats_;  // By word.
};

}  // namespace twinwarp::sim::check
