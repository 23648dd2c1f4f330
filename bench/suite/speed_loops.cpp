// The suite's problems as plain loops on one core, for those that have an obvious one. Build it with -O3 -march=native.
#include "problems.h"

namespace speed {
namespace {

float normal_cdf(float d) {
  const float k = 1 / (1 + 0.2316419F * std::fabs(d));
  const float poly =
      k * (0.31938153F + k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
  const float tail = 0.39894228F * std::exp(-0.5F * d * d) * poly;
  return d > 0 ? 1 - tail : tail;
}

void saxpy(const float* __restrict x, float* __restrict y, int n, float a) {
  for (int i = 0; i < n; ++i) y[i] += a * x[i];
}

void stencil(const float* __restrict in, float* __restrict out, int w, int h) {
  std::copy_n(in, w, out);
  std::copy_n(in + (h - 1) * w, w, out + (h - 1) * w);
  for (int row = w; row < (h - 1) * w; row += w) {
    out[row] = in[row];
    for (int i = row + 1; i < row + w - 1; ++i) out[i] = 0.2F * (in[i] + in[i - 1] + in[i + 1] + in[i - w] + in[i + w]);
    out[row + w - 1] = in[row + w - 1];
  }
}

// In the order that lets the compiler vectorise it.
void matmul(const float* __restrict a, const float* __restrict b, float* __restrict c, int n) {
  std::fill_n(c, n * n, 0.0F);
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < n; ++k) {
      for (int j = 0; j < n; ++j) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  }
}

void reduce(const float* in, float* out, int n) {
  for (int start = 0; start < n; start += 256) {
    float sum = 0;
    for (int i = start; i < std::min(n, start + 256); ++i) sum += in[i];
    out[start / 256] = sum;
  }
}

void scan(const int* in, int* out, int n) {
  for (int start = 0; start < n; start += 256) {
    int sum = 0;
    for (int i = start; i < std::min(n, start + 256); ++i) out[i] = sum += in[i];
  }
}

void transpose(const float* __restrict in, float* __restrict out, int w, int h) {
  for (int top = 0; top < h; top += 32) {
    for (int x = 0; x < w; ++x) {
      for (int y = top; y < top + 32; ++y) out[x * h + y] = in[y * w + x];
    }
  }
}

void histogram(const unsigned char* __restrict in, unsigned* __restrict bins, int n) {
  for (int i = 0; i < n; ++i) ++bins[in[i]];
}

void blackscholes(const float* spot, const float* strike, const float* years, float* call, float* put, int n,
                  float rate, float vol) {
  for (int i = 0; i < n; ++i) {
    const float s = spot[i], x = strike[i], t = years[i], spread = vol * std::sqrt(t);
    const float d1 = (std::log(s / x) + (rate + 0.5F * vol * vol) * t) / spread;
    const float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread), discounted = x * std::exp(-rate * t);
    call[i] = s * n1 - discounted * n2;
    put[i] = discounted * (1 - n2) - s * (1 - n1);
  }
}

void mandelbrot(int* out, int w, int h, int limit, float spacing) {
  for (int pixel = 0; pixel < w * h; ++pixel) {
    const int column = pixel % w, row = pixel / w;
    const float cx = -2 + column * spacing, cy = -1.25F + row * spacing;
    int i = 0;
    for (float x = 0, y = 0; i < limit && x * x + y * y <= 4; ++i) {
      const float next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
    }
    out[pixel] = i;
  }
}

void nbody(const float* body, float* accel, int n, float softening) {
  for (const float* me = body; me < body + 4 * n; me += 4, accel += 4) {
    float sum[4] = {};
    for (const float* other = body; other < body + 4 * n; other += 4) {
      const float dx = other[0] - me[0], dy = other[1] - me[1], dz = other[2] - me[2];
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
      const float pull = other[3] * inverse * inverse * inverse;
      sum[0] += dx * pull, sum[1] += dy * pull, sum[2] += dz * pull;
    }
    std::copy_n(sum, 4, accel);
  }
}

class LoopDevice {
 public:
  LoopDevice(const char* name, const Problem& problem) : name_(name), problem_(problem) {
    for (const Buffer& buffer : problem.buffers) memory_.emplace_back(buffer.bytes);
  }

  void upload(size_t i, const void* data) { std::memcpy(memory_[i].data(), data, memory_[i].size()); }
  void download(size_t i, void* data) { std::memcpy(data, memory_[i].data(), memory_[i].size()); }
  void fill(size_t i, int byte) { std::memset(memory_[i].data(), byte, memory_[i].size()); }
  void finish() {}
  void build() {}

  void launch() {
    const auto& n = problem_.ints;
    const auto& f = problem_.floats;
    if (name_ == "saxpy") saxpy(at(0), at(1), n[0], f[0]);
    if (name_ == "stencil") stencil(at(0), at(1), n[0], n[1]);
    if (name_ == "matmul") matmul(at(0), at(1), at(2), n[0]);
    if (name_ == "reduce") reduce(at(0), at(1), n[0]);
    if (name_ == "scan") scan(at<int>(0), at<int>(1), n[0]);
    if (name_ == "transpose") transpose(at(0), at(1), n[0], n[1]);
    if (name_ == "histogram") histogram(at<unsigned char>(0), at<unsigned>(1), n[0]);
    if (name_ == "blackscholes") blackscholes(at(0), at(1), at(2), at(3), at(4), n[0], f[0], f[1]);
    if (name_ == "mandelbrot") mandelbrot(at<int>(0), n[0], n[1], n[2], f[0]);
    if (name_ == "nbody") nbody(at(0), at(1), n[0], f[0]);
  }

 private:
  template <class T = float>
  T* at(size_t i) {
    return reinterpret_cast<T*>(memory_[i].data());
  }

  std::string name_;
  const Problem& problem_;
  std::vector<std::vector<unsigned char>> memory_;
};

}  // namespace
}  // namespace speed

int main(int argc, char** argv) { return speed::run<speed::LoopDevice>(argc, argv, speed::kCases); }
