"""Keeps PyTorch off cuDNN, whose stand-in computes nothing. It then takes its own paths for convolutions and RNNs."""

from __future__ import annotations

from typing import Any

from .. import driver
from .names import Tensor, torch
from .registration import Keys, register

_aten = torch.ops.aten


def keep_disabled() -> None:
    torch._C._set_cudnn_enabled(False)
    torch._C._set_cudnn_enabled = lambda enabled: None
    vars(type(torch.backends.cudnn))["enabled"].setter = torch._C._set_cudnn_enabled


def _is_for_flash(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, is_causal: bool) -> bool:
    """Its causal mask is cuDNN's only for a square."""
    return (
        bias is None and query.shape[3] == value.shape[3] <= 128 and (not is_causal or query.shape[2] == key.shape[2])
    )


def _for_efficient(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> list[Tensor]:
    """That kernel needs a key for each head, and a whole bias with aligned rows."""
    if bias is not None:
        length = key.shape[2]
        bias = torch.nn.functional.pad(bias.expand(*query.shape[:3], length), (0, -length % 16))[..., :length]
    return [query, *(each.repeat_interleave(query.shape[1] // key.shape[1], 1) for each in (key, value)), bias]


def _laid_out_as(like: Tensor, values: Tensor) -> Tensor:
    order = sorted(range(like.dim()), key=lambda index: -like.stride(index) if like.stride(index) else -(1 << 62))
    return torch.empty_permuted(values.shape, order, dtype=values.dtype, device=values.device).copy_(values)


def _attention(
    keys: Keys, query: Tensor, key: Tensor, value: Tensor, bias: Tensor, saves_sums: bool, dropout: float = 0.0,
    is_causal: bool = False, return_debug_mask: bool = False, *, scale: float | None = None,
) -> Any:  # fmt: skip
    if return_debug_mask:
        raise driver.refuse(
            "cuDNN's attention makes no debug mask here", "Leave `return_debug_mask` off, or use a GPU."
        )
    length = query.shape[2]
    if _is_for_flash(query, key, value, bias, is_causal):
        results = _aten._scaled_dot_product_flash_attention(query, key, value, dropout, is_causal, scale=scale)
        out, sums, (seed, offset) = results[0], results[1], results[6].view(torch.int64)
    else:
        inputs = _for_efficient(query, key, value, bias)
        out, sums, seed, offset = _aten._scaled_dot_product_efficient_attention(
            *inputs, True, dropout, is_causal, scale=scale
        )
    sums = sums[..., :length, None].contiguous() if saves_sums else None
    seed, offset = (
        each.to(query.device, copy=True) if dropout else query.new_zeros((), dtype=torch.int64)
        for each in (seed, offset)
    )
    return _laid_out_as(query, out), sums, None, None, length, key.shape[2], seed, offset, None


def _attention_backward(
    keys: Keys, grad: Tensor, query: Tensor, key: Tensor, value: Tensor, out: Tensor, sums: Tensor, seed: Tensor,
    offset: Tensor, bias: Tensor, query_starts: Tensor, key_starts: Tensor, length: int, key_length: int,
    dropout: float, is_causal: bool, *, scale: float | None = None,
) -> Any:  # fmt: skip
    sums = sums.view(query.shape[:3])
    if _is_for_flash(query, key, value, bias, is_causal):
        state = torch.stack([seed, offset]).view(torch.uint64)
        grads = _aten._scaled_dot_product_flash_attention_backward(
            grad, query, key, value, out, sums, None, None, length, key_length, dropout, is_causal, state, offset, scale=scale
        )  # fmt: skip
    else:
        if dropout and not torch.cuda.is_current_stream_capturing():
            seed, offset = seed.cpu(), offset.cpu()
        sums = torch.nn.functional.pad(sums, (0, -length % 32), value=float("inf"))
        out = out.transpose(1, 2).contiguous().transpose(1, 2)
        of_query, *of_heads, _ = _aten._scaled_dot_product_efficient_attention_backward(
            grad, *_for_efficient(query, key, value, bias), out, sums, seed, offset, dropout, [True, True, True, False],
            is_causal, scale=scale,
        )  # fmt: skip
        grads = of_query, *(each.unflatten(1, (key.shape[1], -1)).sum(2) for each in of_heads)
    return tuple(torch.empty_like(like).copy_(values) for like, values in zip((query, key, value), grads))


ATTENTION: dict[str, Any] = {
    "_scaled_dot_product_cudnn_attention": _attention,
    "_scaled_dot_product_cudnn_attention_backward": _attention_backward,
}


def replace_attention() -> None:
    """PyTorch chooses cuDNN's attention whether or not cuDNN is enabled. Its own fused kernels do that work."""
    if hasattr(_aten, "_scaled_dot_product_cudnn_attention_backward"):
        register("CUDA", ATTENTION)
