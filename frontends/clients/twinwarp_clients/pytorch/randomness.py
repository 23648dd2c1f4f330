"""Random operators draw from a CPU generator, seeded by the CUDA generator's seed and offset. So seeding, saving and
restoring that generator work as on a GPU."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from .. import driver
from . import equivalents
from .names import torch
from .schema import Arguments, Schema, tensors_in

_STEP = 4  # Offsets are multiples of it.


@dataclass
class _Draws:
    """A graph's, from one generator. A launch moves that on by all of them before the first runs."""

    end: int = 0


@lru_cache(maxsize=64)
def _draws_in(capture: int, seed: int) -> _Draws:
    return _Draws()


class Source:
    """Made before the trial, which moves the CUDA generator on."""

    def __init__(self, generator: Any, device: int) -> None:
        capture = driver.capture_id(torch._C._cuda_getCurrentRawStream(device))
        # A program may point the generator at another state later.
        self._generator = generator.graphsafe_get_state() if capture else generator
        try:
            self._seed: int = generator.initial_seed()
        except RuntimeError:  # PyTorch 2.9 does not give it in a capture.
            self._seed = 0
        self._draws = _draws_in(capture, self._seed) if capture else None
        self._offset = self._current_offset()

    def _current_offset(self) -> int:
        if self._draws is None:
            return int(self._generator.get_offset())
        # In a capture, the state ends in the offset within the graph. PyTorch 2.9 does not give it.
        try:
            return int(self._generator.get_state().view(torch.int64)[-1])
        except RuntimeError:
            return self._draws.end

    def note_trial(self, was_ended: bool) -> None:
        if self._draws is not None:
            self._draws.end = max(self._draws.end, self._current_offset(), self._offset + _STEP)
        elif was_ended and self._current_offset() == self._offset:
            self._generator.set_offset(self._offset + _STEP)

    def cpu_generator(self) -> Any:
        seed, offset = self._seed, self._offset
        if self._draws is not None:
            seed, offset = self._generator.initial_seed(), offset + self._generator.get_offset() - self._draws.end
        # The seed itself would give a CUDA tensor the values of the CPU tensor beside it.
        digest = hashlib.sha256(repr((seed, offset)).encode()).digest()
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
