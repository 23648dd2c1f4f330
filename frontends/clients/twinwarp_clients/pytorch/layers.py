"""Equivalents of dropout, normalisation, embedding bags and scaled products."""

from __future__ import annotations

from typing import Any

from .names import Tensor, torch
from .refusals import refuse

_aten = torch.ops.aten


def _keep(self: Tensor, p: float, generator: Any) -> Any:
    mask = torch.empty_like(self).bernoulli_(p, generator=generator)
    return self * mask * (1 / p if p else 0), mask


def _dropout(input: Tensor, p: float, train: bool | None, generator: Any) -> Any:
    """The CPU kernel takes no generator."""
    return _keep(input, 1 if train is False else 1 - p, generator)


def _masked_scale(self: Tensor, mask: Tensor, scale: float) -> Tensor:
    return self * mask * scale


def _log_sigmoid_backward(grad_output: Tensor, self: Tensor) -> Tensor:
    """The CPU kernel needs a buffer that the CUDA kernel leaves empty."""
    return grad_output * (-self).sigmoid()


def _rms_norm_backward(
    grad_out: Tensor, input: Tensor, normalized_shape: list[int], rstd: Tensor, weight: Tensor
) -> Any:
    inner = list(range(-len(normalized_shape), 0))
    normal, grad = input * rstd, grad_out if weight is None else grad_out * weight
    of_input = rstd * (grad - normal * (grad * normal).mean(inner, keepdim=True))
    return of_input, (grad_out * normal).reshape(-1, *normalized_shape).sum(0)


def _beside_channels(input: Tensor) -> list[int]:
    return [0, *range(2, input.dim())]


def _by_channel(values: Tensor, input: Tensor) -> Tensor:
    return values.view(-1, *[1] * (input.dim() - 2))


def _batch_norm(
    input: Tensor, weight: Tensor, bias: Tensor, running_mean: Tensor, running_var: Tensor, training: bool,
    momentum: float, eps: float,
) -> Any:  # fmt: skip
    """Outside training, the CPU kernel saves no statistics."""
    results = _aten.native_batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps)
    return results if training else (results[0], running_mean, (running_var + eps).rsqrt())


def _batch_norm_with_update(
    input: Tensor, weight: Tensor, bias: Tensor, running_mean: Tensor, running_var: Tensor, momentum: float, eps: float
) -> Any:
    return _batch_norm(input, weight, bias, running_mean, running_var, True, momentum, eps)


def _statistics(input: Tensor, eps: float) -> Any:
    variance, mean = torch.var_mean(input, _beside_channels(input), correction=0)
    return mean, (variance + eps).rsqrt()


def _normalise(input: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, invstd: Tensor) -> Tensor:
    out = (input - _by_channel(mean, input)) * _by_channel(invstd if weight is None else invstd * weight, input)
    return out if bias is None else out + _by_channel(bias, input)


def _gather_statistics(
    mean: Tensor, invstd: Tensor, running_mean: Tensor, running_var: Tensor, momentum: float, eps: float, counts: Tensor
) -> Any:
    total, shares = counts.sum(), (counts / counts.sum())[:, None]
    overall = (shares * mean).sum(0)
    variance = (shares * (invstd.pow(-2) - eps + (mean - overall).square())).sum(0)
    if running_mean is not None:
        running_mean.lerp_(overall, momentum)
    if running_var is not None:
        running_var.lerp_(variance * total / (total - 1), momentum)
    return overall, (variance + eps).rsqrt()


def _gather_equal_statistics(
    mean: Tensor, invstd: Tensor, running_mean: Tensor, running_var: Tensor, momentum: float, eps: float, count: int
) -> Any:
    return _gather_statistics(mean, invstd, running_mean, running_var, momentum, eps, mean.new_full([len(mean)], count))


def _reduce_gradient(grad_out: Tensor, input: Tensor, mean: Tensor, invstd: Tensor) -> Any:
    total = grad_out.sum(_beside_channels(input))
    centred = (grad_out * (input - _by_channel(mean, input))).sum(_beside_channels(input))
    return total, centred, centred * invstd, total


