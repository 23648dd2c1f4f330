// The flag is acquired, but set with a relaxed store.
// expect: race
#include "../../common/buffer.h"

__global__ void hand_over(int* flag, int* data, int* out) {
  if (blockIdx.x == 0) {
    *data = 42;  // fault
    asm volatile("st.relaxed.gpu.b32 [%0], 1;" ::"l"(flag) : "memory");
    return;
  }
  for (int seen = 0; !seen;) asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
  *out = *data;  // fault
}

int main() {
  Buffer<int> flag(1, 0), data(1, 0), out(1);
  hand_over<<<2, 1>>>(flag, data, out);
  return 0;
}
