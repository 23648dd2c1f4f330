#include "tests/core/capture/capture_file.h"

#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include <cstring>
#include <numeric>

#include "core/system/files.h"

namespace twinwarp::test {

Records read_records(const std::filesystem::path& path) {
  const std::string file = internal::system::read_file(path);
  Records records;
  for (std::size_t at = 0; at < file.size();) {
    std::uint32_t bytes = 0;
    std::memcpy(&bytes, &file[at], sizeof bytes);
    capture::GetRecord(&file[at + 8])->UnPackTo(&records.emplace_back());
    at += 8 + bytes + 8;
  }
  return records;
}

void write_records(const std::filesystem::path& path, const Records& records) {
  std::string file;
  const auto put = [&](auto number) { file.append(reinterpret_cast<const char*>(&number), sizeof number); };
  for (const capture::RecordT& record : records) {
    flatbuffers::FlatBufferBuilder builder;
    capture::FinishRecordBuffer(builder, capture::Record::Pack(builder, &record));
    std::string buffer(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
    buffer.append(-buffer.size() % 8, '\0');
    put(static_cast<std::uint32_t>(buffer.size()));
    put(~static_cast<std::uint32_t>(buffer.size()));
    file += buffer;
    put(XXH3_64bits(buffer.data(), buffer.size()));
  }
  internal::system::write_file(path, std::as_bytes(std::span(file)));
}

capture::RecordT& last_launch(Records& records) {
  return *std::find_if(records.rbegin(), records.rend(), [](const auto& record) { return record.launch != nullptr; });
}

void change_written_page(const std::filesystem::path& path, std::size_t launch,
                         const std::function<void(char* page)>& change, std::size_t run) {
  Records records = read_records(path);
  std::uint32_t content = 0;
  for (const capture::RecordT& record : records) {
    if (record.launch && launch-- == 0) content = record.launch->runs.at(run)->content;
  }
  ASSERT_NE(content, 0U);
  std::size_t index = content - 1;
  for (const capture::RecordT& record : records) {
    if (!record.contents) continue;
    auto& [sizes, zstd] = *record.contents;
    if (index >= sizes.size()) {
      index -= sizes.size();
      continue;
    }
    std::string pages(std::accumulate(sizes.begin(), sizes.end(), 0UL), '\0');
    ZSTD_decompress(pages.data(), pages.size(), zstd.data(), zstd.size());
    change(&pages[std::accumulate(sizes.begin(), sizes.begin() + static_cast<long>(index), 0UL)]);
    zstd.resize(ZSTD_compressBound(pages.size()));
    zstd.resize(ZSTD_compress(zstd.data(), zstd.size(), pages.data(), pages.size(), 1));
    break;
  }
  write_records(path, records);
}

ScratchFile::ScratchFile()
    : path_(std::filesystem::temp_directory_path() / ("twinwarp é " + std::to_string(getpid()) + ".twc")) {}

ScratchFile::~ScratchFile() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace twinwarp::test