def _spread_gradient(
    grad_out: Tensor, input: Tensor, mean: Tensor, invstd: Tensor, weight: Tensor, sum_dy: Tensor, sum_dy_xmu: Tensor,
    count: Tensor,
) -> Tensor:  # fmt: skip
    slope = _by_channel(invstd.square() * sum_dy_xmu / count.sum(), input)
    grad = grad_out - _by_channel(sum_dy / count.sum(), input) - (input - _by_channel(mean, input)) * slope
    return grad * _by_channel(invstd if weight is None else invstd * weight, input)


def _embedding_bag(
    weight: Tensor, indices: Tensor, offsets: Tensor, scale_grad_by_freq: bool, mode: int, sparse: bool,
    per_sample_weights: Tensor, include_last_offset: bool, padding_idx: int,
) -> Any:  # fmt: skip
    """The CPU kernel leaves out some of the tables that the CUDA kernel makes for the gradient."""
    options = scale_grad_by_freq, mode, sparse, per_sample_weights, include_last_offset, padding_idx
    out, _, _, largest = _aten._embedding_bag(weight, indices, offsets, *options)
    bags = (
        torch.searchsorted(offsets[: len(out)].contiguous(), torch.arange(len(indices)).to(offsets.dtype), right=True)
        - 1
    )
    return out, bags, torch.bincount(bags[indices != padding_idx], minlength=len(offsets)), largest


def _scaled_product(
    self: Tensor, mat2: Tensor, scale_a: Tensor, scale_b: Tensor, bias: Tensor, out_dtype: Any, use_fast_accum: bool
) -> Tensor:
    """With a scale for each row. cuBLASLt takes the other scalings."""
    is_by_rows = (scale_a.shape, scale_b.shape) == ((len(self), 1), (1, mat2.shape[1]))
    if not is_by_rows or self.dtype != torch.float32:  # The types of fp8 have been widened.
        raise refuse("_scaled_mm", "its equivalent takes only fp8 with a scale for each row")
    product = self @ mat2 * scale_a * scale_b
    return product if bias is None else product + bias


def _scaled_product_of_lists(
    self: Tensor, mat2: Tensor, scale_a: list[Tensor], scale_b: list[Tensor], bias: Tensor, use_fast_accum: bool
) -> Tensor:
    if len(scale_a) != 1 or len(scale_b) != 1:
        raise refuse("_scaled_mm_v2", "its equivalent takes only one level of scales")
    return _scaled_product(self, mat2, scale_a[0], scale_b[0], bias, None, use_fast_accum)


OPERATORS: dict[str, Any] = {
    "_batch_norm_with_update": _batch_norm_with_update,
    "_embedding_bag": _embedding_bag,
    "_embedding_bag_forward_only": _embedding_bag,
    "_fused_dropout": _keep,
    "_fused_rms_norm_backward": _rms_norm_backward,
    "_masked_scale": _masked_scale,
    "_native_batch_norm_legit": _batch_norm,
    "_scaled_mm": _scaled_product,
    "_scaled_mm.out": _scaled_product,
    "_scaled_mm_v2": _scaled_product_of_lists,
    "_scaled_mm_v2.out": _scaled_product_of_lists,
    "batch_norm_backward_elemt": _spread_gradient,
    "batch_norm_backward_reduce": _reduce_gradient,
    "batch_norm_elemt": _normalise,
    "batch_norm_elemt.out": _normalise,
    "batch_norm_gather_stats": _gather_equal_statistics,
    "batch_norm_gather_stats_with_counts": _gather_statistics,
    "batch_norm_stats": _statistics,
    "log_sigmoid_backward": _log_sigmoid_backward,
    "log_sigmoid_backward.grad_input": _log_sigmoid_backward,
    "native_batch_norm": _batch_norm,
    "native_dropout": _dropout,
}
