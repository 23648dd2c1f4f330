"""Backends, the devices that a process opens on them, and streams."""

import atexit
import contextlib
import contextvars
import functools
import os
import sys
import threading
from collections.abc import Iterator
from typing import NoReturn

from . import _native
from ._errors import LIBRARY_NOT_FOUND, NO_DEVICE, Error, bad_type, bad_value

BACKENDS = ("sim", "cuda")


class Device:
    def __init__(self, backend: str, check: _native.CheckMode, session: str) -> None:
        self.backend = backend
        self.check = check
        self.session = session
        self.is_lost = False
        self._process = os.getpid()
        self._native = _native.Device.open(backend, check)
        self._stream = self._native.default_stream()

    def require_own_process(self) -> None:
        if self._process != os.getpid():
            raise bad_value(
                "a forked process cannot use its parent's device arrays and streams", "Create new arrays and streams."
            )

    @property
    def native(self) -> _native.Device:
        self.require_own_process()
        return self._native

    def stream_or_default(self, stream: "Stream | None") -> _native.Stream:
        self.require_own_process()
        if stream is None:
            return self._stream
        require_same_device(self, stream._device)
        return stream._native


_chosen: contextvars.ContextVar[str | None] = contextvars.ContextVar("twinwarp.backend", default=None)
block_check: contextvars.ContextVar[_native.CheckMode | None] = contextvars.ContextVar("twinwarp.checks", default=None)
_devices: dict[tuple[str, _native.CheckMode, str], Device] = {}
_opening = threading.RLock()


def checked_backend(name: str) -> str:
    if name not in BACKENDS:
        raise bad_value(f"there is no backend {name!r}", 'Pass "sim" or "cuda".')
    return name


@functools.cache
def _default_backend(*_variables: object) -> str:
    return _native.default_backend()


@functools.cache
def _default_check_mode(_variable: str | None) -> _native.CheckMode:
    return _native.default_check_mode()


def check_mode() -> _native.CheckMode:
    return block_check.get() or _default_check_mode(os.environ.get("TWINWARP_CHECK"))


def counting_session() -> str:
    """Names the coverage or the profile that is being counted, or is empty. Each has devices of its own."""
    return _native.counting_session()


def current_backend() -> str:
    """The backend of the innermost `with backend(...)`, else TWINWARP_ENABLE_CUDASIM's, else a GPU if there is one."""
    return _chosen.get() or _default_backend(
        os.environ.get("TWINWARP_ENABLE_CUDASIM"), check_mode(), counting_session()
    )


def available_backends() -> list[str]:
    """`["sim"]`, or with a GPU `["sim", "cuda"]`. Raises Error if a GPU is present but unusable."""
    try:
        _native.count_devices("cuda")
    except Error as error:
        if error.code not in (NO_DEVICE, LIBRARY_NOT_FOUND):
            raise
        return ["sim"]
    return list(BACKENDS)


@contextlib.contextmanager
def backend(name: str) -> Iterator[None]:
    """Chooses "sim" or "cuda" for a `with` block, in this thread or task alone."""
    token = _chosen.set(device_of(name).backend)
    try:
        yield
    finally:
        _chosen.reset(token)


def device_of(backend: str | None, stream: "Stream | None" = None) -> Device:
    if stream is not None:
        if not isinstance(stream, Stream):
            raise bad_type(f"a stream must be a twinwarp.Stream, and is a {type(stream).__name__}")
        if backend not in (None, stream.backend):
            raise bad_value(f"the stream is on the backend {stream.backend!r}, not {backend!r}")
        return stream._device
    name = current_backend() if backend is None else checked_backend(backend)
    key = name, check_mode(), counting_session()
    if device := _devices.get(key):
        return device
    with _opening:
        if key not in _devices:
            _devices[key] = Device(*key)
        return _devices[key]


def simulated_devices() -> list[Device]:
    with _opening:
        return [device for device in _devices.values() if device.backend == "sim"]


def finish_devices_of(session: str) -> None:
    """Waits for the session's devices, which no new work will choose."""
    with _opening:
        devices = [_devices.pop(key) for key, device in list(_devices.items()) if device.session == session]
    for device in devices:
        with contextlib.suppress(Error):  # A fault is sticky, so whoever uses a result meets it.
            device.native.synchronize()


def _checks_block_error() -> Error:
    return bad_value(
        "an array or a stream crosses the boundary of a `with twinwarp.checks()` or `twinwarp.coverage()` block, "
        "which has its own device",
        "Create it where it is used, or move it with `copy_to_host` and `to_device`.",
    )


def require_checks_of_block(device: Device) -> None:
    """Rejects an outer device inside a `checks` or `coverage` block, where its launches would go unseen."""
    if block_check.get() not in (None, device.check) or counting_session() not in ("", device.session):
        raise _checks_block_error()


def require_same_device(one: Device, other: Device) -> None:
    if one is other:
        return
    for device in (one, other):
        if device.is_lost:
            device.native.synchronize()  # Raises the device's sticky error.
    if one.backend == other.backend:
        raise _checks_block_error()
    raise bad_value(
        f"a call mixes arrays or streams of the backends {one.backend!r} and {other.backend!r}",
        "Move an array with `copy_to_host` and `to_device`.",
    )


def synchronize(*, backend: str | None = None) -> None:
    """Waits for all the work on a backend, and raises if a kernel has faulted."""
    device_of(backend).native.synchronize()


def forget_lost_devices() -> None:
    """After a fault or an interruption, new work goes to a new simulated device. A GPU's context stays failed."""
    with _opening:
        for device in simulated_devices():
            if device.native.stop_if_lost():
                device.is_lost = True
                del _devices[device.backend, device.check, device.session]


def _reset_after_fork() -> None:
    global _opening
    _opening = threading.RLock()
    for device in _devices.values():
        device.is_lost = True
    _devices.clear()


os.register_at_fork(after_in_child=_reset_after_fork)


@atexit.register
def _stop_kernels_after_ctrl_c() -> None:
    """Without this, exiting after a Ctrl-C outside a wait would block until the kernels finish."""
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) and not hasattr(sys, "ps1"):
        for device in list(_devices.values()):
            device.native.interrupt()


class Stream:
    """A queue of launches and copies that run in order. It synchronises with the default stream."""

    def __init__(self, *, backend: str | None = None) -> None:
        self._device = device_of(backend)
        self._native = self._device.native.create_stream()

    @property
    def backend(self) -> str:
        return self._device.backend

    def synchronize(self) -> None:
        """Waits for the stream's work, and raises if a kernel has faulted."""
        self._device.stream_or_default(self).synchronize()

    def is_idle(self) -> bool:
        """Whether all of the stream's work is done."""
        return self._device.stream_or_default(self).idle()

    def __reduce__(self) -> NoReturn:
        raise bad_type("a stream cannot be pickled", "Create one in the process that uses it.")
