// A transformer block forward and backward: layer norm, causal attention and GELU, with half and bfloat16 weights.
// The gradient is held against a finite difference of the host's forward pass.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "../common/case.h"

constexpr int kSide = 32, kSize = kSide * kSide;  // tokens and channels alike; a block is one row
constexpr float kScale = 0.25f, kEpsilon = 1e-5f;
using Matrix = std::vector<double>;

__device__ int cell() { return blockIdx.x * kSide + threadIdx.x; }

template <bool Max = false>
__device__ float acrossRow(float value) {
  for (int offset = 16; offset > 0; offset /= 2) {
    const float other = __shfl_xor_sync(kFullWarp, value, offset);
    value = Max ? fmaxf(value, other) : value + other;
  }
  return value;
}

template <bool TransposeA, bool TransposeB, class B>
__global__ void product(const float* a, const B* b, float* c, bool accumulate = false) {
  const int i = blockIdx.x, j = threadIdx.x;
  float sum = accumulate ? c[cell()] : 0;
  for (int k = 0; k < kSide; ++k)
    sum += a[TransposeA ? k * kSide + i : i * kSide + k] * float(b[TransposeB ? j * kSide + k : k * kSide + j]);
  c[cell()] = sum;
}

__global__ void layerNorm(const float* x, float* normal, float* inverseDeviation) {
  const float centred = x[cell()] - acrossRow(x[cell()]) / kSide;
  const float inverse = rsqrtf(acrossRow(centred * centred) / kSide + kEpsilon);
  normal[cell()] = centred * inverse;
  if (threadIdx.x == 0) inverseDeviation[blockIdx.x] = inverse;
}

__global__ void layerNormBackward(const float* normal, const float* inverseDeviation, float* gradient) {
  const float g = gradient[cell()], n = normal[cell()];
  gradient[cell()] = (g - acrossRow(g) / kSide - n * acrossRow(g * n) / kSide) * inverseDeviation[blockIdx.x];
}

__global__ void causalSoftmax(float* scores) {
  const float score = threadIdx.x <= blockIdx.x ? scores[cell()] * kScale : -INFINITY;
  const float weight = __expf(score - acrossRow<true>(score));
  scores[cell()] = weight / acrossRow(weight);
}

__global__ void softmaxBackward(const float* p, float* gradient) {
  gradient[cell()] = kScale * p[cell()] * (gradient[cell()] - acrossRow(p[cell()] * gradient[cell()]));
}

// The loss is half the sum of the squares of GELU(h).
__global__ void geluAndLoss(const float* h, float* gradient, float* rowLosses) {
  const float x = h[cell()], t = tanhf(0.7978845608f * (x + 0.044715f * x * x * x)), y = 0.5f * x * (1 + t);
  gradient[cell()] = y * (0.5f * (1 + t) + 0.5f * x * (1 - t * t) * 0.7978845608f * (1 + 3 * 0.044715f * x * x));
  const float rowLoss = acrossRow(y * y / 2);
  if (threadIdx.x == 0) rowLosses[blockIdx.x] = rowLoss;
}

Matrix times(const Matrix& a, const Matrix& b, bool transposeB = false) {
  Matrix c(kSize);
  for (int i = 0; i < kSize; ++i)
    for (int k = 0; k < kSide; ++k)
      c[i] += a[i / kSide * kSide + k] * b[transposeB ? i % kSide * kSide + k : k * kSide + i % kSide];
  return c;
}

