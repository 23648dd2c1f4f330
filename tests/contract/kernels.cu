#include "record.h"

constexpr unsigned kAllLanes = 0xffffffff;

__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <typename T>
__global__ void scale(T* values, T factor) {
  values[thread_index()] *= factor;
}

extern "C" __global__ void add(int* values, int amount) { values[thread_index()] += amount; }

__global__ void __launch_bounds__(64) narrow(int* values) { values[threadIdx.x] = 1; }

// Each thread writes its six coordinates as decimal digits.
__global__ void coordinates(int* out) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] =
      blockIdx.z * 100000 + blockIdx.y * 10000 + blockIdx.x * 1000 + threadIdx.z * 100 + threadIdx.y * 10 + threadIdx.x;
}

__global__ void echo(signed char small, double* out, Record record, unsigned short medium, long long large, bool flag) {
  const double values[] = {double(small),  double(record.tag), record.weight, double(record.count),
                           double(medium), double(large),      double(flag)};
  for (int i = 0; i < 7; ++i) out[i] = values[i];
}

__global__ void arithmetic(float* out, const float* in) {
  out[0] = __fmaf_rn(in[0], in[0], in[1]);
  out[1] = __fadd_rn(__fmul_rn(in[0], in[0]), in[1]);
  out[2] = in[2] * 0.5F;
  out[3] = __fadd_ru(1.0F, in[2]);
  out[4] = in[3] - in[4];
}

__global__ void reverse_blocks(int* values) {
  __shared__ int staged[96];
  staged[threadIdx.x] = values[thread_index()];
  __syncthreads();
  values[thread_index()] = staged[95 - threadIdx.x];
}

__global__ void reverse_dynamic(int* values, int count) {
  extern __shared__ int staged[];
  for (int i = threadIdx.x; i < count; i += blockDim.x) staged[i] = values[i];
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] = staged[count - 1 - i];
}

__global__ void prefix_sums(int* values) {
  __shared__ int sums[1024];
  sums[threadIdx.x] = values[threadIdx.x];
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    const int before = threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
    __syncthreads();
    sums[threadIdx.x] += before;
  }
  values[threadIdx.x] = sums[threadIdx.x];
}

__global__ void barrier_votes(int* out) {
  const int count = __syncthreads_count(threadIdx.x % 3 == 0);
  const int all = __syncthreads_and(threadIdx.x != 70);
  const int any = __syncthreads_or(threadIdx.x == 70);
  out[threadIdx.x] = count * 100 + (all != 0) * 10 + (any != 0);
}

// The indices come from memory, so the array cannot live in registers.
__global__ void most_common_digit(int* out, const int* digits, int count) {
  int tally[10] = {};
  for (int i = 0; i < count; ++i) ++tally[(digits[i] + threadIdx.x) % 10];
  int best = 0;
  for (int digit = 1; digit < 10; ++digit) best = tally[digit] > tally[best] ? digit : best;
  out[threadIdx.x] = best;
}

__constant__ int weights[4] = {2, 3, 5, 7};
__device__ int visits = 100;

__global__ void read_weights(int* out) {
  out[threadIdx.x] = weights[threadIdx.x];
  atomicAdd(&visits, 1);
}

__global__ void collatz_steps(unsigned* values) {
  unsigned steps = 0;
  for (unsigned n = values[thread_index()]; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  values[thread_index()] = steps;
}

__global__ void take_tickets(int* next, int* tickets) { tickets[thread_index()] = atomicAdd(next, 1); }

__global__ void histogram(unsigned* bins) {
  __shared__ unsigned local[8];
  if (threadIdx.x < 8) local[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&local[thread_index() * thread_index() % 8], 1);
  __syncthreads();
  if (threadIdx.x < 8) atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

__global__ void add_by_swapping(unsigned long long* total) {
  unsigned long long seen = 0;
  unsigned long long expected;
  do {
    expected = seen;
    seen = atomicCAS(total, expected, expected + thread_index());
  } while (seen != expected);
}

__global__ void shuffles(int* out) {
  const int value = threadIdx.x * 10;
  out[threadIdx.x] = __shfl_sync(kAllLanes, value, 5);
  out[64 + threadIdx.x] = __shfl_down_sync(kAllLanes, value, 3);
  out[128 + threadIdx.x] = __shfl_up_sync(kAllLanes, value, 1, 8);
  out[192 + threadIdx.x] = __shfl_xor_sync(kAllLanes, value, 17);
}

__global__ void warp_votes(unsigned* out) {
  const unsigned lane = threadIdx.x;
  const unsigned odd = __ballot_sync(kAllLanes, lane % 2 == 1);
  if (lane % 2 == 0) return;
  const unsigned high = __ballot_sync(odd, lane >= 16);
  const unsigned alike = __match_any_sync(odd, lane / 8);
  const unsigned sum = __reduce_add_sync(odd, lane);
  if (lane != 9) return;
  out[0] = odd;
  out[1] = high;
  out[2] = alike;
  out[3] = sum;
}

__global__ void greet(int number, double fraction) {
  if (threadIdx.x == 3) printf("%s %d|%5.2f|%#llx|%c%%\n", "hello", number, fraction, 1ULL << 40, 'z');
}

// Holds its stream until the host sets the gate.
__global__ void wait_for(const int* gate) {
  while (*static_cast<const volatile int*>(gate) == 0) {
  }
}

__global__ void store_at(int* place) { *place = 1; }

__global__ void give_up() { __trap(); }
