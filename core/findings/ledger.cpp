#include "core/findings/ledger.h"

#include <xxhash.h>

#include <algorithm>
#include <atomic>

namespace twinwarp::internal::findings {
namespace {

// Most of this is for the slot's text.
constexpr std::size_t kBytesPerSlot = 1024;

constexpr std::uint64_t kKindMask = 0xff;
constexpr std::uint64_t kTaken = 0x100;

std::uint64_t load(std::uint64_t& word) { return std::atomic_ref(word).load(); }

std::uint64_t fetch_add(std::uint64_t& word, std::uint64_t more) {
  return more != 0 ? std::atomic_ref(word).fetch_add(more) : 0;
}

}  // namespace

Ledger::Ledger(std::span<std::byte> memory)
    : header_(*reinterpret_cast<Header*>(memory.data())),
      slots_(reinterpret_cast<Slot*>(&header_ + 1), 1 + memory.size() / kBytesPerSlot),
      text_(reinterpret_cast<char*>(slots_.data() + slots_.size()),
            memory.size() - sizeof(Header) - slots_.size_bytes()) {
  static_assert(sizeof(Header) + sizeof(Slot) <= kMinBytes);
}

void Ledger::add(const Totals& more) {
  Totals& sum = header_.totals;
  fetch_add(sum.launches.warp, more.launches.warp);
  fetch_add(sum.launches.thread, more.launches.thread);
  fetch_add(sum.launches.gpu, more.launches.gpu);
  fetch_add(sum.suppressed, more.suppressed);
  fetch_add(sum.cache.hits, more.cache.hits);
  fetch_add(sum.cache.misses, more.cache.misses);
}

bool Ledger::add(Kind kind, std::string_view identity, Amount amount, const std::function<std::string()>& describe) {
  const std::uint64_t hash = XXH3_64bits(identity.data(), identity.size());
  return add_by_key((hash & ~kKindMask) | kTaken | static_cast<std::uint64_t>(kind), amount, describe);
}

void Ledger::add(const Entry& entry, const std::function<std::string()>& describe) {
  const auto kind = static_cast<std::size_t>(entry.kind);
  if (kind >= kKinds) return;
  if (entry.key != 0) {
    add_by_key(entry.key, entry.amount, describe);
  } else {
    fetch_add(header_.without_slot.at(kind), entry.amount.count);
  }
}

bool Ledger::add_by_key(std::uint64_t key, Amount amount, const std::function<std::string()>& describe) {
  const auto kind = static_cast<Kind>(key & kKindMask);
  for (std::size_t tried = 0; tried < slots_.size(); ++tried) {
    Slot& slot = slots_[(key / kTaken / 2 + tried) % slots_.size()];
    std::uint64_t found = load(slot.key);
    // Kernels' times must leave room for the findings.
    if (found == 0 && kind == Kind::kKernel &&
        (load(header_.used_slots) > slots_.size() / 2 || load(header_.used_text) > text_.size() / 2))
      break;
    const bool is_first = found == 0 && std::atomic_ref(slot.key).compare_exchange_strong(found, key);
    if (!is_first && found != key) continue;
    fetch_add(header_.used_slots, is_first ? 1 : 0);
    fetch_add(slot.amount.count, amount.count);
    fetch_add(slot.amount.bytes, amount.bytes);
    fetch_add(slot.amount.compile_nanoseconds, amount.compile_nanoseconds);
    fetch_add(slot.amount.run_nanoseconds, amount.run_nanoseconds);
    if (is_first) store_text(slot, describe());
    return is_first;
  }
  fetch_add(header_.without_slot.at(static_cast<std::size_t>(kind)), amount.count);
  return true;
}

// The size is stored last, so that a reader sees all of the text or none.
void Ledger::store_text(Slot& slot, std::string_view text) {
  const std::uint64_t start = fetch_add(header_.used_text, text.size());
  std::atomic_ref(slot.text_start) = start;
  if (start + text.size() > text_.size()) return;
  std::ranges::copy(text, text_.subspan(start).begin());
  std::atomic_ref(slot.text_bytes) = text.size();
}

Ledger::Totals Ledger::totals() const {
  Totals& sum = header_.totals;
  return {{load(sum.launches.warp), load(sum.launches.thread), load(sum.launches.gpu)},
          load(sum.suppressed),
          {load(sum.cache.hits), load(sum.cache.misses)}};
}

// Nothing here is trusted, since a stray write by the program may have corrupted it.
std::vector<Ledger::Entry> Ledger::entries() const {
  if (load(header_.used_slots) == 0) return {};  // Reading the slots would fault in all their pages.
  std::vector<Slot> taken;
  for (Slot& slot : slots_) {
    const std::uint64_t key = load(slot.key), bytes = load(slot.text_bytes);
    if (key == 0) continue;
    Amount& amount = slot.amount;
    taken.push_back(
        {key,
         {load(amount.count), load(amount.bytes), load(amount.compile_nanoseconds), load(amount.run_nanoseconds)},
         load(slot.text_start),
         bytes});
  }
  std::ranges::sort(taken, {}, &Slot::text_start);
  const std::string_view all_text(text_.data(), text_.size());
  std::vector<Entry> entries;
  entries.reserve(taken.size());
  for (const Slot& slot : taken) {
    entries.push_back({static_cast<Kind>(slot.key & kKindMask), slot.amount,
                       all_text.substr(std::min(slot.text_start, all_text.size()), slot.text_bytes), slot.key});
  }
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    if (const std::uint64_t count = load(header_.without_slot.at(kind)))
      entries.push_back({static_cast<Kind>(kind), {count}});
  }
  return entries;
}

}  // namespace twinwarp::internal::findings
