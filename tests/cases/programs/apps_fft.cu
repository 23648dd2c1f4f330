// Fourier transforms: a 2D FFT in shared memory with complex floats, and an exact polynomial product modulo a prime.
#include <cuComplex.h>

#include <complex>

#include "../common/case.h"

constexpr int kLogSide = 6, kSide = 1 << kLogSide, kLogTerms = 11, kTerms = 1 << kLogTerms;
constexpr unsigned kPrime = 998244353, kGenerator = 3;

// One block transforms one line, in place.
__global__ void transformLines(cuFloatComplex* data, int lineStride, int stride, float sign, float scale) {
  __shared__ cuFloatComplex line[kSide];
  cuFloatComplex* first = data + blockIdx.x * lineStride;
  for (int i = threadIdx.x; i < kSide; i += blockDim.x) line[__brev(i) >> (32 - kLogSide)] = first[i * stride];
  for (int span = 1; span < kSide; span *= 2) {
    __syncthreads();
    const int k = threadIdx.x % span, low = threadIdx.x / span * 2 * span + k;
    cuFloatComplex twiddle;
    sincospif(sign * k / span, &twiddle.y, &twiddle.x);
    const cuFloatComplex even = line[low], odd = cuCmulf(twiddle, line[low + span]);
    line[low] = cuCaddf(even, odd);
    line[low + span] = cuCsubf(even, odd);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kSide; i += blockDim.x) first[i * stride] = {line[i].x * scale, line[i].y * scale};
}

void transform2d(float* data, float sign, float scale) {
  transformLines<<<kSide, kSide / 2>>>(reinterpret_cast<cuFloatComplex*>(data), kSide, 1, sign, scale);
  transformLines<<<kSide, kSide / 2>>>(reinterpret_cast<cuFloatComplex*>(data), 1, kSide, sign, scale);
  finishKernels();
}

void floats(Random& random) {
  const auto image = random.floats(2 * kSide * kSide, -1, 1);
  DeviceArray<float> data(image);
  transform2d(data, -1, 1);
  std::vector<double> want(image.begin(), image.end());
  for (int pass = 0; pass < 2; ++pass) {  // each pass transforms the rows and transposes
    std::vector<double> next(want.size());
    for (int i = 0; i < kSide * kSide; ++i) {
      std::complex<double> sum;
      for (int j = 0; j < kSide; ++j) {
        const double* element = &want[2 * (i % kSide * kSide + j)];
        sum += std::complex(element[0], element[1]) * std::polar(1.0, -2 * M_PI * (i / kSide) * j / kSide);
      }
      next[2 * i] = sum.real(), next[2 * i + 1] = sum.imag();
    }
    want = next;
  }
  reportNear("spectrum", data.host(), want, 1e-4);
  transform2d(data, 1, 1.f / kSide);
  reportNear("round_trip", data.host(), {image.begin(), image.end()}, 1e-5);
}

__host__ __device__ unsigned multiply(unsigned a, unsigned b) { return uint64_t(a) * b % kPrime; }

__host__ __device__ unsigned power(unsigned base, unsigned exponent) {
  unsigned result = 1;
  for (; exponent; exponent /= 2, base = multiply(base, base))
    if (exponent & 1) result = multiply(result, base);
  return result;
}

// One launch for each stage; going forward leaves the terms in bit-reversed order, and going back expects that.
template <bool Forward>
__global__ void butterflies(unsigned* terms, int span, unsigned root) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x, k = t % span, low = t / span * 2 * span + k;
  const unsigned twiddle = power(root, k), a = terms[low],
                 b = Forward ? terms[low + span] : multiply(terms[low + span], twiddle);
  terms[low] = (a + b) % kPrime;
  terms[low + span] = multiply(a + kPrime - b, Forward ? twiddle : 1);
}

__global__ void pointwise(unsigned* a, const unsigned* b, unsigned scale) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  a[i] = multiply(multiply(a[i], b[i]), scale);
}

void polynomials(Random& random) {
  auto a = random.integers<unsigned>(kTerms / 2, 0, kPrime - 1), b = random.integers<unsigned>(kTerms / 2, 0, kPrime - 1);
  std::vector<unsigned> want(kTerms);
  for (size_t i = 0; i < a.size(); ++i)
    for (size_t j = 0; j < b.size(); ++j) want[i + j] = (want[i + j] + multiply(a[i], b[j])) % kPrime;
  a.resize(kTerms), b.resize(kTerms);
  DeviceArray<unsigned> dA(a), dB(b);
  const auto root = [](int span) { return power(kGenerator, (kPrime - 1) / (2 * span)); };
  for (unsigned* terms : {dA.get(), dB.get()})
    for (int span = kTerms / 2; span > 0; span /= 2) butterflies<true><<<kTerms / 256, 128>>>(terms, span, root(span));
  pointwise<<<kTerms / 128, 128>>>(dA, dB, power(kTerms, kPrime - 2));
  for (int span = 1; span < kTerms; span *= 2)
    butterflies<false><<<kTerms / 256, 128>>>(dA, span, power(root(span), kPrime - 2));
  finishKernels();
  reportEqual("polynomial_product", dA.host(), want);
}

int main() {
  Random random(12);
  floats(random);
  polynomials(random);
  return exitStatus();
}
