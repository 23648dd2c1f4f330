#include "core/capture_file/contents.h"

#include <xxhash.h>

#include <algorithm>
#include <cstring>

namespace twinwarp::internal::capture_file {
namespace {

// Enough pages to compress well, and few enough that reading one page is cheap.
constexpr std::size_t kPagesInRecord = 32;
constexpr std::size_t kRecentRecords = 64;

}  // namespace

Content ContentWriter::add(Bytes page) {
  static constexpr std::byte kZeros[kPageBytes] = {};
  if (std::memcmp(page.data(), kZeros, page.size()) == 0) return 0;
  const XXH128_hash_t hash = XXH3_128bits(page.data(), page.size());
  const auto [entry, is_new] = known_.try_emplace({hash.low64, hash.high64}, known_.size() + 1);
  if (is_new) {
    sizes_.push_back(page.size());
    bytes_.insert(bytes_.end(), page.begin(), page.end());
    if (sizes_.size() == kPagesInRecord) flush();
  }
  return entry->second;
}

void ContentWriter::flush() {
  if (sizes_.empty()) return;
  capture::RecordT record;
  record.contents = std::make_unique<capture::ContentsT>();
  record.contents->sizes = std::exchange(sizes_, {});
  record.contents->zstd = compress(bytes_);
  bytes_.clear();
  file_.append(std::move(record));
}

void ContentReader::note(std::uint64_t offset, std::size_t count) {
  offsets_[next_] = offset;
  next_ += count;
}

const ContentReader::Unpacked& ContentReader::unpack(std::uint64_t first, std::uint64_t offset) {
  if (const auto known = std::ranges::find(recent_, first, &Unpacked::first); known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return recent_.front();
  }
  const auto record = file_.read(offset);
  file_.require(record && record->contents, "it changed while it was read");
  Unpacked unpacked{first, {0}};
  for (const std::size_t size : record->contents->sizes) unpacked.starts.push_back(unpacked.starts.back() + size);
  unpacked.bytes = file_.decompress(record->contents->zstd, kPagesInRecord * kPageBytes);
  file_.require(unpacked.bytes.size() == unpacked.starts.back(), "some pages lack their contents");
  if (recent_.size() == kRecentRecords) recent_.pop_back();
  return recent_.emplace_front(std::move(unpacked));
}

void ContentReader::read(Content content, std::span<std::byte> page) {
  if (content == 0) return void(std::ranges::fill(page, std::byte{}));
  file_.require(content < next_, "a page refers to contents that are not stored");
  const auto& [first, offset] = *std::prev(offsets_.upper_bound(content));
  const Unpacked& unpacked = unpack(first, offset);
  const std::size_t index = content - first;
  file_.require(
      index + 1 < unpacked.starts.size() && unpacked.starts[index + 1] - unpacked.starts[index] == page.size(),
      "a page refers to contents of the wrong size");
  std::memcpy(page.data(), &unpacked.bytes[unpacked.starts[index]], page.size());
}

}  // namespace twinwarp::internal::capture_file
