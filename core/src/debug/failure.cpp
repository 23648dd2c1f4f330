#include "debug/failure.h"

#include <fmt/format.h>

#include <cstring>

#include "debug/device_runtime.h"

namespace twinwarp::internal {
namespace {

std::string text_in(const char (&field)[FailureRecord::kTextBytes]) { return {field, strnlen(field, sizeof field)}; }

std::string to_string(Dim3 index) { return fmt::format("({}, {}, {})", index.x, index.y, index.z); }

}  // namespace

void FailureWatch::launch(backend::Stream& stream, backend::Kernel& kernel, const KernelInfo& info,
                          const LaunchConfig& config, Bytes parameters) {
  const std::lock_guard lock(mutex_);
  FailureRecord record{};
  stream.launch(kernel, config, parameters);
  stream.copy(reinterpret_cast<Address>(&record), record_, sizeof record);
  stream.synchronize();
  if (record.kind == FailureRecord::kNone) return;
  const std::byte zero{};
  stream.fill(record_, {&zero, 1}, sizeof record);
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
  std::string cause = fmt::format("{}:{}: {}, in kernel '{}', block {}, thread {}", failure.file, failure.line, what,
                                  info.name, to_string(failure.block), to_string(failure.thread));
  throw KernelError({Code::kAssert, std::move(cause)}, std::move(failure));
}

}  // namespace twinwarp::internal
