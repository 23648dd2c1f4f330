// Dynamic parallelism: a quadtree whose cells launch their own children, with device streams and a tail launch.
// nvcc: -rdc=true -lcudadevrt
#include "../common/case.h"

constexpr int kSide = 64, kLeaf = 8;

struct Tally {
  int filledCells, leafCells, launchErrors;
  long long checksum;
};

__host__ __device__ int region(int x, int y) {
  return (x - 9) * (x - 9) + (y - 14) * (y - 14) < 900 ? 1 : x + y > 105 ? 2 : 3;
}

__global__ void fill(int* image, int x0, int y0, int value) { image[(y0 + blockIdx.x) * kSide + x0 + threadIdx.x] = value; }

__global__ void addDetail(int* image, int x0, int y0) {
  const int x = x0 + threadIdx.x, y = y0 + threadIdx.y;
  image[y * kSide + x] += region(x, y);
}

// One block for each quarter of a cell.
__global__ void subdivide(int* image, int parentX, int parentY, int side, Tally* tally) {
  const int x0 = parentX + blockIdx.x * side, y0 = parentY + blockIdx.y * side, first = region(x0, y0);
  bool same = true;
  for (int i = threadIdx.x; i < side * side; i += blockDim.x) same &= region(x0 + i % side, y0 + i / side) == first;
  same = __syncthreads_and(same);
  if (threadIdx.x != 0) return;
  if (same) {
    atomicAdd(&tally->filledCells, 1);
    fill<<<side, side, 0, cudaStreamFireAndForget>>>(image, x0, y0, side * 10 + first);
  } else if (side == kLeaf) {
    atomicAdd(&tally->leafCells, 1);
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    fill<<<side, side, 0, stream>>>(image, x0, y0, 1000);
    addDetail<<<1, dim3(side, side), 0, stream>>>(image, x0, y0);
    cudaStreamDestroy(stream);
  } else {
    subdivide<<<dim3(2, 2), 64>>>(image, x0, y0, side / 2, tally);
  }
  if (cudaGetLastError() != cudaSuccess) atomicAdd(&tally->launchErrors, 1);
}

__global__ void checksum(const int* image, Tally* tally) {
  long long sum = 0;
  for (int i = 0; i < kSide * kSide; ++i) sum += image[i] * (i % 31);
  tally->checksum = sum;
}

// The tail launch starts only when every descendant has ended.
__global__ void render(int* image, Tally* tally) {
  subdivide<<<dim3(2, 2), 64>>>(image, 0, 0, kSide / 2, tally);
  checksum<<<1, 1, 0, cudaStreamTailLaunch>>>(image, tally);
}

void renderOnHost(std::vector<int>& image, int x0, int y0, int side, Tally& tally) {
  bool same = true;
  for (int i = 0; i < side * side; ++i) same &= region(x0 + i % side, y0 + i / side) == region(x0, y0);
  if (!same && side > kLeaf) {
    for (int q = 0; q < 4; ++q) renderOnHost(image, x0 + q % 2 * side / 2, y0 + q / 2 * side / 2, side / 2, tally);
    return;
  }
  ++(same ? tally.filledCells : tally.leafCells);
  for (int y = y0; y < y0 + side; ++y)
    for (int x = x0; x < x0 + side; ++x) image[y * kSide + x] = (same ? side * 10 : 1000) + region(x, y);
}

int main() {
  DeviceArray<int> image(kSide * kSide);
  DeviceArray<Tally> tally(1);
  tally.fillBytes(0);
  render<<<1, 1>>>(image, tally);
  finishKernels();

  std::vector<int> wantImage(kSide * kSide);
  Tally want{};
  renderOnHost(wantImage, 0, 0, kSide, want);
  for (int i = 0; i < kSide * kSide; ++i) want.checksum += wantImage[i] * (i % 31);
  const Tally got = tally.at(0);
  reportEqual("image", image.host(), wantImage);
  reportValue("filled_cells", got.filledCells, want.filledCells);
  reportValue("leaf_cells", got.leafCells, want.leafCells);
  reportValue("launch_errors", got.launchErrors, 0);
  reportValue("tail_checksum", got.checksum, want.checksum);
  return exitStatus();
}
