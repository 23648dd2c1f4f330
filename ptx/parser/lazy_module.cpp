#include "ptx/parser/lazy_module.h"

#include <cstring>

#include "ptx/parser/parser.h"

namespace twinwarp::ptx {
namespace {

constexpr std::size_t kLargeTextBytes = std::size_t{128} << 10;

// memmem skips ahead, where `find` would stop at every dot.
bool has(std::string_view text, std::string_view word) {
  return memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
}

}  // namespace

LazyModule::LazyModule() : module_(std::make_unique<Module>()) {}

LazyModule::LazyModule(std::string_view text, std::string name, Bodies bodies)
    : module_(std::make_unique<Module>(Module{.name = std::move(name)})),
      parser_(std::make_unique<Parser>(text, *module_)) {
  parser_->skips_kernels = bodies == Bodies::kMayWait && text.size() >= kLargeTextBytes &&
                           !has(text, ".callprototype") && !has(text, ".calltargets");
  parse_module(*parser_);
  if (parser_->skipped.empty()) parser_.reset();
}

LazyModule::LazyModule(LazyModule&&) noexcept = default;
LazyModule::~LazyModule() = default;

Function& LazyModule::complete(const Function& function) {
  Function& own = module_->functions.at(&function - module_->functions.data());
  std::optional<Function> whole = parser_ ? parse_skipped_kernel(*parser_, own) : std::nullopt;
  if (!whole) return own;
  // Other threads may be reading the rest.
  own.variables = std::move(whole->variables);
  own.labels = std::move(whole->labels);
  own.body = std::move(whole->body);
  own.inlined_calls = std::move(whole->inlined_calls);
  parser_->skipped.erase(own.name);
  return own;
}

void LazyModule::inspect(const Function& function, const std::function<void(const Function&)>& visit) {
  const std::optional<Function> whole = parser_ ? parse_skipped_kernel(*parser_, function) : std::nullopt;
  visit(whole ? *whole : function);
}

}  // namespace twinwarp::ptx
