"""Sends one kernel to the workers of a Dask cluster, each of which runs it on the backend that it has.

python job.py                     # on two local processes
python job.py tcp://HOST:PORT     # on a cluster whose workers have twinwarp, and need no CUDA compiler
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from distributed import Client, LocalCluster, as_completed

import twinwarp

SOURCE = """
__global__ void collatz(const long* start, int* steps, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int count = 0;
  for (long x = start[i]; x != 1; x = x % 2 == 0 ? x / 2 : 3 * x + 1) ++count;
  steps[i] = count;
}
"""


def longest_in(kernel: Any, numbers: range) -> tuple[int, int]:
    """Runs on a worker. The kernel arrives as its bundle's bytes, and is not compiled again."""
    start = np.arange(numbers.start, numbers.stop, dtype=np.int64)
    steps = np.empty(len(start), dtype=np.int32)
    kernel.forall(len(start))(start, steps, len(start))
    return int(steps.max()), int(start[steps.argmax()])


def search(client: Any, limit: int = 1_000_000, pieces: int = 40) -> Iterator[tuple[int, int]]:
    """Yields the steps and the start of the longest Collatz sequence in each piece, as the pieces finish."""
    kernel = twinwarp.build(source=SOURCE)["collatz"]
    size = -(-limit // pieces)
    ranges = [range(first, min(first + size, limit)) for first in range(1, limit, size)]
    futures = [client.submit(longest_in, kernel, numbers) for numbers in ranges]
    for future in as_completed(futures):  # type: ignore[no-untyped-call]
        yield future.result()


def main() -> None:
    cluster = sys.argv[1] if sys.argv[1:] else LocalCluster(n_workers=2, dashboard_address=None)  # type: ignore[no-untyped-call]
    with Client(cluster) as client:  # type: ignore[no-untyped-call]
        steps, start = max(search(client))
    print(f"Below a million, {start} takes the most steps to reach 1: {steps}")


if __name__ == "__main__":
    main()
