#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

// Each element minus the next one. The last element has no next, and gives 0.
__global__ void differences(const float* in, float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = i + 1 < count ? in[i] - in[i + 1] : 0;
}

// The seeded bug: the last block writes past the end of `out`, into memory that PyTorch's allocator happens to own.
__global__ void differences_with_bug(const float* in, float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = i + 1 < count ? in[i] - in[i + 1] : 0;
}

at::Tensor run(const at::Tensor& x, bool has_bug) {
  TORCH_CHECK(x.is_cuda() && x.dim() == 1 && x.numel() > 0, "needs a vector on the device");
  constexpr int kThreads = 128;
  const c10::cuda::CUDAGuard guard(x.device());
  const at::Tensor in = x.contiguous(), out = x.new_empty(x.sizes());
  const auto kernel = has_bug ? differences_with_bug : differences;
  kernel<<<(x.numel() + kThreads - 1) / kThreads, kThreads, 0, c10::cuda::getCurrentCUDAStream()>>>(
      in.data_ptr<float>(), out.data_ptr<float>(), x.numel());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return out;
}

TORCH_LIBRARY(example, library) { library.def("differences", run); }
