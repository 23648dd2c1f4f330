"""The calls that our driver has for these modules, in frontends/cuda/driver/clients."""

from __future__ import annotations

import contextlib
import ctypes
import enum
import itertools
import os
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any


class Use(enum.IntEnum):
    """As MemoryUse::Kind."""

    READ = 0
    FORWARD = 1
    WRITE = 2
    UPDATE = 3
    RESERVE = 4


class Operand(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("start", c_uint64),
        ("bytes", c_size_t),
        ("runs", c_void_p),
        ("run_count", c_size_t),
        ("run_bytes", c_size_t),
        ("host", c_uint64),
        ("kind", c_int),
    )


class Trial(ctypes.Structure):
    """As shim/trial.h."""

    _fields_ = (("is_on", c_bool), ("runs_libraries", c_bool), ("has_skipped", c_bool), ("was_ended", c_bool))


class DriverError(RuntimeError):
    def __init__(self, code: int) -> None:
        text = c_char_p()
        _declare("cuGetErrorString", c_int, c_int, c_void_p)(code, byref(text))
        super().__init__(f"CUDA error: {(text.value or b'unknown error').decode()}")


def _declare(name: str, result: Any, *parameters: Any, keeps_lock: bool = False) -> Any:
    prototype = ctypes.PYFUNCTYPE if keeps_lock else ctypes.CFUNCTYPE
    return prototype(result, *parameters)((name, _library))


def _check(code: int) -> None:
    if code != 0:
        raise DriverError(code)


_library = ctypes.CDLL("libcuda.so.1")
_Replay = ctypes.CFUNCTYPE(c_bool, c_uint64, POINTER(Operand))
_trial = _declare("twinwarp_trial", c_void_p, keeps_lock=True)
_await_operands = _declare("twinwarp_await_operands", c_int, c_void_p, c_char_p, c_void_p, c_size_t)
_capture = _declare("twinwarp_capture_operator", c_int, c_void_p, c_char_p, c_void_p, c_size_t, _Replay, c_uint64)
_take_released = _declare("twinwarp_take_released_operator", c_uint64)
_capture_info = _declare("cuStreamGetCaptureInfo_v2", c_int, *[c_void_p] * 6)
_add_piece = _declare("twinwarp_add_piece", c_int, c_void_p, c_uint64, c_size_t)
_bind_context = ctypes.CDLL("libcudart.so.13").twinwarp_bind_context
_refuse = _declare("twinwarp_refuse", None, c_char_p)

remove_piece: Callable[[int], None] = _declare("twinwarp_remove_piece", None, c_uint64, keeps_lock=True)
IS_CHECKING: bool = _declare("twinwarp_is_checking", c_bool)()

_captured: dict[int, tuple[int, Callable[[list[int]], None]]] = {}
_thread = threading.local()
_numbers = itertools.count(1)


def trial() -> Trial:
    """The calling thread's."""
    return Trial.from_address(_trial())


def await_operands(stream: int, name: str, operands: Sequence[Operand]) -> list[int]:
    """Waits for the stream's earlier work, and returns the host's pointer to each operand."""
    array = (Operand * len(operands))(*operands)
    _check(_await_operands(stream, name.encode(), array, len(operands)))
    return [operand.host for operand in array]


def _replay(number: int, operands: Any) -> bool:
    try:
        count, compute = _captured[number]
        compute([operands[index].host for index in range(count)])
    except BaseException as error:  # No exception can cross the driver.
        if hasattr(_thread, "errors"):
            _thread.errors.append(error)
        else:
            traceback.print_exc()
        return False
    return True


_replay_for_driver = _Replay(_replay)


@contextlib.contextmanager
def raising_from_replays() -> Iterator[None]:
    """Around a graph's launch, raises an operator's own exception in place of the launch's error."""
    errors: list[BaseException] = []
    _thread.errors = errors
    try:
        yield
    finally:
        del _thread.errors
        if errors:
            raise errors[0] from None


def capture(stream: int, name: str, operands: Sequence[Operand], compute: Callable[[list[int]], None]) -> None:
    """Makes each launch of the graph that the stream captures call `compute`, with the operands' host pointers."""
    while released := _take_released():
        del _captured[released]
    number = next(_numbers)
    _captured[number] = len(operands), compute
    _check(
        _capture(stream, name.encode(), (Operand * len(operands))(*operands), len(operands), _replay_for_driver, number)
    )


def capture_id(stream: int) -> int:
    """0 unless the stream is capturing."""
    status, number = c_int(), c_uint64()
    _check(_bind_context())
    _check(_capture_info(stream, byref(status), byref(number), None, None, None))
    return number.value if status.value != 0 else 0


def add_piece(stream: int, start: int, size: int) -> None:
    """Tells the checks what a pool has handed out. If the device has failed, the program's next call says so."""
    _bind_context()
    _add_piece(stream, start, size)


def ignore_code_in(library: str) -> None:
    """It has no say in the automatic choice of the model."""
    for spelling in {library, os.path.realpath(library)}:
        _declare("twinwarp_ignore_code_in", None, c_char_p)(os.fsencode(spelling))


def refuse(cause: str, remedy: str) -> NotImplementedError:
    """Fails the run, even if the program ignores the exception that this returns."""
    _refuse(f"{cause}\n{remedy}".encode(errors="replace"))
    return NotImplementedError(f"twinwarp: {cause}. {remedy}")
