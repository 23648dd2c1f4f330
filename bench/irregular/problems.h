// Sizes, inputs and host references of the irregular kernels.
#pragma once

#include <numeric>

#include "../suite/harness.h"

namespace speed {

using Ints = std::vector<int>;

template <class T = int>
std::vector<T> below(unsigned limit, size_t n, uint64_t seed) {
  Random random{seed};
  std::vector<T> numbers(n);
  for (T& number : numbers) number = T(random.next() % limit);
  return numbers;
}

// Where each of `n` rows of up to 15 entries starts, and where the last ends.
inline Ints row_starts(int n) {
  Ints starts = below(16, n + 1, 1);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  return starts;
}

inline int size_of(bool small, int bits) { return (1 << (small ? 12 : bits)) - 37; }

template <class... Input>
Problem over(int threads, Ints ints, const Input&... inputs) {
  Problem p;
  p.shape(blocks_for(threads, 256), 1, 256, 1);
  p.ints = std::move(ints);
  (p.input(inputs), ...);
  return p;
}

template <class T>
Problem giving(Problem p, std::vector<T> want, double tolerance = 0, Role role = Role::kOut) {
  p.output(std::move(want), tolerance, role);
  return p;
}

inline Problem make_spmv(bool small) {
  const int n = size_of(small, 18);
  const Ints starts = row_starts(n), columns = below(n, starts[n], 2);
  const auto values = Random{3}.floats(starts[n], -1, 1), x = Random{4}.floats(n, -1, 1);
  std::vector<float> want(n);
  for (int row = 0; row < n; ++row) {
    for (int j = starts[row]; j < starts[row + 1]; ++j) want[row] += values[j] * x[columns[j]];
  }
  return giving(over(n, {n}, starts, columns, values, x), want, 1e-5);
}

inline Problem make_gather(bool small) {
  const int n = size_of(small, 22);
  const Ints in = below(1000, n / 16, 1), from = below(in.size(), n, 2);
  Ints want(n);
  for (int i = 0; i < n; ++i) want[i] = in[from[i]];
  return giving(over(n, {n}, from, in), want);
}

inline Problem make_scatter(bool small) {
  const int n = size_of(small, 20);
  const Ints to = below(n / 4, n, 1);
  Ints want(n / 4);
  for (int i = 0; i < n; ++i) want[to[i]] += i & 7;
  return giving(over(n, {n}, to), want, 0, Role::kZeroed);
}

inline Problem make_count(bool small) {
  const int n = size_of(small, 21);
  const Ints in = below(1000, n, 1);
  Ints want(1);
  for (const int number : in) want[0] += number % 3 == 0 ? number & 15 : 0;
  return giving(over(n, {n}, in), want, 0, Role::kZeroed);
}

inline Problem make_search(bool small) {
  const int n = size_of(small, 19), size = n / 8;
  Ints sorted = below(1 << 30, size, 1), want(n);
  std::sort(sorted.begin(), sorted.end());
  const Ints keys = below(1 << 30, n, 2);
  for (int i = 0; i < n; ++i) want[i] = int(std::lower_bound(sorted.begin(), sorted.end(), keys[i]) - sorted.begin());
  return giving(over(n, {n, size}, sorted, keys), want);
}

inline Problem make_bfs(bool small) {
  const int n = size_of(small, 19);
  const Ints starts = row_starts(n), edges = below(n, starts[n], 2), level = below(4, n, 3);
  Ints want = level;
  for (int node = 0; node < n; ++node) {
    for (int j = starts[node]; level[node] == 1 && j < starts[node + 1]; ++j) {
      if (level[edges[j]] == 0) want[edges[j]] = 2;
    }
  }
  Problem p = over(n, {n}, starts, edges);
  p.in_out(level, want);
  return p;
}

inline Problem make_probe(bool small) {
  const int n = size_of(small, 20), size = n / 4;
  Ints table(size, -1), want(n);
  const auto slot_of = [&](int key) {
    unsigned slot = key * 2654435761U % size;
    while (table[slot] != key && table[slot] != -1) slot = (slot + 1) % size;
    return int(slot);
  };
  const Ints keys = below(1 << 30, n, 1);
  for (int i = 0; i < n; i += 8) table[slot_of(keys[i])] = keys[i];
  for (int i = 0; i < n; ++i) want[i] = table[slot_of(keys[i])] == keys[i] ? slot_of(keys[i]) : -1;
  return giving(over(n, {n, size}, table, keys), want);
}

inline Problem make_bitonic(bool small) {
  const int n = small ? 1 << 12 : 1 << 18;
  const Ints in = below(1 << 30, n, 1);
  Ints want = in;
  for (int i = 0; i < n; i += 256) std::sort(want.begin() + i, want.begin() + i + 256);
  return giving(over(n, {}, in), want);
}

inline Problem make_convolve(bool small) {
  const int w = small ? 70 : 1200, h = w;
  const auto in = Random{1}.floats(w * h, 0, 1);
  std::vector<float> want(w * h);
  for (int i = 0; i < w * h; ++i) {
    for (int k = 0; k < 25; ++k) {
      want[i] += in[std::clamp(i / w + k / 5 - 2, 0, h - 1) * w + std::clamp(i % w + k % 5 - 2, 0, w - 1)];
    }
  }
  Problem p = over(0, {w, h}, in);
  p.shape(blocks_for(w, 16), blocks_for(h, 16), 16, 16);
  return giving(p, want, 1e-5);
}

inline Problem make_softmax(bool small) {
  const int rows = small ? 64 : 1 << 14, w = 100;
  const auto in = Random{1}.floats(rows * w, -3, 3);
  std::vector<float> want(in.size());
  for (int first = 0; first < rows * w; first += w) {
    float sum = 0;
    for (int j = first; j < first + w; ++j) sum += want[j] = std::exp(in[j]);
    for (int j = first; j < first + w; ++j) want[j] /= sum;
  }
  return giving(over(rows * 32, {w}, in), want, 1e-6);
}

inline Problem make_particles(bool small) {
  const int n = size_of(small, 21);
  const auto all = Random{1}.floats(7 * n, -1, 1);
  auto want = all;
  for (int i = 0; i < 7 * n; i += 7) {
    for (int axis = 0; axis < 3; ++axis) want[i + axis] += all[i + 3 + axis] * all[i + 6];
  }
  Problem p = over(n, {n});
  p.in_out(all, want, 1e-6);
  return p;
}

inline Problem make_tally(bool small) {
  const int n = size_of(small, 19);
  const Ints in = below(16, 16 * n, 1);
  Ints want(n);
  for (int i = 0; i < 16 * n; ++i) want[i % n] += in[i] == i % n % 16;
  return giving(over(n, {n}, in), want);
}

inline Problem make_newton(bool small) {
  const int n = size_of(small, 19);
  auto in = below<double>(10000, n, 1), want = in;
  for (int i = 0; i < n; ++i) want[i] = std::log(++in[i]) / 2;
  return giving(over(n, {n}, in), want, 1e-10);
}

inline Problem make_grey(bool small) {
  const int n = 4 * size_of(small, 21);
  const auto rgb = below<unsigned char>(256, 3 * n, 1), curve = below<unsigned char>(256, 256, 2);
  std::vector<unsigned char> want(n);
  for (int i = 0; i < n; ++i) want[i] = curve[(77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8];
  return giving(over(n, {n}, rgb, curve), want);
}

inline Problem make_permute(bool small) {
  const int a = small ? 3 : 301, b = 97, c = 75, n = a * b * c;
  const Ints in = below(1000, n, 1);
  Ints want(n);
  for (int i = 0; i < n; ++i) want[i] = in[(i / c % b * a + i / c / b) * c + i % c];
  return giving(over(n, {a, b, c}, in), want);
}

#define KERNEL(name, ...) {#name, make_##name},
inline const Case kCases[] = {
#include "kernels.h"
};
#undef KERNEL

}  // namespace speed