double lossOnHost(Matrix x, const Matrix& query, const Matrix& value) {
  for (double* row = x.data(); row < x.data() + kSize; row += kSide) {
    double mean = 0, variance = 0;
    for (int j = 0; j < kSide; ++j) mean += row[j] / kSide;
    for (int j = 0; j < kSide; ++j) variance += (row[j] - mean) * (row[j] - mean) / kSide;
    for (int j = 0; j < kSide; ++j) row[j] = (row[j] - mean) / std::sqrt(variance + kEpsilon);
  }
  Matrix p = times(times(x, query), x, true);
  for (int i = 0; i < kSide; ++i) {
    double sum = 0;
    for (int j = 0; j < kSide; ++j) sum += p[i * kSide + j] = j <= i ? std::exp(p[i * kSide + j] * kScale) : 0;
    for (int j = 0; j < kSide; ++j) p[i * kSide + j] /= sum;
  }
  double loss = 0;
  for (double h : times(p, times(x, value)))
    loss += std::pow(0.5 * h * (1 + std::tanh(0.7978845608 * (h + 0.044715 * h * h * h))), 2) / 2;
  return loss;
}

int main() {
  Random random(11);
  const auto x = random.floats(kSize, -2, 3), realQuery = random.floats(kSize, -0.3f, 0.3f),
             realValue = random.floats(kSize, -0.4f, 0.4f);
  const std::vector<half> query(realQuery.begin(), realQuery.end());
  const std::vector<nv_bfloat16> value(realValue.begin(), realValue.end());
  DeviceArray<half> wq(query);
  DeviceArray<nv_bfloat16> wv(value);
  DeviceArray<float> input(x), n(kSize), inverse(kSide), q(kSize), v(kSize), p(kSize), h(kSize), losses(kSide);
  DeviceArray<float> dh(kSize), dp(kSize), dv(kSize), dq(kSize), dx(kSize), dwq(kSize), dwv(kSize);

  layerNorm<<<kSide, kSide>>>(input, n, inverse);
  product<false, false><<<kSide, kSide>>>(n, wq.get(), q);
  product<false, false><<<kSide, kSide>>>(n, wv.get(), v);
  product<false, true><<<kSide, kSide>>>(q, n.get(), p);
  causalSoftmax<<<kSide, kSide>>>(p);
  product<false, false><<<kSide, kSide>>>(p, v.get(), h);
  geluAndLoss<<<kSide, kSide>>>(h, dh, losses);

  product<false, true><<<kSide, kSide>>>(dh, v.get(), dp);
  product<true, false><<<kSide, kSide>>>(p, dh.get(), dv);
  softmaxBackward<<<kSide, kSide>>>(p, dp);
  product<false, false><<<kSide, kSide>>>(dp, n.get(), dq);
  product<true, false><<<kSide, kSide>>>(n, dq.get(), dwq);
  product<true, false><<<kSide, kSide>>>(n, dv.get(), dwv);
  product<true, false><<<kSide, kSide>>>(dp, q.get(), dx);
  product<false, true><<<kSide, kSide>>>(dq, wq.get(), dx, true);
  product<false, true><<<kSide, kSide>>>(dv, wv.get(), dx, true);
  layerNormBackward<<<kSide, kSide>>>(n, inverse, dx);
  finishKernels();

  Matrix inputs[3] = {Matrix(x.begin(), x.end())};
  for (int i = 0; i < kSize; ++i) inputs[1].push_back(float(query[i])), inputs[2].push_back(float(value[i]));
  const auto hostLoss = [&] { return lossOnHost(inputs[0], inputs[1], inputs[2]); };
  std::vector<double> loss(1);
  for (float rowLoss : losses.host()) loss[0] += rowLoss;
  reportNear("loss", loss, {hostLoss()}, 1e-5);
  const std::vector<float> gradients[] = {dx.host(), dwq.host(), dwv.host()};
  const char* labels[] = {"gradient.input", "gradient.query", "gradient.value"};
  for (int which = 0; which < 3; ++which) {
    std::vector<float> got;
    Matrix want;
    for (int i = 0; i < kSize; i += 13) {
      inputs[which][i] += 1e-5;
      const double above = hostLoss();
      inputs[which][i] -= 2e-5;
      want.push_back((above - hostLoss()) / 2e-5);
      inputs[which][i] += 1e-5;
      got.push_back(gradients[which][i]);
    }
    reportNear(labels[which], got, want, 2e-4);
  }
  return exitStatus();
}
