// Preconditioned conjugate gradients on a sparse matrix in double: many small launches, and scalars kept on the device.
#include <map>

#include "../common/case.h"

constexpr int kRows = 500, kThreads = 128, kLanesPerRow = 4, kBlocks = ceilDiv(kRows, kThreads), kIterations = 45;

struct Csr {
  const int *starts, *columns;
  const double* values;
};

// A few lanes share each row.
__global__ void multiply(Csr a, const double* __restrict__ x, double* __restrict__ y) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x, row = t / kLanesPerRow, lane = t % kLanesPerRow;
  const unsigned mask = __ballot_sync(kFullWarp, row < kRows);
  if (row >= kRows) return;
  double sum = 0;
  for (int i = a.starts[row] + lane; i < a.starts[row + 1]; i += kLanesPerRow) sum += a.values[i] * __ldg(&x[a.columns[i]]);
  for (int offset = kLanesPerRow / 2; offset > 0; offset /= 2) sum += __shfl_down_sync(mask, sum, offset, kLanesPerRow);
  if (lane == 0) y[row] = sum;
}

__device__ unsigned finishedBlocks;
__device__ volatile double partialSums[kBlocks];

// The last block to finish adds up the partial sums, in a fixed order.
__global__ void dot(const double* a, const double* b, double* result) {
  __shared__ double sums[kThreads];
  const int i = blockIdx.x * kThreads + threadIdx.x;
  sums[threadIdx.x] = i < kRows ? a[i] * b[i] : 0;
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x != 0) return;
  partialSums[blockIdx.x] = sums[0];
  __threadfence();
  if (atomicInc(&finishedBlocks, kBlocks - 1) != kBlocks - 1) return;
  __threadfence();
  double total = 0;
  for (int block = 0; block < kBlocks; ++block) total += partialSums[block];
  *result = total;
}

__global__ void advance(double* x, double* r, double* z, const double* p, const double* ap, const double* diagonal,
                        const double* rz, const double* pap) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= kRows) return;
  const double alpha = *rz / *pap;
  x[i] += alpha * p[i];
  r[i] -= alpha * ap[i];
  z[i] = r[i] / diagonal[i];
}

__global__ void turn(double* p, const double* z, const double* newRz, const double* oldRz) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < kRows) p[i] = z[i] + *newRz / *oldRz * p[i];
}

int main() {
  // The Laplacian of a random graph with a few hubs, made definite. Every entry is a small whole number.
  Random random(13);
  std::vector<std::map<int, double>> rows(kRows);
  for (int i = 0; i < kRows; ++i) {
    rows[i][i] += 1;
    for (int edge = 0; edge < (i % 97 == 0 ? 60 : 2); ++edge) {
      const int j = random.below(kRows), weight = 1 + random.below(4);
      rows[i][i] += weight, rows[j][j] += weight, rows[i][j] -= weight, rows[j][i] -= weight;
    }
  }
  const auto solution = random.integers<double>(kRows, -50, 50);
  std::vector<int> starts{0}, columns;
  std::vector<double> values, diagonal, b(kRows), scaled;
  for (int i = 0; i < kRows; ++i) {
    for (const auto& [j, value] : rows[i]) columns.push_back(j), values.push_back(value), b[i] += value * solution[j];
    starts.push_back(columns.size());
    diagonal.push_back(rows[i][i]);
    scaled.push_back(b[i] / diagonal[i]);
  }

  DeviceArray<int> dStarts(starts), dColumns(columns);
  DeviceArray<double> dValues(values), dDiagonal(diagonal), x(solution), r(b), z(scaled), p(scaled), ap(kRows);
  DeviceArray<double> rz(kIterations + 1), pap(1);
  const Csr a{dStarts, dColumns, dValues};
  constexpr int kRowBlocks = ceilDiv(kRows * kLanesPerRow, kThreads);
  multiply<<<kRowBlocks, kThreads>>>(a, x, ap);
  reportEqual("product", ap.host(), b);

  x.fillBytes(0);
  dot<<<kBlocks, kThreads>>>(r, z, rz);
  for (int k = 0; k < kIterations; ++k) {
    multiply<<<kRowBlocks, kThreads>>>(a, p, ap);
    dot<<<kBlocks, kThreads>>>(p, ap, pap);
    advance<<<kBlocks, kThreads>>>(x, r, z, p, ap, dDiagonal, rz + k, pap);
    dot<<<kBlocks, kThreads>>>(r, z, rz + k + 1);
    turn<<<kBlocks, kThreads>>>(p, z, rz + k + 1, rz + k);
  }
  finishKernels();
  const auto history = rz.host();
  for (int k : {0, 5, 10}) printClose("residual" + std::to_string(k), history[k]);
  printBits("residuals", history);
  reportNear("solution", x.host(), solution, 1e-8);
  return exitStatus();
}
