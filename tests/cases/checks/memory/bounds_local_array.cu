// Each thread tallies scores by tens in ten local counters; a score of 100 needs an eleventh.
// expect: out-of-bounds
constexpr int kStudents = 32, kExams = 6;

__global__ void commonBand(const int* scores, int exams, int* band) {
  int tally[10] = {};
  for (int e = 0; e < exams; ++e) {
    ++tally[scores[threadIdx.x * exams + e] / 10];  // fault
  }
  int best = 0;
  for (int b = 1; b < 10; ++b) best = tally[b] > tally[best] ? b : best;
  band[threadIdx.x] = best;
}

int main() {
  int host[kStudents * kExams];
  for (int i = 0; i < kStudents * kExams; ++i) host[i] = i * 7 % 101;
  int *scores, *band;
  cudaMalloc(&scores, sizeof host);
  cudaMalloc(&band, kStudents * sizeof(int));
  cudaMemcpy(scores, host, sizeof host, cudaMemcpyHostToDevice);
  commonBand<<<1, kStudents>>>(scores, kExams, band);
  cudaDeviceSynchronize();
  cudaFree(scores);
  cudaFree(band);
  return 0;
}
