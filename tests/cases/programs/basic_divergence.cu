// Divergent control flow: data-dependent loops, early returns, a switch interpreter, local arrays and real calls.
#include "../common/case.h"

constexpr int kThreads = 1500, kProgramLength = 48, kWidth = 75, kHeight = 50;

__host__ __device__ __noinline__ int collatzSteps(unsigned long long n) {
  int steps = 0;
  for (; n != 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

__global__ void collatz(int* steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= kThreads) return;
  if (i % 5 == 3) return;
  steps[i] = collatzSteps(i * 7919ull + 1);
}

// Fixed point with 24 fraction bits, so that the counts are exact.
__host__ __device__ short escapeTime(int x, int y) {
  constexpr long long kOne = 1 << 24;
  const long long cr = -2 * kOne + 3 * kOne * x / kWidth, ci = -kOne + 2 * kOne * y / kHeight;
  long long re = 0, im = 0;
  for (short step = 0; step < 200; ++step) {
    const long long re2 = re * re >> 24, im2 = im * im >> 24;
    if (re2 + im2 > 4 * kOne) return step;
    im = (re * im >> 23) + ci;
    re = re2 - im2 + cr;
  }
  return -1;
}

__global__ void mandelbrot(short* image) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < kWidth && y < kHeight) image[y * kWidth + x] = escapeTime(x, y);
}

// A stack machine; each thread runs a program of its own, then sorts what is left on its stack.
__host__ __device__ unsigned interpret(const unsigned char* program, unsigned seed) {
  constexpr int kDepth = 16;
  unsigned stack[kDepth];
  int top = 0;
  stack[0] = seed;
  for (int pc = 0; pc < kProgramLength; ++pc) {
    const unsigned operand = program[pc] >> 3;
    switch (program[pc] & 7) {
      case 0:
      case 1:
        if (top + 1 < kDepth) stack[++top] = operand * 2654435761u;
        break;
      case 2:
        if (top == 0) continue;
        --top;
        stack[top] += stack[top + 1];
        break;
      case 3: stack[top] ^= stack[operand % (top + 1)] >> 5; break;
      case 4:
        for (unsigned k = 0; k < operand && stack[top] % 7 != 0; ++k) stack[top] = stack[top] * 33 + k;
        break;
      case 5:
        if (stack[top] & 1) pc += operand % 4;
        break;
      case 6: stack[top] = stack[top] / (operand + 1) + stack[top] % (operand + 2); break;
      default:
        if (operand == 31) return ~stack[top];
    }
  }
  for (int i = 1; i <= top; ++i) {
    const unsigned moving = stack[i];
    int j = i;
    for (; j > 0 && stack[j - 1] > moving; --j) stack[j] = stack[j - 1];
    stack[j] = moving;
  }
  unsigned digest = 0;
  for (int i = 0; i <= top; ++i) digest = digest * 31 + stack[i];
  return digest;
}

__global__ void interpreter(const unsigned char* programs, unsigned* results) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kThreads) results[i] = interpret(programs + i * kProgramLength, i);
}

int main() {
  DeviceArray<int> steps(kThreads);
  steps.fillBytes(0xff);
  collatz<<<ceilDiv(kThreads, 100), 100>>>(steps);
  finishKernels();
  std::vector<int> wantSteps(kThreads);
  for (int i = 0; i < kThreads; ++i) wantSteps[i] = i % 5 == 3 ? -1 : collatzSteps(i * 7919ull + 1);
  reportEqual("collatz", steps.host(), wantSteps);

  DeviceArray<short> image(kWidth * kHeight);
  mandelbrot<<<dim3(ceilDiv(kWidth, 12), ceilDiv(kHeight, 6)), dim3(12, 6)>>>(image);
  finishKernels();
  std::vector<short> wantImage(kWidth * kHeight);
  for (int i = 0; i < kWidth * kHeight; ++i) wantImage[i] = escapeTime(i % kWidth, i / kWidth);
  reportEqual("mandelbrot", image.host(), wantImage);

  const auto programs = Random(5).integers<unsigned char>(kThreads * kProgramLength, 0, 255);
  DeviceArray<unsigned char> dPrograms(programs);
  DeviceArray<unsigned> results(kThreads);
  interpreter<<<ceilDiv(kThreads, 64), 64>>>(dPrograms, results);
  finishKernels();
  std::vector<unsigned> wantResults(kThreads);
  for (int i = 0; i < kThreads; ++i) wantResults[i] = interpret(&programs[i * kProgramLength], i);
  reportEqual("interpreter", results.host(), wantResults);
  return exitStatus();
}
