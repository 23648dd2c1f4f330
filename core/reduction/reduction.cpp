// In a pass of n threads, thread t folds elements t, t + n, t + 2n and so on into one. Passes repeat until one is left.
#include "twinwarp/reduction.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/raw/raw.h"
#include "core/runtime/state.h"
#include "twinwarp/build.h"

namespace twinwarp::internal::reduction {
namespace {

// These fix the order of the operations, and so a float's bits: they must not depend on the device.
constexpr std::uint64_t kMaxThreads = 1 << 17;
constexpr std::uint64_t kElementsPerThread = 64;

constexpr std::uint32_t kBlock = 256;

// The kernel exists twice: the PTX needs no compiler, and the CUDA version can call the user's `combine`.
constexpr std::string_view kFoldPtx = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry fold(.param .u64 out, .param .u64 in, .param .u64 count, .param .u64 threads) {{
  .reg .pred done;
  .reg .u32 block, width, thread;
  .reg .u64 first, index, base, place, end, step;
  .reg .{type} total, next;
  mov.u32 block, %ctaid.x;
  mov.u32 width, %ntid.x;
  mov.u32 thread, %tid.x;
  mad.lo.u32 thread, block, width, thread;
  cvt.u64.u32 first, thread;
  ld.param.u64 step, [threads];
  setp.ge.u64 done, first, step;
  @done ret;
  ld.param.u64 base, [in];
  ld.param.u64 end, [count];
  mad.lo.u64 place, first, {size}, base;
  ld.global.{type} total, [place];
  mov.u64 index, first;
again:
  add.u64 index, index, step;
  setp.ge.u64 done, index, end;
  @done bra store;
  mad.lo.u64 place, index, {size}, base;
  ld.global.{type} next, [place];
  {combine}.{type} total, total, next;
  bra again;
store:
  ld.param.u64 base, [out];
  mad.lo.u64 place, first, {size}, base;
  st.global.{type} [place], total;
  ret;
}}
)";

constexpr std::string_view kFoldCuda = R"(
template <class Result, class... Operands> Result twinwarp_result_of(Result (*)(Operands...));
using TwinwarpValue = decltype(twinwarp_result_of(&combine));
static_assert(sizeof(TwinwarpValue) == {size}, "`combine` must return the type of the array's elements");
__global__ void twinwarp_fold(TwinwarpValue* out, const TwinwarpValue* in, unsigned long long count,
                              unsigned long long threads) {{
  const unsigned first = blockIdx.x * blockDim.x + threadIdx.x;
  if (first >= threads) return;
  TwinwarpValue total = in[first];
  for (auto index = first + threads; index < count; index += threads) total = combine(total, in[index]);
  out[first] = total;
}}
)";

constexpr std::pair<Type::Kind, char> kPtxLetters[] = {
    {Type::Kind::kSigned, 's'}, {Type::Kind::kUnsigned, 'u'}, {Type::Kind::kFloat, 'f'}};

std::string ptx_type(Type type) {
  const auto* row = std::ranges::find(kPtxLetters, type.kind, [](const auto& entry) { return entry.first; });
  if (row != std::end(kPtxLetters) && (type.size == 4 || type.size == 8)) {
    return fmt::format("{}{}", row->second, type.size * 8);
  }
  throw Error({.code = Code::kNotSupported,
               .cause = fmt::format("there is no built-in reduction of {}", to_string(type)),
               .remedy = "Pass the source of a `combine` function instead of an operator."});
}

}  // namespace

class Reducer {
 public:
  Reducer(const Device& device, Kernel fold, Type type, bool is_sum)
      : device_(device),
        fold_(std::move(fold)),
        type_(type),
        is_sum_(is_sum),
        partials_{device.allocate(kMaxThreads * type.size),
                  device.allocate(kMaxThreads / kElementsPerThread * type.size)} {}

  void run(const Stream* chosen, CopyEnd values, void* result) {
    const Stream stream = chosen != nullptr ? *chosen : device_.default_stream();
    Access::state(stream)->require_device(*Access::state(device_), "reduction");
    Access::state(stream)->require_device(*Access::state(*values.memory)->device, "array");
    const Elements& elements = values.elements;
    if (elements.count == 0) {
      if (is_sum_) return;
      throw Error({.code = Code::kInvalidValue, .cause = "cannot reduce an empty array"});
    }
    if (elements.contiguous) return fold_all(stream, elements.first, elements.count, result);
    const Memory packed = device_.allocate(elements.count * type_.size);
    copy_elements(stream, {{packed.address(), type_.size, elements.shape}, &packed}, values);
    fold_all(stream, packed.address(), elements.count, result);
  }

 private:
  void fold_all(const Stream& stream, Address in, std::uint64_t count, void* result) {
    const std::lock_guard lock(mutex_);
    for (std::size_t pass = 0; pass == 0 || count > 1; ++pass) {
      const std::uint64_t threads = std::min((count - 1) / kElementsPerThread + 1, kMaxThreads);
      const Address out = partials_[pass % 2].address();
      const Argument arguments[] = {{type_of<void*>(), type_, &out},
                                    {type_of<void*>(), type_, &in},
                                    {type_of<std::uint64_t>(), {}, &count},
                                    {type_of<std::uint64_t>(), {}, &threads}};
      const auto blocks = static_cast<std::uint32_t>((threads - 1) / kBlock + 1);
      fold_.launch_arguments(stream, {.grid = blocks, .block = kBlock}, arguments);
      in = out;
      count = threads;
    }
    raw::copy(stream, runtime::address_of(result), in, type_.size);
    stream.synchronize();
  }

  Device device_;
  Kernel fold_;
  Type type_;
  bool is_sum_;
  std::mutex mutex_;
  std::array<Memory, 2> partials_;  // Kept between calls, since a free would wait for the whole device.
};

}  // namespace twinwarp::internal::reduction

namespace twinwarp::internal {

std::shared_ptr<reduction::Reducer> make_reducer(const Device& device, Type type, Operator combine) {
  constexpr std::string_view kInstructions[] = {"add", "min", "max"};
  const std::string ptx =
      fmt::format(reduction::kFoldPtx, fmt::arg("type", reduction::ptx_type(type)), fmt::arg("size", type.size),
                  fmt::arg("combine", kInstructions[static_cast<int>(combine)]));
  return std::make_shared<reduction::Reducer>(device, raw::load_image(device, ptx.c_str()).kernel("fold"), type,
                                              combine == Operator::kSum);
}

std::shared_ptr<reduction::Reducer> make_reducer(const Device& device, Type type, const std::string& source) {
  const std::string text = source + fmt::format(reduction::kFoldCuda, fmt::arg("size", type.size));
  const Bundle bundle = build({Source{"reduction.cu", text}},
                              {.architectures = {fmt::format("sm_{}", device.limits().compute_capability)}});
  return std::make_shared<reduction::Reducer>(device, device.load(bundle).kernel("twinwarp_fold"), type, false);
}

void reduce(reduction::Reducer& reducer, const Stream* stream, CopyEnd values, void* result) {
  reducer.run(stream, values, result);
}

}  // namespace twinwarp::internal
