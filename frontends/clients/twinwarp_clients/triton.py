"""Triton's autotuner. Tried with 3.5, 3.6 and 3.9.

The simulator's times say nothing of a GPU's. So a configuration runs once, and the first that fits the device wins.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from . import driver

# Each takes about a second to compile. The checks see all, since a GPU may choose any.
_MAX_TRIED = 8


def _run_once(launch: Callable[[], Any], quantiles: Sequence[float]) -> list[float]:
    launch()
    return [1.0] * len(quantiles)


def adapt(module: Any) -> None:
    tuner = module.Autotuner
    prune, measure = tuner.prune_configs, tuner._bench

    def prune_and_sample(self: Any, *arguments: Any) -> Any:
        configs = prune(self, *arguments)
        self._twinwarp_left_out = [] if driver.IS_CHECKING else list(configs)
        del self._twinwarp_left_out[:: max(1, math.ceil(len(configs) / _MAX_TRIED))]
        self._twinwarp_has_choice = False
        return configs

    def measure_sample(self: Any, *arguments: Any, config: Any, **keywords: Any) -> Any:
        if getattr(self, "_twinwarp_has_choice", False) and config in self._twinwarp_left_out:
            return [math.inf] * 3
        times = measure(self, *arguments, config=config, **keywords)
        self._twinwarp_has_choice = getattr(self, "_twinwarp_has_choice", False) or times[0] != math.inf
        return times

    tuner.prune_configs, tuner._bench = prune_and_sample, measure_sample
    tuner.do_bench = staticmethod(_run_once)
