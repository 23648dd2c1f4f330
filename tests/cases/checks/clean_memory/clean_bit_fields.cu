// Correct: one bit field is set and tested, and its neighbours in the same byte never are.
// expect: none
#include "../../common/buffer.h"

struct Flags {
  unsigned spare : 2, level : 3, rest : 27;
};

__global__ void set(Flags* flags) { flags[threadIdx.x].level = threadIdx.x % 8; }

__global__ void count(const Flags* flags, int* high) {
  if (flags[threadIdx.x].level >= 6) atomicAdd(high, 1);
}

int main() {
  Buffer<Flags> flags(32);
  Buffer<int> high(1, 0);
  set<<<1, 32>>>(flags);
  count<<<1, 32>>>(flags, high);
  return high.differs_from([](int) { return 8; });
}
