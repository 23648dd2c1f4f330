import numpy as np
import pytest
import twinwarp
from twinwarp import testing

pytest_plugins = "pytester"

HAS_GPU = "cuda" in twinwarp.available_backends()
TEST = """
import twinwarp
def test_it(twinwarp_backend):
    assert twinwarp.to_device([1]).backend == twinwarp_backend
"""


@pytest.mark.parametrize(
    "options, outcomes",
    [
        ([], {"passed": 2} if HAS_GPU else {"passed": 1, "skipped": 1}),
        (["--twinwarp-backend=sim"], {"passed": 1}),
        (["--twinwarp-backend=cuda"], {"passed": 1} if HAS_GPU else {"errors": 1}),
    ],
)
def test_the_fixture_runs_a_test_on_each_chosen_backend(pytester, options, outcomes):
    pytester.makepyfile(TEST)
    pytester.runpytest_subprocess("-p", "twinwarp.testing", *options).assert_outcomes(**outcomes)


@pytest.mark.parametrize("options, outcomes", [([], {"passed": 1}), (["--twinwarp-backend=cuda"], {"skipped": 1})])
def test_a_test_may_name_its_backends(pytester, options, outcomes):
    mark = '@pytest.mark.parametrize("twinwarp_backend", ["sim"], indirect=True)'
    pytester.makepyfile(TEST.replace("def ", f"import pytest\n{mark}\ndef "))
    pytester.runpytest_subprocess("-p", "twinwarp.testing", *options).assert_outcomes(**outcomes)


@pytest.mark.parametrize("name, value", [("ulps", -1), ("ulps", 0.5), ("absolute", -1), ("relative", "1")])
def test_a_wrong_tolerance_is_named(name, value):
    with pytest.raises(twinwarp.Error, match=name):
        testing.assert_parity("any.twc", **{name: value})


def launch(expression):
    source = f"__global__ void f(double* x) {{ x[threadIdx.x] = {expression}; }}"
    return lambda: twinwarp.build(source=source)["f"][1, 32](np.zeros(32))


def test_parity_with_a_gpu():
    testing.assert_parity(launch("__sinf(threadIdx.x)"))


def test_parity_with_a_capture(tmp_path):
    testing._record(launch("sqrt(1.0 * threadIdx.x)"), tmp_path / "same.twc", on="sim")
    testing.assert_parity(tmp_path / "same.twc")


@pytest.mark.parametrize("body", [launch("clock64()"), lambda: None])
def test_a_difference_or_an_empty_capture_is_no_parity(tmp_path, body):
    testing._record(body, tmp_path / "other.twc", on="sim")
    with pytest.raises(AssertionError):
        testing.assert_parity(tmp_path / "other.twc")
