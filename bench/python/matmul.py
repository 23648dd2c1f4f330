"""Times one tiled matrix product, written in Numba, under `twinwarp run` and on Numba's simulator.

Start it with a Python that has numba-cuda. It fails if a result is wrong, or if twinwarp is not fast enough.
"""

import argparse
import importlib
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

# By name, so that checking this file's types needs neither.
cuda = importlib.import_module("numba.cuda")
np = importlib.import_module("numpy")

TILE = 16
LEAST_RATIO = 1000


def matmul(a: Any, b: Any, c: Any) -> None:
    tile_a = cuda.shared.array((TILE, TILE), np.float32)
    tile_b = cuda.shared.array((TILE, TILE), np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)
    total = np.float32(0)
    for start in range(0, a.shape[1], TILE):
        tile_a[y, x] = a[row, start + x]
        tile_b[y, x] = b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[y, k] * tile_b[k, x]
        cuda.syncthreads()
    c[row, column] = total


def time_launches(size: int, launches: int) -> list[float]:
    """The seconds that each launch takes with its wait, on whatever `numba.cuda` is in this process."""
    # Small whole numbers, so that the product is exact in any order.
    a, b = np.random.default_rng(1).integers(-8, 9, (2, size, size)).astype(np.float32)
    inputs = cuda.to_device(a), cuda.to_device(b)
    kernel = cuda.jit(matmul)[(size // TILE, size // TILE), (TILE, TILE)]
    seconds = []
    for _ in range(launches):
        c = cuda.to_device(np.full_like(a, np.nan))
        start = time.perf_counter()
        kernel(*inputs, c)
        cuda.synchronize()
        seconds.append(time.perf_counter() - start)
        np.testing.assert_array_equal(c.copy_to_host(), a @ b)
    return seconds


def time_in_child(launcher: list[str], size: int, launches: int, **variables: str) -> list[float]:
    command = [*launcher, sys.executable, __file__, f"--size={size}", f"--launches={launches}"]
    environment = os.environ | {"NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0"} | variables
    child = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return [float(word) for word in child.stdout.split()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=64, help=f"rows and columns, a multiple of {TILE}")
    parser.add_argument("--twinwarp", default=str(Path(__file__).resolve().parents[2] / "build/bin/twinwarp"))
    parser.add_argument("--launches", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.size <= 0 or options.size % TILE:
        parser.error(f"--size must be a positive multiple of {TILE}")
    if options.launches:
        print(*time_launches(options.size, options.launches))
        return 0

    launcher = [options.twinwarp, "run", "--backend", "sim", "--"]
    first, *later = time_in_child(launcher, options.size, 101, NUMBA_ENABLE_CUDASIM="0")
    ours = sorted(later)[len(later) // 2]
    theirs = min(time_in_child([], options.size, 2, NUMBA_ENABLE_CUDASIM="1"))
    print(f"Numba's simulator  {theirs * 1e3:10.2f} ms, the faster of 2 launches")
    print(f"twinwarp           {ours * 1e3:10.2f} ms, the median of {len(later)}")
    print(f"its first launch   {first * 1e3:10.2f} ms, which compiles")
    print(f"ratio              {theirs / ours:10.0f}")
    return 0 if theirs / ours >= LEAST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
