"""What PyTorch's CUDA graphs need beyond the driver's."""

from __future__ import annotations

import functools
from typing import Any

from .. import driver
from .names import torch


def raise_what_replays_raise() -> None:
    """An operator's exception, or a KeyboardInterrupt, cannot cross the driver."""
    replay = torch.cuda.CUDAGraph.replay

    @functools.wraps(replay)
    def replay_and_raise(graph: Any) -> None:
        with driver.raising_from_replays():
            replay(graph)

    torch.cuda.CUDAGraph.replay = replay_and_raise


class _TorchWithZeros:
    def __getattr__(self, name: str) -> Any:
        return getattr(torch, "zeros_like" if name == "empty_like" else name)


def avoid_own_findings() -> None:
    """The checks would find two things in PyTorch itself, which no program can mend."""
    # `make_graphed_callables` warms up on uninitialised gradients.
    torch.cuda.graphs.torch = _TorchWithZeros()
    end = torch.cuda.CUDAGraph.capture_end

    # A graph's seed is written as its capture begins, and again in another stream at a replay.
    @functools.wraps(end)
    def end_and_wait(graph: Any) -> None:
        end(graph)
        torch.cuda.current_stream().synchronize()

    torch.cuda.CUDAGraph.capture_end = end_and_wait
