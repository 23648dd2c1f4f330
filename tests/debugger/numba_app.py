"""Runs the kernel that its argument names. The tests find a line by the word after its `@`."""

import sys

import numpy as np
from numba import cuda


@cuda.jit(device=True, debug=True, opt=False)
def twice(value):
    doubled = value * 2  # @twice
    return doubled


@cuda.jit(debug=True, opt=False)
def mix(out, given, count):
    index = cuda.grid(1)  # @first
    tile = cuda.shared.array(32, np.int32)
    own = cuda.local.array(2, np.int32)
    table = cuda.const.array_like(TABLE)
    own[1] = count
    tile[cuda.threadIdx.x] = 2 * cuda.threadIdx.x  # @fill
    cuda.syncthreads()  # @barrier
    total = 0  # @after
    for i in range(count):
        total += twice(i) + given[i]  # @call
    out[index] = total + tile[31 - cuda.threadIdx.x] + own[1] + table[0]  # @store


@cuda.jit(debug=True, opt=False)
def paths(out, rounds):
    total = 100
    for i in range(rounds):
        if i == 2:
            continue
        out[i] = total  # @after_continue
        total += 7
    if rounds < 50:
        out[5] = 1
    else:
        out[5] = 2
    out[6] = 3  # @joined


@cuda.jit(device=True, lineinfo=True)
def thrice(value, out):
    out[value] = 3 * value  # @thrice


@cuda.jit(lineinfo=True)
def optimised(out):
    thrice(cuda.threadIdx.x, out)  # @optimised


@cuda.jit(debug=True, opt=False)
def insist(limit):
    assert cuda.threadIdx.x < limit  # @assert


@cuda.jit(lineinfo=True)
def wild(out, at):
    out[at] = 1  # @wild


TABLE = np.array([10, 20], np.int32)
out = cuda.to_device(np.zeros(64, np.float32))
launches = {
    "mix": lambda: mix[2, 32](out, cuda.to_device(np.array([0.5, 1.5, 2.5], np.float32)), 3),
    "paths": lambda: paths[1, 1](out, 4),
    "optimised": lambda: optimised[1, 8](out),
    "insist": lambda: insist[1, 32](9),
    "wild": lambda: wild[1, 1](out, 1 << 26),
    "overrun": lambda: wild[1, 1](out, 64),
}
launches[sys.argv[1]]()
print("result", out.copy_to_host()[0])
