// The PTX and the counters of a session, in memory that all its processes map. It is lock-free, so any process may be
// killed at any point.
#pragma once

#include <map>
#include <span>
#include <string>

#include "core/backend_api/counting.h"

namespace twinwarp::internal::counts {

class Store final : public backend::CountStore, public std::enable_shared_from_this<Store> {
 public:
  struct Module {
    std::string_view name, ptx;
    std::string_view working_directory;  // Of the first process that had it.
  };
  struct Kernel {
    // A fault or the end of its process has cut a launch short, or one is still running.
    bool is_unfinished() const { return counts.back() != 0; }
    std::span<const std::uint64_t> own_counts() const { return std::span(counts).first(counts.size() - 1); }

    backend::CountedKernel description;
    std::vector<std::uint64_t> counts;
  };

  static const std::uint64_t kMinBytes;

  // Takes over what map_inherited_memory has returned.
  explicit Store(std::span<std::byte> memory) : memory_(memory) {}
  ~Store() override;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  void want(backend::Counting kind);
  bool wants(backend::Counting kind) const override;
  std::uint64_t add_module(std::string_view name, std::string_view ptx) override;
  std::shared_ptr<std::uint64_t> borrow(const backend::CountedKernel& kernel) override;
  // Adds the other's modules and counts.
  void add(const Store& other);

  // These throw if something did not fit. The order is the same in every run.
  std::map<std::uint64_t, Module> modules() const;
  std::vector<Kernel> kernels(backend::Counting kind) const;

 private:
  struct Header;
  struct Record;

  Header& header() const;
  Record* record_at(std::uint64_t offset) const;
  template <class Visit>
  void for_each_record(const Visit& visit) const;
  Record* first_like(std::uint64_t key) const;
  Record& allocate(std::uint64_t bytes);
  void publish(Record& record);
  std::uint64_t add_module(const Module& module);

  std::span<std::byte> memory_;
};

// The store that the environment names, or null. Throws if this process cannot reach it.
std::shared_ptr<Store> current_store();
// Differs from one session to the next, and is empty outside any.
std::string current_session();

}  // namespace twinwarp::internal::counts
