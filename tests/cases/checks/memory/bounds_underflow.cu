// The first thread reads the element before the array.
// expect: out-of-bounds
#include "../../common/buffer.h"

__global__ void differences(const int* in, int* out) {
  const int i = threadIdx.x;
  out[i] = in[i] - in[i - 1];  // fault
}

int main() {
  Buffer<int> out(128, 0), in(128, 0, 1);
  differences<<<1, 128>>>(in, out);
  return 0;
}
