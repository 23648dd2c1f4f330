// One bit field is set, and its neighbour in the same byte steers a branch.
// expect: uninitialized
#include "../../common/buffer.h"

struct Flags {
  unsigned visited : 1, blocked : 1;
};

__global__ void visit(Flags* flags) { flags[threadIdx.x].visited = 1; }

__global__ void count(const Flags* flags, int* open) {
  if (!flags[threadIdx.x].blocked) atomicAdd(open, 1);  // fault
}

int main() {
  Buffer<Flags> flags(32);
  Buffer<int> open(1, 0);
  visit<<<1, 32>>>(flags);
  count<<<1, 32>>>(flags, open);
  return 0;
}
