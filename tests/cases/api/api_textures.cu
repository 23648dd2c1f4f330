// Texture and surface objects: linear and array storage, address modes, filtering, normalised reads and gather.
#include "../common/case.h"

constexpr int kWidth = 16, kHeight = 8, kSamples = 512;

__global__ void paint(cudaSurfaceObject_t surface) {
  const int x = threadIdx.x, y = threadIdx.y;
  surf2Dwrite(surf2Dread<float>(surface, x * sizeof(float), y) * 2 + y, surface, x * sizeof(float), y);
}

__global__ void sample(cudaTextureObject_t texture, const float2* points, float2 scale, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = tex2D<float>(texture, points[i].x * scale.x, points[i].y * scale.y);
}

__global__ void gatherCorners(cudaTextureObject_t texture, float4* out) { *out = tex2Dgather<float4>(texture, 4, 3); }

__global__ void brightness(cudaTextureObject_t pixels, float* out) {
  const float4 pixel = tex1Dfetch<float4>(pixels, threadIdx.x);
  out[threadIdx.x] = pixel.x + 2 * pixel.y + 4 * pixel.z + 8 * pixel.w;
}

// The texel that an index stands for, or -1 for the border.
int resolve(int i, int size, cudaTextureAddressMode mode) {
  const int folded = (i % (2 * size) + 2 * size) % (2 * size);
  if (mode == cudaAddressModeWrap) return folded % size;
  if (mode == cudaAddressModeMirror) return std::min(folded, 2 * size - 1 - folded);
  if (mode == cudaAddressModeClamp) return std::clamp(i, 0, size - 1);
  return i >= 0 && i < size ? i : -1;
}

double sampleOnHost(const std::vector<float>& image, float2 point, cudaTextureAddressMode mode, bool linear) {
  const auto texel = [&](int x, int y) {
    x = resolve(x, kWidth, mode), y = resolve(y, kHeight, mode);
    return x < 0 || y < 0 ? 0.0 : image[y * kWidth + x];
  };
  if (!linear) return texel(std::floor(point.x), std::floor(point.y));
  const int x = std::floor(point.x - 0.5), y = std::floor(point.y - 0.5);
  const double u = point.x - 0.5 - x, v = point.y - 0.5 - y;
  return (1 - v) * ((1 - u) * texel(x, y) + u * texel(x + 1, y)) + v * ((1 - u) * texel(x, y + 1) + u * texel(x + 1, y + 1));
}

int main() {
  Random random(24);
  auto image = random.integers<float>(kWidth * kHeight, 0, 99);
  constexpr size_t kRow = kWidth * sizeof(float);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaArray_t& array = resource.res.array.array;
  CHECK(cudaMallocArray(&array, &format, kWidth, kHeight, cudaArraySurfaceLoadStore | cudaArrayTextureGather));
  CHECK(cudaMemcpy2DToArray(array, 0, 0, image.data(), kRow, kRow, kHeight, cudaMemcpyHostToDevice));
  cudaSurfaceObject_t surface;
  CHECK(cudaCreateSurfaceObject(&surface, &resource));
  paint<<<1, dim3(kWidth, kHeight)>>>(surface);
  std::vector<float> painted(image.size());
  CHECK(cudaMemcpy2DFromArray(painted.data(), kRow, array, 0, 0, kRow, kHeight, cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < image.size(); ++i) image[i] = image[i] * 2 + i / kWidth;
  reportEqual("surface", painted, image);
  CHECK(cudaDestroySurfaceObject(surface));

  // Odd sixteenths of a texel: never on an edge, and exact in the filter's fixed-point weights.
  std::vector<float2> points(kSamples);
  for (float2& point : points) point = {(random.below(384) * 2 + 1) / 16.f - 16, (random.below(192) * 2 + 1) / 16.f - 8};
  DeviceArray<float2> dPoints(points);
  DeviceArray<float> out(kSamples);
  cudaTextureObject_t texture;
  const char* names[] = {"wrap", "clamp", "mirror", "border"};
  for (auto mode : {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder})
    for (bool linear : {false, true}) {
      cudaTextureDesc description{{mode, mode}, linear ? cudaFilterModeLinear : cudaFilterModePoint};
      description.normalizedCoords = mode == cudaAddressModeWrap || mode == cudaAddressModeMirror;
      const float2 scale = description.normalizedCoords ? float2{1.f / kWidth, 1.f / kHeight} : float2{1, 1};
      CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
      sample<<<kSamples / 128, 128>>>(texture, dPoints, scale, out);
      finishKernels();
      std::vector<double> want;
      for (float2 point : points) want.push_back(sampleOnHost(image, point, mode, linear));
      reportNear(std::string(names[mode]) + (linear ? ".linear" : ".point"), out.host(), want, 1e-4);
      CHECK(cudaDestroyTextureObject(texture));
    }

  cudaTextureDesc description{{cudaAddressModeClamp, cudaAddressModeClamp}};
  CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
  gatherCorners<<<1, 1>>>(texture, reinterpret_cast<float4*>(out.get()));
  const float* corner = &image[2 * kWidth + 3];
  reportEqual("gather", download(out.get(), 4), {corner[kWidth], corner[kWidth + 1], corner[1], corner[0]});
  CHECK(cudaDestroyTextureObject(texture));
  CHECK(cudaFreeArray(array));

  const auto bytes = random.integers<unsigned char>(4 * kSamples, 0, 255);
  DeviceArray<unsigned char> dBytes(bytes);
  resource = {cudaResourceTypeLinear};
  resource.res.linear = {dBytes.get(), cudaCreateChannelDesc<uchar4>(), dBytes.bytes()};
  description.readMode = cudaReadModeNormalizedFloat;
  CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
  brightness<<<1, kSamples>>>(texture, out);
  finishKernels();
  std::vector<double> want(kSamples);
  for (size_t i = 0; i < bytes.size(); ++i) want[i / 4] += (bytes[i] << i % 4) / 255.0;
  reportNear("bytes_as_floats", out.host(), want, 1e-5);
  CHECK(cudaDestroyTextureObject(texture));
  return exitStatus();
}
