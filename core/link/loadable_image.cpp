#include "core/link/loadable_image.h"

#include <fmt/core.h>

#include "core/backend_api/forms.h"
#include "core/binary/cubin.h"
#include "core/binary/fatbin.h"
#include "core/link/program_link.h"
#include "core/raw/image.h"
#include "core/symbols/demangle.h"
#include "ptx/edit/link.h"
#include "ptx/parser/header.h"
#include "ptx/parser/parse.h"
#include "support/text.h"

namespace twinwarp::internal::link {
namespace {

using backend::Form;

std::string number_of(const Form& form) {
  return fmt::format("{}{}", form.architecture, form.architecture_specific ? "a" : "");
}

class ImageLoader {
 public:
  explicit ImageLoader(int capability) : capability_(capability) {}

  // A cubin may carry its PTX, which stands in for it only where the cubin itself would load.
  LoadableImage load(const void* start) {
    binary::Fatbin file = binary::read_image(start, capability_, binary::Unpacking::kForDevice);
    image_ = std::move(file.image);
    if (file.link_inputs != nullptr) link_ptx(file.link_inputs);
    const Form* cubin = backend::best_form(image_, Form::Kind::kCubin, capability_);
    const Form* ptx = backend::best_form(image_, Form::Kind::kPtx, capability_);
    if (cubin != nullptr && ptx != nullptr && refusal_.empty()) require_same_source(*cubin, *ptx);
    if (cubin != nullptr && ptx == nullptr) {
      if (auto modules = raw::ptx_in_cubin(text_of(cubin->bytes)); !modules.empty()) add_linked(std::move(modules), {});
    }
    return {std::move(image_), std::move(refusal_)};
  }

 private:
  void require_same_source(const Form& cubin, const Form& ptx) {
    const Form source{Form::Kind::kPtx, binary::CubinFile(text_of(cubin.bytes), image_.name).virtual_architecture(),
                      cubin.architecture_specific};
    if (backend::newness(source) <= backend::newness(ptx)) return;
    refusal_ = fmt::format(
        "a GPU would run this program's code for compute_{0}, but its PTX is for compute_{1}, and `__CUDA_ARCH__` "
        "differs between them\nTo simulate the same code, add `-gencode arch=compute_{0},code=compute_{0}`.",
        number_of(source), number_of(ptx));
  }

  // `-rdc=true` leaves PTX only in the unlinked fatbins, and may make no cubin at all.
  void link_ptx(const char* const* fatbins) {
    std::vector<binary::Fatbin> inputs;
    for (; *fatbins != nullptr; ++fatbins)
      inputs.push_back(binary::read_image(*fatbins, capability_, binary::Unpacking::kAll));
    ProgramPtx program;
    try {
      program = ptx_of_program(image_, inputs, capability_);
    } catch (const std::runtime_error& error) {
      // A GPU needs no PTX, so only the simulator may object.
      refusal_ = fmt::format("the simulator needs to relink this program's device code, and cannot: {}", error.what());
    }
    if (!program.modules.empty()) add_linked(std::move(program.modules), program.absent);
  }

  // `absent` lists the symbols that only SASS defines.
  void add_linked(std::vector<std::string> modules, const std::set<std::string>& absent) try {
    std::string text;
    if (modules.size() == 1 && absent.empty()) {
      text = std::move(modules[0]);
    } else {
      for (const std::string& module : modules) ptx::parse(module, image_.name);
      ptx::rename_apart(modules, absent);
      ptx::Linked linked = ptx::link(modules, absent);
      text = std::move(linked.text);
      for (const std::string& symbol : absent) linked.left_out.emplace(symbol, symbol);
      for (const auto& [kernel, cause] : linked.left_out) {
        image_.without_ptx[kernel] = fmt::format("'{}' was linked with no PTX", symbols::demangled_signature(cause));
      }
    }
    const ptx::Architecture target = ptx::read_header(text).target.value_or(ptx::Architecture{});
    text.resize(std::min(text.find('\0'), text.size()));
    const auto owner =
        std::make_shared<std::pair<std::shared_ptr<const void>, std::string>>(image_.owner, std::move(text));
    image_.forms.push_back(
        {Form::Kind::kPtx, target.number, target.specific(), bytes_of(owner->second), target.family_specific()});
    image_.owner = owner;
  } catch (const ptx::ParseError& error) {
    throw Error({.code = Code::kInvalidPtx, .cause = error.what()});
  }

  int capability_;
  backend::Image image_;
  std::string refusal_;
};

}  // namespace

LoadableImage read_loadable_image(const void* start, int capability) {
  if (start == nullptr) throw Error({.code = Code::kInvalidValue, .cause = "the module's image is a null pointer"});
  return ImageLoader(capability).load(start);
}

}  // namespace twinwarp::internal::link
