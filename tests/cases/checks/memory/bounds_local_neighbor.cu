// A write runs off a local array, at whichever end its neighbour lies, and so stays inside the frame.
// expect: out-of-bounds
#include "../../common/buffer.h"

__global__ void mix(const int* index, int* out) {
  int first[8], second[8];
  for (int k = 0; k < 8; ++k) first[k] = k, second[k] = 2 * k;
  first[index[2]] = 1;
  second[index[2]] = 2;
  const bool is_first_lower = reinterpret_cast<size_t>(first) < reinterpret_cast<size_t>(second);
  first[is_first_lower ? index[8] : index[0] - 1] = 5;  // fault
  out[0] = first[index[3]] + second[index[0]];
}

int main() {
  Buffer<int> index(9, 0, 1), out(1);
  mix<<<1, 1>>>(index, out);
  return 0;
}
