#include "tests/fuzz/readers.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>
#include <ranges>

#include "core/raw/image.h"
#include "core/raw/raw.h"
#include "core/tooling/arguments.h"
#include "core/tooling/debug_symbols.h"
#include "frontends/cli/npy/npy.h"
#include "frontends/cuda/hooks/static_runtime/runtime_copy.h"
#include "ptx/edit/link.h"
#include "ptx/parser/parse.h"
#include "support/text.h"
#include "twinwarp/twinwarp.h"

namespace twinwarp::test {
namespace {

constexpr int kCapability = 90;
constexpr std::size_t kMaxKernels = 2;
constexpr LaunchConfig kOneWarp{.grid = 1, .block = 32};

// The input's length picks one of the ways to simulate.
DeviceOptions simulator_for(std::string_view input) {
  setenv("TWINWARP_SIM_MEMORY_MB", "64", 1);
  return {.backend = Backend::kSim,
          .schedule = input.size() % 2 == 0 ? Schedule::kThread : Schedule::kWarp,
          .workers = 1,
          .timeout = std::chrono::milliseconds(20)};
}

template <typename Number>
Number number_at(std::string_view bytes, std::size_t at) {
  Number number = 0;
  std::memcpy(&number, &bytes[at], sizeof number);
  return number;
}

void put_checksum(std::string& file, std::size_t start, std::size_t bytes) {
  const XXH64_hash_t checksum = XXH3_64bits(&file[start], bytes);
  std::memcpy(&file[start + bytes], &checksum, sizeof checksum);
}

// Every word of every parameter points to memory.
void launch_kernels(const internal::raw::RawImage& image, std::string_view input) {
  const Device device = Device::open(simulator_for(input));
  const Module module = image.load(device);
  const Memory memory = device.allocate(1 << 16);
  for (const std::string& symbol : image.kernels() | std::views::take(kMaxKernels)) {
    const Kernel kernel = module.kernel(symbol);
    std::uint64_t bytes = 0;
    for (const Parameter& parameter : kernel.info().parameters) bytes = parameter.offset + parameter.type.size;
    const std::vector<Address> words(std::min<std::uint64_t>(bytes, 1 << 16) / sizeof(Address) + 1, memory.address());
    if (bytes > words.size() * sizeof(Address)) continue;
    internal::raw::launch_packed(kernel, device.default_stream(), kOneWarp,
                                 std::as_bytes(std::span(words)).first(bytes));
    device.synchronize();
  }
}

void read_ptx(std::string_view input) {
  try {
    ptx::parse(input, "input.ptx");
    std::vector<std::string> twice(2, std::string(input));
    ptx::interface_of(input);
    ptx::rename_apart(twice, {});
    ptx::link(twice, {});
  } catch (const ptx::ParseError& error) {
    throw Error({.code = Code::kInvalidPtx, .cause = error.what()});
  }
  launch_kernels(internal::raw::RawImage(std::string(input).c_str(), kCapability), input);
}

// Also cubins, objects and archives, which hold fatbins or lie in them.
void read_fatbin(std::string_view input) {
  constexpr std::size_t kHeaderBytes = 16;
  if (input.starts_with("\177ELF")) internal::raw::ptx_in_cubin(internal::raw::with_ptx(input, {"ptx"}));
  internal::raw::portable_code_of({"input.fatbin", std::string(input)}, "sm_90");
  // The driver's API takes a pointer with no size, so the header's must be true.
  if (input.starts_with("\x50\xed\x55\xba") && input.size() >= kHeaderBytes)
    internal::raw::RawImage(&input[0], kCapability);
}

void read_bundle(std::string_view input) {
  std::string file(input);
  if (file.size() >= sizeof(XXH64_hash_t)) put_checksum(file, 0, file.size() - sizeof(XXH64_hash_t));
  const Bundle bundle = Bundle::from_bytes(internal::bytes_of(file));
  bundle.show(Bundle::View::kLinkLog);
  const Device device = Device::open(simulator_for(input));
  const Module module = device.load(bundle);
  const std::vector<std::byte> zeros(1 << 16);
  for (const KernelInfo& kernel : bundle.kernels() | std::views::take(kMaxKernels)) {
    internal::tooling::call_parameters(bundle, bundle.kernel(kernel.signature()));
    Dispatcher::from_bundle(device, bundle, {.kernel = kernel.name}).to_bundle();
    std::vector<Argument> arguments;
    arguments.reserve(kernel.parameters.size());
    for (const Parameter& parameter : kernel.parameters) arguments.push_back({parameter.type, {}, zeros.data()});
    module.kernel(kernel.symbol).launch_arguments(device.default_stream(), kOneWarp, arguments);
  }
}

void read_capture(std::string_view input) {
  constexpr std::size_t kHeadBytes = 8, kFrameBytes = kHeadBytes + sizeof(XXH64_hash_t);
  std::string file(input);
  for (std::size_t at = 0; file.size() - at >= kFrameBytes;) {
    const auto bytes = number_at<std::uint32_t>(file, at), flipped = ~bytes;
    std::memcpy(&file[at + sizeof bytes], &flipped, sizeof flipped);
    if (bytes > file.size() - at - kFrameBytes) break;
    put_checksum(file, at + kHeadBytes, bytes);
    at += kFrameBytes + bytes;
  }
  static const int descriptor = memfd_create("capture", MFD_CLOEXEC);
  if (ftruncate(descriptor, 0) != 0 || std::cmp_not_equal(pwrite(descriptor, file.data(), file.size(), 0), file.size()))
    throw std::runtime_error("cannot write the capture");
  to_string(replay(fmt::format("/proc/self/fd/{}", descriptor), {.device = simulator_for(input)}));
}

void read_npy(std::string_view input) {
  const cli::npy::Array array = cli::npy::parse_npy(input, "input.npy");
  const cli::npy::Array again = cli::npy::parse_npy(cli::npy::npy_header(array) + array.data, "written.npy");
  if (again.dtype != array.dtype || again.shape != array.shape || again.data != array.data)
    throw std::logic_error("the array that was written is another");
}

// The input is both a program with a static runtime and the archive of that runtime.
void read_symbols(std::string_view input) {
  const internal::system::ElfFile elf(input, "input.o");
  const bool has_symbols = !hooks::copies_by_symbols(elf, 0).empty();
  if (hooks::copies_by_archive({input}, input).empty() || !has_symbols)
    throw Error({.code = Code::kNotFound, .cause = "it has no runtime"});
}

// PTX's debug sections, as they come and after a link.
void read_debug_sections(std::string_view input) {
  const std::string symbols = internal::tooling::debug_symbols_of(input);
  if (symbols.empty()) throw Error({.code = Code::kNotFound, .cause = "it has no source lines"});
  if (internal::system::ElfFile(symbols, "the symbols").contents(".debug_info").empty())
    throw std::logic_error("the symbols have no entries");
  try {
    ptx::parse(input, "input.ptx");
    std::vector<std::string> modules = {std::string(input)};
    internal::tooling::debug_symbols_of(ptx::link(modules, {}).text);
  } catch (const ptx::ParseError& error) {
    throw Error({.code = Code::kInvalidPtx, .cause = error.what()});
  }
}

constexpr Reader kReaders[] = {
    {"ptx", read_ptx}, {"fatbin", read_fatbin},   {"bundle", read_bundle},        {"capture", read_capture},
    {"npy", read_npy}, {"symbols", read_symbols}, {"debug", read_debug_sections},
};

}  // namespace

bool Reader::accepts(std::string_view input) const try {
  read(input);
  return true;
} catch (const Error& error) {
  if (error.code() == Code::kUnknown) throw;
  return false;
}

std::span<const Reader> readers() { return kReaders; }

}  // namespace twinwarp::test
