"""CuPy: cuFFT's callbacks, and the partitions, whose kernels count on a warp's lanes staying in step."""

import cupy as cp
import numpy as np
from case import close, exact, run

TYPES = {"float32": "float", "float64": "double", "complex64": "float2", "complex128": "double2"}
LOAD = """__device__ {0} load(void* in, unsigned long long offset, void* data, void*) {{
  {0} value = (({0}*)in)[offset];
  *({1}*)&value += ((float*)data)[offset % 5];
  return value;
}}"""
STORE = """__device__ void store(void* out, unsigned long long offset, {0} value, void*, void*) {{
  *({1}*)&value *= 1 + offset % 3;
  (({0}*)out)[offset] = value;
}}"""


def normal(rng, dtype, *shape):
    values = rng.standard_normal(shape) + (1j * rng.standard_normal(shape) if "complex" in dtype else 0)
    return cp.asarray(values.astype(dtype))


def callbacks(rng):
    table = normal(rng, "float32", 5)
    for name, source, target, shape, options in (
        ("fft", "complex64", "complex64", (3, 20), {}),
        ("rfft", "float64", "complex128", (3, 21), {}),
        ("irfft", "complex64", "float32", (2, 9), {"n": 17}),
        ("fftn", "complex128", "complex128", (4, 6, 5), {"axes": (0, 1)}),
        ("rfft2", "float32", "complex64", (2, 6, 8), {}),
    ):
        x, part = normal(rng, source, *shape), TYPES[source].rstrip("2")
        load = {"cb_load": LOAD.format(TYPES[source], part), "cb_load_name": "load", "cb_load_data": table.data}
        store = {"cb_store": STORE.format(TYPES[target], part), "cb_store_name": "store"}
        for label, chosen in (("load", load), ("store", store), ("both", load | store)):
            with cp.fft.config.set_cufft_callbacks(**chosen, cb_ver="jit"):
                close(f"{name}.{label}", getattr(cp.fft, name)(x, **options))
    exact("plain_again", bool(cp.allclose(cp.fft.ifft(cp.fft.fft(table)), table, atol=1e-5)))


def partitions(rng):
    x = cp.asarray(rng.permutation(3 * 1000).reshape(3, 1000).astype(np.float32))
    for rank in (0, 20, 100):
        exact(f"partition.{rank}", cp.partition(x.ravel(), rank))
        exact(f"argpartition.{rank}", cp.argpartition(x, rank))


run(callbacks, partitions)
