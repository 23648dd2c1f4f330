#include "capture/recorder.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "backend/snapshots.h"
#include "bundle/names.h"
#include "capture/contents.h"
#include "capture/patience.h"
#include "link/cubin.h"
#include "link/piece.h"
#include "runtime/module_state.h"
#include "twinwarp/internal/text.h"

namespace twinwarp::internal {
namespace {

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

// Only `*` is special, since names hold brackets.
bool matches(const std::string& pattern, const std::string& name) {
  std::string escaped;
  for (const char letter : pattern) escaped.append(letter == '*' ? "" : "\\").push_back(letter);
  return fnmatch(escaped.c_str(), name.c_str(), 0) == 0;
}

// Outer namespaces and template arguments may be left out.
bool abbreviates(const std::string& pattern, std::string name) {
  for (;;) {
    const std::size_t end = name.find_first_of("<(");
    if (matches(pattern, name.substr(0, end)) || matches(pattern, name) || matches(loosely(pattern), loosely(name)))
      return true;
    const std::size_t scope = name.find("::");
    if (scope >= end) return false;
    name.erase(0, scope + 2);
  }
}

bool names(const std::string& pattern, const KernelInfo& kernel) {
  if (contains(pattern, "(") &&
      (abbreviates(pattern, kernel.signature()) || abbreviates(pattern, readable(kernel.symbol))))
    return true;
  return matches(pattern, kernel.symbol) || abbreviates(pattern, kernel.name) ||
         abbreviates(pattern, demangle(kernel.symbol).name);
}

// A linked cubin also has the device runtime's own, which the PTX lacks.
std::vector<std::string> variables_of(const backend::Image& image) {
  const auto ptx = std::ranges::find(image.forms, backend::Form::Kind::kPtx, &backend::Form::kind);
  if (ptx == image.forms.end()) return CubinFile(text_of(image.forms.at(0).bytes), image.name).variables();
  std::vector<std::string> symbols;
  for (const ptx::Variable& variable : parse_ptx(text_of(ptx->bytes), image.name).variables) {
    if (variable.space == ptx::Space::kGlobal || variable.space == ptx::Space::kConst) symbols.push_back(variable.name);
  }
  return symbols;
}

void add_page(Runs& runs, Address region, std::uint32_t page, Content content) {
  if (capture::RunT* last = runs.empty() ? nullptr : runs.back().get();
      last != nullptr && last->region == region && last->first_page + last->pages == page) {
    if (last->pages == 1) last->is_one_content = content == last->content;
    if (content == last->content + (last->is_one_content ? 0 : last->pages)) return void(++last->pages);
  }
  capture::RunT& run = add_to(runs);
  std::tie(run.region, run.first_page, run.content) = std::tie(region, page, content);
}

void describe(capture::LaunchT& launch, const KernelState& kernel, const LaunchConfig& config, Bytes arguments) {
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
  launch.has_other_memory = has_untracked_memory || open_devices > 1;
}

class CaptureRecorder final : public Recorder {
 public:
  CaptureRecorder(DeviceState& device, const std::filesystem::path& path, RecordOptions options,
                  std::optional<CaptureId> replaced)
      : device_(device), options_(std::move(options)), file_(path, replaced) {}

  void launch(const KernelState& kernel, const LaunchConfig& config, Bytes arguments,
              const std::function<void()>& launch) override {
    if (!is_chosen(++launches_, kernel.info)) return launch();
    if (failure_) throw Error(*failure_);
    const Patience patience(fmt::format(
        "recording still waits for launch {} ('{}'), or for the work before it, to end\nIf that work waits for the "
        "program or for a later launch, it never will: leave such launches out with --kernel or --launches.",
        launches_, kernel.info.name));
    device_.backend->synchronize();
    const auto allocations = device_.allocations.all();  // So that no other thread frees one meanwhile.
    capture::RecordT record;
    make(record.launch).number = launches_;
    describe(*record.launch, kernel, config, arguments);
    unless_failed([&] { record_changes(allocations, kernel.image_id); });
    launch();
    try {
      device_.backend->synchronize();
    } catch (const Error& fault) {
      // The program learns of it at a later call, as it would have.
      record.launch->fault = static_cast<int>(fault.code());
      record.launch->fault_cause = fault.cause();
    }
    unless_failed([&] {
      if (record.launch->fault == 0) record.launch->runs = take_runs();
      file_.append(std::move(record));
    });
  }

 private:
  struct Region {
    std::size_t bytes;
    std::weak_ptr<const MemoryState> allocation;
    std::uint64_t module_id = 0;
    std::vector<Content> pages;
  };

  bool is_chosen(std::uint64_t number, const KernelInfo& kernel) const {
    const auto fits = [&](const std::string& pattern) { return names(pattern, kernel); };
    return number >= options_.first_launch && number <= options_.last_launch &&
           (options_.kernels.empty() || std::ranges::any_of(options_.kernels, fits));
  }

  // Later records would build on one that is lost, so there are none.
  template <typename Write>
  void unless_failed(Write write) try {
    write();
  } catch (const Error& error) {
    failure_ = error;
    throw;
  }

