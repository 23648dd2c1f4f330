"""A kernel and its launch configuration."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex, TypeAlias

from . import _arguments, _native
from ._array import DeviceArray
from ._device import Device, Stream, checked_backend, device_of, require_checks_of_block
from ._errors import bad_value
from ._values import checked_count

if TYPE_CHECKING:
    from ._bundle import Bundle

Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


class Launch(NamedTuple):
    grid: tuple[int, ...] = ()
    block: tuple[int, ...] = ()
    shared: int = 0
    threads: int | None = None  # If set, it decides the grid and the block.


def _axes(value: Axes, what: str) -> tuple[int, ...]:
    lengths = value if isinstance(value, Sequence) else (value,)
    if not 1 <= len(lengths) <= 3:
        raise bad_value(f"the {what} must have 1 to 3 dimensions, and is {value!r}")
    return (*(checked_count(length, f"each dimension of the {what}") for length in lengths), 1, 1)[:3]


class Kernel:
    """The overloads of one name in a bundle. Configuring it returns a new Kernel, and any thread may call one.

    `kernel[grid, block, stream, shared](*arguments)` launches the overload that fits best.
    """

    def __init__(
        self,
        bundle: "Bundle",
        name: str,
        launch: Launch | None = None,
        stream: Stream | None = None,
        backend: str | None = None,
    ) -> None:
        self._bundle = bundle
        self._name = name
        self._launch = launch
        self._stream = stream
        self._backend = backend

    @property
    def name(self) -> str:
        return self._name

    @property
    def signatures(self) -> list[str]:
        """The signature of each overload: `"scale<float>(float*, float, int)"`."""
        return self._bundle._signatures(self._name)

    def _configured(self, launch: Launch, stream: Stream | int | None) -> "Kernel":
        chosen: Any = None if type(stream) is int and stream == 0 else stream
        if chosen is not None:
            device_of(self._backend, chosen)
        return Kernel(self._bundle, self._name, launch, chosen, self._backend)

    def __getitem__(self, configuration: tuple[Axes | Stream | None, ...]) -> "Kernel":
        """`[grid, block]`, then optionally a stream (None or 0 is the default) and bytes of dynamic shared memory."""
        if not isinstance(configuration, tuple) or not 2 <= len(configuration) <= 4:
            raise bad_value("a launch is configured as kernel[grid, block] or kernel[grid, block, stream, shared]")
        parts: tuple[Any, ...] = configuration + (None, 0)[len(configuration) - 2 :]
        grid, block, stream, shared = parts
        return self._configured(
            Launch(_axes(grid, "grid"), _axes(block, "block"), checked_count(shared, "shared")), stream
        )

    def forall(self, threads: SupportsIndex, *, stream: Stream | None = None, shared: SupportsIndex = 0) -> "Kernel":
        """Configures at least `threads` threads, with the best block size. The kernel must bounds-check its index."""
        launch = Launch(
            shared=checked_count(shared, "shared"), threads=checked_count(threads, "the number of threads", 64)
        )
        return self._configured(launch, stream)

    def on(self, backend: str) -> "Kernel":
        """Returns this kernel, bound to "sim" or "cuda"."""
        return Kernel(self._bundle, self._name, self._launch, self._stream, checked_backend(backend))

    def _dispatcher(self, device: Device) -> _native.Dispatcher:
        dispatcher = self._bundle._dispatcher(device, self._name)
        if self._launch is None:
            return dispatcher
        grid, block, shared, threads = self._launch
        return dispatcher.configure(grid, block, shared) if threads is None else dispatcher.forall(threads, shared)

    def _device_for(self, arguments: Sequence[Any]) -> Device:
        if self._stream is None and self._backend is None:
            for argument in arguments:
                if isinstance(argument, DeviceArray):
                    return argument._device
        return device_of(self._backend, self._stream)

    def __call__(self, *arguments: Any) -> None:
        """Launches asynchronously. With a NumPy array among the arguments, it synchronises and copies back."""
        extensions = self._bundle._extensions
        values = list(_arguments.lowered(arguments, extensions) if extensions else arguments)
        device = self._device_for(values)
        require_checks_of_block(device)
        stream = device.stream_or_default(self._stream)
        borrowed: list[Any] = []
        described = [_arguments.describe(value, device, borrowed) for value in values]
        self._dispatcher(device).launch(stream, described)

    def to_bundle(self) -> "Bundle":
        """A bundle of this kernel and its launch configuration, as C++'s `Dispatcher::from_bundle` takes it."""
        return self._bundle._with(self._dispatcher(self._device_for(())).to_bundle())

    def __reduce__(self) -> tuple[Any, ...]:
        from ._pickling import reduce_kernel

        return reduce_kernel(self)

    def __repr__(self) -> str:
        return f"<twinwarp.Kernel {'; '.join(self.signatures)}>"
