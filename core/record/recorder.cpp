#include "core/record/recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "core/backend_api/forms.h"
#include "core/backend_api/snapshots.h"
#include "core/binary/cubin.h"
#include "core/capture_file/contents.h"
#include "core/capture_file/page_table.h"
#include "core/link/piece.h"
#include "core/record/filter.h"
#include "core/runtime/module_state.h"
#include "core/tooling/environment.h"
#include "ptx/analysis/behaviour.h"
#include "support/text.h"

namespace twinwarp::internal::record {
namespace {

constexpr std::chrono::seconds kWaitLimit(20);

using Runs = std::vector<std::unique_ptr<capture::RunT>>;

template <typename Table>
Table& add_to(std::vector<std::unique_ptr<Table>>& tables) {
  return *tables.emplace_back(std::make_unique<Table>());
}

template <typename Table>
Table& make(std::unique_ptr<Table>& table) {
  return *(table = std::make_unique<Table>());
}

void set(capture::ShapeT& shape, Dim3 value) {
  std::tie(shape.x, shape.y, shape.z) = std::tie(value.x, value.y, value.z);
}

// What a recorder needs of a module's code.
struct ModuleFacts {
  std::vector<std::string> variables;
  std::set<std::string> kernels_that_never_poll;
  bool is_stored = false;  // Whether the file has its code.
};

// A linked cubin also has the device runtime's own variables, which the PTX lacks.
ModuleFacts facts_of(const backend::Image& image) {
  const auto ptx = std::ranges::find(image.forms, backend::Form::Kind::kPtx, &backend::Form::kind);
  if (ptx == image.forms.end()) return {binary::CubinFile(code_of(image.forms.at(0)), image.name).variables()};
  const ptx::Module module = link::parse_ptx(code_of(*ptx), image.name);
  ModuleFacts facts;
  for (const ptx::Variable& variable : module.variables) {
    if (variable.space == ptx::Space::kGlobal || variable.space == ptx::Space::kConst)
      facts.variables.push_back(variable.name);
  }
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel && !ptx::behaviour_of(module, function).polls)
      facts.kernels_that_never_poll.insert(function.name);
  }
  return facts;
}

void add_page(Runs& runs, Address region, std::uint32_t page, capture_file::Content content) {
  if (capture::RunT* last = runs.empty() ? nullptr : runs.back().get();
      last != nullptr && last->region == region && last->first_page + last->pages == page) {
    if (last->pages == 1) last->is_one_content = content == last->content;
    if (content == last->content + (last->is_one_content ? 0 : last->pages)) return void(++last->pages);
  }
  capture::RunT& run = add_to(runs);
  std::tie(run.region, run.first_page, run.content) = std::tie(region, page, content);
}

void describe(capture::LaunchT& launch, const runtime::KernelState& kernel, const LaunchConfig& config,
              Bytes arguments) {
  launch.module_id = kernel.image_id;
  launch.symbol = kernel.info.symbol;
  for (const Parameter& parameter : kernel.info.parameters) {
    capture::ParameterT& stored = add_to(launch.parameters);
    stored.offset = parameter.offset;
    stored.bytes = parameter.type.size;
    stored.element_kind = static_cast<std::uint8_t>(parameter.pointee.kind);
    stored.element_bytes = parameter.pointee.size;
    stored.is_const = contains(parameter.spelling, "const");
  }
  const std::string_view bytes = text_of(arguments);
  launch.arguments.assign(bytes.begin(), bytes.end());
  set(make(launch.grid), config.grid);
  set(make(launch.block), config.block);
  if (config.cluster) set(make(launch.cluster), *config.cluster);
  launch.shared_bytes = config.shared_bytes;
  launch.is_cooperative = config.cooperative;
  launch.stack_bytes = kernel.device.backend->limit(backend::Limit::kStackBytes);
  launch.pending_launches = kernel.device.backend->limit(backend::Limit::kPendingLaunches);
  launch.has_other_memory = runtime::has_untracked_memory || runtime::open_devices > 1;
}

class CaptureRecorder final : public runtime::Recorder {
 public:
  CaptureRecorder(runtime::DeviceState& device, std::filesystem::path path, capture_file::CaptureId id,
                  RecordOptions options, std::function<void(const Error&)> on_failure)
      : device_(device),
        path_(std::move(path)),
        id_(id),
        options_(std::move(options)),
        on_failure_(std::move(on_failure)),
        has_timeout_(tooling::with_environment({.backend = device.kind}).timeout > std::chrono::seconds(0)) {}

  ~CaptureRecorder() override { device_.allocations.stop_tracking(); }

