#include "core/compile/signature.h"

#include <fmt/format.h>

#include "core/bundle/names.h"
#include "core/compile/array_type.h"
#include "ptx/analysis/facts.h"
#include "support/text.h"

namespace twinwarp::internal {
namespace {

using enum Type::Kind;

struct NamedType {
  std::string_view name;
  Type type;
};

// As the demangler spells them.
constexpr NamedType kScalars[] = {
    {"void", {}},
    {"std::byte", {}},
    {"bool", {kBool, 1}},
    {"char", {kInteger, 1}},
    {"signed char", {kSigned, 1}},
    {"unsigned char", {kUnsigned, 1}},
    {"short", {kSigned, 2}},
    {"unsigned short", {kUnsigned, 2}},
    {"int", {kSigned, 4}},
    {"unsigned int", {kUnsigned, 4}},
    {"long", {kSigned, 8}},
    {"unsigned long", {kUnsigned, 8}},
    {"long long", {kSigned, 8}},
    {"unsigned long long", {kUnsigned, 8}},
    {"float", {kFloat, 4}},
    {"double", {kFloat, 8}},
    {"__half", {kFloat, 2}},
    {"__nv_bfloat16", {kBfloat, 2}},
};

// CUDA's vector types are one of these or a scalar's name, and a count.
constexpr NamedType kVectorStems[] = {
    {"char", {kSigned, 1}},    {"uchar", {kUnsigned, 1}},  {"ushort", {kUnsigned, 2}},    {"uint", {kUnsigned, 4}},
    {"ulong", {kUnsigned, 8}}, {"longlong", {kSigned, 8}}, {"ulonglong", {kUnsigned, 8}},
};

std::optional<Type> look_up(std::span<const NamedType> table, std::string_view name) {
  const auto row = std::ranges::find(table, name, &NamedType::name);
  return row != table.end() ? std::optional(row->type) : std::nullopt;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// What an array of `type` holds, as a file or a buffer would have it.
Type element_of(std::string_view type) {
  type = unqualified(trim(type));
  if (type.ends_with('*')) return {};
  if (const auto scalar = look_up(kScalars, type)) return *scalar;
  if (type.substr(0, type.find('<')).ends_with("::complex") && remove_suffix(type, ">")) {
    return element_of(type.substr(type.find('<') + 1));
  }
  for (const std::string_view count : {"1", "2", "3", "4", "4_16a", "4_32a"}) {
    std::string_view stem = type;
    if (!remove_suffix(stem, count)) continue;
    if (const auto element = look_up(kVectorStems, stem)) return *element;
    if (const auto element = look_up(kScalars, stem)) return *element;
  }
  return {.kind = kAggregate};
}

// The layout stays as the PTX has it.
void apply_spelling(Parameter& parameter, const std::string& spelling) {
  const bool is_scalar_in_ptx = parameter.type.kind != kUnknown && parameter.type.kind != kAggregate;
  parameter.spelling = spelling;
  std::string_view type = unqualified(spelling);
  const auto scalar = look_up(kScalars, type);
  const bool is_array_pointer = type.ends_with(']') && contains(type, " (*) [");  // "float (*) [4]"
  if (parameter.type.size == sizeof(Address) && (remove_suffix(type, "*") || is_array_pointer)) {
    parameter.type.kind = kPointer;
    parameter.pointee = element_of(is_array_pointer ? type.substr(0, type.find(" (*) [")) : type);
  } else if (const auto array = ArrayType::parse(type)) {
    parameter.type.kind = kAggregate;
    parameter.pointee = element_of(array->element);
    parameter.layout = array->layout;
    parameter.rank = array->extents.size();
  } else if (scalar && scalar->size == parameter.type.size) {
    parameter.type = *scalar;
  } else if (!is_scalar_in_ptx && !contains(type, ">::")) {
    parameter.type.kind = kAggregate;
  }
}

void apply_spellings(KernelInfo& kernel, std::span<const std::string> spellings) {
  if (spellings.size() != kernel.parameters.size()) return;
  for (std::size_t index = 0; index < spellings.size(); ++index)
    apply_spelling(kernel.parameters[index], spellings[index]);
}

// Compilers write `.u32` for signed integers too.
Parameter parameter_of(const ptx::Variable& variable, std::uint32_t offset) {
  const std::string_view name = ptx::name_of(variable.type);
  Parameter parameter{.spelling = fmt::format(".{}", name),
                      .type = {.size = static_cast<std::uint32_t>(variable.size())},
                      .offset = offset};
  if (variable.is_array || variable.vector != 1) {
    parameter.spelling += fmt::format("[{}]", variable.elements * variable.vector);
  } else if (variable.is_pointer) {
    parameter.type.kind = kPointer;
  } else if (name.starts_with('u') || name.starts_with('s')) {
    parameter.type.kind = kInteger;
  } else if (name.starts_with('f') && !name.ends_with("x2")) {
    parameter.type.kind = kFloat;
  }
  return parameter;
}

bool needs_resolving(const KernelInfo& kernel) {
  return std::ranges::any_of(kernel.parameters, [](const Parameter& parameter) {
    const std::string& type = parameter.spelling;
    return type.starts_with('.') || contains(type, ">::") || contains(type, "decltype");
  });
}

// An instance of the probe has the kernel's index and its resolved type in its symbol.
constexpr std::string_view kProbe = "\n\ntemplate <int Index, class Kernel> __global__ void twinwarp_probe() {}\n";

// "twinwarp_probe<3, void (*)(float*, int)>" resolves kernel 3.
void apply_probe(std::vector<KernelInfo>& kernels, const std::string& symbol) {
  constexpr std::string_view kStart = "twinwarp_probe<";
  const std::string name = demangle(symbol).name;
  if (!name.starts_with(kStart)) return;
  const auto index = to_number<unsigned>(std::string_view(name).substr(kStart.size(), name.find(',') - kStart.size()));
  const auto open = name.find("(*)(");
  if (!index || *index >= kernels.size() || open == std::string::npos) return;
  apply_spellings(kernels[*index], split_parameters(name.substr(open + 4, name.rfind(')') - open - 4)));
}

// Using-directives for the namespaces that the source opens, since an `extern "C"` symbol does not say which it is in.
// This only counts braces: a wrong guess fails to compile, and costs no more than the types.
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

std::optional<Type> scalar_named(std::string_view name) { return look_up(kScalars, name); }

std::string_view scalar_name(Type type) {
  const auto* row = std::ranges::find(kScalars, type, &NamedType::type);
  return row != std::end(kScalars) ? row->name : "";
}

std::string_view unqualified(std::string_view type) {
  while (remove_suffix(type, " const") || remove_suffix(type, " volatile") || remove_suffix(type, " restrict")) {
  }
  return type;
}

KernelInfo describe_kernel(const ptx::Function& kernel) {
  const Declaration declaration = demangle(kernel.name);
  KernelInfo info{.name = declaration.name, .symbol = kernel.name};
  if (const auto shape = ptx::shape_of(kernel, "reqntid")) info.required_block = std::make_from_tuple<Dim3>(*shape);
  info.max_threads_per_block = ptx::max_threads_per_block(kernel);
  const std::vector<std::uint32_t> offsets = ptx::parameter_offsets(kernel);
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    info.parameters.push_back(parameter_of(kernel.variables[kernel.parameters[index]], offsets[index]));
  }
  if (declaration.parameters) apply_spellings(info, *declaration.parameters);
  return info;
}

void add_types_of_symbol(KernelInfo& info) {
  if (const auto spellings = demangle(info.symbol).parameters) apply_spellings(info, *spellings);
}

void resolve_types(std::vector<KernelInfo>& kernels, const Compiler& compiler, const Unit& unit) {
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

}  // namespace twinwarp::internal