  void record_changes(const std::vector<std::shared_ptr<const MemoryState>>& allocations, std::uint64_t launched) {
    if (!snapshots_) begin();
    capture::RecordT record;
    capture::ChangesT& changes = make(record.changes);
    drop_what_is_gone(changes);
    for (const auto& memory : allocations) {
      if (!regions_.contains(memory->address))
        add({memory->address, memory->size, memory->kind}, changes).allocation = memory;
    }
    for (const auto& [id, loaded] : device_.images) {
      if (modules_.try_emplace(id, false).second) add_variables(id, loaded, changes);
    }
    store_module(launched);
    changes.runs = take_runs();
    const bool has_news = !changes.freed.empty() || !changes.unloaded.empty() || !changes.regions.empty();
    if (has_news || !changes.runs.empty()) file_.append(std::move(record));
  }

  void begin() {
    snapshots_ = device_.backend->create_snapshots();
    capture::RecordT record;
    make(record.source).name = device_.backend->limits().name;
    record.source->is_gpu = device_.kind == Backend::kCuda;
    file_.append(std::move(record));
  }

  void drop_what_is_gone(capture::ChangesT& changes) {
    std::erase_if(regions_, [&](const auto& entry) {
      const auto& [address, region] = entry;
      if (region.module_id != 0 ? device_.images.contains(region.module_id) : !region.allocation.expired())
        return false;
      snapshots_->forget(address);
      changes.freed.push_back(address);
      return true;
    });
    std::erase_if(modules_, [&](const auto& entry) {
      const auto& [id, is_stored] = entry;
      if (device_.images.contains(id)) return false;
      if (is_stored) changes.unloaded.push_back(id);
      return true;
    });
  }

  Region& add(const backend::Region& region, capture::ChangesT& changes) {
    snapshots_->watch(region);
    capture::RegionT& stored = add_to(changes.regions);
    stored.address = region.start;
    stored.bytes = region.bytes;
    return regions_[region.start] = {.bytes = region.bytes, .pages = std::vector<Content>(pages_in(region.bytes))};
  }

  void add_variables(std::uint64_t id, const LoadedImage& loaded, capture::ChangesT& changes) {
    for (std::string& symbol : variables_of(loaded.image)) {
      const auto variable = loaded.module->find_variable(symbol);
      if (!variable || variable->bytes == 0 || regions_.contains(variable->address)) continue;
      const auto around = device_.backend->find_region(variable->address);
      add({variable->address, variable->bytes, around ? around->kind : MemoryKind::kDevice}, changes).module_id = id;
      changes.regions.back()->module_id = id;
      changes.regions.back()->symbol = std::move(symbol);
      store_module(id);
    }
  }

  void store_module(std::uint64_t id) {
    if (std::exchange(modules_.at(id), true)) return;
    const backend::Image& image = device_.images.at(id).image;
    capture::RecordT record;
    make(record.loaded).id = id;
    record.loaded->name = image.name;
    for (const backend::Form& form : image.forms) {
      capture::CodeT& code = add_to(record.loaded->codes);
      code.is_cubin = form.kind == backend::Form::Kind::kCubin;
      code.architecture = form.architecture;
      code.is_architecture_specific = form.architecture_specific;
      code.zstd = compress(form.bytes);
    }
    file_.append(std::move(record));
  }

  // The pages that are not as the file has them.
  Runs take_runs() {
    constexpr std::size_t kPagesAtOnce = 1024;
    Runs runs;
    for (const backend::Range& range : snapshots_->take_changes()) {
      auto& [start, region] = *std::prev(regions_.upper_bound(range.start));
      const std::size_t end = std::min(region.bytes, pages_in(range.start - start + range.bytes) * kPageBytes);
      for (std::size_t offset = (range.start - start) / kPageBytes * kPageBytes; offset < end;
           offset += buffer_.size()) {
        buffer_.resize(std::min(end - offset, kPagesAtOnce * kPageBytes));
        snapshots_->read(start + offset, buffer_);
        for (std::size_t at = 0; at < buffer_.size(); at += kPageBytes) {
          const Content content = contents_.add(Bytes(buffer_).subspan(at, std::min(kPageBytes, buffer_.size() - at)));
          const std::size_t page = (offset + at) / kPageBytes;
          if (std::exchange(region.pages[page], content) != content) add_page(runs, start, page, content);
        }
      }
    }
    contents_.flush();
    return runs;
  }

  DeviceState& device_;
  const RecordOptions options_;
  CaptureWriter file_;
  ContentWriter contents_{file_};
  std::unique_ptr<backend::Snapshots> snapshots_;
  std::map<Address, Region> regions_;
  std::map<std::uint64_t, bool> modules_;  // Whether the file has its code.
  std::uint64_t launches_ = 0;
  std::vector<std::byte> buffer_;
  std::optional<Error> failure_;
};

}  // namespace

std::unique_ptr<Recorder> make_recorder(DeviceState& device, const std::filesystem::path& path, RecordOptions options,
                                        std::optional<CaptureId> replaced) {
  return std::make_unique<CaptureRecorder>(device, path, std::move(options), replaced);
}

}  // namespace twinwarp::internal
