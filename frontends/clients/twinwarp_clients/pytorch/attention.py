"""Equivalents of the flash and the memory-efficient attention kernels.

Their tensors are (batch, position, head, feature). Sequences of several lengths lie end to end in one batch.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .names import Tensor, torch
from .refusals import refuse

_TOP_LEFT, _BOTTOM_RIGHT = 1, 2  # The efficient kernel's causal masks.
_INFINITY = float("inf")


@dataclass
class _Sequence:
    batch: int
    queries: slice
    keys: slice
    number: int


def _sequences(query: Tensor, key: Tensor, starts: tuple[Tensor, Tensor], used_keys: Tensor) -> Iterator[_Sequence]:
    if starts[0] is None:
        bounds = [(batch, 0, query.shape[1], 0, key.shape[1]) for batch in range(len(query))]
    else:
        queries, keys = starts[0].tolist(), starts[1].tolist()
        bounds = [(0, *each) for each in zip(queries, queries[1:], keys, keys[1:])]
    for number, (batch, first, end, first_key, end_key) in enumerate(bounds):
        end_key = end_key if used_keys is None else first_key + int(used_keys[number])
        yield _Sequence(batch, slice(first, end), slice(first_key, end_key), number)


@dataclass
class _Attention:
    """A query sees the keys from `left` before its own position to `right` after it."""

    query: Tensor
    key: Tensor
    value: Tensor
    scale: float | None
    dropout: float
    seed: int
    narrow: Any  # The type of the operands of tensor cores, to which the kernels round the weights.
    left: int | None = None
    right: int | None = None
    aligns_ends: bool = True
    bias: Tensor = None

    def __post_init__(self) -> None:
        self.factor = self.query.shape[-1] ** -0.5 if self.scale is None else self.scale
        self.group = self.query.shape[2] // self.key.shape[2]
        self.draws = torch.Generator().manual_seed(self.seed)

    def operands(self, part: _Sequence) -> tuple[Tensor, Tensor, Tensor]:
        """Each is (head, position, feature)."""
        key, value = (each[part.batch, part.keys].repeat_interleave(self.group, 1) for each in (self.key, self.value))
        return self.query[part.batch, part.queries].transpose(0, 1), key.transpose(0, 1), value.transpose(0, 1)

    def scores(self, part: _Sequence, query: Tensor, key: Tensor) -> Tensor:
        scores = query @ key.mT * self.factor
        rows, columns = scores.shape[1:]
        ahead = torch.arange(columns) - torch.arange(rows)[:, None] - (columns - rows if self.aligns_ends else 0)
        if self.bias is not None:
            scores += self.bias[part.number, :, :rows, :columns]
        if self.left is not None and self.left >= 0:
            scores.masked_fill_(ahead < -self.left, -_INFINITY)
        if self.right is not None and self.right >= 0:
            scores.masked_fill_(ahead > self.right, -_INFINITY)
        return scores

    def rounded(self, weights: Tensor) -> Tensor:
        return weights.to(self.narrow).float()

    def kept(self, scores: Tensor) -> Tensor | float:
        if self.dropout == 0:
            return 1.0
        return torch.empty_like(scores).bernoulli_(1 - self.dropout, generator=self.draws) / (1 - self.dropout)

    def forward(self, parts: Iterator[_Sequence], masked_sum: float) -> tuple[Tensor, list[Tensor]]:
        """Also returns each sequence's log-sum-exp, as (head, position). `masked_sum` is that of a row with no key."""
        out, sums = self.query.new_zeros(*self.query.shape[:-1], self.value.shape[-1]), []
        for part in parts:
            query, key, value = self.operands(part)
            scores = self.scores(part, query, key)
            total = scores.logsumexp(-1)
            is_masked = total == -_INFINITY
            shift = scores.amax(-1) if scores.shape[-1] else total
            weights = self.rounded((scores - shift[..., None]).exp() * self.kept(scores))
            mixed = weights @ value * (shift - total).exp()[..., None]
            out[part.batch, part.queries] = mixed.masked_fill_(is_masked[..., None], 0).transpose(0, 1)
            sums.append(total.masked_fill_(is_masked, masked_sum))
        return out, sums

    def backward(self, parts: list[_Sequence], grad: Tensor, out: Tensor, sums: list[Tensor]) -> list[Tensor]:
        """The gradients of the query, the key, the value and the bias."""
        inputs = self.query, self.key, self.value, self.bias
        grads: list[Tensor] = [None if each is None else each.new_zeros(each.shape) for each in inputs]
        for part, total in zip(parts, sums):
            query, key, value = self.operands(part)
            scores = self.scores(part, query, key)
            weights, kept = (scores - total[..., None]).exp(), self.kept(scores)
            own, result = (each[part.batch, part.queries].transpose(0, 1) for each in (grad, out))
            of_scores = self.rounded(weights * (own @ value.mT * kept - (own * result).sum(-1, keepdim=True)))
            grads[0][part.batch, part.queries] = (of_scores @ key * self.factor).transpose(0, 1)
            for index, of_heads in (1, of_scores.mT @ query * self.factor), (2, self.rounded(weights * kept).mT @ own):
                grads[index][part.batch, part.keys] = of_heads.unflatten(0, (-1, self.group)).sum(1).transpose(0, 1)
            if self.bias is not None:
                grads[3][part.number, :, : scores.shape[1], : scores.shape[2]] = of_scores
        return grads


