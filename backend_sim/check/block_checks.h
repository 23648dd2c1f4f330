// The checks of one running block, reused for the next. Each call needs the Checker's lock.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/check/findings.h"
#include "backend_sim/check/happens_before.h"
#include "backend_sim/observe/block_observer.h"

namespace twinwarp::sim::check {

// What the blocks of a checked launch share.
struct Launch {
  Launch(std::string_view kernel, const std::vector<Variable>& variables, std::uint32_t first_site,
         std::uint32_t shared_end, const backend::CheckOptions& options);

  bool trusts(std::uint64_t shared_address) const {
    const auto holds = [&](const Variable* variable) { return shared_address - variable->start < variable->bytes; };
    return trusts_shared_memory && std::ranges::none_of(callers_shared, holds);
  }

  std::shared_ptr<const Task> task;
  const std::vector<Variable>* variables;
  std::uint32_t first_site;
  std::uint32_t shared_end;  // The end of the shared memory that the launch requested.
  Findings findings;
  // CUB's and Thrust's kernels write throwaway values to one slot of shared memory, and compare values that they then
  // discard. So only the bounds of the library's shared memory are checked. A functor's own variables are checked in
  // full.
  bool trusts_shared_memory;
  std::vector<const Variable*> callers_shared;

  // The piece that a pointer into global memory belongs to, or null.
  const Piece* piece_of(Address root) {
    RecentPiece& recent = recent_pieces_[root / 512 % recent_pieces_.size()];
    return (recent.root == root ? recent : recent = {root, find_piece(root)}).piece.get();
  }

 private:
  struct RecentPiece {
    Address root = 0;
    std::shared_ptr<const Piece> piece;
  };

  [[gnu::noinline]] std::shared_ptr<const Piece> find_piece(Address root) const;

  const bool is_library_;  // CUB's or Thrust's.
  std::array<RecentPiece, 31> recent_pieces_;
};

class BlockChecks;

// What the blocks of a cluster share. Without a cluster launch, each block has its own.
struct ClusterChecks {
  std::vector<BlockChecks*> blocks;   // By rank. Null for a block that has exited.
  std::array<SyncState, 2> arrivals;  // At the barrier's even and odd phases.
  struct Mbarrier {
    SyncState arrived, passed;
  };
  std::map<observe::MbarrierId, Mbarrier> mbarriers;
};

class BlockChecks final : public observe::BlockObserver {
 public:
  explicit BlockChecks(BlockContext& context) : context_(context) {}

  static BlockChecks& of(const BlockContext* block) {
    return *static_cast<BlockChecks*>(block->observer_states[kSlot]);
  }

  // accesses.cpp
  void on_begin(const observe::LaunchInfo& launch, std::uint64_t index, const observe::Attachments* cluster) override;
  void on_end() override { std::ranges::replace(cluster_->blocks, this, nullptr); }
  void note_site(std::uint32_t thread, std::uint32_t line, SyncKind sync_kind = SyncKind::kNone) {
    Thread& own = threads_[thread];
    std::uint32_t site = context_.first_site + line;
    // An aligned barrier is identified by its instruction alone, whatever the call path.
    if (own.caller != 0 && sync_kind < SyncKind::kWarpAligned) site = checker_.sites.called_from(own.caller, site);
    own.is_out_of_bounds &= own.site == site;
    own.site = site;
    own.sync_kind = sync_kind;
    latest_thread_ = thread;
  }
  std::uint32_t enter_call(std::uint32_t thread) {
    return std::exchange(threads_[thread].caller, threads_[thread].site);
  }
  void leave_call(std::uint32_t thread, std::uint32_t caller) { threads_[thread].caller = caller; }
  [[gnu::noinline]] void use(std::uint32_t thread, std::uint32_t origin, std::string_view how);
  std::uint64_t load(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor);
  void store(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor, std::uint64_t shadow,
             std::uint32_t value);
  std::uint64_t update(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor,
                       std::uint64_t shadow, std::uint32_t operand);
  void on_native_write(std::uint32_t thread, Space space, std::uint64_t address, std::uint32_t bytes) override;

  // bounds.cpp

  // The memory that an access resolves to.
  struct Target {
    Shadow* shadow = nullptr;  // Null for unchecked memory.
    std::uint64_t offset = 0;
    Space space = Space::kGlobal;
    bool is_trusted = false;          // Only releases and acquires are tracked there.
    const Object* object = nullptr;   // Null outside global memory.
    const std::byte* host = nullptr;  // Null if it is not known.
    bool is_out_of_bounds = false;
  };
  [[gnu::noinline]] Target locate(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor,
                                  bool reports);

  // races.cpp and races.h
  void note_anchors(std::uint32_t thread, std::uint64_t to, std::uint64_t from) {
    anchors_ = {threads_[thread].site, to, from};
  }
  void on_copy_issue(std::uint32_t thread, const observe::AsyncCopy& copy) override;
  void on_copy_complete(std::uint32_t thread, const observe::AsyncCopy& copy) override;

