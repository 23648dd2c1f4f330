#include "core/findings/host_stack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "core/bundle/names.h"
#include "core/findings/describe.h"
#include "core/system/process.h"
#include "core/tooling/environment.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMaxCalls = 4;
constexpr int kDeepest = 32;

struct Call {
  enum class Owner { kProgram, kUs, kSystem };

  Owner owner = Owner::kSystem;
  std::vector<Finding::Frame> frames;  // Several, if it was inlined.
};

Call::Owner owner_of(const fs::path& binary) {
  const std::string name = binary.filename();
  // A sanitizer's `backtrace` is a frame itself.
  const bool is_sanitizer =
      name.starts_with("libclang_rt.") || name.starts_with("libasan.") || name.starts_with("libtsan.");
  if (is_sanitizer || name == "twinwarp" || name.starts_with("libtwinwarp") ||
      binary.parent_path() == plugin_directory()) {
    return Call::Owner::kUs;
  }
  // From here on, a stack is that of the C library or of an interpreter, and tells a user nothing.
  const bool is_system = name.starts_with("libc.so") || name.starts_with("libffi") || name.starts_with("python3") ||
                         name.starts_with("libpython") || contains(name, ".cpython-") || contains(name, ".abi3.");
  return is_system ? Call::Owner::kSystem : Call::Owner::kProgram;
}

// For each frame, addr2line prints a line with the function and one with "FILE:LINE (discriminator N)".
std::vector<Finding::Frame> ask_addr2line(const fs::path& binary, std::uintptr_t offset) {
  std::vector<Finding::Frame> frames;
  try {
    const Finished finished = run_program(
        "/usr/bin/env", {"-u", "DEBUGINFOD_URLS", "addr2line", "-Cfie", binary, fmt::format("{:#x}", offset)},
        TemporaryDirectory());
    if (!finished.succeeded) return {};
    std::vector<std::string_view> lines = split(finished.output, '\n');
    std::erase_if(lines, [](std::string_view line) { return line.starts_with("addr2line: "); });
    for (std::size_t at = 0; at + 1 < lines.size(); at += 2) {
      const std::string_view place = lines[at + 1].substr(0, lines[at + 1].rfind(" (discriminator"));
      const std::size_t colon = place.rfind(':');
      Finding::Frame& frame = frames.emplace_back();
      if (lines[at] != "??") frame.function = lines[at];
      frame.line = to_number<unsigned>(place.substr(colon + 1)).value_or(0);
      if (frame.line != 0) frame.file = place.substr(0, colon);
    }
  } catch (const Error&) {
    return {};
  }
  return frames;
}

Call look_up(void* return_address) {
  Dl_info symbol{};
  link_map* loaded = nullptr;
  const char* inside_call = static_cast<const char*>(return_address) - 1;
  if (dladdr1(inside_call, &symbol, reinterpret_cast<void**>(&loaded), RTLD_DL_LINKMAP) == 0) return {};
  std::error_code ignored;
  const fs::path binary = fs::weakly_canonical(*loaded->l_name != '\0' ? loaded->l_name : "/proc/self/exe", ignored);
  Call call{.owner = owner_of(binary)};
  if (call.owner != Call::Owner::kProgram) return call;

  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(inside_call) - loaded->l_addr;
  call.frames = ask_addr2line(binary, offset);
  if (call.frames.empty()) call.frames = {{.function = symbol.dli_sname != nullptr ? readable(symbol.dli_sname) : ""}};
  for (Finding::Frame& frame : call.frames) {
    if (frame.line == 0) frame.binary = fmt::format("{}+{:#x}", binary.string(), offset);
  }
  return call;
}

const Call& call_at(void* return_address) {
  // Never destroyed: leaks are reported after every destructor.
  static auto& known = *new std::map<void*, Call>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto found = known.find(return_address);
  return found != known.end() ? found->second : known.emplace(return_address, look_up(return_address)).first->second;
}

}  // namespace

backend::HostStack current_stack() {
  backend::HostStack stack(kDeepest);
  stack.resize(backtrace(stack.data(), kDeepest));
  return stack;
}

std::vector<Finding::Frame> symbolize(const backend::HostStack& stack, const std::string& kernel) {
  const auto is_programs = [&](const Finding::Frame& frame) {
    return kernel.empty() ||
           !(contains(frame.function, "__device_stub_") || contains(frame.function, "cudaLaunchKernel") ||
             without_parameters(frame.function) == without_parameters(kernel));
  };
  std::vector<Finding::Frame> frames;
  std::size_t calls = 0;
  for (void* return_address : stack) {
    const Call& call = call_at(return_address);
    if (call.owner == Call::Owner::kUs || (call.owner == Call::Owner::kSystem && calls == 0)) continue;
    if (call.owner == Call::Owner::kSystem) break;
    if (call.frames.front().function == "_start") break;
    std::ranges::copy_if(call.frames, std::back_inserter(frames), is_programs);
    if (!frames.empty() && ++calls == kMaxCalls) break;
  }
  return frames;
}

}  // namespace twinwarp::internal
