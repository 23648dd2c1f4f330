"""Coverage of device code, for a block of code."""

import contextlib
import os
from collections.abc import Iterator

from . import _native
from ._bundle import StrPath
from ._device import counting_session, finish_devices_of
from ._values import checked_path


def _mirror_session() -> None:
    """`os.environ` does not see what native code sets, and a child's environment is often a copy of it."""
    if session := counting_session():
        os.environ[_native.COUNTING_VARIABLE] = session
    else:
        os.environ.pop(_native.COUNTING_VARIABLE, None)


@contextlib.contextmanager
def coverage(path: StrPath) -> Iterator[None]:
    """Runs a `with` block's kernels on the simulator, and writes their coverage to `path` as LCOV, even if it raises.

    The block has a device of its own, so create device arrays and streams inside it. It affects all threads, and the
    processes that it starts.
    """
    counting = _native.Coverage(checked_path(path, "a coverage file"))
    session = counting_session()
    _mirror_session()
    try:
        yield
        finish_devices_of(session)
    finally:
        try:
            counting.finish()
        finally:
            _mirror_session()
