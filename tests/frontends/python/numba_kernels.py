"""Saves bundles of Numba's kernels into a folder. Numba needs a device to compile, so it runs under `twinwarp run`."""

import sys
from pathlib import Path

import numpy as np
from numba import cuda

import twinwarp

RECORD = np.dtype([("count", np.int32), ("weight", np.float64)], align=True)


@cuda.jit(["void(float32[:, ::1], float32[:, :], float32)", "void(int64[::1, :], int64[:, :], int64)"])
def scale(out, values, factor):
    row, column = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = values[row, column] * factor


@cuda.jit("void(complex64[:], boolean, complex64, UniTuple(int16, 2))")
def mixed(out, flag, number, pair):
    out[0] = number * (pair[0] if flag else pair[1])


@cuda.jit("void(float32[::1])")
def excess(values):
    values[0] = values[0] * values[1] - values[2]


@cuda.jit
def weigh(records):
    record = records[cuda.grid(1)]
    record.weight *= record.count


@cuda.jit(["void(int32[::1], int32)", "void(float32[::1], int32)"], debug=True, opt=False)
def checked(values, divisor):
    if cuda.threadIdx.x == 3 and values[0] < 0:
        raise ValueError("a negative start")
    values[1] = 10 // divisor


source = cuda.CUSource('extern "C" __device__ int triple(int* result, int x) { *result = 3 * x; return 0; }')
triple = cuda.declare_device("triple", "int32(int32)", link=source)


def linked(values):
    values[cuda.grid(1)] = triple(values[cuda.grid(1)])


@cuda.jit("void(int32[::1])")
def rotate(values):
    index = cuda.grid(1)
    value = values[index]
    cuda.cg.this_grid().sync()
    values[(index + 1) % len(values)] = value


table = cuda.to_device(np.arange(3))


@cuda.jit("void(int64[::1])")
def captures(values):
    values[0] = table[1]


def refusal(kernel):
    try:
        twinwarp.from_numba(kernel)
    except twinwarp.Error as error:
        return error.cause
    return "none"


folder = Path(sys.argv[1])
(folder / "refusals").write_text(f"{refusal(weigh)}\n{refusal(captures)}")
weigh[1, 1](cuda.to_device(np.zeros(1, RECORD)))
for kernel in (scale, mixed, excess, weigh, checked, rotate):
    twinwarp.from_numba(kernel).save(folder / f"{kernel.py_func.__name__}.twb")
for lto in (False, True):
    twinwarp.from_numba(cuda.jit("void(int32[::1])", lto=lto)(linked)).save(folder / f"linked{lto}.twb")
