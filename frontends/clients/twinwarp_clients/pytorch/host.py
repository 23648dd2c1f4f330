"""Runs one call of a built-in operator on the calling thread, on the simulated memory, in its stream's order."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from .. import driver
from . import cpu_kernels, footprints, halves
from .names import Tensor, torch
from .randomness import Source
from .refusals import refuse
from .schema import Arguments, Schema, is_dense, leaves, tensors_in
from .views import Place, Views

_Key = torch._C.DispatchKey
_INCLUDED = torch._C.DispatchKeySet(_Key.BackendSelect)
_EXCLUDED = torch._C.DispatchKeySet(_Key.ADInplaceOrView)
for _name in ("AutocastCPU", "AutocastCUDA", "AutogradFunctionality", "AutogradOther", "AutogradNestedTensor"):
    _EXCLUDED = _EXCLUDED.add(getattr(_Key, _name))

# Threads may share a stream, whose operators must not overlap.
_turns: defaultdict[tuple[int, int], threading.RLock] = defaultdict(threading.RLock)


def plain_dispatch() -> Any:
    """Autograd, autocast, tracing and the program's modes have seen the operator, and must not see our work on it."""
    return torch._C._ForceDispatchKeyGuard(_INCLUDED, _EXCLUDED)


def copy_written(schema: Schema, arguments: Arguments) -> dict[int, Tensor]:
    """CPU copies of the arguments that an operator updates, by their `id`."""
    named = schema.named(arguments)
    inputs = {id(each) for each in tensors_in([value for name, value in named.items() if name not in schema.outputs])}
    updated = [tensor for tensor in tensors_in([named.get(name) for name in schema.written]) if id(tensor) in inputs]
    # Making a copy takes these, and they launch nothing themselves.
    if schema.base in ("_coalesced_", "copy_", "copy_sparse_to_sparse_") or "resize" in schema.base:
        return {}
    with plain_dispatch():
        return {id(tensor): tensor.cpu() for tensor in updated}


def _store(target: Tensor, value: Tensor | None, schema: Schema) -> None:
    if target.numel() == 0:
        return
    if value is None:
        target.zero_()
    elif value.numel() == target.numel():
        target.copy_(value.reshape(target.shape))
    else:
        shapes = tuple(value.shape), tuple(target.shape)
        raise refuse(schema.name, "its CPU kernel gives a result of shape {}, and not {}".format(*shapes))


def _copy_back(target: Tensor, copy: Tensor) -> None:
    if is_dense(target):
        target.resize_(copy.shape).copy_(copy)
    elif target.is_nested or target.is_quantized or target.is_sparse:
        target.copy_(copy.to(target.device))
    else:
        target.resize_as_sparse_(copy := copy.to(target.device)).copy_(copy)


def _viewed(schema: Schema, arguments: Arguments, views: Views) -> Arguments:
    return schema.convert(arguments, lambda _, value: views[value] if isinstance(value, Place) else value)


