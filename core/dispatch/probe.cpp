#include "core/dispatch/probe.h"

#include <fmt/format.h>

#include "core/dispatch/spelling.h"
#include "core/symbols/spelling.h"
#include "support/text.h"
#include "twinwarp/array.h"

namespace twinwarp::internal::dispatch {
namespace {

// Keeps diagnostics in the appended code from pointing at the user's lines.
constexpr std::string_view kStart = "\n#line 1 \"<dispatch>\"\n";

constexpr std::string_view kMarker = "twinwarp_signature_";

constexpr std::pair<std::string_view, std::string_view> kHeaders[] = {{"__half", "cuda_fp16.h"},
                                                                      {"__nv_bfloat16", "cuda_bf16.h"},
                                                                      {"std::complex", "cuda/std/complex"},
                                                                      {"NumbaArray", "twinwarp/numba_array.cuh"}};

// Each argument is a list of the types that it could arrive as. The search takes the first choice for which the call
// is well formed. `AnyView` derives from every usual array type, so deduction finds the one that a parameter names;
// to any other it converts.
// Nothing here is ever called: naming an instance is enough to have it compiled.
constexpr std::string_view kSearch = R"(
#ifdef __CUDACC_RTC__
#define TWINWARP_CALLER inline __device__
#define TWINWARP_CALL TWINWARP_KERNEL
#else
#define TWINWARP_CALLER
#define TWINWARP_CALL TWINWARP_KERNEL<<<1, 1>>>
#endif
template <class> __global__ void twinwarp_no_match() {}
namespace twinwarp_dispatch {
template <class... Ts> struct List {};
template <class T> __host__ __device__ T& make() { return *reinterpret_cast<T*>(256); }
template <class... Ts> __device__ auto test(int) -> decltype(TWINWARP_KERNEL(make<Ts>()...), char());
template <class... Ts> __device__ long test(...);
template <bool Found, class Chosen, class Otherwise> struct Either { using Result = Chosen; };
template <class Chosen, class Otherwise> struct Either<false, Chosen, Otherwise> : Otherwise {};
struct None { using Result = None; };
template <class First, class Second> struct Or { using Result = First; };
template <class Second> struct Or<None, Second> : Second {};

template <class Chosen, class... Left> struct Search;
template <class... Chosen>
struct Search<List<Chosen...>> : Either<sizeof(test<Chosen...>(0)) == 1, List<Chosen...>, None> {};
template <class... Chosen, class... Left> struct Search<List<Chosen...>, List<>, Left...> : None {};
template <class... Chosen, class Next, class... Others, class... Left>
struct Search<List<Chosen...>, List<Next, Others...>, Left...>
    : Or<typename Search<List<Chosen..., Next>, Left...>::Result, Search<List<Chosen...>, List<Others...>, Left...>> {};

#ifdef _CUDA_STD_MDSPAN
namespace s = ::cuda::std;
template <class T, int Rank, class Layout, class Index = long> using View = s::mdspan<T, s::dextents<Index, Rank>, Layout>;
template <class T, int Rank, class... Index>
struct Views : View<T, Rank, s::layout_right, Index>..., View<T, Rank, s::layout_left, Index>...,
               View<T, Rank, s::layout_stride, Index>... {};
template <class T, int Rank>
struct AnyView : Views<T, Rank, int, unsigned, long, unsigned long, long long, unsigned long long>
#ifdef TWINWARP_NUMBA_ARRAY
    , ::twinwarp::NumbaArray<T, Rank>
#endif
{
  template <class U, class Extents, class Layout> __device__ operator s::mdspan<U, Extents, Layout>() const {
    return make<s::mdspan<U, Extents, Layout>>();
  }
};
template <class T, int Rank> using Natural = View<T, Rank, s::layout_stride>;
template <class T, int Rank>
using Array = List<Natural<T, Rank>, View<T, Rank, s::layout_right>, AnyView<T, Rank>, AnyView<const T, Rank>, T*>;
#elif defined(TWINWARP_NUMBA_ARRAY)
template <class T, int Rank> using Natural = ::twinwarp::NumbaArray<T, Rank>;
template <class T, int Rank> using Array = List<Natural<T, Rank>, Natural<const T, Rank>, T*>;
#else
template <class T, int Rank> using Natural = T*;
template <class T, int Rank> using Array = List<T*>;
#endif

template <class... Ts> TWINWARP_CALLER void call(List<Ts...>) { TWINWARP_CALL(make<Ts>()...); }
template <class Nothing> TWINWARP_CALLER void call(Nothing) { (void)&twinwarp_no_match<Nothing>; }
}
)";

// "twinwarp_dispatch::FORM<float, 2>" for an array, and else the argument's own type.
std::string spell_as(const Argument& argument, std::string_view form) {
  if (argument.array == nullptr) return spell_type(argument);
  return fmt::format("twinwarp_dispatch::{}<{}, {}>", form, spell_element(argument), argument.array->shape.size());
}

template <typename Spell>
std::string spell_each(std::span<const Argument> arguments, Spell spell) {
  std::string text;
  for (const Argument& argument : arguments) text += ", " + spell(argument);
  return text;
}

std::string includes_for(std::string_view types) {
  std::string text;
  for (const auto& [type, header] : kHeaders) {
    if (contains(types, type)) text += fmt::format("#include <{}>\n", header);
  }
  return text;
}

// "scale(float*, int)" and "void(float*, int)" mean "float*, int".
std::string_view parameters_of(std::string_view signature) {
  signature = trim(signature);
  if (!signature.ends_with(')')) return signature;
  const std::size_t open = symbols::matching_parenthesis(signature);
  return signature.substr(open + 1, signature.size() - open - 2);
}

}  // namespace

