"""Puts Python functions into PyTorch's dispatcher, in place of its own CUDA kernels."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from .names import torch

Kernel = Callable[..., Any]
Keys = Any

_dynamo = torch._C._dynamo.eval_frame
_libraries: list[Any] = []  # A registration lasts as long as its library.


def hide_from_dynamo(function: Kernel) -> Kernel:
    """`torch.compile` would trace any frame that starts after a graph break."""
    if hasattr(_dynamo, "set_code_exec_strategy"):
        skip = _dynamo._FrameAction.SKIP
        _dynamo.set_code_exec_strategy(function.__code__, _dynamo._FrameExecStrategy(skip, skip))
    else:
        _dynamo.skip_code(function.__code__)
    return function


def overload(name: str) -> Any:
    """The operator for a name such as "add.Tensor"."""
    base, _, variant = name.partition(".")
    return getattr(getattr(torch.ops.aten, base), variant or "default")


def register(key: str, kernels: dict[str, Kernel]) -> None:
    """Each kernel gets the dispatch keys, and then the operator's arguments."""
    # `torch.library` would take the program's own override of an operator for a duplicate.
    library = torch._C._dispatch_library("IMPL", "aten", key, __file__, 0)
    _libraries.append(library)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, kernel in kernels.items():
            library.impl(name, key, hide_from_dynamo(kernel), True)
