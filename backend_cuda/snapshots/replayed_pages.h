// Device memory at another process's addresses.
#pragma once

#include <map>
#include <mutex>

#include "backend_cuda/driver/context.h"
#include "core/backend_api/backend.h"

namespace twinwarp::cuda::snapshots {

// Reserves the addresses against the host's allocator and the driver, until they can be requested from the driver.
class Placeholders {
 public:
  explicit Placeholders(const std::vector<backend::Range>& replayed);
  ~Placeholders();
  Placeholders(const Placeholders&) = delete;
  Placeholders& operator=(const Placeholders&) = delete;

  // The address ranges to reserve.
  const std::vector<backend::Range>& wanted() const { return wanted_; }
  void release(Address start);

 private:
  std::vector<backend::Range> wanted_;
  std::map<Address, std::size_t> held_;
};

class ReplayedPages {
 public:
  // Addresses that the driver refuses make `place` throw.
  ReplayedPages(driver::Context& context, Placeholders& placeholders);
  ~ReplayedPages();
  ReplayedPages(const ReplayedPages&) = delete;
  ReplayedPages& operator=(const ReplayedPages&) = delete;

  std::unique_ptr<backend::Allocation> place(const backend::Range& range);

 private:
  class Placed;

  struct Reservation {
    std::size_t bytes;
    bool is_granted;
  };

  // Pages that are mapped together, for as long as any placed range uses them.
  struct Piece {
    std::size_t bytes;
    unsigned holders = 0;
  };

  void check_reserved(const backend::Range& range) const;
  void map(Address start, std::size_t bytes);
  void release(Address start, Address end);

  driver::Context& context_;
  std::map<Address, Reservation> reservations_;
  std::mutex mutex_;
  std::map<Address, Piece> pieces_;
};

}  // namespace twinwarp::cuda::snapshots
