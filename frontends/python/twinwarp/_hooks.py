"""A bundle's callbacks and extensions. A `.twb` file stores only their names, and a pickle also their functions."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _dtypes, _native
from ._array import DeviceArray
from ._device import Device
from ._errors import bad_value


class Module:
    """A bundle that is loaded on a device, as its callbacks see it."""

    def __init__(self, device: Device, native: _native.Module) -> None:
        self._device = device
        self._native = native

    def variable(self, name: str, dtype: DTypeLike) -> DeviceArray:
        """A `__device__` or `__constant__` variable, as a one-dimensional array."""
        element = np.dtype(dtype)
        _, item_bytes, _ = _dtypes.describe(element)
        view = self._native.variable(name)
        if view.shape[0] % item_bytes:
            raise bad_value(
                f"the variable {name!r} has {view.shape[0]} bytes, which is not a multiple of {element}'s item size"
            )
        return DeviceArray(self._device, view.regrouped(item_bytes), element)


@dataclasses.dataclass(frozen=True)
class Callbacks:
    """`set_up` runs after each load of a bundle on a device, and `tear_down` before each unload, except at exit."""

    name: str
    set_up: Callable[[Module], object] | None = None
    tear_down: Callable[[Module], object] | None = None


@dataclasses.dataclass(frozen=True)
class Extension:
    """Lets kernels take instances of `type`. `lower` returns a kernel argument, or a tuple for several parameters."""

    name: str
    type: type
    lower: Callable[[Any], Any]


def for_device(callbacks: Callbacks, device: Device) -> "_native.Callbacks":
    def adapt(function: Callable[[Module], object] | None) -> Callable[[_native.Module], object]:
        return lambda native: None if function is None else function(Module(device, native))

    return callbacks.name, adapt(callbacks.set_up), adapt(callbacks.tear_down)
