// An object for sm_90a also has PTX for compute_90, in which CUTLASS and its kin leave their fast path out.
extern "C" __global__ void which(int* out) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  *out = 1;
#else
  *out = 2;
#endif
}
