"""Equivalents of the fused cells of LSTMs and GRUs. A workspace has the layout that the CUDA kernel gives it."""

from __future__ import annotations

from typing import Any

from .names import Tensor, torch


def _biased(gates: Tensor, bias: Tensor) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm(input_gates: Tensor, hidden_gates: Tensor, cx: Tensor, input_bias: Tensor, hidden_bias: Tensor) -> Any:
    admit, forget, cell, emit = (_biased(input_gates, input_bias) + _biased(hidden_gates, hidden_bias)).chunk(4, 1)
    admit, forget, cell, emit = admit.sigmoid(), forget.sigmoid(), cell.tanh(), emit.sigmoid()
    cy = forget * cx + admit * cell
    return emit * cy.tanh(), cy, torch.cat([admit, forget, cell, emit], 1)


def _lstm_backward(grad_hy: Tensor, grad_cy: Tensor, cx: Tensor, cy: Tensor, workspace: Tensor) -> Any:
    admit, forget, cell, emit = workspace.chunk(4, 1)
    grad_hy, squashed = torch.zeros_like(cy) if grad_hy is None else grad_hy, cy.tanh()
    grad = _biased(grad_hy * emit * (1 - squashed.square()), grad_cy)
    gates = [
        grad * cell * admit * (1 - admit),
        grad * cx * forget * (1 - forget),
        grad * admit * (1 - cell.square()),
        grad_hy * squashed * emit * (1 - emit),
    ]
    return torch.cat(gates, 1), grad * forget, torch.cat(gates, 1).sum(0)


def _gru(input_gates: Tensor, hidden_gates: Tensor, hx: Tensor, input_bias: Tensor, hidden_bias: Tensor) -> Any:
    inputs, hidden = _biased(input_gates, input_bias).chunk(3, 1), _biased(hidden_gates, hidden_bias).chunk(3, 1)
    reset, update = (inputs[0] + hidden[0]).sigmoid(), (inputs[1] + hidden[1]).sigmoid()
    new = (inputs[2] + reset * hidden[2]).tanh()
    return new + update * (hx - new), torch.cat([reset, update, new, hx, hidden[2]], 1)


def _gru_backward(grad_hy: Tensor, workspace: Tensor) -> Any:
    reset, update, new, hx, hidden_new = workspace.chunk(5, 1)
    of_update = grad_hy * (hx - new) * update * (1 - update)
    of_new = grad_hy * (1 - update) * (1 - new.square())
    of_reset = of_new * hidden_new * reset * (1 - reset)
    inputs, hidden = torch.cat([of_reset, of_update, of_new], 1), torch.cat([of_reset, of_update, of_new * reset], 1)
    return inputs, hidden, grad_hy * update, inputs.sum(0), hidden.sum(0)


OPERATORS: dict[str, Any] = {
    "_thnn_fused_gru_cell": _gru,
    "_thnn_fused_gru_cell_backward": _gru_backward,
    "_thnn_fused_lstm_cell": _lstm,
    "_thnn_fused_lstm_cell_backward_impl": _lstm_backward,
}
