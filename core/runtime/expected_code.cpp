#include "core/raw/expected_code.h"

#include "core/binary/fatbin.h"
#include "core/plugins/model_choice.h"
#include "core/plugins/plugins.h"
#include "core/runtime/module_state.h"
#include "core/runtime/unused_code.h"
#include "core/system/loaded_file.h"

namespace twinwarp::internal::raw {

void expect_fatbin(const void* wrapper) {
  plugins::expect_image(wrapper, [wrapper] {
    const auto file = system::LoadedFile::holding(wrapper);
    return backend::Image{.name = file ? file->path() : "a fatbin", .forms = binary::targets_of(wrapper)};
  });
  runtime::note_registered_fatbin(wrapper);
}

void forget_fatbin(const void* wrapper) {
  runtime::note_unregistered_fatbin(wrapper);
  plugins::forget_image(wrapper);
}

void ignore_fatbins_in(const std::string& library) { plugins::ignore_images(library); }

void expect_bundle(const Bundle& bundle) {
  for (std::size_t index = 0; index < bundle.modules().size(); ++index)
    plugins::expect_image(nullptr, [bundle, index] { return runtime::image_of(bundle, index); });
}

void settle_model() { plugins::selected_model(plugins::plugin_for(Backend::kSim), /*settles=*/true); }

}  // namespace twinwarp::internal::raw
