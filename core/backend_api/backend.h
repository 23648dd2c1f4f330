// The interface that a backend implements. The runtime validates arguments once, so both backends reject the same calls
// with the same messages. It also keeps a Backend alive for as long as any object that the Backend created.
//
// Any thread may make any call, and a call fails by throwing Error. A kernel's fault is sticky, as on a GPU: every
// later call that reaches the device throws it. Destructors never throw.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/backend_api/capabilities.h"
#include "core/backend_api/checks.h"
#include "core/backend_api/code_cache.h"
#include "core/backend_api/counting.h"
#include "core/backend_api/interruptible.h"
#include "core/backend_api/machine_code.h"
#include "twinwarp/error.h"
#include "twinwarp/types.h"

namespace twinwarp::backend {

// A module's code for one architecture, as PTX or as a cubin.
struct Form {
  enum class Kind { kPtx, kCubin };
  Kind kind;
  int architecture;                    // 90 for sm_90.
  bool architecture_specific = false;  // sm_90a: the code runs on that architecture only.
  Bytes bytes;                         // PTX is not NUL-terminated.
  bool family_specific = false;        // sm_120f: the code runs only within that major version.
  // In place of `bytes`, for a fatbin's entry that the device does not need. It lives as long as Image::owner.
  std::function<std::string()> unpack{};
};

// One module in all its forms. The backend picks the form that suits its device.
struct Image {
  std::string name;  // For messages.
  std::vector<Form> forms;
  std::shared_ptr<const void> owner;  // Keeps the bytes alive, since code is read in place.
  // Maps the symbol of each kernel that is missing from the PTX, or incomplete in it, to the error message for that.
  std::map<std::string, std::string, std::less<>> without_ptx;
  bool is_bare_ptx = false;                     // The program passed PTX text, and not a fatbin, a cubin or a bundle.
  bool is_from_compiler = false;                // The PTX is nvcc's output, so a load need not validate all of it.
  std::function<std::string()> how_to_get_ptx;  // The remedy if the simulator finds none. Null for a bundle.
  std::shared_ptr<const MachineCode> machine_code;  // Set by the runtime when it loads the image.
};

struct ParameterSlot {
  std::uint32_t offset;
  std::uint32_t size;
};

struct KernelTraits {
  std::vector<ParameterSlot> parameters;
  ResourceUse use;                          // `registers` is 0 unless the backend runs machine code.
  std::uint32_t max_threads_per_block = 0;  // The smaller of the device's limit and the kernel's launch bound.
  std::optional<Dim3> required_block;
  std::optional<Dim3> required_cluster;
  bool needs_cluster = false;                       // A cluster size is required, from the launch or the kernel.
  std::optional<std::uint32_t> max_cluster_blocks;  // Unset on a GPU, whose driver enforces it.
  bool grid_counts_clusters = false;  // `__block_size__`. The backend multiplies the grid by the cluster size.
};

struct Variable {
  Address address;
  std::size_t bytes;
};

struct Range {
  Address start;
  std::size_t bytes;
};

// An allocation, which may have been made outside twinwarp.
struct Region {
  Address start;
  std::size_t bytes;
  MemoryKind kind;
};

// A pitched copy of `count` rows of `bytes` each. With more than one row, each pitch is at least `bytes`.
struct Rows {
  std::size_t bytes = 0, count = 1, to_pitch = 0, from_pitch = 0;
};

// A value in memory that a stream writes or waits for.
struct Word {
  // The values are CUDA's. kAtLeast compares by the signed difference; kAnd and kNor pass if the result is not 0.
  enum class Test { kAtLeast, kEqual, kAnd, kNor };
  Address address;
  std::uint64_t value;
  unsigned bytes;  // 4 or 8.
};

// How many launches ran on each schedule, and on a GPU.
struct LaunchCounts {
  struct Fallback {
    std::string kernel;
    std::string reason;  // Why the warp schedule could not run the kernel.

