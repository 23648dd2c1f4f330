#include "backend_sim/check/block/phase_log.h"

#include "support/round_up.h"

namespace twinwarp::sim::check {
namespace {

constexpr std::size_t kMaxLogged = 1 << 14;  // 3 MiB.

}  // namespace

void PhaseLog::start(Shadow* shared) {
  shared_ = shared;
  count_ = 0;
  pages_.assign(shared != nullptr ? round_up(shared->bytes(), kPageBytes) / kPageBytes : 0, {});
}

void PhaseLog::note_landed(std::uint64_t offset, bool is_last_in_line) {
  Lines& lines = pages_[offset / kPageBytes];
  const std::uint64_t line = std::uint64_t{1} << line_in_page(offset);
  lines.written |= line;
  if (is_last_in_line) lines.in_flight &= ~line;
}

void PhaseLog::end_phase() {
  count_ = 0;
  for (Lines& lines : pages_) lines = {.in_flight = lines.in_flight};
}

void PhaseLog::make_room() {
  log_.size() < kMaxLogged ? log_.resize(std::max<std::size_t>(64, 2 * log_.size())) : check_all();
}

void PhaseLog::check_all() {
  for (const Deferred& deferred : std::span(log_).first(std::exchange(count_, 0))) {
    for_each_part(deferred.footprint, /*may_share=*/true, [&](const LinePart& part) {
      races_.check(shared_->page(part.offset), {nullptr, part.offset, part.bytes, record_of(deferred.access, part)});
    });
  }
  for (Lines& lines : pages_) lines.logged = 0;
}

}  // namespace twinwarp::sim::check
