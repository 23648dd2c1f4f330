"""Where the CPU's kernels treat halves and conversions otherwise than CUDA's, by more than a rounding."""

from __future__ import annotations

from typing import Any

from .names import Tensor, torch
from .schema import Arguments, Schema, leaves

HALVES = (torch.float16, torch.bfloat16)
# A GPU keeps their sums and statistics in f32.
_WIDE = frozenset(
    """_batch_norm_with_update _convolution _embedding_bag_dense_backward _fused_rms_norm _native_batch_norm_legit
    batch_norm_backward convolution_backward embedding_dense_backward native_batch_norm
    native_batch_norm_backward native_layer_norm native_layer_norm_backward nll_loss2d_backward nll_loss2d_forward
    nll_loss_backward nll_loss_forward""".split()
)
_SUMS = frozenset(("add", "sub", "rsub", "_foreach_add", "_foreach_sub"))
_ARITHMETIC = frozenset(("add", "div", "mul", "sub"))


def needs_f32(schema: Schema, arguments: Arguments) -> bool:
    base = schema.base.rstrip("_")
    if base in _SUMS:
        # A GPU does not round a number to the tensor's type first.
        named = schema.named(arguments)
        numbers = list(leaves([named.get(name) for name in ("other", "scalar", "scalars")]))
        has_number = any(isinstance(each, (int, float)) or getattr(each, "ndim", None) == 0 for each in numbers)
        first = next(leaves(named["self"]), None)
        return getattr(first, "dtype", None) in HALVES and (has_number or named.get("alpha", 1) != 1)
    return base in _WIDE or (base == "_index_put_impl" and bool(schema.named(arguments).get("accumulate")))


def scalars_to_round(schema: Schema, named: dict[str, Any]) -> dict[str, Any]:
    """A GPU rounds a scalar that lies on the device to the other operand's type. Returns that type, by argument."""
    if schema.base.rstrip("_") not in _ARITHMETIC:
        return {}
    operands = {name: named[name] for name in ("self", "other")}
    scalars = [name for name, each in operands.items() if getattr(each, "is_cuda", False) and each.dim() == 0]
    common = torch.result_type(*operands.values()) if scalars else None
    return {name: common for name in scalars if common in HALVES and name not in schema.written}


def adds_atomically(schema: Schema, named: dict[str, Any]) -> bool:
    return schema.base.rstrip("_") in ("index_add", "scatter_add") and named["self"].dtype in HALVES


def add_step_by_step(named: dict[str, Any]) -> Tensor:
    """A GPU's atomics round each sum, as the CPU's `index_add` does only in one dimension."""
    self, dim, index = named["self"], named["dim"], named["index"]
    places = torch.arange(self.numel()).view(self.shape)
    if "source" in named:
        places, values = places.index_select(dim, index), named["source"] * named.get("alpha", 1)
    else:
        places, values = places.gather(dim, index), torch.atleast_1d(named["src"])[tuple(map(slice, index.shape))]
    sums = self.flatten().index_add(0, places.flatten(), values.flatten()[: places.numel()])
    return named.get("out", self).copy_(sums.view(self.shape))


def saturate(target: Tensor, source: Tensor) -> None:
    """Corrects a copy of floats to integers, since x86 gives the least integer for all that do not fit."""
    if source.is_floating_point() and target.dtype in (torch.int32, torch.int64):
        wide, most = source.double(), torch.iinfo(target.dtype).max
        target.masked_fill_(wide >= float(most + 1), most)
        if target.dtype == torch.int32 and source.dtype != torch.float64:
            target.masked_fill_(wide.isnan(), 0)
