// A hash table of records that are never removed. A record is linked into its bucket once it is complete. Two processes
// may add the same module, and a kernel has as many arrays of counters as have been in use at once.
#include "core/counts/store.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>

#include "core/system/inherited_memory.h"
#include "support/round_up.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::counts {
namespace {

// Two workers' counters never share a cache line.
constexpr std::uint64_t kAlignment = 128;

std::atomic_ref<std::uint64_t> shared_word(std::uint64_t& word) { return std::atomic_ref(word); }

std::uint64_t key_of(const backend::CountedKernel& kernel) {
  const std::array<std::uint64_t, 4> parts = {kernel.module, static_cast<std::uint64_t>(kernel.kind),
                                              kernel.functions.front(), kernel.words};
  return XXH3_64bits(parts.data(), sizeof parts);
}

[[noreturn]] void throw_full(std::uint64_t bytes) {
  throw Error({.code = Code::kOutOfMemory,
               .cause = fmt::format("the PTX and the counters of this run take more than {} KiB", bytes >> 10),
               .remedy = "Raise the process's limits (`ulimit -f`, `ulimit -v`), or count fewer programs at once."});
}

}  // namespace

struct Store::Header {
  std::uint64_t wanted;  // A bit for each backend::Counting.
  std::uint64_t used;    // The bytes of all records. It passes the end once one has not fitted.
  std::array<std::uint64_t, 4096> buckets;
};

// A module's three texts follow it, or a kernel's counters and then its functions.
struct Store::Record {
  template <class T>
  T* after(std::uint64_t bytes = 0) {
    return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(this + 1) + bytes);
  }
  std::uint32_t* function_indices() { return after<std::uint32_t>(words * sizeof(std::uint64_t)); }

  std::uint64_t next;  // The offset of the bucket's next record, or 0.
  std::uint64_t key, is_module;
  std::array<std::uint64_t, 3> text_bytes;
  std::uint64_t is_borrowed, module, words, functions;
  backend::Counting kind;
};

const std::uint64_t Store::kMinBytes = 2 * sizeof(Header);

Store::~Store() { system::unmap_inherited_memory(memory_); }

Store::Header& Store::header() const { return *reinterpret_cast<Header*>(memory_.data()); }

Store::Record* Store::record_at(std::uint64_t offset) const {
  return offset != 0 ? reinterpret_cast<Record*>(&memory_[offset]) : nullptr;
}

Store::Record* Store::first_like(std::uint64_t key) const {
  return record_at(shared_word(header().buckets[key % header().buckets.size()]));
}

template <class Visit>
void Store::for_each_record(const Visit& visit) const {
  if (sizeof(Header) + shared_word(header().used) > memory_.size()) throw_full(memory_.size());
  for (std::size_t bucket = 0; bucket < header().buckets.size(); ++bucket) {
    for (Record* record = first_like(bucket); record != nullptr; record = record_at(record->next)) visit(*record);
  }
}

Store::Record& Store::allocate(std::uint64_t bytes) {
  const std::uint64_t size = round_up(sizeof(Record) + bytes, kAlignment);
  const std::uint64_t offset = sizeof(Header) + shared_word(header().used).fetch_add(size);
  if (offset + size > memory_.size()) throw_full(memory_.size());
  return *record_at(offset);
}

void Store::publish(Record& record) {
  const auto head = shared_word(header().buckets[record.key % header().buckets.size()]);
  while (!head.compare_exchange_weak(record.next, reinterpret_cast<std::byte*>(&record) - memory_.data())) {
  }
}

void Store::want(backend::Counting kind) { shared_word(header().wanted) |= 1U << static_cast<unsigned>(kind); }

bool Store::wants(backend::Counting kind) const {
  return (shared_word(header().wanted) >> static_cast<unsigned>(kind) & 1) != 0;
}

std::uint64_t Store::add_module(std::string_view name, std::string_view ptx) {
  std::error_code unknown;
  return add_module({name, ptx, std::filesystem::current_path(unknown).native()});
}

std::uint64_t Store::add_module(const Module& module) {
  const std::uint64_t key = XXH3_64bits(module.ptx.data(), module.ptx.size());
  for (const Record* known = first_like(key); known != nullptr; known = record_at(known->next)) {
    if (known->key == key) return key;
  }
  Record& record = allocate(module.name.size() + module.ptx.size() + module.working_directory.size());
  record = {.key = key,
            .is_module = 1,
            .text_bytes = {module.name.size(), module.ptx.size(), module.working_directory.size()}};
  char* end = record.after<char>();
  for (const std::string_view text : {module.name, module.ptx, module.working_directory})
    end = std::ranges::copy(text, end).out;
  publish(record);
  return key;
}

std::shared_ptr<std::uint64_t> Store::borrow(const backend::CountedKernel& kernel) {
  const std::uint64_t key = key_of(kernel);
  Record* record = first_like(key);
  while (record != nullptr && (record->key != key || shared_word(record->is_borrowed).exchange(1) != 0))
    record = record_at(record->next);
  if (record == nullptr) {
    record = &allocate(kernel.words * sizeof(std::uint64_t) + kernel.functions.size() * sizeof(std::uint32_t));
    *record = {.key = key,
               .is_borrowed = 1,
               .module = kernel.module,
               .words = kernel.words,
               .functions = kernel.functions.size(),
               .kind = kernel.kind};
    std::ranges::copy(kernel.functions, record->function_indices());
    publish(*record);
  }
  return {record->after<std::uint64_t>(),
          [record, store = shared_from_this()](std::uint64_t* /*words*/) { shared_word(record->is_borrowed) = 0; }};
}

void Store::add(const Store& other) {
  for (const auto& [key, module] : other.modules()) add_module(module);
  for (const backend::Counting kind : {backend::Counting::kCoverage, backend::Counting::kProfile}) {
    for (const auto& [description, counts] : other.kernels(kind)) {
      const std::shared_ptr<std::uint64_t> own = borrow(description);
      std::transform(counts.begin(), counts.end(), own.get(), own.get(), std::plus());
    }
  }
}

std::map<std::uint64_t, Store::Module> Store::modules() const {
  std::map<std::uint64_t, Module> all;
  for_each_record([&](Record& record) {
    if (record.is_module == 0) return;
    const auto [name, ptx, folder] = record.text_bytes;
    all[record.key] = {
        {record.after<char>(), name}, {record.after<char>(name), ptx}, {record.after<char>(name + ptx), folder}};
  });
  return all;
}

std::vector<Store::Kernel> Store::kernels(backend::Counting kind) const {
  std::map<std::uint64_t, Kernel> by_key;
  for_each_record([&](Record& record) {
    if (record.is_module != 0 || record.kind != kind) return;
    auto& [description, counts] = by_key[record.key];
    const std::uint32_t* functions = record.function_indices();
    description = {kind, record.module, {functions, functions + record.functions}, record.words};
    counts.resize(record.words);
    std::transform(counts.begin(), counts.end(), record.after<std::uint64_t>(), counts.begin(), std::plus());
  });
  std::vector<Kernel> all;
  all.reserve(by_key.size());
  for (auto& [key, kernel] : by_key) all.push_back(std::move(kernel));
  return all;
}

}  // namespace twinwarp::internal::counts
