#include "backend_sim/check/shadow/pieces.h"

#include <fmt/core.h>

namespace twinwarp::sim::check {
namespace {

// A task that is queued behind more reuses than this is checked against whole allocations.
constexpr std::size_t kMaxEnded = 1 << 16;

}  // namespace

void Pieces::add(Piece piece) {
  const std::lock_guard lock(mutex_);
  is_used_ = true;
  const Address start = piece.start;
  remove_locked(start, piece.bytes, piece.born);
  live_.emplace(start, std::make_shared<Piece>(std::move(piece)));
}

void Pieces::free(Address start, backend::HostStack stack, std::uint64_t now) {
  const std::lock_guard lock(mutex_);
  const auto found = live_.find(start);
  if (found == live_.end() || found->second->freed) return;
  const Piece freed{start, found->second->bytes, found->second->allocated, now, std::move(stack)};
  remove_locked(start, freed.bytes, now);
  live_.emplace(start, std::make_shared<Piece>(freed));
}

void Pieces::remove(Address start, std::uint64_t bytes, std::uint64_t now) {
  const std::lock_guard lock(mutex_);
  remove_locked(start, bytes, now);
}

void Pieces::remove_locked(Address start, std::uint64_t bytes, std::uint64_t now) {
  auto next = live_.upper_bound(start);
  if (next != live_.begin() && std::prev(next)->second->holds(start, 1)) --next;
  for (; next != live_.end() && next->first < start + bytes; next = live_.erase(next)) {
    if (ended_.size() == kMaxEnded) ended_.pop_front();
    ended_.push_back({std::move(next->second), now});
  }
}

std::shared_ptr<const Piece> Pieces::find(Address address, const Task& task) {
  if (!is_used_) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto is_it = [&](const Piece& piece) { return piece.born <= task.root().sequence && piece.holds(address, 1); };
  const auto next = live_.upper_bound(address);
  if (next != live_.begin() && is_it(*std::prev(next)->second)) return std::prev(next)->second;
  for (auto ended = ended_.rbegin(); ended != ended_.rend() && ended->at > task.root().sequence; ++ended) {
    if (is_it(*ended->piece)) return ended->piece;
  }
  return nullptr;
}

std::string name_of(const Piece& piece) { return fmt::format("the {} bytes at {:#x}", piece.bytes, piece.start); }

}  // namespace twinwarp::sim::check
