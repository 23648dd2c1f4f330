// A kernel of any length, with branches, barriers, shuffles and memory accesses all along it.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/raw/image.h"
#include "core/raw/raw.h"
#include "tests/support/launch.h"
#include "twinwarp/twinwarp.h"

namespace twinwarp::test {

struct LongKernel {
  static constexpr unsigned kInstructionsInStep = 10;
  static constexpr unsigned kStepsBetweenWaits = 8;

  unsigned steps = 1;
  std::uint32_t factor = 3;

  std::string ptx() const {
    std::string text = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry long_kernel(.param .u64 p) {
  .reg .b64 %at, %offset;
  .reg .b32 %x, %y;
  .reg .pred %is_even;
  mov.u32 %x, %tid.x;
  ld.param.u64 %at, [p];
  mul.wide.u32 %offset, %x, 4;
  add.u64 %at, %at, %offset;
)";
    for (unsigned step = 0; step < steps; ++step) {
      const std::string number = std::to_string(step);
      text.append("ld.global.u32 %y, [%at]; add.u32 %x, %x, %y; mad.lo.u32 %x, %x, ").append(std::to_string(factor));
      text.append(", ").append(number).append(";\nand.b32 %y, %x, 1; setp.eq.u32 %is_even, %y, 0;\n");
      text.append("@%is_even bra L").append(number).append(";\nst.global.u32 [%at], %x; shr.u32 %y, %x, 7;\n");
      text.append("xor.b32 %x, %x, %y;\nL").append(number).append(": add.u32 %x, %x, 1;\n");
      if (step % kStepsBetweenWaits == 0) text += "bar.sync 0; shfl.sync.bfly.b32 %x, %x, 1, 31, -1;\n";
    }
    return text + "st.global.u32 [%at], %x;\nret;\n}\n";
  }

  Kernel load(const Device& device) const {
    return internal::raw::load_image(device, ptx().c_str()).kernel("long_kernel");
  }

  // The results of one block of whole warps, computed on the host.
  std::vector<std::uint32_t> expected(unsigned threads) const {
    std::vector<std::uint32_t> x(threads), stored(threads);
    for (unsigned i = 0; i < threads; ++i) x[i] = i;
    for (unsigned step = 0; step < steps; ++step) {
      for (unsigned i = 0; i < threads; ++i) {
        x[i] = (x[i] + stored[i]) * factor + step;
        if (x[i] % 2 != 0) {
          stored[i] = x[i];
          x[i] ^= x[i] >> 7;
        }
        ++x[i];
      }
      for (unsigned i = 0; step % kStepsBetweenWaits == 0 && i < threads; i += 2) std::swap(x[i], x[i + 1]);
    }
    return x;
  }
};

// A loop with a `break`, unrolled to any length: every step has an edge to the same block.
struct BranchyKernel {
  static constexpr unsigned kInstructionsInStep = 5;

  unsigned steps = 1;
  std::uint32_t factor = 3;

  std::string ptx() const {
    std::string text = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry branchy_kernel(.param .u64 p) {
  .reg .b64 %at, %offset;
  .reg .b32 %x, %y, %last;
  .reg .pred %is_last;
  mov.u32 %x, %tid.x;
  mul.lo.u32 %last, %x, 7;
  ld.param.u64 %at, [p];
  mul.wide.u32 %offset, %x, 4;
  add.u64 %at, %at, %offset;
)";
    for (unsigned step = 0; step < steps; ++step) {
      text.append("ld.global.u32 %y, [%at]; mad.lo.u32 %x, %x, ").append(std::to_string(factor)).append(", %y;\n");
      text.append("add.u32 %x, %x, 1; setp.eq.u32 %is_last, %last, ").append(std::to_string(step));
      text.append("; @%is_last bra END;\n");
    }
    return text + "END: st.global.u32 [%at], %x;\nret;\n}\n";
  }

  Kernel load(const Device& device) const {
    return internal::raw::load_image(device, ptx().c_str()).kernel("branchy_kernel");
  }

  std::vector<std::uint32_t> expected(unsigned threads) const {
    std::vector<std::uint32_t> x(threads);
    for (unsigned i = 0; i < threads; ++i) {
      x[i] = i;
      for (unsigned step = 0; step < steps && step <= 7 * i; ++step) x[i] = x[i] * factor + 1;
    }
    return x;
  }
};

// Each step makes a call with parameters of its own, while many values are live.
struct CallingKernel {
  static constexpr unsigned kLiveValues = 48;

  unsigned steps = 1;

  std::string ptx() const {
    std::string text = R"(.version 8.0
.target sm_80
.address_size 64
.func (.param .b32 result) triple(.param .b32 given) {
  .reg .b32 %x;
  ld.param.u32 %x, [given]; mad.lo.u32 %x, %x, 3, 1; st.param.u32 [result], %x;
  ret;
}
.visible .entry calling_kernel(.param .u64 p) {
  .reg .b64 %at;
  .reg .b32 %x, %v<99>;
  mov.u32 %x, %tid.x;
  ld.param.u64 %at, [p];
  mad.wide.u32 %at, %x, 4, %at;
)";
    for (unsigned step = 0; step < steps; ++step) {
      for (unsigned i = 0; i < kLiveValues; ++i)
        text.append("mul.lo.u32 %v").append(std::to_string(i)).append(", %x, ").append(std::to_string(i + 3)) += ";\n";
      text += "{ .param .b32 in, out; st.param.u32 [in], %x; call (out), triple, (in); ld.param.u32 %x, [out]; }\n";
      for (unsigned i = 0; i < kLiveValues; ++i) text.append("xor.b32 %x, %x, %v").append(std::to_string(i)) += ";\n";
    }
    return text + "st.global.u32 [%at], %x;\nret;\n}\n";
  }

  Kernel load(const Device& device) const {
    return internal::raw::load_image(device, ptx().c_str()).kernel("calling_kernel");
  }

  std::vector<std::uint32_t> expected(unsigned threads) const {
    std::vector<std::uint32_t> x(threads);
    for (unsigned thread = 0; thread < threads; ++thread) {
      x[thread] = thread;
      for (unsigned step = 0; step < steps; ++step) {
        const std::uint32_t before = std::exchange(x[thread], 3 * x[thread] + 1);
        for (unsigned i = 0; i < kLiveValues; ++i) x[thread] ^= before * (i + 3);
      }
    }
    return x;
  }
};

inline std::vector<std::uint32_t> run_one_block(const Device& device, const Kernel& kernel, unsigned threads) {
  const auto words = device.upload(std::vector<std::uint32_t>(threads));
  Address address = words.memory().address();
  void* const parameters[] = {&address};
  launch_pointers(kernel, device.default_stream(), {.grid = 1, .block = threads}, parameters);
  return words.download();
}

}  // namespace twinwarp::test