class Call:
    def __init__(self, schema: Schema, arguments: Arguments, source: Source | None, copies: dict[int, Tensor]) -> None:
        self._schema = schema
        self._given = arguments
        self._named = schema.named(arguments)
        self._source = source
        self._copies = copies
        self._places: dict[int, Place] = {}
        self._uses: list[tuple[Place, driver.Operand]] = []

    def run_into(self, result: Any) -> Any:
        """Fills the result that the trial made."""
        schema, source = self._schema, self._source
        if not all(map(is_dense, tensors_in(result))):
            return self.run_and_upload()
        if schema.name == "copy_" and len({tensor.device for tensor in self._given.positional[:2]}) == 2:
            return self._copy_between_devices(*self._given.positional[:2])
        arguments = schema.convert(self._given, self._locate)
        results = [] if schema.returns_arguments else [self._locate_result(leaf) for leaf in leaves(result)]
        rounded = halves.scalars_to_round(schema, self._named)
        written = [place for place, operand in self._uses if operand.kind in (driver.Use.WRITE, driver.Use.UPDATE)]

        def compute(views: Views) -> None:
            viewed = _viewed(schema, arguments, views)
            if rounded:
                viewed = schema.convert(
                    viewed, lambda name, value: value.to(rounded[name]) if name in rounded else value
                )
            targets = [views[each] if isinstance(each, Place) else each for each in results]
            generator = source and source.cpu_generator()
            if schema.out_variant is not None:
                viewed.keywords.update(zip(schema.out_variant.outputs, targets))
                cpu_kernels.run(schema.out_variant, viewed, generator)
            else:
                values = list(leaves(cpu_kernels.run(schema, viewed, generator)))
                for target, value in zip(targets, values + [None] * len(targets)):
                    if isinstance(target, torch.Tensor) and target is not value:
                        _store(target, value, schema)
            for place in written:
                views.restore_layout(place)

        self._submit(self._device_of(result), arguments, compute)
        return result

    def run_and_upload(self) -> Any:
        """For results whose size only the data tells. On a GPU, such an operator waits for its stream too."""
        schema, source = self._schema, self._source
        device = self._device_of(None)
        torch.cuda.current_stream(device).synchronize()
        originals: dict[int, Tensor] = {}
        copied: list[tuple[Tensor, Tensor]] = []

        def locate(name: str, value: Any) -> Any:
            if not isinstance(value, torch.Tensor) or not value.is_cuda:
                return self._locate(name, value)
            if is_dense(value) and name not in schema.outputs and id(value) not in self._copies:
                return self._locate(name, value)
            if name in schema.outputs:
                copy = torch.empty(0, dtype=value.dtype) if is_dense(value) else torch.zeros_like(value, device="cpu")
            else:
                copy = self._copies[id(value)] if id(value) in self._copies else value.cpu()
            originals[id(copy)] = value
            if name in schema.written:
                copied.append((value, copy))
            return copy

        arguments, results = schema.convert(self._given, locate), []
        given = tensors_in(list(self._named.values()))
        tensors = {self._places[id(tensor)]: tensor for tensor in given if id(tensor) in self._places}

        def compute(views: Views) -> None:
            viewed = _viewed(schema, arguments, views)
            originals.update((id(views[place]), tensor) for place, tensor in tensors.items())
            results.append(cpu_kernels.run(schema, viewed, source and source.cpu_generator()))

        self._submit(device, arguments, compute)
        for target, copy in copied:
            _copy_back(target, copy)

        def upload(value: Any) -> Any:
            if isinstance(value, (list, tuple)):
                return type(value)(map(upload, value))
            if not isinstance(value, torch.Tensor):
                return value
            return originals[id(value)] if id(value) in originals else value.to(device)

        return upload(results[0])

    def _locate(self, name: str, value: Any, use: driver.Use | None = None) -> Any:
        if not isinstance(value, torch.Tensor):
            return torch.device("cpu") if isinstance(value, torch.device) else value
        if not value.is_cuda:
            # A graph keeps the value that a scalar had.
            return value.clone() if value.dim() == 0 and use is None and name not in self._schema.written else value
        if id(value) not in self._places:
            self._places[id(value)] = Place(value)
        place = self._places[id(value)]
        if place.bytes != 0:
            operand = place.operand(name, footprints.use_of(self._schema, name, self._named) if use is None else use)
            if driver.IS_CHECKING:
                footprints.skip_gaps(operand, place)
            self._uses.append((place, operand))
        return place

    def _locate_result(self, value: Any) -> Any:
        return None if id(value) in self._places else self._locate("result", value, driver.Use.WRITE)

    def _device_of(self, result: Any) -> Any:
        tensors = tensors_in([result, *self._named.values()])
        device = next((tensor.device for tensor in tensors if tensor.is_cuda), self._named.get("device"))
        is_known = device is not None and device.index is not None
        return device if is_known else torch.device("cuda", torch.cuda.current_device())

    @staticmethod
    def _copy_between_devices(target: Tensor, source: Tensor) -> Tensor:
        """Only a plain copy crosses, so each operator has one device."""
        staged = torch.empty(target.shape, dtype=target.dtype, device=source.device).copy_(source)
        return target.copy_(staged.to(target.device))

    def _submit(self, device: Any, arguments: Arguments, compute: Callable[[Views], None]) -> None:
        name = "aten::" + self._schema.name
        places, operands = [place for place, _ in self._uses], [operand for _, operand in self._uses]

        def replay(hosts: list[int]) -> None:
            with torch._C.DisableTorchFunction(), plain_dispatch():
                compute(Views(dict(zip(places, hosts))))

        before = torch._C._cuda_exchangeDevice(device.index)
        try:
            stream = torch._C._cuda_getCurrentRawStream(device.index)
            if driver.capture_id(stream):
                return driver.capture(stream, name, operands, replay)
            with _turns[device.index, stream]:
                if driver.IS_CHECKING and footprints.depends_on_indices(self._schema):
                    self._narrow_to_indices(stream, arguments)
                compute(Views(dict(zip(places, driver.await_operands(stream, name, operands)))))
        finally:
            torch._C._cuda_maybeExchangeDevice(before)

    def _narrow_to_indices(self, stream: int, arguments: Arguments) -> None:
        if not self._uses or self._uses[0][1].name != b"self":
            return
        places = [place for place, _ in self._uses]
        hosts = driver.await_operands(stream, "", [place.operand("an operand", driver.Use.RESERVE) for place in places])
        viewed = _viewed(self._schema, arguments, Views(dict(zip(places, hosts))))
        footprints.keep_indexed(self._uses[0][1], places[0], self._schema, viewed)
