#include "core/builder/resolve_types.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/signature/signature.h"
#include "core/symbols/demangle.h"
#include "support/text.h"

namespace twinwarp::internal::builder {
namespace {

bool needs_resolving(const KernelInfo& kernel) {
  return std::ranges::any_of(kernel.parameters, [](const Parameter& parameter) {
    const std::string& type = parameter.spelling;
    return type.starts_with('.') || signature::is_member_of_template(type) || contains(type, "decltype");
  });
}

// An instance of the probe has the kernel's index and its resolved type in its symbol.
constexpr std::string_view kProbe = "\n\ntemplate <int Index, class Kernel> __global__ void twinwarp_probe() {}\n";

// "twinwarp_probe<3, void (*)(float*, int)>" resolves kernel 3.
void apply_probe(std::vector<KernelInfo>& kernels, const std::string& symbol) {
  const auto probe = symbols::parse_function_symbol(symbol);
  if (!probe || probe->template_name != "twinwarp_probe" || probe->template_arguments.size() != 2) return;
  const auto index = to_number<unsigned>(probe->template_arguments[0].spelling);
  const symbols::CppType& pointer = probe->template_arguments[1];
  if (!index || *index >= kernels.size() || pointer.kind != symbols::CppType::Kind::kPointer) return;
  if (pointer.children[0].kind == symbols::CppType::Kind::kFunction)
    signature::apply_types(kernels[*index], pointer.children[0].children);
}

// Using-directives for the namespaces that the source opens, since an `extern "C"` symbol does not say which it is in.
// It only counts braces: a wrong result fails to compile, and the kernel then stays untyped.
std::string using_directives(std::string_view text) {
  std::string directives;
  std::vector<std::string> scopes;  // One for each open brace; empty unless it is a namespace's.
  std::size_t statement = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '}' && !scopes.empty()) scopes.pop_back();
    if (text[at] == '{') {
      const std::string_view head = text.substr(statement, at - statement);
      const auto keyword = head.rfind("namespace ");
      const std::string_view name = keyword == std::string_view::npos ? "" : trim(head.substr(keyword + 10));
      const bool named = !name.empty() && name.find_first_of(" \n(") == std::string_view::npos;
      scopes.push_back(named ? "::" + std::string(name) : "");
      if (named) directives += fmt::format("using namespace {};\n", fmt::join(scopes, ""));
    }
    if (text[at] == ';' || text[at] == '{' || text[at] == '}') statement = at + 1;
  }
  return directives;
}

}  // namespace

void resolve_types(std::vector<KernelInfo>& kernels, const compile::Compiler& compiler, const compile::Unit& unit) {
  std::vector<std::string> probes;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    if (!needs_resolving(kernels[index])) continue;
    probes.push_back(fmt::format("twinwarp_probe<{}, decltype(&{})>", index, kernels[index].name));
  }
  const auto ask = [&](const std::vector<std::string>& instances, const std::string& preface) {
    const auto symbols = compiler.symbols(unit, "\n\n" + preface + std::string(kProbe), instances);
    for (const std::string& symbol : symbols.value_or(std::vector<std::string>())) apply_probe(kernels, symbol);
    return symbols.has_value();
  };
  if (probes.empty() || ask(probes, "")) return;
  const std::string directives = using_directives(unit.source.text);
  if (!directives.empty() && ask(probes, directives)) return;
  if (probes.size() == 1) return;
  for (const std::string& probe : probes) {
    if (!ask({probe}, "") && !directives.empty()) ask({probe}, directives);
  }
}

}  // namespace twinwarp::internal::builder
