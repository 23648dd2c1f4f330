#include "core/findings/host_stack.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <ranges>
#include <utility>

#include "core/findings/debug_info.h"
#include "core/raw/checks.h"
#include "core/symbols/demangle.h"
#include "core/symbols/spelling.h"
#include "core/tooling/environment.h"
#include "support/host_stack.h"
#include "support/text.h"

namespace twinwarp::internal::findings {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMaxCalls = 4;
constexpr int kMaxStackDepth = 32;

struct Call {
  enum class Owner { kProgram, kScript, kTwinwarp, kSystem };

  Owner owner = Owner::kSystem;
  std::vector<Finding::Frame> frames;  // More than one if the call was inlined.
};

Call::Owner owner_of(const fs::path& binary) {
  const std::string name = binary.filename();
  // A sanitizer's interceptor is a frame itself.
  const bool is_sanitizer =
      name.starts_with("libclang_rt.") || name.starts_with("libasan.") || name.starts_with("libtsan.");
  if (is_sanitizer || name == "twinwarp" || name.starts_with("libtwinwarp") ||
      binary.parent_path() == tooling::plugin_directory()) {
    return Call::Owner::kTwinwarp;
  }
  // Frames in the C library or an interpreter tell a user nothing.
  const bool is_system = name.starts_with("libc.so") || name.starts_with("libffi") || name.starts_with("python3") ||
                         name.starts_with("libpython") || contains(name, ".cpython-") || contains(name, ".abi3.");
  return is_system ? Call::Owner::kSystem : Call::Owner::kProgram;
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
  call.frames = frames_at(binary, offset);
  if (call.frames.empty())
    call.frames = {{.function = symbol.dli_sname != nullptr ? symbols::demangled_signature(symbol.dli_sname) : ""}};
  for (Finding::Frame& frame : call.frames) {
    if (frame.line == 0) frame.binary = fmt::format("{}+{:#x}", binary.string(), offset);
  }
  return call;
}

struct KnownCalls {
  // Never destroyed: leaks are reported after every destructor.
  static KnownCalls& get() {
    static auto& one = *new KnownCalls;
    return one;
  }

  std::mutex mutex;
  std::map<void*, Call> by_address;
  // The address of each value stands for its line, since no code can return to it.
  std::map<std::tuple<std::string, std::uint32_t, std::string>, char> script_lines;
};

const Call& call_at(void* return_address) {
  const std::lock_guard lock(KnownCalls::get().mutex);
  std::map<void*, Call>& known = KnownCalls::get().by_address;
  const auto found = known.find(return_address);
  return found != known.end() ? found->second : known.emplace(return_address, look_up(return_address)).first->second;
}

void* address_for(const Finding::Frame& frame) {
  KnownCalls& known = KnownCalls::get();
  const std::lock_guard lock(known.mutex);
  void* const address = &known.script_lines[{frame.file, frame.line, frame.function}];
  if (!known.by_address.contains(address)) known.by_address[address] = {Call::Owner::kScript, {frame}};
  return address;
}

// It has no destructor, so it still works in exit handlers.
thread_local backend::HostStack* current_script_stack = nullptr;

}  // namespace

backend::HostStack current_stack() { return return_addresses(kMaxStackDepth); }

const backend::HostStack& script_stack() {
  static const auto& none = *new backend::HostStack;
  return current_script_stack != nullptr ? *current_script_stack : none;
}

std::vector<Finding::Frame> symbolize(const backend::HostStack& stack, const std::string& kernel) {
  const auto is_program_frame = [&](const Finding::Frame& frame) {
    return kernel.empty() ||
           !(contains(frame.function, "__device_stub_") || contains(frame.function, "cudaLaunchKernel") ||
             symbols::without_parameters(frame.function) == symbols::without_parameters(kernel));
  };
  std::vector<Finding::Frame> frames;
  std::size_t calls = 0;
  for (void* return_address : stack) {
    const Call& call = call_at(return_address);
    if (call.owner == Call::Owner::kTwinwarp || (call.owner == Call::Owner::kSystem && calls == 0)) continue;
    if (call.owner != Call::Owner::kProgram) break;
    if (call.frames.front().function == "_start") break;
    std::ranges::copy_if(call.frames, std::back_inserter(frames), is_program_frame);
    if (!frames.empty() && ++calls == kMaxCalls) break;
  }
  const auto is_script = [](void* address) { return call_at(address).owner == Call::Owner::kScript; };
  if (stack.empty() || !is_script(stack.back())) return frames;
  // Beside a script's lines, offsets into its libraries tell a user nothing.
  std::erase_if(frames, [](const Finding::Frame& frame) { return frame.line == 0; });
  for (void* address : stack | std::views::filter(is_script)) frames.push_back(call_at(address).frames.front());
  return frames;
}

}  // namespace twinwarp::internal::findings

namespace twinwarp::internal::raw {

// A nested one leaves the outer frames in place.
ScriptStack::ScriptStack(const std::vector<Finding::Frame>& frames)
    : is_set_(findings::current_script_stack == nullptr) {
  if (!is_set_) return;
  auto stack = std::make_unique<backend::HostStack>();
  std::ranges::transform(frames, std::back_inserter(*stack), findings::address_for);
  findings::current_script_stack = stack.release();
}

ScriptStack::~ScriptStack() {
  if (is_set_) delete std::exchange(findings::current_script_stack, nullptr);
}

}  // namespace twinwarp::internal::raw
