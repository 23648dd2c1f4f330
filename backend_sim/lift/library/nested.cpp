#include "backend_sim/lift/library/nested.h"

#include <algorithm>
#include <string>

#include "backend_sim/abi/nested_calls.h"

namespace twinwarp::sim::lift::library {
namespace {

template <std::size_t N>
struct Name {
  constexpr Name(const char (&given)[N]) { std::copy_n(given, N, text); }
  char text[N];
};

// The PTX function has the native's parameters, without the block and the thread.
template <Name kName, auto kFunction, class Result, class... Parameters>
LibraryFunction describe(Result (*)(nested::Caller, nested::U32, Parameters...)) {
  return {kName.text, {scalar_for<Result>()}, {scalar_for<Parameters>()...}, [](Builder& builder, const Values& in) {
            return [&]<std::size_t... kIndices>(std::index_sequence<kIndices...>) {
              static const std::string symbol = std::string("nested") + kName.text;
              return builder.call_native(symbol, NativeKind::kSideEffects, kFunction, builder.block(),
                                         builder.thread_index(), in[kIndices]...);
            }(std::index_sequence_for<Parameters...>());
          }};
}

template <Name kName, auto kFunction>
LibraryFunction row() {
  return describe<kName, kFunction>(kFunction);
}

}  // namespace

const LibraryFunction* find_nested_function(std::string_view name) {
  using namespace nested;
  static const LibraryFunction kFunctions[] = {
      row<"GetParameterBuffer", parameter_buffer>(),
      row<"LaunchDevice", launch>(),
      row<"GetParameterBufferV2", configure>(),
      row<"LaunchDeviceV2", launch_configured>(),
      row<"StreamCreateWithFlags", create_stream>(),
      row<"StreamDestroy", destroy>(),
      row<"StreamWaitEvent", nested::wait>(),
      row<"EventCreateWithFlags", create_event>(),
      row<"EventDestroy", destroy>(),
      row<"EventRecord", record>(),
      row<"EventRecordWithFlags", record_with_flags>(),
      row<"Malloc", allocate>(),
      row<"Free", release>(),
      row<"MemcpyAsync", copy>(),
      row<"Memcpy2DAsync", copy_rows>(),
      row<"MemsetAsync", fill>(),
      row<"Memset2DAsync", fill_rows>(),
      row<"GetLastError", take_last_error>(),
      row<"PeekAtLastError", peek_last_error>(),
      row<"GetErrorName", error_name>(),
      row<"GetErrorString", error_text>(),
      row<"GetDevice", get_device>(),
      row<"DeviceGetAttribute", get_attribute>(),
      row<"DeviceGetLimit", get_limit>(),
      row<"FuncGetAttributes", get_kernel_attributes>(),
  };
  const std::string_view prefix = name.starts_with("cuda") ? "cuda" : "__cudaCDP2";
  if (!name.starts_with(prefix)) return nullptr;
  name.remove_prefix(prefix.size());
  constexpr std::string_view kPerThread = "_ptsz";
  if (name.ends_with(kPerThread)) name.remove_suffix(kPerThread.size());
  const auto found = std::ranges::find(kFunctions, name, &LibraryFunction::name);
  return found != std::end(kFunctions) ? found : nullptr;
}

}  // namespace twinwarp::sim::lift::library
