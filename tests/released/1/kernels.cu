// twinwarp build kernels.cu --arch sm_80 --arch sm_90 --lineinfo --kernel 'scale<float>' --kernel 'scale<int>'
__constant__ int offset = 7;

template <typename T>
__global__ void __launch_bounds__(64) scale(T* values, T factor) {
  values[threadIdx.x] = values[threadIdx.x] * factor + offset;
}
