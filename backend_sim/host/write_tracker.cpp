#include "backend_sim/host/write_tracker.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <thread>

namespace twinwarp::sim::host {
namespace {

// Each split takes two of the 65,530 map entries that Linux usually allows, and the program needs some too.
constexpr std::size_t kMaxSplits = 8192;

// A signal handler may take this lock, since its holder never touches tracked memory.
class SpinLock {
 public:
  void lock() {
    while (is_held_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { is_held_.clear(std::memory_order_release); }

 private:
  std::atomic_flag is_held_;
};

constinit SpinLock trackers_lock;
constinit std::atomic<WriteTracker*> first_tracker = nullptr;

}  // namespace

WriteTracker::WriteTracker(ByteSpan all)
    : all_(all),
      state_pages_((all.size() / kBlock + 1) * sizeof(Entry)),
      list_pages_(all.size() / kBlock * sizeof *list_),
      entries_(reinterpret_cast<Entry*>(state_pages_.data())),
      list_(reinterpret_cast<std::uint32_t*>(list_pages_.data())),
      ever_tracked_{all.size() / kBlock, 0} {
  const std::lock_guard lock(trackers_lock);
  next_ = first_tracker.exchange(this);
}

WriteTracker::~WriteTracker() {
  const std::lock_guard lock(trackers_lock);
  open_all();
  if (first_tracker == this) first_tracker = next_;
  for (WriteTracker* other = first_tracker; other != nullptr; other = other->next_) {
    if (other->next_ == this) other->next_ = next_;
  }
}

WriteTracker* WriteTracker::holder_of(const void* pointer) {
  for (WriteTracker* tracker = first_tracker; tracker != nullptr; tracker = tracker->next_) {
    if (pointer >= tracker->all_.data() && pointer < tracker->all_.data() + tracker->all_.size()) return tracker;
  }
  return nullptr;
}

WriteTracker::Blocks WriteTracker::blocks_of(ByteSpan run) const {
  const std::size_t offset = run.data() - all_.data();
  return {offset / kBlock, round_up(offset + run.size(), kBlock) / kBlock};
}

bool WriteTracker::protect(Blocks blocks, int protection) const {
  const ByteSpan run = run_of(blocks);
  return mprotect(run.data(), run.size(), protection) == 0;
}

void WriteTracker::mark_written(std::size_t block) {
  if (!entries_[block].is_listed) list_[listed_++] = block;
  entries_[block] = {State::kWritten, true};
}

bool WriteTracker::open(Blocks blocks) {
  for (std::size_t first = blocks.first; first < blocks.end; ++first) {
    if (entries_[first].state != State::kProtected) continue;
    std::size_t end = first;
    while (end < blocks.end && entries_[end].state == State::kProtected) ++end;
    if (!protect({first, end}, PROT_READ | PROT_WRITE)) return false;
    // Sequential writes only move a boundary between mappings.
    if (first > 0 && entries_[first - 1].state == State::kProtected && entries_[end].state == State::kProtected) {
      ++splits_;
    }
    while (first < end) mark_written(first++);
  }
  return true;
}

// Unprotects whole mappings, which needs no new map entry.
bool WriteTracker::open_all() {
  splits_ = 0;
  return open(ever_tracked_);
}

void WriteTracker::track(ByteSpan run) {
  const std::lock_guard lock(trackers_lock);
  const Blocks blocks = blocks_of(run);
  ever_tracked_ = {std::min(ever_tracked_.first, blocks.first), std::max(ever_tracked_.end, blocks.end)};
  for (std::size_t block = blocks.first; block < blocks.end; ++block) {
    if (entries_[block].state == State::kUntracked) mark_written(block);
  }
}

WriteTracker::Changes WriteTracker::take() {
  const std::lock_guard lock(trackers_lock);
  std::vector<Blocks> written;
  std::sort(list_, list_ + listed_);
  for (const std::size_t block : std::span(list_, listed_)) {
    entries_[block].is_listed = false;
    if (entries_[block].state != State::kWritten) continue;
    if (written.empty() || written.back().end != block) written.push_back({block, block});
    ++written.back().end;
  }
  listed_ = splits_ = 0;

  Changes changes_seen{.dropped = std::move(dropped_)};
  dropped_.clear();
  for (const Blocks blocks : written) {
    changes_seen.written.push_back(run_of(blocks));
    for (std::size_t block = blocks.first; block < blocks.end; ++block) entries_[block].state = State::kProtected;
    // What cannot be protected counts as written again.
    if (!protect(blocks, PROT_READ) && !open(blocks)) open_all();
  }
  return changes_seen;
}

bool WriteTracker::absorb_fault(void* pointer) {
  if (first_tracker == nullptr) return false;
  const std::lock_guard lock(trackers_lock);
  WriteTracker* tracker = holder_of(pointer);
  if (tracker == nullptr) return false;
  const Blocks block = tracker->blocks_of({static_cast<std::byte*>(pointer), 1});
  if (tracker->entries_[block.first].state == State::kUntracked) return false;
  const int program_errno = errno;
  const bool is_open = (tracker->splits_ < kMaxSplits && tracker->open(block)) || tracker->open_all();
  errno = program_errno;
  return is_open;
}

void WriteTracker::expect_write(ByteSpan run) {
  if (first_tracker == nullptr || run.empty()) return;
  const std::lock_guard lock(trackers_lock);
  WriteTracker* tracker = holder_of(run.data());
  if (tracker == nullptr) return;
  if (tracker->splits_ >= kMaxSplits || !tracker->open(tracker->blocks_of(run))) tracker->open_all();
}

void WriteTracker::drop(ByteSpan run) {
  if (first_tracker == nullptr) return;
  const std::lock_guard lock(trackers_lock);
  WriteTracker* tracker = holder_of(run.data());
  if (tracker == nullptr) return;
  const Blocks blocks = tracker->blocks_of(run);
  for (std::size_t block = blocks.first; block < blocks.end; ++block)
    tracker->entries_[block].state = State::kUntracked;
  tracker->dropped_.push_back(run);
}

}  // namespace twinwarp::sim::host
