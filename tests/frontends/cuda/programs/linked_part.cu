// Overrides a weak function of linked.cu, and has a static one of the same name as there.
static __device__ __noinline__ int local() { return 200; }
__device__ int choice() { return local(); }

void keep_part() {}
