#include "core/raw/image.h"

#include <fmt/format.h>

#include "core/backend_api/forms.h"
#include "core/binary/cubin.h"
#include "core/link/link.h"
#include "core/link/loadable_image.h"
#include "core/link/missing_ptx.h"
#include "core/raw/driver_release.h"
#include "core/raw/raw.h"
#include "core/runtime/module_state.h"
#include "core/runtime/unused_code.h"
#include "core/system/loaded_file.h"
#include "ptx/parser/header.h"
#include "ptx/parser/lazy_module.h"
#include "ptx/parser/parse.h"
#include "support/text.h"

namespace twinwarp::internal::raw {

struct RawImage::State {
  backend::Image image;
  std::string refusal;
  runtime::RawFacts facts;
  std::set<std::string> kernels;
  int ptx_architecture = 0;
};
namespace {

using backend::Form;

void learn_from_cubin(RawImage::State& state, const Form& form) {
  const binary::CubinFile cubin(text_of(form.bytes), state.image.name);
  state.facts = {cubin.resources(), cubin.managed_variables()};
  for (const auto& [symbol, use] : state.facts.resources) state.kernels.insert(symbol);
}

// Parses only the declarations. The backend reports errors in function bodies.
ptx::LazyModule parse_declarations(const backend::Image& image, const Form& form) try {
  return {text_of(form.bytes), image.name, ptx::LazyModule::Bodies::kMayWait};
} catch (const ptx::ParseError& error) {
  // nvcc's output is valid, so a parse error in it is our limitation.
  throw Error({.code = image.is_from_compiler ? Code::kNotSupported : Code::kInvalidPtx, .cause = error.what()});
}

bool defines_all_that_it_declares(const ptx::Module& module) {
  const auto has_code = [](const ptx::Function& each) {
    return each.is_defined || link::is_supplied_at_load(each.name);
  };
  const auto has_memory = [](const ptx::Variable& each) {
    return each.linkage != ptx::Linkage::kExtern || (each.space == ptx::Space::kShared && each.elements == 0);
  };
  return std::ranges::all_of(module.functions, has_code) && std::ranges::all_of(module.variables, has_memory);
}

void learn_from_ptx(RawImage::State& state, const Form& form) {
  const ptx::LazyModule parsed = parse_declarations(state.image, form);
  const ptx::Module& module = parsed.module();
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel && function.is_defined) state.kernels.insert(function.name);
  }
  for (const ptx::Variable& variable : module.variables) {
    if (variable.managed) state.facts.managed_variables.insert(variable.name);
  }
  if (defines_all_that_it_declares(module)) return;
  if (std::ranges::all_of(ptx::interface_of(text_of(form.bytes)).needed, link::is_supplied_at_load)) return;
  for (const auto& [symbol, user] : ptx::link({std::string(text_of(form.bytes))}, {}).needed) {
    if (link::is_supplied_at_load(symbol)) continue;
    throw Error({.code = Code::kInvalidPtx,
                 .cause = fmt::format("the PTX uses '{}', which it does not define", symbol),
                 .remedy = "Link it with the code that does."});
  }
}

// An image inside a program is named as a linker names an archive's member: app(fatbin).
void note_origin(backend::Image& image, const void* start, int capability, const std::filesystem::path& file) {
  const auto holder = system::LoadedFile::holding(start);
  const link::ImageOrigin origin{holder ? holder->path() : file, holder.has_value()};
  if (!origin.file.empty())
    image.name = origin.is_embedded ? fmt::format("{}({})", origin.file.string(), image.name) : origin.file.string();
  image.how_to_get_ptx = std::bind_front(link::how_to_get_ptx, origin, image.is_from_compiler, capability);
}

void require_known_version(std::string_view text) {
  constexpr int kNewestMajor = 9;
  const int major = ptx::read_header(text).version / 10;
  if (major <= kNewestMajor) return;
  throw Error({.code = static_cast<Code>(222),  // CUDA_ERROR_UNSUPPORTED_PTX_VERSION
               .cause = fmt::format("PTX of version {} is newer than twinwarp", major),
               .remedy = "Compile it with CUDA 13 or older."});
}

}  // namespace

// If no form suits the device, the backend reports that at load.
RawImage::RawImage(const void* start, int capability, const std::filesystem::path& file) {
  auto [image, refusal] = link::read_loadable_image(start, capability);
  note_origin(image, start, capability, file);
  State state{std::move(image), std::move(refusal)};
  const Form* cubin = best_form(state.image, Form::Kind::kCubin, capability);
  const Form* ptx = best_form(state.image, Form::Kind::kPtx, capability);
  if (cubin != nullptr) {
    if (ptx != nullptr) require_driver_for_cubin(text_of(ptx->bytes));
    learn_from_cubin(state, *cubin);
  } else if (ptx != nullptr) {
    require_known_version(text_of(ptx->bytes));
    require_driver_for_ptx(text_of(ptx->bytes));
    learn_from_ptx(state, *ptx);
  } else if (state.image.is_bare_ptx) {
    throw Error(
        {.code = Code::kInvalidPtx,
         .cause = fmt::format("PTX for sm_{} cannot run on sm_{}", state.image.forms[0].architecture, capability),
         .remedy = fmt::format("Compile it for compute_{} or older.", capability)});
  }
  if (ptx != nullptr) runtime::list_in_coverage(state.image.name, text_of(ptx->bytes));
  state.ptx_architecture = ptx != nullptr ? ptx->architecture : capability;
  state_ = std::make_shared<State>(std::move(state));
}

Module RawImage::load(const Device& device) const try {
  return Access::make<Module>(std::make_shared<runtime::ModuleState>(Access::state(device), std::vector{state_->image},
                                                                     std::nullopt, state_->facts));
} catch (const Error& error) {
  if (error.code() != Code::kNoBinaryForGpu || state_->refusal.empty()) throw;
  throw Error({.code = error.code(), .cause = state_->refusal});
}

const std::set<std::string>& RawImage::kernels() const { return state_->kernels; }
const std::set<std::string>& RawImage::managed_variables() const { return state_->facts.managed_variables; }
const std::string& RawImage::refusal() const { return state_->refusal; }
int RawImage::ptx_architecture() const { return state_->ptx_architecture; }

Module load_image(const Device& device, const void* image) {
  return RawImage(image, device.limits().compute_capability).load(device);
}

}  // namespace twinwarp::internal::raw
