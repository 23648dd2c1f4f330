// Finds the writes to some private pages, by keeping them read-only until the first one faults.
#pragma once

#include <span>
#include <vector>

#include "backend_sim/device/host_pages.h"
#include "backend_sim/device/mapping.h"

namespace twinwarp::sim {

class WriteTracker {
 public:
  static constexpr std::size_t kBlock = 64 * 1024;

  struct News {
    std::vector<Run> written;  // In order.
    std::vector<Run> dropped;
  };

  // For parts of `all`, which is whole blocks.
  explicit WriteTracker(Run all);
  ~WriteTracker();
  WriteTracker(const WriteTracker&) = delete;
  WriteTracker& operator=(const WriteTracker&) = delete;

  // The blocks that it touches must be mapped, and out of every system call's way. New ones count as written.
  void track(Run run);
  // What has happened since the last call.
  News take();

  // These go to whichever tracker has the bytes, from any thread.

  // From the signal handler. True if the access can be tried again.
  static bool absorb_fault(void* pointer);
  // Spares a write its faults, which a thread of the program's may have blocked.
  static void expect_write(Run run);
  // Other pages are about to take the place of these.
  static void drop(Run run);

 private:
  enum class State : std::uint8_t { kUntracked, kProtected, kWritten };
  struct Blocks {
    std::size_t first, end;
  };

  static WriteTracker* holder_of(const void* pointer);
  Blocks blocks_of(Run run) const;
  Run run_of(Blocks blocks) const { return all_.subspan(blocks.first * kBlock, (blocks.end - blocks.first) * kBlock); }
  bool protect(Blocks blocks, int protection) const;
  void mark_written(std::size_t block);
  bool open(Blocks blocks);
  bool open_all();

  Run all_;
  // A handler cannot allocate, so both tables have room for every block.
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
  std::vector<Run> dropped_;
  WriteTracker* next_ = nullptr;
};

}  // namespace twinwarp::sim
