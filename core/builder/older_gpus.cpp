#include "core/builder/older_gpus.h"

#include <fmt/format.h>

#include "core/builder/compile_sources.h"
#include "ptx/analysis/data_flow.h"
#include "ptx/parser/header.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::builder {
namespace {

// The values of `__CUDA_ARCH__` at which sources commonly differ. An L4 runs Ampere's code.
constexpr int kTuring = 75, kAmpere = 80;

// CUB and Thrust put the architecture into their namespace, as in `CUB_300001_SM_750`, and so into the symbols of
// kernels that take their types. A bundle has one symbol for each kernel.
void name_namespaces_alike(link::Piece& piece, int architecture) {
  constexpr std::size_t kVersionDigits = 6;
  const std::string own = fmt::format("_SM_{}0", architecture);
  if (!contains(piece.ptx, own)) return;
  std::string& text = piece.ptx;
  for (std::size_t at = text.find(own, kVersionDigits); at != std::string::npos; at = text.find(own, at + 1)) {
    const std::string_view after = std::string_view(text).substr(at + own.size());
    const bool is_in_list = after.starts_with('_') && !after.starts_with("_NS");
    if (!is_in_list && to_number<unsigned>(std::string_view(text).substr(at - kVersionDigits, kVersionDigits)))
      text.replace(at, own.size(), "_SM_900");
  }
  piece.interface = ptx::interface_of(text);
}

int target_of(const link::LinkedModule& module) { return ptx::read_header(module.ptx).target.value().number; }

// Whether a GPU can compile the older module's PTX, and would get the same code from it.
bool stands_in_for(const link::LinkedModule& older, const link::LinkedModule& newer) {
  const auto after_target = [](std::string_view text) { return text.substr(text.find('\n', text.find(".target "))); };
  return older.cubins.empty() && after_target(older.ptx) == after_target(newer.ptx);
}

// A bundle describes each kernel once.
bool is_described_alike(const KernelInfo& one, const KernelInfo& other) {
  const auto place = [](const Parameter& parameter) { return std::pair(parameter.offset, parameter.type.size); };
  return std::ranges::equal(one.parameters, other.parameters, {}, place, place) &&
         one.max_threads_per_block == other.max_threads_per_block && one.required_block == other.required_block &&
         one.cooperative == other.cooperative && one.gpu_only == other.gpu_only;
}

bool has_effect(const ptx::Function* kernel) {
  return kernel != nullptr && std::ranges::any_of(kernel->body, [](const ptx::Instruction& each) {
           const std::string& opcode = each.opcode;
           return !is_pure(each) && opcode != "ld" && opcode != "bra" && opcode != "ret" && opcode != "exit" &&
                  opcode != "trap";
         });
}

// Returns why the older module must not replace the newer one, if so.
std::optional<std::string> find_mismatch(const link::LinkedModule& older, const link::LinkedModule& newer) {
  for (const KernelInfo& kernel : newer.kernels) {
    const auto twin = std::ranges::find(older.kernels, kernel.symbol, &KernelInfo::symbol);
    if (twin == older.kernels.end()) return fmt::format("it lacks kernel '{}'", kernel.name);
    if (!is_described_alike(kernel, *twin))
      return fmt::format("kernel '{}' has other parameters or launch bounds there", kernel.name);
  }
  if (stands_in_for(older, newer)) return std::nullopt;
  // A body inside `#if __CUDA_ARCH__ >= 900` would silently do nothing.
  const ptx::Module old_code = link::parse_ptx(older.ptx, "the linked PTX"),
                    new_code = link::parse_ptx(newer.ptx, "the linked PTX");
  for (const KernelInfo& kernel : newer.kernels) {
    if (has_effect(new_code.find_function(kernel.symbol)) && !has_effect(old_code.find_function(kernel.symbol)))
      return fmt::format("kernel '{}' is empty there", kernel.name);
  }
  return std::nullopt;
}

void add_cubins(link::LinkedModule& module, link::LinkedModule& older) {
  for (const auto& [architecture, cubin] : older.cubins) module.log += architecture.name() + ": cubin\n";
  module.cubins.merge(older.cubins);
  for (KernelInfo& kernel : module.kernels)
    kernel.resources.merge(std::ranges::find(older.kernels, kernel.symbol, &KernelInfo::symbol)->resources);
}

}  // namespace

OlderGpus::OlderGpus(const std::vector<Source>& sources, BuildOptions options)
    : sources_(sources), options_(std::move(options)) {
  options_.on_warning = nullptr;
  // nvcc is slow to reject a source that needs sm_90, so it runs only once it is known to be needed.
  turing_ = start(kTuring, /*may_use_nvcc=*/false);
}

std::future<OlderGpus::Attempt> OlderGpus::start(int architecture, bool may_use_nvcc) const {
  return std::async([=, this]() -> Attempt {
    try {
      const CompileGoal goal{{architecture}, /*finds_types=*/false, may_use_nvcc};
      std::vector<link::Piece> pieces = compile_sources(sources_, options_, goal).pieces;
      for (link::Piece& piece : pieces) name_namespaces_alike(piece, architecture);
      return link::link_pieces(std::move(pieces), goal.architecture, {goal.architecture}, options_,
                               link::Choices::kSettled, link::Cubins::kOnlyIfNeeded);
    } catch (const Error& error) {
      // Such a failure says nothing about the sources, and must not change the bundle.
      if (error.code() == Code::kOperatingSystem || error.code() == Code::kOutOfMemory) throw;
      return std::nullopt;
    }
  });
}

std::vector<std::string> OlderGpus::add_to(link::LinkedModule& module, bool needs_nvcc) {
  std::future<Attempt> pending_ampere;
  if (needs_nvcc) {
    turing_ = start(kTuring, true);
    pending_ampere = start(kAmpere, true);
  }
  const auto accept = [&](Attempt attempt, int architecture) {
    const auto mismatch = attempt ? find_mismatch(*attempt, module) : "the inputs do not build for it";
    if (mismatch) module.log += fmt::format("sm_{}: left out, since {}\n", architecture, *mismatch);
    return mismatch ? std::nullopt : std::move(attempt);
  };
  Attempt turing = accept(turing_.get(), kTuring), ampere;
  if (!turing || !stands_in_for(*turing, module))
    ampere = accept((needs_nvcc ? std::move(pending_ampere) : start(kAmpere, false)).get(), kAmpere);
  if (turing && ampere && stands_in_for(*turing, *ampere)) ampere.reset();

  std::vector<std::string> texts;
  int newer = target_of(module);
  for (Attempt* older : {&ampere, &turing}) {
    if (!*older) continue;
    add_cubins(module, **older);
    if (target_of(**older) >= newer) continue;
    newer = target_of(**older);
    module.log += fmt::format("sm_{}: PTX\n", newer);
    texts.push_back(std::move((*older)->ptx));
  }
  return texts;
}

}  // namespace twinwarp::internal::builder
