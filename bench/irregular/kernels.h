// Each kernel once, in what CUDA and OpenCL have in common. The file that includes this defines the words in capitals.
// SUM and MOST combine a value over 32 threads: by shuffles in CUDA, and through local memory in OpenCL.

// clang-format off
KERNEL(spmv, (GLOBAL const int* starts, GLOBAL const int* columns, GLOBAL const float* values, GLOBAL const float* x,
              GLOBAL float* y, int n) {
  int row = INDEX;
  if (row >= n) return;
  float sum = 0.0f;
  for (int j = starts[row]; j < starts[row + 1]; ++j) sum += values[j] * x[columns[j]];
  y[row] = sum;
})

KERNEL(gather, (GLOBAL const int* from, GLOBAL const int* in, GLOBAL int* out, int n) {
  int i = INDEX;
  if (i < n) out[i] = in[from[i]];
})

KERNEL(scatter, (GLOBAL const int* to, GLOBAL int* sums, int n) {
  int i = INDEX;
  if (i < n) ADD(&sums[to[i]], i & 7);
})

KERNEL(count, (GLOBAL const int* in, GLOBAL int* total, int n) {
  int i = INDEX;
  if (i < n && in[i] % 3 == 0) ADD(total, in[i] & 15);
})

KERNEL(search, (GLOBAL const int* sorted, GLOBAL const int* keys, GLOBAL int* out, int n, int size) {
  int i = INDEX;
  if (i >= n) return;
  int key = keys[i], low = 0, high = size;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1; else high = middle;
  }
  out[i] = low;
})

KERNEL(bfs, (GLOBAL const int* starts, GLOBAL const int* edges, GLOBAL int* level, int n) {
  int node = INDEX;
  if (node >= n || level[node] != 1) return;
  for (int j = starts[node]; j < starts[node + 1]; ++j) {
    if (level[edges[j]] == 0) level[edges[j]] = 2;
  }
})

KERNEL(probe, (GLOBAL const int* table, GLOBAL const int* keys, GLOBAL int* out, int n, int size) {
  int i = INDEX;
  if (i >= n) return;
  int key = keys[i];
  unsigned slot = key * 2654435761u % size;
  while (table[slot] != key && table[slot] != -1) slot = (slot + 1) % size;
  out[i] = table[slot] == key ? slot : -1;
})

KERNEL(bitonic, (GLOBAL const int* in, GLOBAL int* out) {
  SHARED int keys[256];
  int t = THREAD;
  keys[t] = in[INDEX];
  BARRIER;
  for (int k = 2; k <= THREADS; k *= 2) {
    for (int j = k / 2; j > 0; j /= 2) {
      int other = t ^ j;
      if (other > t) {
        int a = keys[t], b = keys[other];
        if ((a > b) == ((t & k) == 0)) { keys[t] = b; keys[other] = a; }
      }
      BARRIER;
    }
  }
  out[INDEX] = keys[t];
})

KERNEL(convolve, (GLOBAL const float* in, GLOBAL float* out, int w, int h) {
  int x = INDEX, y = ROW;
  if (x >= w || y >= h) return;
  float sum = 0.0f;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) sum += in[min(max(y + dy, 0), h - 1) * w + min(max(x + dx, 0), w - 1)];
  }
  out[y * w + x] = sum;
})

KERNEL(softmax, (GLOBAL const float* in, GLOBAL float* out, int w) {
  SCRATCH;
  int first = INDEX / 32 * w, lane = THREAD % 32;
  float most = -1e30f, sum = 0.0f;
  for (int j = lane; j < w; j += 32) most = fmax(most, in[first + j]);
  MOST(most);
  for (int j = lane; j < w; j += 32) sum += exp(in[first + j] - most);
  SUM(sum);
  for (int j = lane; j < w; j += 32) out[first + j] = exp(in[first + j] - most) / sum;
})

KERNEL(particles, (GLOBAL float* all, int n) {
  int i = INDEX;
  if (i >= n) return;
  for (int axis = 0; axis < 3; ++axis) all[7 * i + axis] += all[7 * i + 3 + axis] * all[7 * i + 6];
})

KERNEL(tally, (GLOBAL const int* in, GLOBAL int* out, int n) {
  int i = INDEX;
  if (i >= n) return;
  int counts[16];
  for (int j = 0; j < 16; ++j) counts[j] = 0;
  for (int j = 0; j < 16; ++j) ++counts[in[j * n + i] & 15];
  out[i] = counts[i & 15];
})

KERNEL(newton, (GLOBAL const double* in, GLOBAL double* out, int n) {
  int i = INDEX;
  if (i >= n) return;
  double a = in[i], x = a;
  while (fabs(x * x - a) > 1e-12 * a) x = 0.5 * (x + a / x);
  out[i] = log(x);
})

KERNEL(grey, (GLOBAL const unsigned char* rgb, GLOBAL const unsigned char* curve, GLOBAL unsigned char* out, int n) {
  int i = INDEX;
  if (i < n) out[i] = curve[(77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8];
})

KERNEL(permute, (GLOBAL const int* in, GLOBAL int* out, int a, int b, int c) {
  long i = INDEX;
  if (i < a * b * c) out[i] = in[(i / c % b * a + i / c / b) * c + i % c];
})
// clang-format on
