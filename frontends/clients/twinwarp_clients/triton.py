"""Triton. Tried with 3.5, 3.6 and 3.9.

The simulator's times say nothing of a GPU's. So the autotuner runs each configuration once, where the checks see it,
and always keeps the first that compiles.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any


def _run_once(launch: Callable[[], Any], quantiles: Sequence[float] | None = None, **options: Any) -> Any:
    launch()
    return 1.0 if quantiles is None else [1.0] * len(quantiles)


def adapt(module: Any) -> None:
    module.CudaDriver.get_benchmarker = lambda self: _run_once
