"""Bundles of compiled kernels, loaded on each device at first use."""

import os
import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from numpy.typing import DTypeLike

from . import _native
from ._array import DeviceArray
from ._device import Device, device_of
from ._errors import bad_type, bad_value
from ._hooks import Callbacks, Extension, Module, for_device
from ._kernel import Kernel
from ._values import checked_path

StrPath: TypeAlias = str | os.PathLike[str]


def _without_template_arguments(name: str) -> str:
    return name.partition("<")[0].strip()


class _Load:
    """A bundle's loaded state on one device."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.module: _native.Module | None = None
        self.dispatchers: dict[str, _native.Dispatcher] = {}


class Bundle:
    """Compiled kernels that run on either backend, from `build` or `load`. A bundle never recompiles its source.

    `bundle[name]` is a Kernel, and iterating yields the kernel names.
    """

    def __init__(
        self, native: _native.Bundle, callbacks: Iterable[Callbacks] = (), extensions: Iterable[Extension] = ()
    ) -> None:
        self._native = native
        self._callbacks = tuple(callbacks)
        self._extensions = tuple(extensions)
        self._kernels = native.kernels()
        self._loads: dict[Device, _Load] = {}

    @staticmethod
    def from_bytes(
        data: bytes, *, callbacks: Iterable[Callbacks] = (), extensions: Iterable[Extension] = ()
    ) -> "Bundle":
        """Like `load`, for the result of `to_bytes`."""
        return Bundle(_native.Bundle.from_bytes(bytes(memoryview(data))), callbacks, extensions)

    def to_bytes(self) -> bytes:
        """Returns the contents of the `.twb` file that `save` would write."""
        return self._native.to_bytes()

    def save(self, path: StrPath) -> None:
        """Writes a `.twb` file. An existing file is replaced atomically."""
        self._native.save(checked_path(path, "the file to save"))

    @property
    def options(self) -> list[str]:
        """The bundle's build options: `["--fast-math"]`."""
        return self._native.options()

    def variable(self, name: str, dtype: DTypeLike, *, backend: str | None = None) -> DeviceArray:
        """A `__device__` or `__constant__` variable, as a one-dimensional array."""
        if self._native.module_count() != 1:
            raise bad_value("each of this bundle's modules has its own variables", "Access them through Callbacks.")
        device = device_of(backend)
        return Module(device, self._module(device)).variable(name, dtype)

    def __getitem__(self, name: str) -> Kernel:
        if not isinstance(name, str):
            raise bad_type(f"a kernel's name must be a string, and is {name!r}")
        if name not in self:
            self._native.name_of(name)  # Raises an error that lists the bundle's kernels.
        return Kernel(self, name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(self._signatures(name))

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(_without_template_arguments(name) for name, _ in self._kernels))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __reduce__(self) -> tuple[Any, ...]:
        from ._pickling import reduce_bundle

        return reduce_bundle(self)

    def __repr__(self) -> str:
        return f"<twinwarp.Bundle of {', '.join(self)}>"

    def _with(self, native: _native.Bundle) -> "Bundle":
        return Bundle(native, self._callbacks, self._extensions)

    def _signatures(self, wanted: str) -> list[str]:
        found = (
            signature
            for name, signature in self._kernels
            if wanted == signature
            or any(f"::{one}".endswith(f"::{wanted}") for one in (name, _without_template_arguments(name)))
        )
        return list(dict.fromkeys(found))

    def _load(self, device: Device) -> _Load:
        if device not in self._loads:
            for known in list(self._loads):
                if known.is_lost:
                    self._loads.pop(known, None)
        return self._loads.get(device) or self._loads.setdefault(device, _Load())

    def _callbacks_for(self, device: Device) -> "list[_native.Callbacks]":
        for kind, needed, given in (
            ("callbacks", self._native.callbacks(), self._callbacks),
            ("extensions", self._native.extensions(), self._extensions),
        ):
            if missing := [name for name in needed if name not in {one.name for one in given}]:
                raise bad_value(f"the bundle needs the {kind} {missing}", f"Pass them as `{kind}` to twinwarp.load.")
        return [for_device(callbacks, device) for callbacks in self._callbacks]

    def _module(self, device: Device) -> _native.Module:
        load = self._load(device)
        with load.lock:
            if load.module is None:
                load.module = _native.Module.load(device.native, self._native, self._callbacks_for(device))
            return load.module

    def _dispatcher(self, device: Device, name: str) -> _native.Dispatcher:
        load = self._load(device)
        if dispatcher := load.dispatchers.get(name):
            return dispatcher
        # The dispatchers find this load, and so share the variables.
        if self._native.module_count() == 1:
            self._module(device)
        extensions = [extension.name for extension in self._extensions]
        made = _native.Dispatcher.from_bundle(
            device.native, self._native, name, self._callbacks_for(device), extensions
        )
        return load.dispatchers.setdefault(name, made)


def load(path: StrPath, *, callbacks: Iterable[Callbacks] = (), extensions: Iterable[Extension] = ()) -> Bundle:
    """Opens a `.twb` file. Pass the callbacks and the extensions that the bundle was built with."""
    return Bundle(_native.Bundle.open(checked_path(path, "the file to load")), callbacks, extensions)
