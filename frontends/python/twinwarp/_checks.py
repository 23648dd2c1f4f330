"""The simulator's checks, for a block of code."""

import contextlib
import dataclasses
from collections.abc import Iterator

from . import _native
from ._device import backend, block_check, simulated_devices, synchronize
from ._errors import Error


@dataclasses.dataclass(frozen=True)
class Location:
    """One of the places of a Finding."""

    role: str
    file: str
    line: int
    kernel: str


@dataclasses.dataclass(frozen=True)
class Finding:
    """A fault that the checks found. `str` gives its whole report."""

    kind: str
    message: str
    locations: tuple[Location, ...]
    _text: str = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return self._text


class CheckError(AssertionError):
    """The checks found something."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return "".join(map(str, self.findings)).rstrip()


_set_aside: list[Finding] = []  # From before a block, for whoever is around it.


def take_findings() -> list[Finding]:
    """Waits for the checked work, and gives what the process has found since the last call."""
    for device in simulated_devices():
        if device.check != _native.CheckMode.OFF:
            with contextlib.suppress(Error):  # A fault is among the findings.
                device.native.synchronize()
    earlier = _set_aside.copy()
    _set_aside.clear()
    return earlier + [
        Finding(kind, message, tuple(Location(*place) for place in places), text)
        for kind, message, places, text in _native.take_findings()
    ]


@contextlib.contextmanager
def raising_findings() -> Iterator[None]:
    """Findings take the place of the block's own exception, of which they are the likely cause."""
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

    The block has a device of its own, so make device arrays and streams inside it. It covers only its own thread.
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
        _set_aside.extend(earlier)
