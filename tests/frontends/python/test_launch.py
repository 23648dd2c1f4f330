import concurrent.futures

import ml_dtypes
import numpy as np
import pytest
import twinwarp

pytestmark = pytest.mark.usefixtures("twinwarp_backend")

SOURCE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda/std/complex>
#include <twinwarp/numba_array.cuh>
using cfloat = cuda::std::complex<float>;
using cdouble = cuda::std::complex<double>;
struct Particle { float mass; int kind; };

template <class T> __global__ void put(T* to, T value) { *to = value; }
__global__ void put_char(char* to, char value) { *to = value; }
__global__ void which(int* to, int) { *to = 1; }
__global__ void which(int* to, float) { *to = 2; }
__global__ void add_index(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += i;
}
__global__ void add_row(twinwarp::NumbaArray<int, 2> x) {
  *(int*)((char*)x.data + blockIdx.x * x.strides[0] + threadIdx.x * x.strides[1]) += 100 * blockIdx.x;
}
__global__ void twice(float* y, const float* x) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
__global__ void fill_either(float* x, float* y, bool first) { (first ? x : y)[threadIdx.x] = 7; }
__global__ void is_null(bool* to, const float* pointer) { *to = pointer == nullptr; }
__global__ void reverse(int* x) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}
__device__ int stored[2];
__global__ void store(int value) { stored[1] = value; }
__global__ void fetch(int* to) { *to = stored[1]; }
"""
TYPES = "bool,signed char,unsigned,int,long,unsigned long,__half,__nv_bfloat16,float,double,cfloat,cdouble,Particle"
PARTICLE = np.dtype([("mass", "f4"), ("kind", "i4")])


@pytest.fixture(scope="module")
def bundle():
    return twinwarp.build(source=SOURCE, kernels=[f"put<{name}>" for name in TYPES.split(",")])


def put(bundle, dtype, value):
    result = np.zeros(1, dtype)
    bundle["put"][1, 1](result, value)
    return result


@pytest.mark.parametrize(
    "dtype, value",
    [
        ("?", True),
        ("?", 1),
        ("i1", -128),
        ("i4", True),
        ("i4", -(2**31)),
        ("u4", 2**32 - 1),
        ("i8", -(2**63)),
        ("u8", 2**64 - 1),
        ("f2", 3),
        ("f4", 0.1),
        ("f4", float("inf")),
        ("f8", 0.1),
        ("f8", 2**53 + 1),
        (ml_dtypes.bfloat16, 0.1),
        ("c8", 0.1 - 2j),
        ("c8", 3),
        ("c16", 0.1 - 2j),
        ("c16", 0.1),
        ("i4", np.int8(-5)),
        ("f2", np.float16(0.1)),
        ("c8", np.complex64(1 + 2j)),
        (PARTICLE, np.array([(1.5, 7)], PARTICLE)[0]),
    ],
)
def test_a_scalar_arrives_as_numpy_would_store_it(bundle, dtype, value):
    assert put(bundle, dtype, value).tobytes() == np.array([value], dtype).tobytes()


def test_floats_round_to_half_as_numpy_does(bundle):
    halves = np.random.default_rng(1).integers(0, 0x7BFF, 100, dtype=np.uint16)
    ties = (halves.view("f2").astype("f8") + (halves + 1).view("f2")) / 2
    for value in [0.0, -0.0, 2.0**-25, 1.1 * 2.0**-25, 65519.0, -np.inf, *ties, *-np.nextafter(ties, 0)]:
        assert put(bundle, "f2", float(value)).tobytes() == np.float16(value).tobytes(), value


@pytest.mark.parametrize(
    "dtype, value",
    [("?", 2), ("i1", 128), ("u4", -1), ("i4", 2**31), ("i8", 2**63), ("u8", 2**64), ("i4", np.int64(2**40))]
    + [("f2", 65520.0), ("f4", 1e39), ("c8", 1e39j)],
)
def test_a_number_out_of_range_is_refused(bundle, dtype, value):
    with pytest.raises(OverflowError):
        put(bundle, dtype, value)


@pytest.mark.parametrize("dtype, value", [("i4", 1.0), ("f4", 1j), ("f4", "1"), ("f4", [1.0]), ("f4", None)])
def test_a_value_of_another_kind_is_refused(bundle, dtype, value):
    with pytest.raises(TypeError):
        put(bundle, dtype, value)


def test_a_char_takes_an_integer(bundle):
    result = np.zeros(1, np.uint8)
    bundle["put_char"][1, 1](result, 65)
    assert result[0] == 65


@pytest.mark.parametrize("value, overload", [(1, 1), (1.0, 2)])
def test_a_python_number_goes_to_the_overload_of_its_kind(bundle, value, overload):
    result = np.zeros(1, np.int32)
    bundle["which"][1, 1](result, value)
    assert result[0] == overload


@pytest.mark.parametrize("dtype", ["f8", "i4", PARTICLE])
def test_a_wrong_dtype_lists_the_signatures(bundle, dtype):
    with pytest.raises(TypeError, match=r"add_index\(float\*, int\)"):
        bundle["add_index"][1, 4](np.zeros(4, dtype), 4)


def test_numbers_are_no_structs(bundle):
    with pytest.raises(TypeError):
        bundle["put<Particle>"][1, 1](np.zeros(2, "f4"), np.zeros(1, PARTICLE)[0])


@pytest.mark.parametrize("dtype", [">f4", "O", np.longdouble])
def test_a_dtype_that_no_kernel_has_is_refused(bundle, dtype):
    with pytest.raises(TypeError, match="dtype"):
        bundle["add_index"][1, 4](np.zeros(4, dtype), 4)


VIEWS = [lambda a: a, lambda a: a.T, lambda a: a[::2, 1::3], lambda a: a[::-1, ::-2]]


@pytest.mark.parametrize("view", VIEWS)
def test_a_host_array_in_any_layout_is_written_back(bundle, view):
    actual, expected = np.ones((6, 8), np.float32), np.ones((6, 8), np.float32)
    size = view(actual).size
    bundle["add_index"].forall(size)(view(actual), size)
    view(expected)[...] += np.arange(size).reshape(view(expected).shape)
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_of_a_device_array_shares_its_elements(bundle, view):
    expected = np.arange(48, dtype=np.int32).reshape(6, 8)
    actual = twinwarp.to_device(expected)
    bundle["add_row"][view(actual).shape](view(actual))
    view(expected)[...] += 100 * np.arange(len(view(expected)), dtype=np.int32)[:, None]
    np.testing.assert_array_equal(actual.copy_to_host(), expected)


def test_views_of_one_array_are_refused_only_if_they_share_memory(bundle):
    random = np.random.default_rng(1)

    def view(array):
        array = array.T if random.integers(2) else array
        for axis, length in enumerate((2, 3)):
            step = random.integers(1, 4)
            rows = array.swapaxes(0, axis)[random.integers(9 - (length - 1) * step) :: step][:length]
            array = rows[:: random.choice([1, -1])].swapaxes(0, axis)
        return array

    for _ in range(300):
        whole = np.arange(81, dtype=np.float32).reshape(9, 9)
        y, x = view(whole), view(whole)
        if not np.shares_memory(y, x):
            bundle["twice"][1, 6](y, x)
            np.testing.assert_array_equal(y, 2 * x)
        elif y.__array_interface__ != x.__array_interface__:
            with pytest.raises(ValueError, match="argument 1 .* overlaps argument 2"):
                bundle["twice"][1, 6](y, x)


def test_two_fields_of_one_array_are_two_arrays(bundle):
    records = np.array([(0, 1), (0, 2), (0, 3)], [("a", "f4"), ("b", "f4")])
    bundle["twice"][1, 3](records["a"], records["b"])
    assert records.tolist() == [(2, 1), (4, 2), (6, 3)]


def test_a_call_with_no_configuration_names_the_remedy(bundle):
    with pytest.raises(ValueError, match="a grid and a block"):
        bundle["store"](1)


class Tensor:
    def __init__(self, values):
        self.values = values

    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


class UnversionedTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()


@pytest.mark.parametrize("kind", [Tensor, UnversionedTensor])
def test_a_host_tensor_is_written_back(bundle, kind):
    x = np.zeros(8, np.float32)
    bundle["add_index"][1, 4](kind(x[::2]), 4)
    assert x.tolist() == [0, 0, 1, 0, 2, 0, 3, 0]


@pytest.mark.parametrize("wrap", [np.asarray, Tensor])
def test_a_write_to_a_read_only_array_is_an_error(bundle, wrap):
    x = np.frombuffer(bytes(32), np.float32)[::-2]
    bundle["add_index"][1, 4](wrap(x), 1)  # It adds 0.
    with pytest.raises(ValueError, match="argument 1, which is a read-only array"):
        bundle["add_index"][1, 4](wrap(x), 4)
    assert not x.any()


def test_a_read_only_view_may_change_only_where_a_writable_one_overlaps_it(bundle):
    x = np.zeros(7, np.float32)
    frozen = x[:4]
    frozen.flags.writeable = False
    bundle["fill_either"][1, 4](frozen, x[3:], False)
    assert x.tolist() == [0, 0, 0, 7, 7, 7, 7]
    with pytest.raises(ValueError, match="argument 1, which is a read-only array"):
        bundle["fill_either"][1, 4](frozen, x[3:], True)


def test_none_is_a_null_pointer(bundle):
    result = np.zeros(1, bool)
    bundle["is_null"][1, 1](result, None)
    assert result[0]


def test_a_launch_takes_a_stream_and_shared_memory(bundle):
    stream = twinwarp.Stream()
    x = twinwarp.to_device(np.arange(64, dtype=np.int32), stream)
    bundle["reverse"][(1, 1), [64], stream, 256](x)
    stream.synchronize()
    assert stream.is_idle()
    assert x.copy_to_host().tolist() == list(range(63, -1, -1))


def test_kernels_share_the_variables_of_their_bundle(bundle):
    result = np.zeros(1, np.int32)
    bundle["store"][1, 1](42)
    bundle["fetch"][1, 1](result)
    assert result[0] == 42
    assert bundle.variable("stored", np.int32).copy_to_host().tolist() == [0, 42]


@pytest.mark.parametrize("configuration", [1, (1,), (0, 1), (-1, 1), (1, 2048), (2**32, 1), ((1, 1, 1, 1), 1)])
def test_a_bad_configuration_is_a_value_error(bundle, configuration):
    with pytest.raises(ValueError):
        bundle["store"][configuration](1)


def test_threads_share_a_kernel(bundle, twinwarp_backend):
    kernel = twinwarp.Bundle.from_bytes(bundle.to_bytes())["add_index"].on(twinwarp_backend)

    def total(size):
        x = np.zeros(size, np.float32)
        kernel.forall(size)(x, size)
        return x.sum()

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(total, range(100))) == [size * (size - 1) / 2 for size in range(100)]
