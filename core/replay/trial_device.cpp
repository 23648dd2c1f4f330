#include "core/replay/trial_device.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/backend_api/interruptible.h"
#include "core/cache/code_cache.h"
#include "core/link/piece.h"
#include "core/plugins/plugins.h"
#include "core/replay/recorded_launch.h"
#include "support/text.h"

namespace twinwarp::internal::replay {
namespace {

using Clock = std::chrono::steady_clock;

backend::Image rewritten(backend::Image image, bool is_perturbed) {
  const auto texts = std::make_shared<std::list<std::string>>();
  std::erase_if(image.forms, [](const backend::Form& form) { return form.kind != backend::Form::Kind::kPtx; });
  for (backend::Form& form : image.forms) {
    std::string text(text_of(form.bytes));
    const ptx::Module module = link::parse_ptx(text, image.name);
    if (is_perturbed) text = ptx::with_perturbation(text, module);
    form.bytes = bytes_of(texts->emplace_back(ptx::without_printf(text)));
  }
  image.owner = texts;
  return image;
}

}  // namespace

TrialDevice::TrialDevice(Kind kind, RecordedState& state, const DeviceOptions& options,
                         std::vector<backend::Range> addresses)
    : kind_(kind),
      state_(state),
      backend_(open(options, std::move(addresses))),
      stream_(backend_->borrow_stream(backend::legacy_stream())),
      memory_(state, *backend_, std::bind_front(&TrialDevice::find_variable, this)) {
  auto& device = *backend_->interruptible();
  device.while_waiting([this, &device] {
    if (Clock::now() > deadline_) device.interrupt(Error({Code::kLaunchTimeout, "it timed out"}));
  });
}

std::shared_ptr<backend::Backend> TrialDevice::open(const DeviceOptions& options,
                                                    std::vector<backend::Range> addresses) {
  backend::SimulatorOptions chosen{.model = plugins::selected_model(plugins::plugin_for(Backend::kSim)).id,
                                   .workers = options.workers.value_or(0),
                                   .code_cache = cache::code_cache_from_environment()};
  if (kind_ == Kind::kShaken) chosen.shake_seed = 1;
  if (kind_ == Kind::kChecked) {
    chosen.checks = {.report = [this](const backend::Finding& finding) {
      const std::lock_guard lock(findings_mutex_);
      findings_.push_back(finding);
    }};
  }
  return plugins::plugin_for(Backend::kSim).open({.replayed = std::move(addresses), .simulator = std::move(chosen)});
}

backend::Module& TrialDevice::module(std::uint64_t id) {
  if (const auto known = modules_.find(id); known != modules_.end()) return *known->second;
  auto loaded = backend_->load(rewritten(state_.modules.at(id), kind_ != Kind::kChecked));
  return *modules_.emplace(id, std::move(loaded)).first->second;
}

std::optional<backend::Variable> TrialDevice::find_variable(std::uint64_t module_id, const std::string& symbol) try {
  return module(module_id).find_variable(symbol);
} catch (const Error&) {
  return std::nullopt;
}

void TrialDevice::note(const capture::ChangesT& changes) {
  memory_.note(changes);
  for (const std::uint64_t id : changes.unloaded) modules_.erase(id);
}

void TrialDevice::run(const capture::LaunchT& launch, const ptx::Perturbation& perturbation,
                      std::chrono::duration<double> limit) {
  backend::Module& code = module(launch.module_id);
  backend::Kernel* kernel = code.find_kernel(launch.symbol);
  if (kernel == nullptr) throw Error({Code::kNotFound, fmt::format("its PTX has no kernel '{}'", launch.symbol)});
  if (const auto settings = code.find_variable(ptx::Perturbation::kName))
    stream_->copy(settings->address, reinterpret_cast<Address>(&perturbation), sizeof perturbation);
  backend_->synchronize();
  memory_.catch_up();
  raise_limits(*backend_, launch);
  stream_->launch(*kernel, config_of(launch), memory_.arguments_of(launch));
  deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(limit);
  backend_->synchronize();
  deadline_ = Clock::time_point::max();
}

std::vector<backend::Finding> TrialDevice::take_findings() {
  const std::lock_guard lock(findings_mutex_);
  return std::exchange(findings_, {});
}

}  // namespace twinwarp::internal::replay
