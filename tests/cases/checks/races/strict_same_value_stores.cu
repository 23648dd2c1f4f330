// Many threads raise one flag, which only the strict option reports.
// expect: race
// flags: --check-strict
#include "../../common/buffer.h"

__global__ void any_odd(const int* in, int* found) {
  if (in[threadIdx.x] % 2 != 0) *found = 1;  // fault
}

int main() {
  Buffer<int> in(64, 0, 1), found(1, 0);
  any_odd<<<1, 64>>>(in, found);
  return 0;
}