    bool operator==(const Fallback&) const = default;
  };
  std::uint64_t warp = 0, thread = 0, gpu = 0;
  std::vector<Fallback> fallbacks;
  std::uint64_t cache_hits = 0, cache_misses = 0;  // Of the code that the launches needed.
};

struct KernelUse {
  std::string_view symbol;
  std::uint64_t launches = 0;
  std::chrono::nanoseconds compile_time{}, run_time{};
};
using VisitKernel = std::function<void(const KernelUse&)>;

class Allocation {
 public:
  // Waits for outstanding work, as cuMemFree does.
  virtual ~Allocation() = default;
  virtual Address address() const = 0;
  // Promises that no outstanding work uses the memory, so the destructor need not wait.
  virtual void mark_unused() {}
};

class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual const KernelTraits& traits() const = 0;
  // Returns the registers per thread on a GPU. Counting can be slow, so it may return 0 if they are certainly within
  // `budget`.
  virtual std::uint32_t count_registers(std::uint32_t /*budget*/) { return traits().use.registers; }
  // Raises the kernel's dynamic shared memory limit, up to the device's opt-in limit.
  virtual void allow_dynamic_shared(std::uint32_t bytes) = 0;
  // Allows non-portable cluster sizes, of more than 8 blocks.
  virtual void allow_large_clusters(bool allowed) = 0;
};

class Module {
 public:
  virtual ~Module() = default;
  // Returns null if there is no such kernel. The kernel lives as long as the module.
  virtual Kernel* find_kernel(std::string_view symbol) = 0;
  virtual std::optional<Variable> find_variable(std::string_view symbol) = 0;
};

// An event that was never recorded counts as complete.
class Event {
 public:
  virtual ~Event() = default;
  virtual bool reached() = 0;
  virtual void synchronize() = 0;
  // Throws kNotReady unless both events are complete, and kInvalidHandle if either was never recorded.
  virtual float milliseconds_since(const Event& start) = 0;
  virtual NativeHandle native_handle() const = 0;
};

// The built-in streams of every context. The values are CUDA's.
inline NativeHandle legacy_stream() { return reinterpret_cast<NativeHandle>(1); }
inline NativeHandle per_thread_stream() { return reinterpret_cast<NativeHandle>(2); }

struct HostTask;

// Work on one stream runs in order. The legacy stream synchronises with every blocking stream. Destroying a stream
// neither cancels its work nor waits for it.
class Stream {
 public:
  virtual ~Stream() = default;
  // Copies `parameters` and queues the kernel, without waiting for it to run. The call may first compile the kernel on
  // the caller's thread, which can take seconds. A fault in the kernel surfaces at a later call.
  virtual void launch(Kernel& kernel, const LaunchConfig& config, Bytes parameters) = 0;
  // Either side may be pageable host memory, which the caller may reuse as soon as the call returns.
  virtual void copy(Address to, Address from, std::size_t bytes) = 0;
  virtual void copy_rows(Address to, Address from, const Rows& rows) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      copy(to + row * rows.to_pitch, from + row * rows.from_pitch, rows.bytes);
    }
  }
  // `pattern` has 1, 2 or 4 bytes, and is written `count` times.
  virtual void fill(Address to, Bytes pattern, std::size_t count) = 0;
  // `function` runs on one of the backend's threads. It must not throw or call the backend.
  virtual void call_host(std::function<void()> function) = 0;
  // Only a simulator can. A GPU throws kNotSupported.
  virtual void run_task(std::shared_ptr<const HostTask> task) = 0;
  virtual void record(Event& event) = 0;
  // Later work waits for the event's latest record. The event may be another device's.
  virtual void wait(Event& event) = 0;
  virtual void write_word(const Word& word) = 0;
  virtual void wait_for_word(const Word& word, Word::Test test) = 0;
  virtual NativeHandle native_handle() const = 0;
  virtual bool idle() = 0;
  virtual void synchronize() = 0;
};

// The values are those of CUDA's CUlimit.
enum class Limit { kStackBytes, kPrintfBytes, kHeapBytes, kPendingLaunches = 4 };

class Sharing;
class Snapshots;
class Textures;
class VirtualMemory;

