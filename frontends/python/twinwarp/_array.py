"""Arrays in device memory."""

import math
import operator
from collections.abc import Sequence
from typing import Any, NoReturn, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _dtypes, _native
from ._device import Device, Stream, device_of
from ._errors import INVALID_VALUE, bad_type, bad_value, error

DLPACK_CPU, DLPACK_CUDA = 1, 2
_LEGACY_STREAM = 1


def host_view(array: NDArray[Any]) -> _native.View:
    return _native.View(array.ctypes.data, array.itemsize, array.shape, array.strides)


class DeviceArray:
    """An array in device memory, from `to_device`, `device_array` or `as_device_array`.

    Indexing with integers and slices returns a view, which shares the elements and keeps them alive.
    """

    def __init__(self, device: Device, view: _native.View, dtype: _dtypes.DType, owner: object = None) -> None:
        self._device = device
        self._view = view
        self._dtype = dtype
        self._owner = owner

    def _with(self, view: _native.View) -> "DeviceArray":
        return DeviceArray(self._device, view, self._dtype, self._owner)

    @property
    def backend(self) -> str:
        return self._device.backend

    @property
    def dtype(self) -> _dtypes.DType:
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._view.shape)

    @property
    def strides(self) -> tuple[int, ...]:
        """The strides, in bytes."""
        return tuple(self._view.strides)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> "DeviceArray":
        """A view with the axes in reverse order."""
        return self._with(self._view.transposed())

    def reshape(self, *shape: int | Sequence[int]) -> "DeviceArray":
        """A view of a C-contiguous array in another shape."""
        blank = np.broadcast_to(False, self.shape)  # NumPy infers a dimension of -1.
        return self._with(self._view.reshaped(blank.reshape(*shape).shape))  # type: ignore[arg-type]

    def __len__(self) -> int:
        if not self.shape:
            raise bad_type("len() of a 0-dimensional array")
        return self.shape[0]

    def __getitem__(self, key: SupportsIndex | slice | tuple[SupportsIndex | slice, ...]) -> "DeviceArray":
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) > self.ndim:
            raise error(INVALID_VALUE, f"too many indices ({len(keys)}) for the shape {self.shape}", "", IndexError)
        view = self._view
        # Start at the last axis, since an integer index removes its axis.
        for axis, index in reversed(list(enumerate(keys))):
            length = view.shape[axis]
            chosen = range(length)[index]
            if isinstance(chosen, int):
                view = view.selected(chosen, axis)
            elif not chosen:
                view = view.sliced(0, 0, 1, axis)
            elif chosen.step > 0:
                view = view.sliced(chosen[0], chosen[-1] + 1, chosen.step, axis)
            else:
                view = view.sliced(chosen[-1], chosen[0] + 1, -chosen.step, axis).reversed(axis)
        return self._with(view)

    def _require_alike(self, other: NDArray[Any]) -> None:
        if other.dtype != self.dtype:
            raise bad_type(f"dtype mismatch in a copy: {self.dtype} on the device and {other.dtype} on the host")
        if other.shape != self.shape:
            raise bad_value(f"shape mismatch in a copy: {self.shape} on the device and {other.shape} on the host")

    def copy_to_host(self, out: NDArray[Any] | None = None, stream: Stream | None = None) -> NDArray[Any]:
        """Synchronises the stream, and returns the elements in `out` or in a new NumPy array."""
        if out is None:
            out = np.empty(self.shape, self.dtype)
        self._require_alike(out)
        if not out.flags.writeable:
            raise bad_value("the array to copy into is read-only")
        _native.copy(self._device.stream_or_default(stream), host_view(out), self._view)
        return out

    def copy_from_host(self, values: ArrayLike, stream: Stream | None = None) -> None:
        """Overwrites the elements with those of a NumPy array of the same shape and dtype, and synchronises."""
        array = np.asarray(values)
        self._require_alike(array)
        _native.copy(self._device.stream_or_default(stream), self._view, host_view(array))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise bad_value("a device array cannot become a NumPy array with copy=False")
        return np.asarray(self.copy_to_host(), dtype)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """The CUDA Array Interface, version 3. Reading it synchronises the device, so `stream` is None."""
        self._device.native.synchronize()
        return {
            "version": 3,
            "shape": self.shape,
            "strides": self.strides,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "data": (self._view.address if self.size else 0, False),
            "stream": None,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, 0

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Exports through DLPack. The device is synchronised first, so any stream may use the result."""
        dlpack_type = _dtypes.to_dlpack(self.dtype)
        if dl_device == (DLPACK_CPU, 0) and copy is not False:
            return self.copy_to_host().__dlpack__(max_version=max_version)
        if dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"a device array cannot be shared with the DLPack device {dl_device}")
        if any(stride % self.dtype.itemsize for stride in self.strides):
            raise BufferError("DLPack needs strides that are multiples of the item size")
        array = self
        if copy:
            array = _allocate(self._device, self.shape, self.dtype, "C")
            _native.copy(self._device.stream_or_default(None), array._view, self._view)
        if stream != -1:
            self._device.native.synchronize()
        return array._view.to_dlpack(dlpack_type, array).__dlpack__(max_version=max_version)

    def __reduce__(self) -> NoReturn:
        raise bad_type("a device array cannot be pickled", "Pickle the result of `copy_to_host`.")

    def __repr__(self) -> str:
        return f"<twinwarp.DeviceArray {self.dtype} {self.shape} on {self.backend}>"


def _allocate(device: Device, shape: Sequence[int], dtype: _dtypes.DType, order: str) -> DeviceArray:
    _, item_bytes, _ = _dtypes.describe(dtype)
    if order == "F":
        return _allocate(device, shape[::-1], dtype, "C").T
    return DeviceArray(device, _native.View.allocate(device.native, item_bytes, shape), dtype)


def device_array(
    shape: int | Sequence[int], dtype: DTypeLike = np.float64, *, order: str = "C", backend: str | None = None
) -> DeviceArray:
    """A new array in "C" or "F" order. Its elements are uninitialised."""
    if order not in ("C", "F"):
        raise bad_value(f'the order must be "C" or "F", and is {order!r}')
    lengths = [operator.index(length) for length in (shape if isinstance(shape, Sequence) else (shape,))]
    return _allocate(device_of(backend), lengths, np.dtype(dtype), order)


def to_device(values: ArrayLike, stream: Stream | None = None, *, backend: str | None = None) -> DeviceArray:
    """A copy of a NumPy array on the device: in Fortran order if the array is, and else in C order."""
    host = np.asarray(values)
    array = _allocate(device_of(backend, stream), host.shape, host.dtype, "F" if host.flags.fnc else "C")
    array.copy_from_host(host, stream)
    return array


def as_device_array(array: Any, *, backend: str | None = None) -> DeviceArray:
    """A view of another library's device array, through DLPack or the CUDA Array Interface. Nothing is copied."""
    return array if isinstance(array, DeviceArray) else borrow(device_of(backend), array)


def borrow(device: Device, array: Any) -> DeviceArray:
    if (interface := getattr(array, "__cuda_array_interface__", None)) is not None:
        if interface.get("mask") is not None:
            raise bad_value("an array with a mask is not supported")
        dtype = np.dtype(interface["typestr"])
        if dtype.kind == "V" and "descr" in interface:
            dtype = np.lib.format.descr_to_dtype(interface["descr"])
        strides = interface.get("strides") or ()
        view = _native.View(interface["data"][0] or 0, dtype.itemsize, interface["shape"], strides)
        if interface.get("stream") is not None:
            device.native.borrow_stream(interface["stream"]).synchronize()
        owner = array
    elif hasattr(array, "__dlpack__") and array.__dlpack_device__()[0] != DLPACK_CPU:
        view, dlpack_type, owner = _native.View.from_dlpack(array.__dlpack__(stream=_LEGACY_STREAM))
        dtype = _dtypes.from_dlpack(dlpack_type)
    else:
        raise bad_type(f"a {type(array).__name__} is not a device array", "Copy a host array with `to_device`.")
    _dtypes.describe(dtype)
    return DeviceArray(device, _native.View.borrow(device.native, view), dtype, owner)
