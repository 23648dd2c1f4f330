"""Calls an operator's CPU kernel, or its equivalent, on CPU tensors."""

from __future__ import annotations

from typing import Any

from . import equivalents, halves
from .names import Tensor, torch
from .refusals import refuse
from .schema import Arguments, Schema, is_dense, tensors_in

_WIDER = {
    torch.float16: torch.float32,
    torch.bfloat16: torch.float32,
    torch.complex32: torch.complex64,
    torch.float8_e4m3fn: torch.float32,
    torch.float8_e5m2: torch.float32,
}


def _call(schema: Schema, arguments: Arguments, generator: Any) -> Any:
    positional, keywords = arguments
    if generator is not None:
        index = schema.names.index("generator")
        if index < len(positional):
            positional = [*positional[:index], generator, *positional[index + 1 :]]
        else:
            keywords = {**keywords, "generator": generator}
    return schema.operator(*positional, **keywords)


def _call_wide(schema: Schema, arguments: Arguments, generator: Any) -> Any:
    written: list[tuple[Tensor, Tensor]] = []

    def widen(name: str, value: Any) -> Any:
        if isinstance(value, torch.dtype):
            return _WIDER.get(value, value)
        if not isinstance(value, torch.Tensor) or value.dtype not in _WIDER:
            return False if name == "half_to_float" else value
        wide = value.to(_WIDER[value.dtype])
        if name in schema.written:
            written.append((value, wide))
        return wide

    if equivalents.has(schema):
        narrow = tensors_in(arguments.positional)[0].dtype
        result = equivalents.call(schema, schema.convert(arguments, widen), generator, narrow)
    else:
        result = _call(schema, schema.convert(arguments, widen), generator)
    for narrow, wide in written:
        narrow.resize_(wide.shape).copy_(wide)
    return result


def _run(schema: Schema, arguments: Arguments, generator: Any) -> Any:
    if equivalents.has(schema) or halves.needs_f32(schema, arguments):
        return _call_wide(schema, arguments, generator)
    if halves.adds_atomically(schema, schema.named(arguments)):
        return halves.add_step_by_step(schema.named(arguments))
    try:
        return _call(schema, arguments, generator)
    except RuntimeError:
        # The trial has passed, so the usual cause is a type that only the CUDA kernel takes. An operator on lists may
        # have updated their first tensors already.
        if any(isinstance(schema.named(arguments).get(name), list) for name in schema.written):
            raise
    return _call_wide(schema, arguments, generator)


def run(schema: Schema, arguments: Arguments, generator: Any) -> Any:
    """The results may have wider types than the operator's."""
    # Some CPU kernels, such as GELU's, ignore the strides of an output that is not laid out as their input.
    outputs = {name: arguments.keywords[name] for name in schema.outputs}
    odd = {
        name: out
        for name, out in outputs.items()
        if isinstance(out, torch.Tensor) and is_dense(out) and not out.is_contiguous()
    }
    first = next(iter(tensors_in(arguments.positional)), None) if odd else None
    if first is not None and is_dense(first) and torch.Tag.pointwise in schema.operator.tags:
        odd = {name: out for name, out in odd.items() if out.stride() != first.stride()}
    plain = {name: out.new_empty(out.shape) for name, out in odd.items()}
    try:
        result = _run(schema, Arguments(arguments.positional, arguments.keywords | plain), generator)
    except RuntimeError as error:
        if str(error).startswith("Could not run"):
            raise refuse(schema.name, "no CPU kernel") from None
        if "not implemented for" in str(error):
            raise refuse(schema.name, f"its CPU kernel says: {str(error).splitlines()[0]}") from None
        raise
    if schema.name == "copy_":
        halves.saturate(*arguments.positional[:2])
    for name, out in odd.items():
        out.copy_(plain[name])
    return result
