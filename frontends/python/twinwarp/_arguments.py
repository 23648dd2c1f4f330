"""Converts Python values to kernel arguments. The C++ library chooses the overload, and converts numbers."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _dtypes, _native
from ._array import DLPACK_CPU, DeviceArray, borrow, host_view
from ._device import Device, require_same_device
from ._errors import INVALID_VALUE, bad_type, error
from ._hooks import Extension
from ._native import Kind


def lowered(values: Iterable[Any], extensions: Sequence[Extension]) -> Iterator[Any]:
    for value in values:
        extension = next((one for one in extensions if isinstance(value, one.type)), None)
        if extension is None:
            yield value
        else:
            parts = extension.lower(value)
            others = [one for one in extensions if one is not extension]
            yield from lowered(parts if type(parts) is tuple else (parts,), others)


def describe(value: Any, device: Device, keep_alive: list[Any]) -> "_native.Argument":
    if isinstance(value, DeviceArray):
        require_same_device(device, value._device)
        return *_dtypes.describe(value.dtype), value._view, False
    if isinstance(value, np.ndarray):
        return *_dtypes.describe(value.dtype), host_view(value), not value.flags.writeable
    if isinstance(value, np.generic):
        return *_dtypes.describe(value.dtype), value.tobytes(), False
    if isinstance(value, bool | int | float | complex):
        return _describe_literal(value)
    if value is None:
        return Kind.POINTER, 8, "", bytes(8), False
    if hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == DLPACK_CPU:
        keep_alive.append(np.from_dlpack(value))
        # NumPy's view of an unversioned DLPack tensor is read-only, although the tensor is not.
        is_writable = keep_alive[-1].flags.writeable or _native.is_writable_tensor(value)
        return *_dtypes.describe(keep_alive[-1].dtype), host_view(keep_alive[-1]), not is_writable
    keep_alive.append(_as_device_array(value, device))
    return describe(keep_alive[-1], device, keep_alive)


def _describe_literal(value: complex) -> "_native.Argument":
    if isinstance(value, bool):
        return Kind.BOOL, 1, "", struct.pack("?", value), True
    if isinstance(value, int):
        if not -(2**63) <= value < 2**64:
            raise error(INVALID_VALUE, "an integer argument fits neither int64 nor uint64", "", OverflowError)
        is_signed = value < 2**63
        return Kind.SIGNED if is_signed else Kind.UNSIGNED, 8, "", value.to_bytes(8, "little", signed=is_signed), True
    number = np.float64(value) if isinstance(value, float) else np.complex128(value)
    return *_dtypes.describe(number.dtype), number.tobytes(), True


def _as_device_array(value: Any, device: Device) -> DeviceArray:
    if hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__"):
        return borrow(device, value)
    raise bad_type(
        f"a kernel cannot take an argument of type {type(value).__name__}",
        "Pass a number, a NumPy array or scalar, a device array or None, or give the bundle an Extension.",
    )