  void launch(const runtime::KernelState& kernel, const LaunchConfig& config, Bytes arguments,
              const std::function<void()>& launch) override {
    if (has_failed_) return launch();
    if (!is_selected(options_, ++launches_, kernel.info)) {
      if (!has_timeout_ && launches_ < options_.last_launch) skipped_.emplace(kernel.image_id, kernel.info.symbol);
      return launch();
    }
    bool may_wait = false;
    unless_failed([&] { may_wait = may_earlier_work_wait(); });
    if (!has_failed_) wait(may_wait, "the work before ", kernel);
    if (has_failed_) return launch();

    // So that no other thread frees memory meanwhile.
    const FreeDeferral deferral = Access::make<Device>(device_.shared_from_this()).defer_frees();
    capture::RecordT record;
    make(record.launch).number = launches_;
    describe(*record.launch, kernel, config, arguments);
    unless_failed([&] { record_changes(kernel.image_id); });
    if (has_failed_) return launch();
    try {
      launch();
    } catch (...) {
      unless_failed([&] { file_->append({}); });
      throw;
    }
    try {
      // A cooperative kernel polls for its own blocks.
      wait(!config.cooperative && may_poll(kernel.image_id, kernel.info.symbol), "", kernel);
    } catch (const Error& fault) {
      // The fault is sticky, so the program still sees it at a later call.
      record.launch->fault = static_cast<int>(fault.code());
      record.launch->fault_cause = fault.cause();
    }
    unless_failed([&] {
      if (record.launch->fault == 0) record.launch->runs = take_runs();
      file_->append(std::move(record));
    });
  }

 private:
  struct Region {
    std::size_t bytes;
    capture_file::PageTable pages;
  };

  struct LoadedModule : ModuleFacts {
    std::optional<std::vector<Address>> regions;  // The addresses of its variables, once they are watched.
  };

  // After a failure nothing more is recorded, since later records would depend on the lost one.
  template <typename Step>
  void unless_failed(Step step) try {
    if (has_failed_) return;
    if (!file_) contents_.emplace(file_.emplace(path_, id_));
    step();
  } catch (const Error& error) {
    fail(error);
  } catch (const std::bad_alloc&) {
    fail(Error({Code::kOutOfMemory, "the host is out of memory", "Record a smaller run."}));
  }

  void fail(const Error& error) {
    has_failed_ = true;
    if (file_) file_->mark_failed();
    on_failure_(Error(
        {error.code(), fmt::format("the recording stops at launch {}: {}", launches_, error.cause()), error.remedy()}));
  }

  LoadedModule& module_of(std::uint64_t id) {
    if (const auto known = modules_.find(id); known != modules_.end()) return known->second;
    return modules_[id] = {facts_of(device_.images.at(id).image)};
  }

  bool may_poll(std::uint64_t id, const std::string& symbol) {
    return device_.images.contains(id) && !module_of(id).kernels_that_never_poll.contains(symbol);
  }

  // Copies and host functions finish soon unless they are blocked. Kernels that were not recorded may take any time.
  bool may_earlier_work_wait() {
    const auto skipped = std::exchange(skipped_, {});
    return skipped.empty() ||
           std::ranges::any_of(skipped, [&](const auto& one) { return may_poll(one.first, one.second); });
  }

  // Work that waits for the program would deadlock with this wait, so the recording gives up after a timeout.
  void wait(bool may_wait, std::string_view what, const runtime::KernelState& kernel) {
    if (!may_wait || has_timeout_) return device_.backend->synchronize();
    idle_ = std::async(std::launch::async, [backend = device_.backend.get()] { backend->synchronize(); });
    if (idle_.wait_for(kWaitLimit) == std::future_status::ready) return idle_.get();
    fail(Error(
        {.code = Code::kNotSupported,
         .cause = fmt::format("{}kernel '{}' has not ended in {} seconds, and may be waiting for the program or "
                              "for a later launch",
                              what, kernel.info.name, kWaitLimit.count()),
         .remedy =
             "Leave such launches out with --kernel or --launches. If the kernel is only slow, pass --timeout."}));
  }

  void record_changes(std::uint64_t launched) {
    if (!snapshots_) begin();
    capture::RecordT record;
    capture::ChangesT& changes = make(record.changes);
    // Ids only grow, so the modules are the same if their number and the last are.
    const std::pair loaded(device_.images.size(), device_.images.rbegin()->first);
    const bool has_other_modules = std::exchange(loaded_, loaded) != loaded;
    if (has_other_modules) drop_unloaded_modules(changes);
    const std::set<Address> changed = device_.allocations.take_changes();
    for (const Address start : changed) drop(start, changes);
    for (const Address start : changed) {
      const auto memory = device_.allocations.find(start);
      if (memory && memory->address == start) add({start, memory->size, memory->kind}, changes);
    }
    if (has_other_modules) {
      for (const auto& [id, image] : device_.images) add_variables(id, *image.module, changes);
    }
    store_module(launched);
    changes.runs = take_runs();
    file_->append(std::move(record));
  }

  void begin() {
    snapshots_ = device_.backend->create_snapshots();
    capture::RecordT record;
    make(record.source).name = device_.backend->limits().name;
    record.source->is_gpu = device_.capabilities.runs_machine_code;
    file_->append(std::move(record));
    file_->promise_farewell();
  }

