"""What computes an operator that has no CPU kernel, or one whose results are not the CUDA kernel's.

Each function takes the schema's arguments by name, on the CPU, with halves widened to f32. It returns the operator's
results; those that it leaves out or gives as None are zeros. It may also take a CPU `generator`, and `narrow`, the type
that its first tensor had.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from . import attention, cells, layers
from .refusals import refuse
from .schema import Arguments, Schema

_FUNCTIONS: dict[str, Callable[..., Any]] = {**attention.OPERATORS, **cells.OPERATORS, **layers.OPERATORS}
_PARAMETERS = {name: inspect.signature(function).parameters for name, function in _FUNCTIONS.items()}


def has(schema: Schema) -> bool:
    return schema.name in _FUNCTIONS


def is_random(schema: Schema) -> bool:
    return "generator" in _PARAMETERS.get(schema.name, ())


def call(schema: Schema, arguments: Arguments, generator: Any, narrow: Any) -> Any:
    taken, given = _PARAMETERS[schema.name], schema.named(arguments)
    values = {name: given.get(name, parameter.default_value) for name, parameter in schema.parameters.items()}
    for name, parameter in schema.parameters.items():
        # A later PyTorch may add an option.
        if name not in taken and parameter.has_default_value() and values[name] is not parameter.default_value:
            if not isinstance(values[name], (int, float, list)) or values[name] != parameter.default_value:
                raise refuse(schema.name, f"its equivalent lacks the option '{name}'")
    values.update(generator=generator, narrow=narrow)
    result = _FUNCTIONS[schema.name](**{name: values[name] for name in taken if name in values})
    for name in schema.outputs:
        values[name].copy_(result)
    return result
