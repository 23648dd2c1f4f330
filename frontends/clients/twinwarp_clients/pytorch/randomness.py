"""Random operators draw from a CPU generator, seeded by the CUDA generator's seed and offset. So seeding, saving and
restoring that generator work as on a GPU."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from .. import driver
from . import equivalents
from .names import torch
from .schema import Arguments, Schema, tensors_in


@lru_cache(maxsize=16)
def _draws_in(capture: int) -> Iterator[int]:
    return itertools.count(1)


class Source:
    """Made before the trial, which moves the CUDA generator on."""

    def __init__(self, generator: Any, device: int) -> None:
        self._generator = generator
        capture = driver.capture_id(torch._C._cuda_getCurrentRawStream(device))
        # A graph moves the generator on once for each launch, so its operators differ by their number.
        self._number = next(_draws_in(capture)) if capture else 0
        self._state = None if capture else (generator.initial_seed(), generator.get_offset())

    def require_moved(self) -> None:
        """For a trial that may have ended before its draw."""
        if self._state is not None and self._generator.get_offset() == self._state[1]:
            self._generator.set_offset(self._state[1] + 4)

    def cpu_generator(self) -> Any:
        # The seed itself would give a CUDA tensor the values of the CPU tensor beside it.
        state = self._state or (self._generator.initial_seed(), self._generator.get_offset())
        digest = hashlib.sha256(repr((state, self._number)).encode()).digest()
        return torch.Generator().manual_seed(int.from_bytes(digest[:8], "little"))


def source_for(schema: Schema, arguments: Arguments) -> Source | None:
    if "generator" not in schema.parameters and not equivalents.is_random(schema):
        return None
    named = schema.named(arguments)
    devices = (tensor.device.index for tensor in tensors_in(list(named.values())) if tensor.is_cuda)
    device = next(devices, torch.cuda.current_device())
    generator = named.get("generator") or torch.cuda.default_generators[device]
    # The trial rejects another device's.
    return Source(generator, device) if generator.device.type == "cuda" else None