std::string call_probe(std::string_view kernel, std::span<const Argument> arguments, bool insist) {
  const auto only = [](const std::string& type) { return fmt::format("twinwarp_dispatch::List<{}>", type); };
  const auto search = [&](auto spell) {
    return fmt::format("twinwarp_dispatch::Search<twinwarp_dispatch::List<>{}>", spell_each(arguments, spell));
  };
  const auto as_pointer = [](const Argument& argument) { return spell_type(argument); };
  const std::string natural = search([&](const Argument& argument) { return only(spell_as(argument, "Natural")); });
  const std::string pointers = search([&](const Argument& argument) { return only(as_pointer(argument)); });
  const std::string mixed = search([&](const Argument& argument) {
    return argument.array != nullptr ? spell_as(argument, "Array") : only(as_pointer(argument));
  });
  // The two usual cases come first, since the whole search grows as a power of the number of arrays.
  constexpr std::ptrdiff_t kMaxArraysToMix = 6;
  const bool mix = std::ranges::count_if(arguments, &Argument::array) <= kMaxArraysToMix;
  const std::string rest = mix ? fmt::format("twinwarp_dispatch::Or<{}::Result, {}>", pointers, mixed) : pointers;
  const std::string chosen = insist ? only(arguments.empty() ? "" : spell_each(arguments, as_pointer).substr(2))
                                    : fmt::format("twinwarp_dispatch::Or<{}::Result, {}>::Result", natural, rest);
  return fmt::format(
      "{}{}#define TWINWARP_KERNEL ::{}{}TWINWARP_CALLER void twinwarp_call() {{ twinwarp_dispatch::call({}()); }}\n",
      kStart, includes_for(pointers), kernel.starts_with("::") ? kernel.substr(2) : kernel, kSearch, chosen);
}

std::string marker_name(std::size_t index) { return fmt::format("{}{}", kMarker, index); }

bool is_probe(std::string_view kernel) { return kernel.starts_with(kMarker) || kernel.starts_with(kNoMatchKernel); }

std::string signature_markers(std::span<const std::string> signatures) {
  std::string text = std::string(kStart) + includes_for(fmt::to_string(fmt::join(signatures, " ")));
  for (std::size_t index = 0; index < signatures.size(); ++index) {
    text += fmt::format("__global__ void {}({}) {{}}\n", marker_name(index), parameters_of(signatures[index]));
  }
  return text;
}

std::string signature_probe(std::string_view kernel, std::size_t signatures) {
  std::string text = "#ifdef __CUDACC_RTC__\ninline __device__\n#endif\nvoid twinwarp_signatures() {\n";
  for (std::size_t index = 0; index < signatures; ++index) {
    text += fmt::format("  (void)static_cast<decltype(&{})>({});\n", marker_name(index), kernel);
  }
  return text + "}\n";
}

}  // namespace twinwarp::internal::dispatch
