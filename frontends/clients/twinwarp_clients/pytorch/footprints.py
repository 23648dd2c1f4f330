"""Which bytes of its operands an operator reads and writes, for the checks."""

from __future__ import annotations

from typing import Any

from ..driver import Operand, Use
from .names import Tensor, torch
from .schema import Arguments, Schema
from .views import Place

# These pass values on, or choose among them, so their data may be uninitialised.
_MOVING = frozenset(
    """_chunk_cat _embedding_bag _embedding_bag_forward_only _foreach_copy_ _index_put_impl_ cat channel_shuffle copy_
    flip gather index index_copy index_copy_ index_fill_ index_select masked_fill_ masked_scatter_ masked_select put_
    roll scatter scatter_ split_with_sizes_copy take tril tril_ triu triu_ where""".split()
)
# These read one triangle of a matrix.
_TRIANGULAR = frozenset(
    """_cholesky_solve_helper _linalg_eigh cholesky cholesky_inverse linalg_cholesky_ex linalg_solve_triangular
    triangular_solve""".split()
)
_SELECTORS = frozenset(("condition", "index", "indices", "mask", "offsets"))
# These do not read `self`.
_OVERWRITING = frozenset(
    """_foreach_copy_ _foreach_zero_ bernoulli_ cauchy_ copy_ exponential_ fill_ geometric_ log_normal_ normal_ random_
    uniform_ zero_""".split()
)
# Their indices choose the elements of `self` that they read, or write.
_GATHERING = frozenset(("gather", "index", "index_select", "masked_select", "take"))
_SCATTERING = frozenset(
    "_index_put_impl_ index_add_ index_copy_ index_fill_ masked_fill_ masked_scatter_ put_ scatter_ scatter_add_".split()
)


def use_of(schema: Schema, name: str, named: dict[str, Any]) -> Use:
    is_moving = schema.base in _MOVING and not named.get("accumulate") and "reduce" not in named
    if name == "self" and schema.base == "addr" and named.get("beta", 1) == 0:
        return Use.RESERVE
    if name not in schema.written:
        return Use.FORWARD if (is_moving or schema.base in _TRIANGULAR) and name not in _SELECTORS else Use.READ
    is_output = name in schema.outputs or name in ("indices", "noise", "values")
    return Use.WRITE if is_output or is_moving or schema.base in _OVERWRITING else Use.UPDATE


def _set_runs(operand: Operand, offsets: Tensor, run_bytes: int) -> None:
    operand.offsets = offsets = offsets.contiguous()  # Keeps them alive.
    operand.runs, operand.run_count, operand.run_bytes = offsets.data_ptr(), offsets.numel(), run_bytes


def _offsets(dimensions: list[tuple[int, int]]) -> Tensor:
    offsets = torch.zeros((), dtype=torch.int64)
    for stride, size in dimensions:
        offsets = offsets[..., None] + stride * torch.arange(size)
    return offsets


def skip_gaps(operand: Operand, place: Place) -> None:
    run = place.item_bytes
    steps = [(stride * run, size) for stride, size in zip(place.strides, place.shape) if stride != 0 and size > 1]
    steps.sort(reverse=True)
    while steps and steps[-1][0] <= run:
        stride, size = steps.pop()
        run += stride * (size - 1)
    if steps:
        _set_runs(operand, _offsets(steps), run)


def depends_on_indices(schema: Schema) -> bool:
    return schema.base in _GATHERING or (schema.base in _SCATTERING and "reduce" not in schema.parameters)


def keep_indexed(operand: Operand, place: Place, schema: Schema, arguments: Arguments) -> None:
    """Narrows `self` to the elements that the indices choose, which the operator itself finds."""
    offsets = _offsets([(stride * place.item_bytes, size) for stride, size in zip(place.strides, place.shape)])
    marks = torch.zeros(place.shape)

    def probe(name: str, value: Any) -> Any:
        if name == "self":
            return offsets if schema.base in _GATHERING else marks
        if name in schema.outputs:
            return offsets.new_empty(0)
        if name in ("alpha", "source", "src", "value", "values"):
            return torch.ones(value.shape) if isinstance(value, torch.Tensor) else 1
        return value

    positional, keywords = schema.convert(arguments, probe)
    found = schema.operator(*positional, **keywords)
    chosen = (found if schema.base in _GATHERING else offsets[marks != 0]).unique()
    if chosen.numel() == 0:
        operand.kind = Use.RESERVE
    else:
        _set_runs(operand, chosen, place.item_bytes)
