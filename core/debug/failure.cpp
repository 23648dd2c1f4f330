#include "core/debug/failure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/debug/device_runtime.h"

namespace twinwarp::internal::debug {
namespace {

std::string text_in(const char (&field)[FailureRecord::kTextBytes]) { return {field, strnlen(field, sizeof field)}; }

std::string to_string(Dim3 index) { return fmt::format("({}, {}, {})", index.x, index.y, index.z); }

}  // namespace

std::unique_ptr<FailureWatch> FailureWatch::find(backend::Module& module, const KernelInfo& kernel,
                                                 const std::map<int, std::string>& messages) {
  auto watch = std::make_unique<FailureWatch>();
  watch->messages_ = kernel.error_messages.empty() ? messages : kernel.error_messages;
  const auto add = [&](const std::string& symbol, std::size_t offset, std::size_t bytes) {
    const auto variable = module.find_variable(symbol);
    if (variable && variable->bytes >= bytes) watch->parts_.push_back({variable->address, offset, bytes});
  };
  constexpr std::size_t kWord = sizeof(std::uint32_t);
  if (!kernel.error_messages.empty()) add(kernel.symbol + "__errcode__", offsetof(FailureRecord, code), kWord);
  watch->is_numba_ = !watch->parts_.empty();
  for (std::size_t axis = 0; watch->is_numba_ && axis < 3; ++axis) {
    add(fmt::format("{}__tid{}__", kernel.symbol, "xyz"[axis]), offsetof(FailureRecord, thread) + axis * kWord, kWord);
    add(fmt::format("{}__ctaid{}__", kernel.symbol, "xyz"[axis]), offsetof(FailureRecord, block) + axis * kWord, kWord);
  }
  if (!watch->is_numba_) add(std::string(kFailureVariable), 0, sizeof(FailureRecord));
  return watch->parts_.empty() ? nullptr : std::move(watch);
}

void FailureWatch::launch(backend::Stream& stream, backend::Kernel& kernel, const KernelInfo& info,
                          const LaunchConfig& config, Bytes parameters) {
  const std::lock_guard lock(mutex_);
  FailureRecord record{};
  const auto read = [&](const Part& part) {
    stream.copy(reinterpret_cast<Address>(&record) + part.offset, part.address, part.bytes);
  };
  stream.launch(kernel, config, parameters);
  read(parts_[0]);
  stream.synchronize();
  if (is_numba_ && record.code != 0) record.kind = FailureRecord::kRaised;
  if (record.kind == FailureRecord::kNone) return;
  std::ranges::for_each(std::span(parts_).subspan(1), read);
  const std::byte zero{};
  stream.fill(parts_[0].address, {&zero, 1}, parts_[0].bytes);
  stream.synchronize();

  KernelError::Failure failure{.message = text_in(record.condition),
                               .file = text_in(record.file),
                               .line = record.line,
                               .thread = {record.thread[0], record.thread[1], record.thread[2]},
                               .block = {record.block[0], record.block[1], record.block[2]}};
  std::string what = fmt::format("assertion `{}` failed", failure.message);
  if (record.kind == FailureRecord::kRaised) {
    failure.raised_code = record.code;
    const auto known = messages_.find(record.code);
    what = failure.message = known != messages_.end() ? known->second : fmt::format("error code {}", record.code);
  }
  if (!is_numba_) what = fmt::format("{}:{}: {}", failure.file, failure.line, what);
  std::string cause = fmt::format("{}, in kernel '{}', block {}, thread {}", what, info.name, to_string(failure.block),
                                  to_string(failure.thread));
  throw KernelError({Code::kAssert, std::move(cause)}, std::move(failure));
}

}  // namespace twinwarp::internal::debug
