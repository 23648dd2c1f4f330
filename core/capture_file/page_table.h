#pragma once

#include <map>
#include <utility>
#include <vector>

#include "core/capture_file/contents.h"

namespace twinwarp::internal::capture_file {

// The content number of each page of a region. Ranges of zeros take no memory.
class PageTable {
 public:
  Content operator[](std::size_t page) const {
    const auto chunk = chunks_.find(page / kChunk);
    return chunk != chunks_.end() && page % kChunk < chunk->second.size() ? chunk->second[page % kChunk] : 0;
  }

  Content exchange(std::size_t page, Content content) {
    if (content == 0 && (*this)[page] == 0) return 0;
    std::vector<Content>& chunk = chunks_[page / kChunk];
    if (chunk.size() <= page % kChunk) chunk.resize(page % kChunk + 1);
    return std::exchange(chunk[page % kChunk], content);
  }

  // In order.
  std::vector<std::uint32_t> pages_with_data() const {
    std::vector<std::uint32_t> pages;
    for (const auto& [index, chunk] : chunks_) {
      for (std::size_t page = 0; page < chunk.size(); ++page) {
        if (chunk[page] != 0) pages.push_back(index * kChunk + page);
      }
    }
    return pages;
  }

 private:
  static constexpr std::size_t kChunk = 256;
  std::map<std::size_t, std::vector<Content>> chunks_;
};

}  // namespace twinwarp::internal::capture_file