  // synchronization.cpp
  void fence(std::uint32_t thread, bool is_cta_scope) { order_.fence(thread, is_cta_scope); }
  void on_collective(unsigned warp, std::uint32_t members, std::uint32_t live) override;
  void on_barrier_arrive(unsigned barrier, unsigned warp, std::uint32_t lanes) override;
  void on_barrier_release(unsigned barrier, std::uint32_t waiting_warps, bool are_all_live) override;
  void on_cluster_arrive(std::uint32_t thread) override;
  void on_cluster_wait(std::uint32_t thread) override;
  void on_mbarrier_access(std::uint32_t thread, std::uint64_t address, bool initialises) override;
  void on_mbarrier_signal(std::uint32_t thread, observe::MbarrierId mbarrier) override;
  void on_mbarrier_phase_end(observe::MbarrierId mbarrier) override;
  void on_mbarrier_wait(std::uint32_t thread, observe::MbarrierId mbarrier) override;

  // faults.cpp
  void on_fault(const Fault& fault, std::span<const std::uint32_t> threads) override;

  // heap.cpp
  void on_heap_allocate(std::uint32_t thread, Address start, std::uint64_t bytes) override;
  bool on_heap_free(std::uint32_t thread, Address start) override;

 private:
  static inline const unsigned kSlot = observe::reserve_state_slot();

  struct Thread {
    std::uint32_t site = 0;
    std::uint32_t caller = 0;  // The site of the call that it is in.
    SyncKind sync_kind = SyncKind::kNone;
    std::uint8_t cluster_phase = 0;
    std::uint32_t missed_block_at = 0;  // The site of an access to a block that had exited.
    bool is_out_of_bounds = false;      // Its latest access was reported as out of bounds.
  };
  struct Barrier {
    SyncState arrived;
    std::uint32_t first_thread = ~0U, site = 0;  // For an aligned barrier: the latest warp to arrive.
  };

  // One warp's redundant stores: those of a value that another thread has stored.
  struct Repeat {
    Record first;
    std::uint32_t lanes = 0;
  };

  // Fast path. Returns a null shadow when the slow path is needed.
  Target locate_fast(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor);
  Target locate_global(std::uint32_t thread, AccessForm form, Address address, std::uint64_t anchor, bool reports);
  Target locate_shared(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor,
                       bool reports);
  Target locate_host(std::uint32_t thread, const std::byte* pointer, std::uint32_t bytes, bool is_store,
                     std::uint64_t anchor, bool reports);
  bool is_in_variable(std::uint32_t thread, AccessForm form, Space space, std::uint64_t address, std::uint64_t anchor,
                      bool reports);
  // Returns the piece that the address was derived from, if the access leaves it.
  const Piece* overrun_piece(AccessForm form, Address address, std::uint64_t anchor) {
    const bool may_have_piece = checker_.pieces.is_used() && anchor - kOnePointer < kVariableAnchor;
    const Piece* piece = may_have_piece ? launch_->piece_of(anchor - kOnePointer) : nullptr;
    return piece != nullptr && !piece->holds(address, form.bytes) ? piece : nullptr;
  }
  void report_overrun(std::uint32_t thread, AccessForm form, Address address, const Piece& piece);
  void report_out_of_bounds(std::uint32_t thread, AccessForm form, Address address, const Object* intended);
  std::string name_of(const Target& target) const;
  std::string access_at(AccessForm form) const;

  std::uint64_t load_any(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor);
  void store_any(std::uint32_t thread, AccessForm form, std::uint64_t address, std::uint64_t anchor,
                 std::uint64_t shadow, std::uint32_t value);
  Record record_of(std::uint32_t thread, AccessForm form) const;
  backend::Place here(std::uint32_t thread, Role role) const;
  inline void check_races(const Target& target, Record access, unsigned bytes, bool changes_nothing);
  inline void check_cell(const Target& target, Page& page, std::uint32_t offset, Record access, bool changes_nothing);
  [[gnu::noinline]] void keep_repeat(Page& page, std::uint32_t offset, const Record& store);
  [[gnu::noinline]] bool knows_repeated_value(const Target& target, Page& page, std::uint32_t offset,
                                              std::uint32_t thread);
  [[gnu::noinline]] static void note_observed(const Target& target, const Record& access, unsigned bytes);
  inline bool is_concurrent(const Target& target, const Record& earlier, std::uint32_t thread);
  [[gnu::noinline]] void report_race(const Target& target, Record access, const Record& earlier);
  [[gnu::noinline]] void synchronize_at(const Target& target, std::uint32_t thread, AccessForm form, bool reads,
                                        bool writes);
  std::uint64_t read_shadow(const Target& target, std::uint32_t thread, unsigned bytes);
  void write_shadow(const Target& target, std::uint32_t thread, unsigned bytes, std::uint64_t shadow);
  void report_divergence(std::uint32_t thread, std::uint32_t other, std::uint32_t other_site);

  BlockContext& context_;
  Checker& checker_ = Checker::get();
  Launch* launch_ = nullptr;
  ClusterChecks* cluster_ = nullptr;
  ClusterChecks own_cluster_;
  std::uint64_t first_in_cluster_ = 0, blocks_in_cluster_ = 1;
  std::uint32_t latest_thread_ = 0;
  struct {
    std::uint32_t site = 0;
    std::uint64_t to = 0, from = 0;
  } anchors_;                     // Those of the latest asynchronous copy that had any.
  std::uint32_t copy_bytes_ = 0;  // The size of the asynchronous copy being checked.
  HappensBefore order_;
  Shadow shared_, local_;
  std::vector<Thread> threads_;
  std::array<Barrier, 16> barriers_;
  std::map<std::pair<const Page*, std::uint32_t>, std::vector<Repeat>> repeats_;  // By word.
};

}  // namespace twinwarp::sim::check
