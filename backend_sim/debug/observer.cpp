#include "backend_sim/debug/observer.h"

#include <mutex>
#include <set>

#include "backend_sim/debug/debugged_block.h"
#include "backend_sim/debug/instrumenter.h"
#include "backend_sim/host/debugger_views.h"
#include "backend_sim/host/own_stack.h"

namespace twinwarp::sim::debug {
namespace {

class DebugObserver final : public observe::DeviceObserver {
 public:
  DebugObserver() { host::debugger_views::enable(); }

  std::shared_ptr<const lift::Instrumenter> instrumenter() const override {
    return make_instrumenter([this](const ptx::Module& module) -> const ProgramMap& {
      const std::lock_guard lock(mutex_);
      return puppets_.at(&module)->map();
    });
  }

  std::unique_ptr<observe::BlockObserver> make_block_observer(BlockContext& context) override {
    return std::make_unique<DebuggedBlock>(context);
  }

  void on_load(const observe::ModuleInfo& module) override {
    const Puppet& puppet = Puppet::of(module.text, module.ptx.name);
    module.attachments.get<ModulePuppet>().puppet = &puppet;
    const std::lock_guard lock(mutex_);
    puppets_[&module.ptx] = &puppet;
  }

  void on_worker_enter(const observe::LaunchInfo& /*launch*/) override {
    DebuggedBlock::forget_latest();
    ++twinwarp_debugger_state.running;
  }
  void on_worker_leave(const observe::LaunchInfo& /*launch*/) override {
    DebuggedBlock::forget_latest();
    --twinwarp_debugger_state.running;
  }

 private:
  mutable std::mutex mutex_;
  std::map<const ptx::Module*, const Puppet*> puppets_;  // A later module may take an unloaded one's place.
};

// Stops once for each bug, as the report shows it once.
class FindingStops {
 public:
  explicit FindingStops(const backend::CheckOptions& options) : preview_(options.preview) {}

  void stop_at(const backend::Finding& finding) {
    if (!is_traced() || finding.follows_race || !is_new(finding)) return;
    std::string text = host::on_own_stack([&] { return preview_(finding); });
    if (text.empty()) return;
    if (text.ends_with('\n')) text.pop_back();
    DebuggedBlock* block = DebuggedBlock::latest();
    block != nullptr ? block->stop_at_finding(finding, text) : stop_on_host(text.c_str());
  }

 private:
  bool is_new(const backend::Finding& finding) {
    std::set<std::string> places;
    for (const backend::Place& place : finding.places) {
      const backend::Place::Line& line = place.source.empty() ? place.ptx : place.source.front();
      if (line.number != 0) places.insert(line.file + ":" + std::to_string(line.number));
    }
    const std::lock_guard lock(mutex_);
    return seen_.emplace(finding.kind, std::move(places)).second;
  }

  std::function<std::string(const backend::Finding&)> preview_;
  std::mutex mutex_;
  std::set<std::pair<backend::FindingKind, std::set<std::string>>> seen_;
};

}  // namespace

std::shared_ptr<observe::DeviceObserver> make_observer() { return std::make_shared<DebugObserver>(); }

backend::CheckOptions stopping_at_findings(backend::CheckOptions options) {
  const auto stops = std::make_shared<FindingStops>(options);
  options.on_discovery = [stops](const backend::Finding& finding) { stops->stop_at(finding); };
  // Some findings are known only when their launch ends.
  options.report = [stops, report = std::move(options.report)](const backend::Finding& finding) {
    stops->stop_at(finding);
    report(finding);
  };
  return options;
}

}  // namespace twinwarp::sim::debug
