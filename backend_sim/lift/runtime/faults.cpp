#include "backend_sim/lift/runtime/faults.h"

namespace twinwarp::sim {
namespace {

struct FaultRow {
  Code code;
  std::string_view cause;
};

// In the order of FaultCode.
constexpr FaultRow kFaults[] = {
    {Code::kLaunchFailed, "a trap"},
    {Code::kHardwareStackError, "a stack overflow"},
    {Code::kInvalidProgramCounter, "a call through a pointer that is not to a function of that signature"},
    {Code::kInvalidProgramCounter, "an indexed branch beyond its list of targets"},
};

void report_fault(const BlockContext* block, std::uint32_t thread, std::uint32_t fault) {
  fail(block, thread, kFaults[fault].code, kFaults[fault].cause);
}

}  // namespace

void raise(Builder& builder, FaultCode fault, unsigned line) {
  builder.set_line(line);
  builder.call_native("fault", Purity::kImpure, report_fault, builder.block(), builder.thread_index(),
                      builder.u32(static_cast<std::uint32_t>(fault)));
  builder.exit();
}

}  // namespace twinwarp::sim