  void drop(Address start, capture::ChangesT& changes) {
    if (regions_.erase(start) == 0) return;
    snapshots_->forget(start);
    changes.freed.push_back(start);
  }

  void drop_unloaded_modules(capture::ChangesT& changes) {
    std::erase_if(modules_, [&](const auto& entry) {
      const auto& [id, module] = entry;
      if (device_.images.contains(id)) return false;
      for (const Address start : module.regions.value_or(std::vector<Address>())) drop(start, changes);
      if (module.is_stored) changes.unloaded.push_back(id);
      return true;
    });
  }

  capture::RegionT& add(const backend::Region& region, capture::ChangesT& changes) {
    snapshots_->watch(region);
    regions_[region.start] = {region.bytes};
    capture::RegionT& stored = add_to(changes.regions);
    stored.address = region.start;
    stored.bytes = region.bytes;
    return stored;
  }

  void add_variables(std::uint64_t id, backend::Module& loaded, capture::ChangesT& changes) {
    LoadedModule& module = module_of(id);
    if (module.regions) return;
    module.regions.emplace();
    for (const std::string& symbol : module.variables) {
      const auto variable = loaded.find_variable(symbol);
      if (!variable || variable->bytes == 0 || regions_.contains(variable->address)) continue;
      const auto around = device_.backend->find_region(variable->address);
      capture::RegionT& stored =
          add({variable->address, variable->bytes, around ? around->kind : MemoryKind::kDevice}, changes);
      stored.module_id = id;
      stored.symbol = symbol;
      module.regions->push_back(variable->address);
      store_module(id);
    }
  }

  void store_module(std::uint64_t id) {
    if (std::exchange(module_of(id).is_stored, true)) return;
    const backend::Image& image = device_.images.at(id).image;
    capture::RecordT record;
    make(record.loaded).id = id;
    record.loaded->name = image.name;
    for (const backend::Form& form : image.forms) {
      capture::CodeT& code = add_to(record.loaded->codes);
      code.is_cubin = form.kind == backend::Form::Kind::kCubin;
      code.architecture = form.architecture;
      code.is_architecture_specific = form.architecture_specific;
      code.is_family_specific = form.family_specific;
      code.zstd = capture_file::compress(bytes_of(code_of(form)));
    }
    file_->append(std::move(record));
  }

  // Returns the pages that differ from the file's latest contents.
  Runs take_runs() {
    constexpr std::size_t kPagesAtOnce = 1024;
    Runs runs;
    for (const backend::Range& range : snapshots_->take_changes()) {
      auto& [start, region] = *std::prev(regions_.upper_bound(range.start));
      const std::size_t end =
          std::min(region.bytes, capture_file::pages_in(range.start - start + range.bytes) * capture_file::kPageBytes);
      for (std::size_t offset = (range.start - start) / capture_file::kPageBytes * capture_file::kPageBytes;
           offset < end; offset += buffer_.size()) {
        buffer_.resize(std::min(end - offset, kPagesAtOnce * capture_file::kPageBytes));
        snapshots_->read(start + offset, buffer_);
        for (std::size_t at = 0; at < buffer_.size(); at += capture_file::kPageBytes) {
          const capture_file::Content content =
              contents_->add(Bytes(buffer_).subspan(at, std::min(capture_file::kPageBytes, buffer_.size() - at)));
          const std::size_t page = (offset + at) / capture_file::kPageBytes;
          if (region.pages.exchange(page, content) != content) add_page(runs, start, page, content);
        }
      }
    }
    contents_->flush();
    return runs;
  }

  runtime::DeviceState& device_;
  const std::filesystem::path path_;
  const capture_file::CaptureId id_;
  const RecordOptions options_;
  const std::function<void(const Error&)> on_failure_;
  const bool has_timeout_;
  std::optional<capture_file::CaptureWriter> file_;
  std::optional<capture_file::ContentWriter> contents_;
  std::unique_ptr<backend::Snapshots> snapshots_;
  std::map<Address, Region> regions_;
  std::map<std::uint64_t, LoadedModule> modules_;
  std::pair<std::size_t, std::uint64_t> loaded_;
  std::set<std::pair<std::uint64_t, std::string>> skipped_;  // Since the last wait, by module and symbol.
  std::uint64_t launches_ = 0;
  std::vector<std::byte> buffer_;
  std::future<void> idle_;
  bool has_failed_ = false;
};

}  // namespace

std::unique_ptr<runtime::Recorder> make_recorder(runtime::DeviceState& device, std::filesystem::path path,
                                                 capture_file::CaptureId id, RecordOptions options,
                                                 std::function<void(const Error&)> on_failure) {
  return std::make_unique<CaptureRecorder>(device, std::move(path), id, std::move(options), std::move(on_failure));
}

}  // namespace twinwarp::internal::record
