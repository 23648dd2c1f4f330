// With machine code alone, so the PTX and its lines are recovered from the cubin.
// nvcc: -gencode arch=compute_90,code=sm_90 -Xptxas -suppress-stack-size-warning
#include "control.cu"
