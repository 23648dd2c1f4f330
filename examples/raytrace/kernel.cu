#include "trace.h"

// One thread for each pixel. A block keeps the scene in shared memory.
__global__ void render(unsigned* pixels, int width, int height, const Sphere* scene) {
  __shared__ Sphere spheres[kSpheres];
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  if (thread < kSpheres) spheres[thread] = scene[thread];
  __syncthreads();

  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) pixels[y * width + x] = shade(spheres, x, y, width, height);
}
