// Finds the writes to private pages, by keeping them read-only until the first write faults.
#pragma once

#include <span>
#include <vector>

#include "backend_sim/host/mapping.h"

namespace twinwarp::sim::host {

class WriteTracker {
 public:
  static constexpr std::size_t kBlock = 64 * 1024;

  struct Changes {
    std::vector<ByteSpan> written;  // In order.
    std::vector<ByteSpan> dropped;
  };

  // Can track any part of `all`, which is a whole number of blocks.
  explicit WriteTracker(ByteSpan all);
  ~WriteTracker();
  WriteTracker(const WriteTracker&) = delete;
  WriteTracker& operator=(const WriteTracker&) = delete;

  // The blocks must be mapped, and no system call may write them. Newly tracked ones count as written.
  void track(ByteSpan run);
  // Returns the changes since the last call.
  Changes take();

  // The static functions find the tracker that covers the bytes, and are thread-safe.

  // For the signal handler. Returns true if the access can be retried.
  static bool absorb_fault(void* pointer);
  // Unprotects bytes before a write, since the calling thread may have blocked SIGSEGV.
  static void expect_write(ByteSpan run);
  // Call this before the pages are replaced.
  static void drop(ByteSpan run);

 private:
  enum class State : std::uint8_t { kUntracked, kProtected, kWritten };
  struct Blocks {
    std::size_t first, end;
  };

  static WriteTracker* holder_of(const void* pointer);
  Blocks blocks_of(ByteSpan run) const;
  ByteSpan run_of(Blocks blocks) const {
    return all_.subspan(blocks.first * kBlock, (blocks.end - blocks.first) * kBlock);
  }
  bool protect(Blocks blocks, int protection) const;
  void mark_written(std::size_t block);
  bool open(Blocks blocks);
  bool open_all();

  ByteSpan all_;
  // A signal handler cannot allocate, so both tables are sized for every block.
  Mapping state_pages_, list_pages_;
  struct Entry {
    State state;
    bool is_listed;
  };
  Entry* entries_;
  std::uint32_t* list_;  // Holds each written block once, and perhaps some that were dropped since.
  std::size_t listed_ = 0;
  std::size_t splits_ = 0;
  Blocks ever_tracked_;
  std::vector<ByteSpan> dropped_;
  WriteTracker* next_ = nullptr;
};

}  // namespace twinwarp::sim::host
