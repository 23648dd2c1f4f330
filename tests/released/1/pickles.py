"""Wrote kernels.pickle."""

import fractions
import pickle
from pathlib import Path

import twinwarp

SOURCE = "template <class T> __global__ void fill(T* x, T value) { x[blockIdx.x * blockDim.x + threadIdx.x] = value; }"

bundle = twinwarp.build(
    source=SOURCE,
    kernels=["fill<int>", "fill<double>"],
    fast_math=True,
    callbacks=[twinwarp.Callbacks("show", repr, id)],
    extensions=[twinwarp.Extension("fraction", fractions.Fraction, float)],
)
Path("kernels.pickle").write_bytes(pickle.dumps((bundle, bundle["fill"][2, 3])))
