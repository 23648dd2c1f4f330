"""What PyCUDA and CuPy ask of the driver, through cuda.bindings."""

import os
import subprocess

import numpy as np
import pytest
from cuda.bindings import driver
from cuda.core import Device, LegacyPinnedMemoryResource

SOURCE = """
extern "C" __global__ void fill(float* out, int start, float step) {
  extern __shared__ float values[];
  const int thread = threadIdx.y * blockDim.x + threadIdx.x, threads = blockDim.x * blockDim.y;
  const int first = (blockIdx.y * gridDim.x + blockIdx.x) * threads;
  values[thread] = start + step * (first + thread);
  __syncthreads();
  out[first + threads - 1 - thread] = values[threads - 1 - thread];
}
"""


def call(function, *arguments):
    status, *results = function(*arguments)
    assert status == driver.CUresult.CUDA_SUCCESS
    return results


@pytest.fixture(scope="module")
def fill(tmp_path_factory):
    """A kernel from a cubin that the program has had nvcc make."""
    folder = tmp_path_factory.mktemp("nvcc")
    (folder / "fill.cu").write_text(SOURCE)
    subprocess.run([os.environ["NVCC"], "--cubin", "-arch=sm_90", "fill.cu"], cwd=folder, check=True)
    Device().set_current()
    (module,) = call(driver.cuModuleLoad, bytes(folder / "fill.cubin"))
    return call(driver.cuModuleGetFunction, module, b"fill")[0]


def test_a_function_keeps_its_shape_and_arguments_between_launches(fill):
    memory = LegacyPinnedMemoryResource().allocate(48 * 4)
    values = np.from_dlpack(memory).view(np.float32)
    address = np.array([values.ctypes.data], np.uint64)
    call(driver.cuFuncSetBlockShape, fill, 4, 2, 1)
    call(driver.cuFuncSetSharedSize, fill, 8 * 4)
    call(driver.cuParamSetf, fill, 12, 0.5)
    call(driver.cuParamSetv, fill, 0, address.ctypes.data, 8)
    call(driver.cuParamSeti, fill, 8, 100)
    call(driver.cuParamSetSize, fill, 16)
    call(driver.cuLaunchGrid, fill, 3, 2)
    call(driver.cuParamSeti, fill, 8, 200)
    call(driver.cuLaunch, fill)
    call(driver.cuCtxSynchronize)

    np.testing.assert_array_equal(values, np.repeat([200, 100], [8, 40]) + 0.5 * np.arange(48))


@pytest.mark.parametrize("offset", [-4, 1 << 20])
def test_an_argument_outside_the_parameters_is_refused(fill, offset):
    assert driver.cuParamSeti(fill, offset, 1) == (driver.CUresult.CUDA_ERROR_INVALID_VALUE,)
