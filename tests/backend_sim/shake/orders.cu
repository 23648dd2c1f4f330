// `orders SCENE` runs one scene. A racy scene prints the order in which things ran. A correct one checks its result.
#include <cooperative_groups.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace {

constexpr int kSlots = 8192;

struct Log {
  int count;
  int slots[kSlots];
};

// With no atomic, so that a kernel that calls it has no need of fibers.
__host__ __device__ void append(Log* log, int value) { log->slots[log->count++] = value; }

__global__ void log_blocks(Log* log) { append(log, blockIdx.x); }

__global__ void log_lanes(Log* log) { append(log, threadIdx.x + 4 * threadIdx.y + 8 * threadIdx.z); }

__global__ void log_warps(Log* log) {
  __syncthreads();
  if (threadIdx.x % 32 == 0) append(log, threadIdx.x / 32);
}

__global__ void log_tickets(Log* log) { log->slots[atomicAdd(&log->count, 1)] = blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void __cluster_dims__(2) log_clusters(Log* log) { append(log, blockIdx.x); }

__global__ void log_value(Log* log, int value) { append(log, value); }

// Each block waits for the one before it.
__global__ void chain(volatile int* sums) {
  int before = 0;
  while (blockIdx.x > 0 && (before = sums[blockIdx.x - 1]) == 0) continue;
  sums[blockIdx.x] = before + 1;
}

__global__ void warp_sums(int* out) {
  __shared__ volatile int sums[4][64];
  const int lane = threadIdx.x % 32;
  volatile int* own = sums[threadIdx.x / 32];
  own[lane] = lane;
  own[lane + 32] = 0;
  __syncthreads();
  for (int half = 16; half > 0; half /= 2) own[lane] = own[lane] + own[lane + half];
  if (lane == 0) atomicAdd(out, own[0]);
}

__global__ void rotate(int* data) {
  const auto grid = cooperative_groups::this_grid();
  data[grid.thread_rank()] = grid.thread_rank();
  grid.sync();
  const int value = data[(grid.thread_rank() + 40) % grid.size()];
  grid.sync();
  data[grid.thread_rank()] = value;
}

__global__ void set(volatile int* word, int value) { *word = value; }

__global__ void answer(volatile int* question, volatile int* reply) {
  while (*question == 0) continue;
  *reply = *question + 1;
}

Log* the_log = nullptr;
cudaStream_t streams[3];

int print_log() {
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  for (int i = 0; i < the_log->count; ++i) std::printf("%d\n", the_log->slots[i]);
  return 0;
}

// Stream s logs s, s + 3, s + 6 and s + 9. The host dawdles for a time that differs from run to run.
void fill_streams() {
  for (int value = 0; value < 12; ++value) {
    if (value == 7) {
      cudaLaunchHostFunc(streams[value % 3], [](void*) { append(the_log, 7); }, nullptr);
    } else {
      log_value<<<1, 1, 0, streams[value % 3]>>>(the_log, value);
    }
    if ((getpid() + value) % 3 == 0) usleep(2000);
  }
}

int poll_between_launches() {
  fill_streams();
  while (cudaStreamQuery(streams[0]) == cudaErrorNotReady) continue;
  for (int value = 12; value < 16; ++value) log_value<<<1, 1, 0, streams[value % 3]>>>(the_log, value);
  return print_log();
}

int look_back() {
  constexpr int kBlocks = 5000;  // More than the device holds at once.
  chain<<<kBlocks, 1>>>(the_log->slots);
  return cudaDeviceSynchronize() != cudaSuccess || the_log->slots[kBlocks - 1] != kBlocks;
}

int warp_synchronous() {
  warp_sums<<<8, 128>>>(the_log->slots);
  return cudaDeviceSynchronize() != cudaSuccess || the_log->slots[0] != 8 * 4 * 496;
}

int cooperative() {
  int* data = the_log->slots;
  void* arguments[] = {&data};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), 100, 32, arguments);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  for (int i = 0; i < 3200; ++i) {
    if (data[i] != (i + 40) % 3200) return 1;
  }
  return 0;
}

int mapped_memory() {
  volatile int* word = the_log->slots;
  for (int round = 1; round <= 50; ++round) {
    set<<<1, 1>>>(word, round);
    while (*word != round) continue;
  }
  return cudaDeviceSynchronize();
}

int kernel_waits_for_host() {
  volatile int* words = the_log->slots;
  answer<<<1, 1, 0, streams[0]>>>(words, words + 1);
  for (int poll = 0; poll < 5; ++poll) {
    if (cudaStreamQuery(streams[0]) != cudaErrorNotReady) return 1;
  }
  words[0] = 41;
  return cudaDeviceSynchronize() != cudaSuccess || words[1] != 42;
}

int callback_waits_for_host() {
  static std::atomic<bool> may_return = false;
  cudaLaunchHostFunc(
      streams[0],
      [](void*) {
        while (!may_return) usleep(100);
      },
      nullptr);
  for (int value = 0; value < 20; ++value) log_value<<<1, 1, 0, streams[1]>>>(the_log, value);
  cudaStreamSynchronize(streams[1]);
  may_return = true;
  return cudaDeviceSynchronize() != cudaSuccess || the_log->count != 20;
}

int deadlock() {
  answer<<<2, 32>>>(the_log->slots, the_log->slots + 1);
  return cudaDeviceSynchronize() != cudaErrorLaunchTimeout;
}

const std::map<std::string, int (*)()> kScenes = {
    {"blocks", [] { return log_blocks<<<16, 1>>>(the_log), print_log(); }},
    {"clusters", [] { return log_clusters<<<16, 1>>>(the_log), print_log(); }},
    {"warps", [] { return log_warps<<<1, 16 * 32>>>(the_log), print_log(); }},
    {"lanes", [] { return log_lanes<<<1, dim3(4, 2, 2)>>>(the_log), print_log(); }},
    {"atomics", [] { return log_tickets<<<4, 4>>>(the_log), print_log(); }},
    {"streams", [] { return fill_streams(), print_log(); }},
    {"polled_streams", poll_between_launches},
    {"look_back", look_back},
    {"warp_synchronous", warp_synchronous},
    {"cooperative", cooperative},
    {"mapped_memory", mapped_memory},
    {"kernel_waits_for_host", kernel_waits_for_host},
    {"callback_waits_for_host", callback_waits_for_host},
    {"deadlock", deadlock},
};

}  // namespace

int main(int, char** arguments) {
  if (cudaMallocHost(&the_log, sizeof(Log)) != cudaSuccess) return 1;
  *the_log = {};
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  const int status = kScenes.at(arguments[1])();
  cudaFreeHost(the_log);
  return status;
}
