"""The simulator's checks, for a block of code."""

import contextlib
import dataclasses
from collections.abc import Iterator

from . import _native
from ._device import backend, block_check, simulated_devices, synchronize
from ._errors import Error


@dataclasses.dataclass(frozen=True)
class Location:
    """A source location of a Finding."""

    role: str
    file: str
    line: int
    kernel: str


@dataclasses.dataclass(frozen=True)
class Finding:
    """A bug that the checks found. `str` returns the full report."""

    kind: str
    message: str
    locations: tuple[Location, ...]
    fix: str
    _text: str = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return self._text


class CheckError(AssertionError):
    """Raised when the checks have findings, which `findings` lists."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return "".join(map(str, self.findings)).rstrip()


_earlier_findings: list[Finding] = []  # From before a `checks` block; the enclosing scope reports them.


def take_findings() -> list[Finding]:
    """Synchronises the checked devices, and returns the process's findings since the last call."""
    for device in simulated_devices():
        if device.check != _native.CheckMode.OFF:
            with contextlib.suppress(Error):  # A fault is among the findings.
                device.native.synchronize()
    earlier = _earlier_findings.copy()
    _earlier_findings.clear()
    return earlier + [
        Finding(kind, message, tuple(Location(*place) for place in places), fix, text)
        for kind, message, places, fix, text in _native.take_findings()
    ]


@contextlib.contextmanager
def raising_findings() -> Iterator[None]:
    """Raises CheckError on findings. It replaces the block's own exception, which they probably caused."""
    __tracebackhide__ = True
    try:
        yield
    except Exception as error:
        if findings := take_findings():
            raise CheckError(findings) from error
        raise
    if findings := take_findings():
        raise CheckError(findings)


@contextlib.contextmanager
def checks(*, strict: bool = False) -> Iterator[None]:
    """Runs a `with` block's kernels on the simulator with its checks on, and raises CheckError if they find anything.

    The block has a device of its own, so create device arrays and streams inside it. It affects only this thread.
    """
    __tracebackhide__ = True
    earlier = take_findings()
    token = block_check.set(_native.CheckMode.STRICT if strict else _native.CheckMode.ON)
    try:
        with backend("sim"), raising_findings():
            yield
            synchronize()
    finally:
        block_check.reset(token)
        _earlier_findings.extend(earlier)
