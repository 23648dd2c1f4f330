"""CuPy: cuFFT's callbacks, and the partitions, whose kernels count on a warp's lanes staying in step."""

import cupy as cp
import numpy as np
from case import close, exact, run

TYPES = {"float32": "float", "float64": "double", "complex64": "float2", "complex128": "double2"}
NAMES = {"float32": "Real", "float64": "DoubleReal", "complex64": "Complex", "complex128": "DoubleComplex"}
LOAD = """__device__ {0} {2}(void* in, unsigned long long offset, void* data, void*) {{
  {0} value = (({0}*)in)[offset];
  *({1}*)&value += ((float*)data)[offset % 5];
  return value;
}}"""
STORE = """__device__ void {2}(void* out, unsigned long long offset, {0} value, void*, void*) {{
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
        usual = "cufftJITCallbackLoad" + NAMES[source], "cufftJITCallbackStore" + NAMES[target]
        pairs = {"load": ("add_table", None), "store": (None, "scale"), "both": usual}
        if name == "fft":
            pairs |= {"own_load": ("add_table", usual[1]), "own_store": (usual[0], "scale"), "own": ("add_table", "scale")}
        for label, (load, store) in pairs.items():
            chosen = {"cb_load_name": load, "cb_store_name": store}
            if load:
                chosen |= {"cb_load": LOAD.format(TYPES[source], part, load), "cb_load_data": table.data}
            if store:
                chosen |= {"cb_store": STORE.format(TYPES[target], part, store)}
            try:
                with cp.fft.config.set_cufft_callbacks(**chosen, cb_ver="jit"):
                    close(f"{name}.{label}", getattr(cp.fft, name)(x, **options))
            except cp.cuda.cufft.CuFFTError as error:
                exact(f"{name}.{label}", str(error))
    exact("plain_again", bool(cp.allclose(cp.fft.ifft(cp.fft.fft(table)), table, atol=1e-5)))


def partitions(rng):
    x = cp.asarray(rng.permutation(3 * 1000).reshape(3, 1000).astype(np.float32))
    long = cp.asarray(rng.permutation(40_000).astype(np.float32))
    for rank in (0, 20, 100):
        exact(f"partition.{rank}", cp.partition(long, rank))
        exact(f"argpartition.{rank}", cp.argpartition(x, rank))


run(callbacks, partitions)