// One open device.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual const DeviceLimits& limits() const = 0;
  virtual std::uint64_t free_memory() = 0;
  virtual std::uint64_t limit(Limit which) = 0;
  virtual void set_limit(Limit which, std::uint64_t bytes) = 0;
  // `bytes` is not 0. The address is a multiple of 256.
  virtual std::unique_ptr<Allocation> allocate(std::size_t bytes, MemoryKind kind) = 0;
  // Returns the allocation that contains `address`, if this device can access it.
  virtual std::optional<Region> find_region(Address address) = 0;
  virtual std::unique_ptr<Module> load(Image image) = 0;
  virtual Textures& textures() = 0;
  virtual Sharing& sharing() = 0;
  // Only one Snapshots may exist at a time.
  virtual std::unique_ptr<Snapshots> create_snapshots() = 0;
  virtual std::unique_ptr<Stream> create_stream(StreamKind kind) = 0;
  virtual std::unique_ptr<Event> create_event() = 0;
  // The borrowed objects never destroy the handle.
  virtual std::unique_ptr<Stream> borrow_stream(NativeHandle stream) = 0;
  virtual std::unique_ptr<Event> borrow_event(NativeHandle event) = 0;
  virtual NativeHandle native_handle() const = 0;
  // Waits for every stream. Like any other wait, it also flushes the kernels' printf output.
  virtual void synchronize() = 0;
  virtual LaunchCounts launch_counts() const = 0;
  // For a backend that compiles and times kernels. The second gives only what has been added since its last call.
  virtual void for_each_kernel(const VisitKernel& /*visit*/) const {}
  virtual void take_kernel_changes(const VisitKernel& /*visit*/) {}
  // As raw::find_stalled_kernel.
  virtual std::optional<std::string> find_stalled_kernel() { return std::nullopt; }
  // The optional interfaces. Each is null if the backend lacks it.
  virtual Checking* checking() { return nullptr; }
  virtual Interruptible* interruptible() { return nullptr; }
};

// A GPU that a simulator can imitate.
struct SimulatedModel {
  std::string id;  // "h100"
  DeviceLimits limits;
};

// Only a simulator reads these.
struct SimulatorOptions {
  std::string model;               // A SimulatedModel's id. Empty selects the first model.
  std::uint64_t memory_bytes = 0;  // 0: the model's.
  Schedule schedule = Schedule::kAuto;
  unsigned workers = 0;                         // 0: one for each available core.
  std::shared_ptr<const CodeCache> code_cache;  // May be null.
  std::optional<CheckOptions> checks;
  std::optional<std::uint64_t> shake_seed;  // Runs work in another legal order.
  std::shared_ptr<CountStore> counts;       // For coverage and the profile. May be null.
  bool is_debugged = false;                 // gdb can stop in kernels.
  bool names_code_for_perf = false;
};

// An ELF file that describes a module's kernels to a debugger, before a process has loaded them.
struct DebugSymbols {
  std::string id;  // The loaded module's symbols have a variable of this name.
  std::string file;
};

// The runtime reads the environment; a backend never does.
struct Options {
  int ordinal = 0;
  NativeHandle borrowed_context = nullptr;
  // For a replay: the recorded process's address ranges that memory will be placed in, sorted and disjoint.
  std::vector<Range> replayed;
  std::optional<double> timeout;  // In seconds, for each kernel from its start.
  // Called several times a second with the status of a long launch, and then with an empty text. May be null.
  std::function<void(std::string_view)> show_progress;
  SimulatorOptions simulator;
};

class Plugin {
 public:
  virtual Capabilities capabilities() const = 0;
  // Lists the machine's devices. Throws, with the reason, if the backend cannot work here.
  virtual std::vector<DeviceLimits> devices() = 0;
  // Returns the CUDA version of the machine's driver, if the backend uses one, without initialising it.
  virtual std::optional<int> driver_version() { return std::nullopt; }
  // Lists a simulator's models, the default first.
  virtual std::vector<SimulatedModel> models() { return {}; }
  // Returns the values of is_hardware_attribute for the device that the options would open, by CUdevice_attribute.
  virtual std::map<int, int> hardware_attributes(const Options& options) = 0;
  virtual std::shared_ptr<Backend> open(const Options& options) = 0;
  // `device_bytes` is the memory size of each simulated device.
  virtual VirtualMemory& virtual_memory(std::uint64_t device_bytes) = 0;
  // Returns the backend's intermediate code for the image's kernels, as text, if it has any.
  virtual std::string show_code(const Image& /*image*/) { return {}; }
  // Empty if the PTX has no source lines.
  virtual std::optional<DebugSymbols> debug_symbols(std::string_view /*ptx*/) { return std::nullopt; }

 protected:
  ~Plugin() = default;
};

}  // namespace twinwarp::backend

// The one symbol that a backend's library exports.
extern "C" TWINWARP_API twinwarp::backend::Plugin* twinwarp_backend_plugin();
