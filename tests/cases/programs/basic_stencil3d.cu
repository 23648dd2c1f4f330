// Heat diffusion in a box: 3D grids and blocks, a shared tile with a halo, and structs passed by value.
#include "../common/case.h"

struct Field {
  float* cells;
  int3 size;

  __host__ __device__ int count() const { return size.x * size.y * size.z; }
  __host__ __device__ int clampedIndex(int x, int y, int z) const {
    return (min(max(z, 0), size.z - 1) * size.y + min(max(y, 0), size.y - 1)) * size.x + min(max(x, 0), size.x - 1);
  }
};

// Members of several sizes, with padding between them and arrays that the kernel indexes at run time.
struct Stencil {
  unsigned char taps;
  double source;
  short sourceAt[3];
  bool heated;
  float weights[7];
  signed char offsets[7][3];
};

constexpr int kTileX = 8, kTileY = 5, kTileZ = 3;

__global__ void diffuse(Field in, Field out, Stencil stencil) {
  __shared__ float tile[kTileZ + 2][kTileY + 2][kTileX + 2];
  const int x0 = blockIdx.x * kTileX, y0 = blockIdx.y * kTileY, z0 = blockIdx.z * kTileZ;
  for (int z = threadIdx.z; z < kTileZ + 2; z += blockDim.z)
    for (int y = threadIdx.y; y < kTileY + 2; y += blockDim.y)
      for (int x = threadIdx.x; x < kTileX + 2; x += blockDim.x)
        tile[z][y][x] = in.cells[in.clampedIndex(x0 + x - 1, y0 + y - 1, z0 + z - 1)];
  __syncthreads();
  const int x = x0 + threadIdx.x, y = y0 + threadIdx.y, z = z0 + threadIdx.z;
  if (x >= out.size.x || y >= out.size.y || z >= out.size.z) return;
  float sum = 0;
  for (int tap = 0; tap < stencil.taps; ++tap) {
    const signed char* d = stencil.offsets[tap];
    sum += stencil.weights[tap] * tile[threadIdx.z + 1 + d[2]][threadIdx.y + 1 + d[1]][threadIdx.x + 1 + d[0]];
  }
  if (stencil.heated && x == stencil.sourceAt[0] && y == stencil.sourceAt[1] && z == stencil.sourceAt[2]) sum += stencil.source;
  out.cells[out.clampedIndex(x, y, z)] = sum;
}

// Each thread records its block, and the thread that the warp's layout puts in lane 0.
__global__ void recordLayout(int* out) {
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int leader = __shfl_sync(kFullWarp, thread, 0);
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] = (gridDim.z * 100 + block) * 1000 + leader;
}

std::vector<double> diffuseOnHost(const std::vector<double>& in, Field shape, const Stencil& stencil) {
  std::vector<double> out(in.size());
  for (int i = 0; i < shape.count(); ++i) {
    const int x = i % shape.size.x, y = i / shape.size.x % shape.size.y, z = i / shape.size.x / shape.size.y;
    for (int tap = 0; tap < stencil.taps; ++tap) {
      const signed char* d = stencil.offsets[tap];
      out[i] += stencil.weights[tap] * in[shape.clampedIndex(x + d[0], y + d[1], z + d[2])];
    }
  }
  if (stencil.heated) out[shape.clampedIndex(stencil.sourceAt[0], stencil.sourceAt[1], stencil.sourceAt[2])] += stencil.source;
  return out;
}

int main() {
  const int3 size{21, 17, 13};
  const auto start = Random(6).floats(size.x * size.y * size.z, 0, 10);
  DeviceArray<float> first(start), second(start.size());
  Field in{first, size}, out{second, size};
  Stencil stencil{7, 50.0, {4, 9, 7}, true, {0.4f, 0.15f, 0.05f, 0.12f, 0.08f, 0.11f, 0.09f},
                  {{0, 0, 0}, {-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}}};
  std::vector<double> want(start.begin(), start.end());
  const dim3 grid(ceilDiv(size.x, kTileX), ceilDiv(size.y, kTileY), ceilDiv(size.z, kTileZ));
  for (int step = 0; step < 10; ++step) {
    stencil.heated = step % 3 == 0;  // the launch must have copied the earlier value
    diffuse<<<grid, dim3(kTileX, kTileY, kTileZ)>>>(in, out, stencil);
    want = diffuseOnHost(want, in, stencil);
    std::swap(in, out);
  }
  finishKernels();
  const auto got = download(in.cells, in.count());
  reportNear("heat", got, want, 1e-5);
  printClose("heat.hottest", *std::max_element(got.begin(), got.end()));

  constexpr int kBlocks = 2 * 3 * 4, kThreads = 4 * 6 * 4;
  DeviceArray<int> layout(kBlocks * kThreads);
  recordLayout<<<dim3(2, 3, 4), dim3(4, 6, 4)>>>(layout);
  finishKernels();
  std::vector<int> wantLayout(kBlocks * kThreads);
  for (int i = 0; i < kBlocks * kThreads; ++i) wantLayout[i] = (400 + i / kThreads) * 1000 + i % kThreads / 32 * 32;
  reportEqual("layout", layout.host(), wantLayout);
  return exitStatus();
}
