// dump [FORM:FIRST:COUNT:STEP...]: writes a GPU's results into the working directory, a file for each range of inputs.
// The numbers are hexadecimal. With no argument, it writes the ranges that fit.cpp reads.
// A file holds each result's difference from the one before, zigzag coded, in groups of seven bits from the lowest.
#include <fstream>
#include <string>
#include <vector>

#include "forms.cuh"

// The unit takes the sine of a fraction of a turn. This is an angle that becomes x / 2^25.
struct SinOfTurn {
  static constexpr const char* kName = "sin.turn";
  static constexpr double kTurnsPerRadian = 0x1.45f306p-3;
  __device__ u64 operator()(u32 x) const { return SinFtz{}(__float_as_uint((x + 0.5) * 0x1p-25 / kTurnsPerRadian)); }
};

template <class Form>
__global__ void result(u64* results, u32 first, u32 count, u32 step) {
  const u32 i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) results[i] = Form{}(first + i * step);
}

bool write(const std::string& path, const std::vector<u64>& results) {
  std::string bytes;
  u64 last = 0;
  for (const u64 value : results) {
    const auto difference = static_cast<std::int64_t>(value - last);
    u64 code = static_cast<u64>(difference) << 1 ^ difference >> 63;
    for (; code >= 0x80; code >>= 7) bytes += static_cast<char>(code | 0x80);
    bytes += static_cast<char>(code);
    last = value;
  }
  return static_cast<bool>(std::ofstream(path, std::ios::binary) << bytes << std::flush);
}

bool dump(const std::string& range) {
  char name[64];
  u32 first, count, step;
  if (std::sscanf(range.c_str(), "%63[^:]:%x:%x:%x", name, &first, &count, &step) != 4) return false;
  bool written = false;
  const auto try_form = [&](auto form) {
    if (std::string(name) != form.kName) return;
    std::vector<u64> results(count);
    u64* on_device;
    check(cudaMalloc(&on_device, count * sizeof(u64)));
    result<decltype(form)><<<(count + 255) / 256, 256>>>(on_device, first, count, step);
    check(cudaMemcpy(results.data(), on_device, count * sizeof(u64), cudaMemcpyDeviceToHost));
    check(cudaFree(on_device));
    written = write(range, results);
  };
  for_each_form(try_form);
  try_form(SinOfTurn{});
  return written;
}

int main(int argc, char** argv) {
  std::vector<std::string> ranges(argv + 1, argv + argc);
  if (ranges.empty()) {
    ranges = {"rcp.approx.ftz.f32:3f800000:800000:1",   "rsqrt.approx.ftz.f32:3f800000:1000000:1",
              "sqrt.approx.ftz.f32:3f800000:1000000:1", "ex2.approx.ftz.f32:3f800000:800000:1",
              "lg2.approx.ftz.f32:3f800000:800000:1",   "sin.turn:0:800000:1",
              "tanh.approx.f32:3b800000:5800000:1"};
  }
  for (const std::string& range : ranges) {
    if (dump(range)) continue;
    std::fprintf(stderr, "Cannot write '%s': give FORM:FIRST:COUNT:STEP, in a writable folder.\n", range.c_str());
    return 1;
  }
}
