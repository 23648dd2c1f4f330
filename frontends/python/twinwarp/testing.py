"""The pytest plugin: the fixture `twinwarp_backend`, the options `--twinwarp-*`, and `assert_parity`."""

import contextlib
import tempfile
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

import pytest

from . import _native
from ._bundle import StrPath
from ._checks import raising_findings
from ._coverage import coverage
from ._device import (
    BACKENDS,
    available_backends,
    backend,
    check_mode,
    checked_backend,
    counting_session,
    device_of,
    synchronize,
)
from ._errors import Error
from ._values import checked_bound, checked_count, checked_path

__all__ = ["assert_parity"]

_OPTION = "--twinwarp-backend"
_CHECK = "--twinwarp-check"
_COVERAGE = "--twinwarp-coverage"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("twinwarp").addoption(
        _OPTION, choices=BACKENDS, help="run the tests that use twinwarp_backend on this backend only"
    )
    parser.getgroup("twinwarp").addoption(
        _CHECK, action="store_true", help="check every kernel on the simulator, and fail a test that has a finding"
    )
    parser.getgroup("twinwarp").addoption(
        _COVERAGE, metavar="F.info", help="run kernels on the simulator, and write their coverage as LCOV"
    )


def _start_coverage(config: pytest.Config) -> None:
    if config.getoption(_OPTION) == "cuda":
        raise pytest.UsageError(f"only the simulator counts coverage, so {_COVERAGE} conflicts with {_OPTION}=cuda")
    if hasattr(config, "workerinput") and counting_session():  # A worker of xdist counts for its controller.
        return
    stack = contextlib.ExitStack()
    config.add_cleanup(stack.close)
    try:
        stack.enter_context(coverage(config.getoption(_COVERAGE)))
    except Error as error:
        raise pytest.UsageError(str(error)) from error


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption(_COVERAGE):
        _start_coverage(config)
    if not config.getoption(_CHECK):
        return
    if config.getoption(_OPTION) == "cuda":
        raise pytest.UsageError(f"only the simulator can check kernels, so {_CHECK} conflicts with {_OPTION}=cuda")
    # Set through the environment, so that Numba's kernels under `twinwarp run` are checked too.
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    patch.setenv("TWINWARP_ENABLE_CUDASIM", "1")
    if not _is_checking():
        patch.setenv("TWINWARP_CHECK", "1")
    config.pluginmanager.register(_failing_on_findings())


def _is_checking() -> bool:
    return check_mode() != _native.CheckMode.OFF


def _failing_on_findings() -> object:
    """Built on demand: every pytest loads this module, and old versions lack `wrapper=True` hooks."""

    class Plugin:
        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_call(self) -> Generator[None, object, object]:
            __tracebackhide__ = True
            with raising_findings():
                return (yield)

        pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call

    return Plugin()


def _chosen_backend(config: pytest.Config) -> str | None:
    return config.getoption(_OPTION) or ("sim" if _is_checking() or counting_session() else None)


def _names_its_backends(metafunc: pytest.Metafunc) -> bool:
    for mark in metafunc.definition.iter_markers("parametrize"):
        names = mark.args[0] if mark.args else mark.kwargs.get("argnames", ())
        if "twinwarp_backend" in (map(str.strip, names.split(",")) if isinstance(names, str) else names):
            return True
    return False


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "twinwarp_backend" in metafunc.fixturenames and not _names_its_backends(metafunc):
        chosen = _chosen_backend(metafunc.config)
        metafunc.parametrize("twinwarp_backend", [chosen] if chosen else BACKENDS, indirect=True)


@pytest.fixture
def twinwarp_backend(request: pytest.FixtureRequest) -> Iterator[str]:
    """Runs the test inside `twinwarp.backend`, once for each backend, and yields its name.

    With no GPU, "cuda" is skipped, unless --twinwarp-backend asks for it: then it fails.
    """
    if _chosen_backend(request.config) not in (None, checked_backend(request.param)):
        pytest.skip(f"this run does not use the {request.param} backend")
    if request.config.getoption(_OPTION) is None and request.param not in available_backends():
        pytest.skip("there is no GPU")
    with backend(request.param):
        yield request.param
        synchronize()  # A fault belongs to the test that launched the kernel.


def _record(body: Callable[[], object], path: StrPath, on: str) -> None:
    def finish() -> None:
        body()
        synchronize()

    with backend(on):
        _native.record(device_of(on).native, path, finish)


def assert_parity(
    launches: Callable[[], object] | StrPath, *, ulps: int = 0, absolute: float = 0, relative: float = 0
) -> None:
    """Compares the simulator's results with a GPU's, launch by launch. By default every bit must agree.

    `launches` is a function, which runs once on the GPU; with no GPU the test is skipped. Or it is the path of a
    capture that a GPU recorded, which needs no GPU to replay. Two floats agree if they are within any of the tolerances.
    """
    __tracebackhide__ = True
    tolerance = (
        checked_count(ulps, "`ulps`", 64),
        checked_bound(absolute, "`absolute`"),
        checked_bound(relative, "`relative`"),
    )
    with tempfile.TemporaryDirectory() as folder:
        if callable(launches):
            if _is_checking() or counting_session():
                pytest.skip("a GPU cannot run with checks, coverage or a profile on")
            if "cuda" not in available_backends():
                pytest.skip("there is no GPU to compare with")
            capture = Path(folder, "test.twc")
            _record(launches, capture, on="cuda")
            launches = capture
        agrees, summary = _native.replay_on_simulator(checked_path(launches, "a capture"), *tolerance)
    if not agrees:
        raise AssertionError(summary)
