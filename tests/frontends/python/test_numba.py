"""Bundles from `from_numba`, in processes that have no Numba."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import twinwarp

COMMAND = Path(twinwarp.__file__).parent / "bin" / "twinwarp"
RECORD = np.dtype([("count", np.int32), ("weight", np.float64)], align=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numba é")
    script = Path(__file__).with_name("numba_kernels.py")
    subprocess.run([COMMAND, "run", "--backend", "sim", "--", sys.executable, script, folder], check=True)
    return folder


@pytest.fixture
def load(folder, twinwarp_backend):
    return lambda name: twinwarp.load(folder / f"{name}.twb")[name]


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize("order", "CF")
def test_each_overload_takes_host_arrays_in_any_layout(load, dtype, order):
    values = np.arange(48, dtype=dtype).reshape(6, 8)[::-2, 1::2]
    out = np.zeros(values.shape, dtype, order=order)
    load("scale")[1, (4, 4)](out, values, 3)
    np.testing.assert_array_equal(out, values * 3)


def test_a_device_array_in_the_wrong_order_is_refused(load):
    values = twinwarp.to_device(np.zeros((3, 4), np.int64))
    with pytest.raises(twinwarp.Error, match="column-major"):
        load("scale")[1, (4, 4)](values, values, 3)


@pytest.mark.parametrize("values", [np.zeros((2, 2), np.float64), np.zeros(4, np.float32)])
def test_another_dtype_or_rank_lists_the_overloads(load, values):
    with pytest.raises(TypeError, match=r"scale\(float32\[:, ::1\], float32\[:, :\], float32\)") as raised:
        load("scale")[1, 1](values, values, 3)
    assert f"takes ({values.dtype}[:" in str(raised.value)
    assert "int64[" in str(raised.value) and "long" not in str(raised.value)


def test_complex_numbers_bools_and_tuples(load):
    out = np.zeros(1, np.complex64)
    load("mixed")[1, 1](out, False, np.complex64(1 + 2j), 5, -7)
    assert out[0] == -7 - 14j


def test_a_contraction_that_numba_leaves_to_ptxas_is_written_out(load, folder):
    values = np.float32([1 + 2**-23, 1 + 2**-23, 1 + 2**-22])
    load("excess")[1, 1](values)
    assert values[0] == 2**-46
    assert b"fma.rn.f32" in subprocess.check_output([COMMAND, "inspect", "--ptx", folder / "excess.twb"])


def test_records_of_the_same_size_only(load):
    records = np.array([(2, 1.5), (3, 0.25)], RECORD)
    load("weigh")[1, 2](records)
    assert records["weight"].tolist() == [3.0, 0.75]
    with pytest.raises(TypeError):
        load("weigh")[1, 2](np.zeros(2, [("count", np.int32)]))


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_a_debug_kernel_raises_its_exceptions_and_goes_on(load, dtype):
    kernel = load("checked")[1, 8]
    with pytest.raises(ValueError, match=r"a negative start \(numba_kernels.py:\d+\).*thread \(3, 0, 0\)"):
        kernel(np.array([-1, 0], dtype), 1)
    with pytest.raises(ZeroDivisionError):
        kernel(np.array([1, 0], dtype), 0)
    values = np.array([1, 0], dtype)
    kernel(values, 5)
    assert values[1] == 2


@pytest.mark.parametrize("lto", [False, True])
def test_linked_files_come_along(folder, twinwarp_backend, lto):
    values = np.arange(4, dtype=np.int32)
    twinwarp.load(folder / f"linked{lto}.twb")["linked"][1, 4](values)
    assert values.tolist() == [0, 3, 6, 9]


def test_a_grid_sync_makes_the_launch_cooperative(load):
    values = np.arange(96, dtype=np.int32)
    load("rotate")[3, 32](values)
    np.testing.assert_array_equal(values, np.roll(np.arange(96), 1))


def test_what_cannot_be_bundled_is_refused_by_name(folder):
    uncompiled, captured = (folder / "refusals").read_text().splitlines()
    assert "'weigh' has no compiled kernel" in uncompiled
    assert "global device array" in captured
    with pytest.raises(TypeError, match="numba.cuda.jit"):
        twinwarp.from_numba(print)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_the_command_chooses_the_overload(folder, tmp_path, dtype):
    values = np.arange(6, dtype=dtype).reshape(2, 3)
    np.save(tmp_path / "in.npy", values)
    launch = [COMMAND, "launch", folder / "scale.twb", "scale", "--grid", "1", "--block", "4,4"]
    subprocess.run([*launch, f"out:out.npy:{dtype}:2x3", "in:in.npy", "2"], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), values * 2)
    wrong = subprocess.run([*launch, f"out:out.npy:{dtype}:6", "in:in.npy", "2"], cwd=tmp_path, capture_output=True)
    assert wrong.returncode == 1
    assert b"scale(long[::1, :], long[:, :], long)" in wrong.stderr


PROGRAM = """
import numpy as np
from numba import cuda

source = cuda.CUSource('extern "C" __device__ int now(long long* result) { *result = clock64(); return 0; }')
now = cuda.declare_device("now", "int64()", link=source)

@cuda.jit
def stamp(unused, number, times):
    times[0] = now()

stamp[1, 1](np.zeros((2, 2)), 1j, np.zeros(1, np.int64))
"""


def test_a_recording_knows_a_kernel_and_its_arguments_as_python_does(tmp_path):
    (tmp_path / "app.py").write_text(PROGRAM)
    record = [COMMAND, "run", "--backend", "sim", "--record", "a.twc", "--kernel", "stamp"]
    subprocess.run([*record, "--", sys.executable, "app.py"], cwd=tmp_path, check=True)
    replay = [COMMAND, "replay", "a.twc", "--backend", "sim", "--format", "json"]
    (launch,) = json.loads(subprocess.run(replay, cwd=tmp_path, capture_output=True).stdout)["launches"]
    assert launch["kernel"] == "__main__::stamp"
    assert [difference["argument"] for difference in launch["differences"]] == [3]


def test_a_cpp_program_launches_it(folder):
    program = os.environ["LAUNCH_NUMBA"]
    done = subprocess.run([program, folder / "scale.twb"], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["2.5", "10", "5", "12.5", "7.5", "15"]
