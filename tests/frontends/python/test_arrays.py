import gc
import types

import numpy as np
import pytest
import twinwarp

pytestmark = pytest.mark.usefixtures("twinwarp_backend")

GRID = np.arange(24, dtype=np.float32).reshape(4, 6)
RECORDS = np.array([(1, 2.5), (3, 4.5)], np.dtype([("a", "i1"), ("b", "f8")], align=True))


@pytest.mark.parametrize("host", [GRID, GRID.T, GRID[::-1, ::2], GRID[:0], np.array(5), GRID * 1j, RECORDS])
def test_an_array_comes_back_as_it_went(host):
    np.testing.assert_array_equal(twinwarp.to_device(host).copy_to_host(), host, strict=True)


@pytest.mark.parametrize("key", [1, -1, (1, 2), slice(1, None), (slice(None, None, -2), 3), slice(3, 1)])
def test_indices_mean_what_they_do_in_numpy(key):
    np.testing.assert_array_equal(twinwarp.to_device(GRID)[key].copy_to_host(), GRID[key], strict=True)


def test_reshape_works_out_a_length():
    np.testing.assert_array_equal(twinwarp.to_device(GRID).reshape(-1, 8), GRID.reshape(3, 8), strict=True)


def test_a_copy_refuses_another_dtype_or_shape():
    array = twinwarp.device_array((4, 6), np.float32)
    with pytest.raises(TypeError):
        array.copy_from_host(GRID.astype(np.int32))
    with pytest.raises(ValueError):
        array.copy_to_host(GRID.T.copy())


def by_interface(array):
    return types.SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__ | {"stream": 1}, owner=array)


def by_dlpack(array):
    return types.SimpleNamespace(__dlpack__=array.__dlpack__, __dlpack_device__=array.__dlpack_device__)


@pytest.mark.parametrize("disguise", [by_interface, by_dlpack])
def test_a_foreign_array_is_shared_and_kept_alive(disguise):
    original = twinwarp.to_device(GRID)
    shared = twinwarp.as_device_array(disguise(original.T[::2]))
    original.copy_from_host(-GRID)
    del original
    gc.collect()
    np.testing.assert_array_equal(shared.copy_to_host(), -GRID.T[::2], strict=True)


@pytest.mark.parametrize("disguise", [by_interface, by_dlpack])
def test_a_kernel_takes_a_foreign_array(disguise):
    array = twinwarp.to_device(GRID)
    twinwarp.build(source="__global__ void f(float* x) { x[threadIdx.x] *= 2; }")["f"][1, 24](disguise(array))
    np.testing.assert_array_equal(array.copy_to_host(), 2 * GRID)


def test_the_interface_keeps_a_structured_dtype():
    assert (
        twinwarp.as_device_array(by_interface(twinwarp.to_device(RECORDS))).copy_to_host().tolist() == RECORDS.tolist()
    )


def test_numpy_takes_a_copy_by_dlpack():
    np.testing.assert_array_equal(np.from_dlpack(twinwarp.to_device(GRID), device="cpu"), GRID, strict=True)


def test_an_interface_that_points_to_no_allocation_is_refused():
    with pytest.raises(ValueError, match="not inside one allocation"):
        twinwarp.as_device_array(types.SimpleNamespace(__cuda_array_interface__=GRID.__array_interface__))
