"""What an operator's schema says of its arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from .names import Tensor, torch
from .registration import overload

_has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key


class Arguments(NamedTuple):
    """One call's. Those that have their default may be missing."""

    positional: list[Any]
    keywords: dict[str, Any]


class Schema:
    def __init__(self, name: str) -> None:
        self.name = name
        self.base = name.partition(".")[0]
        self.operator = overload(name)
        self.parameters = {parameter.name: parameter for parameter in self.operator._schema.arguments}
        self.names = list(self.parameters)
        self.outputs = [name for name, parameter in self.parameters.items() if parameter.is_out]
        # Batch normalisation updates its statistics, and its schema does not say so.
        self.written = {
            name
            for name, parameter in self.parameters.items()
            if parameter.is_write or (name in ("running_mean", "running_var") and "backward" not in self.base)
        }
        returns = self.operator._schema.returns
        self.returns_arguments = all(each.alias_info is not None for each in returns)
        self.tensors = {name for name, parameter in self.parameters.items() if str(parameter.type) == "Tensor"}
        self.takes_numbers = torch._C._should_allow_numbers_as_tensors(self.base)
        self.out_variant = None if self.written else self._find_out_variant()

    def _find_out_variant(self) -> Schema | None:
        """Only a structured operator is sure to take outputs of the shape that its CUDA kernel made."""
        if not _has_kernel("aten::" + self.name, "CompositeExplicitAutogradNonFunctional"):
            return None
        inputs = [(parameter.name, parameter.type) for parameter in self.parameters.values()]
        for variant in self.operator.overloadpacket.overloads():
            parameters = overload(f"{self.base}.{variant}")._schema.arguments
            is_match = [(parameter.name, parameter.type) for parameter in parameters if not parameter.is_out] == inputs
            if is_match and len(parameters) > len(inputs) and _has_kernel(f"aten::{self.base}.{variant}", "CPU"):
                return schema_of(f"{self.base}.{variant}")
        return None

    def named(self, arguments: Arguments) -> dict[str, Any]:
        return dict(zip(self.names, arguments.positional), **arguments.keywords)

    def convert(self, arguments: Arguments, function: Callable[[str, Any], Any]) -> Arguments:
        """Calls `function` with each argument's name and value, and for a list with each item."""

        def each(name: str, value: Any) -> Any:
            return [function(name, item) for item in value] if type(value) is list else function(name, value)

        return Arguments(
            [each(name, value) for name, value in zip(self.names, arguments.positional)],
            {name: each(name, value) for name, value in arguments.keywords.items()},
        )

    def wrap_numbers(self, arguments: Arguments) -> Arguments:
        """The dispatcher passes Python a number for the tensor in `x % 3`, and few operators take it back."""
        named = self.named(arguments)
        if not any(isinstance(named[name], (int, float, complex)) for name in self.tensors):
            return arguments
        others = (named[name] for name in self.names if name in self.tensors and name not in self.outputs)
        other = next((value for value in others if isinstance(value, torch.Tensor)), None)

        def wrap(name: str, value: Any) -> Any:
            if name not in self.tensors or not isinstance(value, (int, float, complex)):
                return value
            widest = {float: torch.float64, complex: torch.complex128}.get(type(value))
            tensor = torch.tensor(value, dtype=torch.uint64 if isinstance(value, int) and value >= 1 << 63 else widest)
            return tensor.to(torch.result_type(value if other is None else other, value))

        return self.convert(arguments, wrap)


schema_of: Callable[[str], Schema] = cache(Schema)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def tensors_in(value: Any) -> list[Tensor]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, torch.Tensor)]


def is_dense(tensor: Tensor) -> bool:
    """Whether its elements lie in one storage, by its strides."""
    return tensor.layout is torch.strided and not tensor.is_nested and not tensor.is_quantized
