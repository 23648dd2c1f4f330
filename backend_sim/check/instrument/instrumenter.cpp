#include "backend_sim/check/instrument/instrumenter.h"
#include "backend_sim/check/instrument/checks.h"

namespace twinwarp::sim::check::instrument {

namespace {

class CheckInstrumenter final : public Instrumenter {
 public:
  std::string name() const override { return "checks"; }
  bool inflates_code() const override { return true; }
  unsigned parameter_shadow_scale() const override { return Checks::kParameterShadowScale; }

  HooksFactory begin_kernel(const Program& program, ParameterShadow shadow) const override {
    auto variables = std::make_shared<const Variables>(program.module, program.layout, program.plan);
    auto idioms = std::make_shared<const Idioms>(program.module, program.plan);
    return [variables, idioms, shadow](Routine& routine) {
      return std::make_unique<Checks>(routine, *variables, *idioms, shadow);
    };
  }
};

}  // namespace

std::shared_ptr<const lift::Instrumenter> make_instrumenter() { return std::make_shared<CheckInstrumenter>(); }

}  // namespace twinwarp::sim::check::instrument
