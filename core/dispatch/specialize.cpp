#include "core/dispatch/specialize.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/builder/cached_build.h"
#include "core/compile/source.h"
#include "core/dispatch/overload.h"
#include "core/dispatch/probe.h"
#include "core/tooling/arguments.h"
#include "ptx/parser/header.h"
#include "support/access.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::dispatch {
namespace {

BuildOptions options_for(const bundle::DispatcherInfo& recipe, int compute_capability) {
  BuildOptions options = recipe.options;
  const bool is_listed = std::ranges::any_of(options.architectures, [&](const std::string& name) {
    return ptx::parse_architecture(name).value_or(ptx::Architecture{}).number == compute_capability;
  });
  if (!is_listed) options.architectures.push_back(ptx::Architecture{compute_capability}.name());
  return options;
}

Bundle build_with(const bundle::DispatcherInfo& recipe, std::string_view appendix, int compute_capability) {
  std::vector<Source> sources = recipe.sources;
  if (!appendix.empty()) sources.front().text = compile::normalized(sources.front()).text.append(appendix);
  return builder::cached_build(sources, options_for(recipe, compute_capability));
}

// The symbol may spell a template argument differently from the name: "sum<kBlock>" is "sum<256>".
std::vector<KernelInfo> candidates(const Bundle& bundle, std::string_view name) {
  std::vector<const KernelInfo*> found = instances_named(bundle.kernels(), name);
  if (found.empty() && kernels_named(bundle.kernels(), kNoMatchKernel).empty())
    found = kernels_named(bundle.kernels(), name);
  std::vector<KernelInfo> copies;
  copies.reserve(found.size());
  for (const KernelInfo* kernel : found) copies.push_back(*kernel);
  return copies;
}

[[noreturn]] void throw_no_such_signature(std::string_view name, std::string_view signature,
                                          const std::vector<KernelInfo>& offer) {
  std::string remedy = offer.empty() ? "" : "The source has:";
  for (const KernelInfo& kernel : offer) remedy += "\n  " + kernel.signature();
  throw Error({.code = Code::kNotFound,
               .cause = fmt::format("no kernel '{}' has the signature '{}'", name, signature),
               .remedy = std::move(remedy)});
}

// Numba passes each word of an array as its own parameter, and the first then describes the array.
std::optional<KernelInfo> with_types(KernelInfo kernel, const KernelInfo& marker) {
  auto slot = kernel.parameters.begin();
  for (const Parameter& typed : marker.parameters) {
    if (slot == kernel.parameters.end() || slot->offset != typed.offset) return std::nullopt;
    const bool is_spread = typed.layout == ArrayLayout::kNumba && slot->type.size == sizeof(Address);
    const std::ptrdiff_t words = is_spread ? typed.type.size / sizeof(Address) : 1;
    if (kernel.parameters.end() - slot < words) return std::nullopt;
    const auto is_word = [](const Parameter& word) { return tooling::fits(word, {.type = type_of<void*>()}); };
    if (is_spread ? !std::all_of(slot, slot + words, is_word) : !tooling::fits(*slot, {typed.type, typed.pointee}))
      return std::nullopt;
    const Type type = is_spread ? slot->type : typed.type;
    *slot = typed;
    slot->type = type;
    slot += words;
  }
  return slot == kernel.parameters.end() ? std::optional(std::move(kernel)) : std::nullopt;
}

// One kernel may take several signatures, so each gets a bundle of its own.
std::vector<Bundle> apply_signatures(const bundle::DispatcherInfo& recipe, std::span<const std::string> signatures,
                                     int compute_capability) {
  const Bundle code = build_with(recipe, "", compute_capability);
  const Bundle markers = builder::cached_build({{"signatures.cu", signature_markers(signatures)}}, {});
  const std::vector<KernelInfo> offer = candidates(code, recipe.kernel);
  std::vector<Bundle> bundles;
  for (std::size_t index = 0; index < signatures.size(); ++index) {
    std::vector<KernelInfo> typed;
    for (const KernelInfo& kernel : offer) {
      if (auto one = with_types(kernel, markers.kernel(marker_name(index)))) typed.push_back(*std::move(one));
    }
    if (typed.empty()) throw_no_such_signature(recipe.kernel, signatures[index], offer);
    bundles.push_back(keep_overloads(code, recipe.kernel, typed));
  }
  return bundles;
}

Bundle instantiate(const bundle::DispatcherInfo& recipe, std::span<const std::string> signatures,
                   int compute_capability) {
  const Bundle bundle = build_with(
      recipe, signature_markers(signatures) + signature_probe(recipe.kernel, signatures.size()), compute_capability);
  const std::vector<KernelInfo> offer = candidates(bundle, recipe.kernel);
  std::vector<KernelInfo> chosen;
  for (std::size_t index = 0; index < signatures.size(); ++index) {
    const KernelInfo& marker = bundle.kernel(marker_name(index));
    const auto found = std::ranges::find_if(offer, [&](const KernelInfo& kernel) {
      return std::ranges::equal(kernel.parameters, marker.parameters, {}, &Parameter::spelling, &Parameter::spelling);
    });
    if (found == offer.end()) throw_no_such_signature(recipe.kernel, signatures[index], offer);
    if (std::ranges::count(chosen, found->symbol, &KernelInfo::symbol) == 0) chosen.push_back(*found);
  }
  return keep_overloads(bundle, recipe.kernel, chosen);
}

}  // namespace

bool can_specialize(const bundle::DispatcherInfo& recipe) {
  return !recipe.sources.empty() && compile::language_of(recipe.sources.front()) == compile::Language::kCuda;
}

Bundle specialize_for_call(const bundle::DispatcherInfo& recipe, std::span<const Argument> arguments,
                           int compute_capability) {
  const Bundle bundle = build_with(recipe, call_probe(recipe.kernel, arguments), compute_capability);
  return keep_overloads(bundle, recipe.kernel, candidates(bundle, recipe.kernel));
}

std::string diagnose_call(const bundle::DispatcherInfo& recipe, std::span<const Argument> arguments,
                          int compute_capability) {
  try {
    build_with(recipe, call_probe(recipe.kernel, arguments, true), compute_capability);
    return "";
  } catch (const Error& error) {
    return error.cause();
  }
}

std::vector<Bundle> specialize_for_signatures(const bundle::DispatcherInfo& recipe,
                                              std::span<const std::string> signatures, int compute_capability) {
  if (signatures.empty()) {
    const Bundle code = build_with(recipe, "", compute_capability);
    std::vector<KernelInfo> all = candidates(code, recipe.kernel);
    if (all.empty()) all.push_back(code.kernel(recipe.kernel));
    return {keep_overloads(code, recipe.kernel, all)};
  }
  if (!can_specialize(recipe)) return apply_signatures(recipe, signatures, compute_capability);
  return {instantiate(recipe, signatures, compute_capability)};
}

Bundle keep_overloads(const Bundle& bundle, std::string_view name, const std::vector<KernelInfo>& overloads) {
  bundle::BundleState state = *Access::state(bundle);
  state.kernels = overloads;
  const std::vector<const KernelInfo*> named = kernels_named(bundle.kernels(), name);
  for (const KernelInfo& kernel : bundle.kernels()) {
    // Callbacks may launch the source's other kernels.
    if (std::ranges::count(named, &kernel) == 0 && !is_probe(kernel.name)) state.kernels.push_back(kernel);
  }
  return bundle::encode_bundle(state);
}

}  // namespace twinwarp::internal::dispatch
