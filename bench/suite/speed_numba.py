"""The suite's kernels at their small sizes on Numba's simulator. It times one launch of each, and checks no result."""

import importlib
import math
import os
import sys
import time
from typing import Any

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
# By name, so that checking this file's types needs neither.
cuda = importlib.import_module("numba.cuda")
np = importlib.import_module("numpy")


def saxpy(x: Any, y: Any, n: int, a: float) -> None:
    i = cuda.grid(1)
    if i < n:
        y[i] = a * x[i] + y[i]


def stencil(grid: Any, out: Any, w: int) -> None:
    x, y = cuda.grid(2)
    i = y * w + x
    if 0 < x < w - 1 and 0 < y < w - 1:
        out[i] = 0.2 * (grid[i] + grid[i - 1] + grid[i + 1] + grid[i - w] + grid[i + w])
    elif x < w and y < w:
        out[i] = grid[i]


def matmul(a: Any, b: Any, c: Any, n: int) -> None:
    ta = cuda.shared.array((16, 16), np.float32)
    tb = cuda.shared.array((16, 16), np.float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)
    total = 0.0
    for t in range(0, n, 16):
        ta[ty, tx] = a[row * n + t + tx]
        tb[ty, tx] = b[(t + ty) * n + col]
        cuda.syncthreads()
        for k in range(16):
            total += ta[ty, k] * tb[k, tx]
        cuda.syncthreads()
    c[row * n + col] = total


def reduce(values: Any, out: Any, n: int) -> None:
    part = cuda.shared.array(256, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    part[t] = values[i] if i < n else 0
    for level in range(7, -1, -1):
        cuda.syncthreads()
        if t < 1 << level:
            part[t] += part[t + (1 << level)]
    if t == 0:
        out[cuda.blockIdx.x] = part[0]


def scan(values: Any, out: Any, n: int) -> None:
    part = cuda.shared.array(256, np.int32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    part[t] = values[i] if i < n else 0
    for level in range(8):
        cuda.syncthreads()
        left = part[t - (1 << level)] if t >= 1 << level else 0
        cuda.syncthreads()
        part[t] += left
    if i < n:
        out[i] = part[t]


def transpose(values: Any, out: Any, w: int, h: int) -> None:
    tile = cuda.shared.array((32, 33), np.float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    x0, y0 = cuda.blockIdx.x * 32, cuda.blockIdx.y * 32
    for j in range(ty, 32, 8):
        tile[j, tx] = values[(y0 + j) * w + x0 + tx]
    cuda.syncthreads()
    for j in range(ty, 32, 8):
        out[(x0 + j) * h + y0 + tx] = tile[tx, j]


def histogram(values: Any, bins: Any, n: int) -> None:
    counts = cuda.shared.array(256, np.int32)
    t = cuda.threadIdx.x
    counts[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        cuda.atomic.add(counts, values[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(bins, t, counts[t])


def normal_cdf(d: float) -> float:
    k = 1 / (1 + 0.2316419 * abs(d))
    poly = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    tail = 0.39894228 * math.exp(-0.5 * d * d) * poly
    return 1 - tail if d > 0 else tail


def blackscholes(spot: Any, strike: Any, years: Any, call: Any, put: Any, n: int, rate: float, vol: float) -> None:
    i = cuda.grid(1)
    if i < n:
        s, x, t = spot[i], strike[i], years[i]
        spread = vol * math.sqrt(t)
        d1 = (math.log(s / x) + (rate + 0.5 * vol * vol) * t) / spread
        n1, n2, discounted = normal_cdf(d1), normal_cdf(d1 - spread), x * math.exp(-rate * t)
        call[i] = s * n1 - discounted * n2
        put[i] = discounted * (1 - n2) - s * (1 - n1)


def mandelbrot(out: Any, w: int, limit: int) -> None:
    px, py = cuda.grid(2)
    cx, cy, x, y, i = -2 + px * 2.5 / w, -1.25 + py * 2.5 / w, 0.0, 0.0, 0
    while i < limit and x * x + y * y <= 4:
        x, y, i = x * x - y * y + cx, 2 * x * y + cy, i + 1
    out[py * w + px] = i


def nbody(body: Any, accel: Any, n: int, softening: float) -> None:
    tile = cuda.shared.array((256, 4), np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    x, y, z, ax, ay, az = body[i, 0], body[i, 1], body[i, 2], 0.0, 0.0, 0.0
    for base in range(0, n, 256):
        for k in range(4):
            tile[t, k] = body[base + t, k]
        cuda.syncthreads()
        for j in range(256):
            dx, dy, dz = tile[j, 0] - x, tile[j, 1] - y, tile[j, 2] - z
            pull = tile[j, 3] / math.sqrt(dx * dx + dy * dy + dz * dz + softening) ** 3
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        cuda.syncthreads()
    accel[i, 0], accel[i, 1], accel[i, 2] = ax, ay, az


def main() -> None:
    random = np.random.default_rng(1)

    def floats(*shape: int) -> Any:
        return random.uniform(1, 2, shape).astype(np.float32)

    def ints(count: int) -> Any:
        return random.integers(0, 256, count, np.int32)

    launches: list[tuple[Any, Any, Any, tuple[Any, ...]]] = [
        (saxpy, 512, 256, (floats(1 << 17), floats(1 << 17), (1 << 17) - 37, 1.5)),
        (stencil, (8, 32), (32, 8), (floats(250 * 250), floats(250 * 250), 250)),
        (matmul, (4, 4), (16, 16), (floats(4096), floats(4096), floats(4096), 64)),
        (reduce, 64, 256, (floats(1 << 14), floats(64), (1 << 14) - 37)),
        (scan, 32, 256, (ints(1 << 13), ints(1 << 13), (1 << 13) - 37)),
        (transpose, (9, 7), (32, 8), (floats(288 * 224), floats(288 * 224), 288, 224)),
        (histogram, 16, 256, (ints(1 << 16), ints(256), (1 << 16) - 37)),
        (blackscholes, 64, 256, (*(floats(1 << 14) for _ in range(5)), (1 << 14) - 37, 0.02, 0.3)),
        (mandelbrot, (4, 4), (16, 16), (ints(64 * 64), 64, 256)),
        (nbody, 2, 256, (floats(512, 4), floats(512, 4), 512, 0.01)),
    ]
    for kernel, grid, block, arguments in launches:
        if kernel.__name__ in sys.argv[1:]:
            start = time.perf_counter()
            cuda.jit(kernel)[grid, block](*arguments)
            print(f"{kernel.__name__} best_ms={(time.perf_counter() - start) * 1e3:.1f}")


if __name__ == "__main__":
    main()
