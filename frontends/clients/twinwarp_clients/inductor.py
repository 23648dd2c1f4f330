"""`torch.compile`'s autotuning. The simulator's times say nothing of a GPU's, so each candidate runs once, and all tie."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any


def _run_once(self: Any, _callable: Callable[[], Any], *arguments: Any, **options: Any) -> Any:
    _callable()
    if "quantiles" in options:
        return [1.0] * len(options["quantiles"])
    return [1.0] if options.get("return_mode") == "all" else 1.0


def adapt(module: ModuleType) -> None:
    for kind in vars(module).values():
        if isinstance(kind, type) and "benchmark_gpu" in vars(kind) and kind.__name__ != "Benchmarker":
            setattr(kind, "benchmark_gpu", _run_once)  # noqa: B010
