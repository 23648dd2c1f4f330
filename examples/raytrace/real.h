// Floats and vectors whose every operation is rounded by itself. A compiler may otherwise fuse a multiply with an add,
// and the host's and the device's need not choose alike.
#pragma once

#ifdef __CUDACC__
#define SHARED_CODE __device__ inline
#define ROUNDED(on_device, on_host) on_device
#else
#include <cmath>
#define SHARED_CODE inline
#define ROUNDED(on_device, on_host) on_host
#endif

struct Real {
  Real() = default;
  SHARED_CODE Real(float value) : value(value) {}
  float value;
};

SHARED_CODE Real operator+(Real a, Real b) { return ROUNDED(__fadd_rn(a.value, b.value), a.value + b.value); }
SHARED_CODE Real operator-(Real a, Real b) { return ROUNDED(__fsub_rn(a.value, b.value), a.value - b.value); }
SHARED_CODE Real operator*(Real a, Real b) { return ROUNDED(__fmul_rn(a.value, b.value), a.value * b.value); }
SHARED_CODE Real operator/(Real a, Real b) { return ROUNDED(__fdiv_rn(a.value, b.value), a.value / b.value); }
SHARED_CODE Real root(Real a) { return ROUNDED(__fsqrt_rn(a.value), std::sqrt(a.value)); }
SHARED_CODE bool operator<(Real a, Real b) { return a.value < b.value; }
SHARED_CODE Real saturated(Real a) { return a < 0.0F ? 0.0F : a < 1.0F ? a : 1.0F; }

struct Vector {
  Real x, y, z;
};

SHARED_CODE Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
SHARED_CODE Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
SHARED_CODE Vector operator*(Vector a, Vector b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
SHARED_CODE Vector operator*(Vector a, Real b) { return {a.x * b, a.y * b, a.z * b}; }
SHARED_CODE Real dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
SHARED_CODE Vector unit(Vector a) { return a * (1.0F / root(dot(a, a))); }
SHARED_CODE Vector mix(Vector a, Vector b, Real share) { return a + (b - a) * share; }
