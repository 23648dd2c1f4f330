#include "backend_sim/check/shadow/unset_bits.h"

namespace twinwarp::sim::check {
namespace {

std::uint32_t field_of(unsigned bytes) { return ~0U >> (32 - 8 * bytes); }

}  // namespace

Unset UnsetBits::read(unsigned offset, unsigned bytes) const {
  const ByteMask unset = bytes_in(offset / kLineBytes) >> offset % kLineBytes & mask_of(0, bytes);
  if (unset == 0) return {};
  std::uint32_t bits = 0;
  for_each_bit(unset, [&](unsigned byte) { bits |= 0xffU << 8 * byte; });
  if (!words_) return {bits, 0};
  const Unset word = (*words_)[offset / 4];
  return {bits & word.bits >> 8 * (offset % 4), word.origin};
}

void UnsetBits::write(unsigned offset, unsigned bytes, Unset value) {
  const unsigned line = offset / kLineBytes, start = offset % kLineBytes, shift = 8 * (offset % 4);
  value.bits &= field_of(bytes);
  ByteMask unset = bytes_in(line) & ~mask_of(start, bytes);
  for (unsigned byte = 0; byte < bytes; ++byte)
    unset |= ByteMask{(value.bits >> 8 * byte & 0xff) != 0} << (start + byte);
  if (value.bits != 0 && !words_ && (value.bits != field_of(bytes) || value.origin != 0)) {
    words_ = std::make_unique<std::array<Unset, kPageBytes / 4>>();
    words_->fill({~0U, 0});
  }
  if (value.bits != 0 && words_) {
    Unset& word = (*words_)[offset / 4];
    word = {(word.bits & ~(field_of(bytes) << shift)) | value.bits << shift, value.origin};
  }
  assign(line, unset);
}

void UnsetBits::unset(unsigned line, ByteMask bytes) {
  if (!words_) return assign(line, bytes_in(line) | bytes);
  for_each_bit(bytes, [&](unsigned byte) { write(line * kLineBytes + byte, 1, {0xff, 0}); });
}

void UnsetBits::reset(bool is_unset) {
  lines_.store(is_unset ? ~std::uint64_t{0} : 0, std::memory_order_relaxed);
  bytes_.reset();
  words_.reset();
}

void UnsetBits::assign(unsigned line, ByteMask bytes) {
  if (!bytes_ && bytes != 0 && bytes != ~ByteMask{0}) {
    bytes_ = std::make_unique_for_overwrite<std::array<ByteMask, kPageLines>>();
    bytes_->fill(~ByteMask{0});
  }
  if (bytes_) (*bytes_)[line] = bytes;
  const std::uint64_t others = lines() & ~(std::uint64_t{1} << line);
  if (others == 0 && bytes == 0) return reset(false);
  lines_.store(others | std::uint64_t{bytes != 0} << line, std::memory_order_relaxed);
}

}  // namespace twinwarp::sim::check