def _draw_seed(generator: Any) -> int:
    return int(torch.randint(1 << 62, (), generator=generator))


def _batched(*tensors: Tensor) -> tuple[Tensor, ...]:
    return tuple(each[None] if each.dim() == 3 else each for each in tensors)


def _flash_forward(
    query: Tensor, key: Tensor, value: Tensor, cum_seq_q: Tensor, cum_seq_k: Tensor, dropout_p: float, is_causal: bool,
    scale: float | None, window_size_left: int | None, window_size_right: int | None, seqused_k: Tensor,
    return_debug_mask: bool, generator: Any, narrow: Any, num_splits: int | None = None,
) -> tuple[Tensor, ...]:  # fmt: skip
    if return_debug_mask:
        raise refuse("_flash_attention_forward", "its equivalent makes no debug mask")
    query, key, value = _batched(query, key, value)
    seed, right = _draw_seed(generator), 0 if is_causal else window_size_right
    attention = _Attention(query, key, value, scale, dropout_p, seed, narrow, window_size_left, right)
    out, sums = attention.forward(_sequences(query, key, (cum_seq_q, cum_seq_k), seqused_k), _INFINITY)
    if cum_seq_q is None:
        return out, torch.stack(sums), torch.tensor([seed, 0])
    unused = out.new_zeros(query.shape[2], query.shape[1] - int(cum_seq_q[-1]))
    return out, torch.cat([*sums, unused], 1), torch.tensor([seed, 0])


def _flash_backward(
    grad_out: Tensor, query: Tensor, key: Tensor, value: Tensor, out: Tensor, logsumexp: Tensor, cum_seq_q: Tensor,
    cum_seq_k: Tensor, dropout_p: float, is_causal: bool, rng_state: Tensor, scale: float | None,
    window_size_left: int | None, window_size_right: int | None, narrow: Any,
) -> list[Tensor]:  # fmt: skip
    grad_out, query, key, value, out = _batched(grad_out, query, key, value, out)
    seed, right = int(rng_state[0]) if dropout_p else 0, 0 if is_causal else window_size_right
    parts = list(_sequences(query, key, (cum_seq_q, cum_seq_k), None))
    sums = list(logsumexp) if cum_seq_q is None else [logsumexp[:, part.queries] for part in parts]
    attention = _Attention(query, key, value, scale, dropout_p, seed, narrow, window_size_left, right)
    return attention.backward(parts, grad_out, out, sums)[:3]


def _efficient(
    inputs: tuple[Tensor, ...],
    scale: float | None,
    dropout: float,
    seed: int,
    narrow: Any,
    mask: int,
    window: int | None,
) -> _Attention:
    query, key, value, bias = inputs
    left, right = window - 1 if window else None, 0 if mask in (_TOP_LEFT, _BOTTOM_RIGHT) else None
    return _Attention(query, key, value, scale, dropout, seed, narrow, left, right, mask == _BOTTOM_RIGHT, bias)


def _efficient_forward(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor, cu_seqlens_q: Tensor, cu_seqlens_k: Tensor,
    max_seqlen_q: int | None, dropout_p: float, custom_mask_type: int, compute_log_sumexp: bool, scale: float | None,
    seqlen_k: Tensor, window_size: int | None, generator: Any, narrow: Any,
) -> tuple[Tensor, ...]:  # fmt: skip
    seed = _draw_seed(generator)
    attention = _efficient((query, key, value, bias), scale, dropout_p, seed, narrow, custom_mask_type, window_size)
    out, sums = attention.forward(_sequences(query, key, (cu_seqlens_q, cu_seqlens_k), seqlen_k), 0)
    longest = query.shape[1] if cu_seqlens_q is None or max_seqlen_q is None else max_seqlen_q
    padded = out.new_full((len(sums), query.shape[2], -(-longest // 32) * 32), _INFINITY)
    for row, total in zip(padded, sums):
        row[:, : total.shape[1]] = total
    return out, padded, torch.tensor(seed)


def _efficient_backward(
    grad_out_: Tensor, query: Tensor, key: Tensor, value: Tensor, bias: Tensor, out: Tensor, cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor, logsumexp: Tensor, dropout_p: float, philox_seed: Tensor, custom_mask_type: int,
    scale: float | None, num_splits_key: int | None, window_size: int | None, shared_storage_dqdkdv: bool, narrow: Any,
) -> list[Tensor]:  # fmt: skip
    seed = int(philox_seed) if dropout_p else 0
    parts = list(_sequences(query, key, (cu_seqlens_q, cu_seqlens_k), None))
    sums = [row[:, : part.queries.stop - part.queries.start] for row, part in zip(logsumexp, parts)]
    attention = _efficient((query, key, value, bias), scale, dropout_p, seed, narrow, custom_mask_type, window_size)
    return attention.backward(parts, grad_out_, out, sums)


OPERATORS: dict[str, Any] = {
    "_efficient_attention_backward": _efficient_backward,
    "_efficient_attention_forward": _efficient_forward,
    "_flash_attention_backward": _flash_backward,
    "_flash_attention_forward": _flash_forward,
}
