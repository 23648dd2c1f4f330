#pragma once

__device__ inline int power(int value) { return value * value; }
