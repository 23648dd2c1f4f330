"""Coverage from the Python package and its pytest plugin, and of Numba's kernels."""

import sys
from pathlib import Path

import numpy as np
import pytest
import twinwarp
from counted import SCALE, SCALE_LINES, command, execute, read_lcov

TESTS = """
import numpy as np
import pytest
import twinwarp

@pytest.mark.parametrize("repeat", range(3))
def test_scale(twinwarp_backend, repeat):
    twinwarp.build("scale.cu")["scale"][2, 64](np.ones(100, np.float32), 100)
"""

NUMBA = """\
import numpy as np
from numba import cuda

@cuda.jit(device=True, {0})
def add_if_odd(x, j):
    if j % 2 == 1:
        cuda.atomic.add(x, 0, j)

@cuda.jit({0})
def kernel(x, n):
    i = cuda.grid(1)
    if i < x.size:
        for j in range(n):
            add_if_odd(x, j)

kernel[2, 32](cuda.to_device(np.zeros(50, np.int64)), 7)
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "scale.cu").write_text(SCALE)
    return tmp_path / "scale.cu"


def test_a_block_counts_its_own_launches(source):
    scale = twinwarp.build(source, line_info=True)["scale"][2, 64]
    outside = twinwarp.to_device(np.ones(100, np.float32), backend="sim")
    scale(outside, 100)
    for name in "first.info", "second.info":
        with twinwarp.coverage(name):
            inside = twinwarp.to_device(np.ones(100, np.float32))
            scale(inside, 100)
            with pytest.raises(twinwarp.Error, match="has its own device"):
                scale(outside, 100)
        assert read_lcov(name)[source].lines == SCALE_LINES
        assert (inside.copy_to_host() == 2).all()


def test_a_block_refuses_the_gpu_and_still_writes_its_file(source):
    with pytest.raises(twinwarp.Error, match="only the simulator"), twinwarp.coverage("F.info"):
        twinwarp.build(source)["scale"][2, 64](np.ones(100, np.float32), 100)
        twinwarp.to_device([1], backend="cuda")
    assert read_lcov("F.info")[source].lines == SCALE_LINES


@pytest.mark.parametrize("flags", [[], ["-n", "2", "--twinwarp-check"]])
def test_the_plugin_counts_all_tests(source, flags):
    Path("test_scale.py").write_text(TESTS)
    done = execute(sys.executable, "-m", "pytest", "-p", "twinwarp.testing", "--twinwarp-coverage=F.info", *flags)
    assert "3 passed" in done.stdout
    assert read_lcov("F.info")[source].lines == {line: 3 * count for line, count in SCALE_LINES.items()}


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--twinwarp-coverage=missing/F.info"], "missing/F.info"),
        (["--twinwarp-coverage=F.info", "--twinwarp-backend=cuda"], "only the simulator"),
    ],
)
def test_the_plugin_refuses_a_wrong_call(flags, message):
    assert message in execute(sys.executable, "-m", "pytest", "-p", "twinwarp.testing", *flags, status=4).stderr


@pytest.mark.parametrize("options", ["lineinfo=True", "debug=True, opt=False"])
def test_numbas_kernels_have_the_counts_of_their_source(tmp_path, options):
    Path("program.py").write_text(NUMBA.format(options))
    plugin = ["-m", "pytest", "-p", "twinwarp.testing", "--twinwarp-coverage=F.info", "program.py"]
    done = command("run", "--backend", "sim", "--", sys.executable, *plugin, status=5)  # It has no tests.
    assert "twinwarp: coverage" not in done.stderr
    [(path, record)] = read_lcov("F.info").items()
    assert path == tmp_path / "program.py"
    expected = {6: 50 * 7, 7: 50 * 3, 11: 64, 12: 64, 13: 50 * 8, 14: 50 * 7}
    assert {line: record.lines.get(line) for line in expected} == expected
    assert {name: count for name, (_, count) in record.functions.items()} == {
        "program::kernel": 64,
        "program::add_if_odd": 50 * 7,
    }
