// Correct: a host function doubles pinned values between the copy that brings them and the one that takes them.
// expect: none
#include "../../common/buffer.h"

int main() {
  int* pinned;
  cudaMallocHost(&pinned, 64 * sizeof(int));
  Buffer<int> values(64, 0, 1);
  Stream stream;
  cudaMemcpyAsync(pinned, values, values.bytes(), cudaMemcpyDefault, stream);
  cudaLaunchHostFunc(stream, [](void* data) { for (int i = 0; i < 64; ++i) static_cast<int*>(data)[i] *= 2; }, pinned);
  cudaMemcpyAsync(values, pinned, values.bytes(), cudaMemcpyDefault, stream);
  return values.differs_from([](int i) { return 2 * i; });
}
