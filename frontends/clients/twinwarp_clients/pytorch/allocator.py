"""Tells the checks where each tensor lies in the caching allocator's memory."""

from __future__ import annotations

import importlib
import threading

from .. import driver
from .names import torch
from .registration import hide_from_dynamo


class _Sizes:
    """PyTorch's trace gives only an address. The size is what its statistics have grown by, unless threads interleave."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._totals: dict[int, tuple[int, int]] = {}
        self._unreported = 0  # Allocations that the statistics have had, and the trace has not.

    def of(self, start: int, device: int) -> int:
        with self._lock:
            statistics = torch._C._cuda_memoryStats(device)
            count, total = (statistics[name]["all"]["allocated"] for name in ("allocation", "requested_bytes"))
            old_count, old_total = self._totals.get(device, (0, 0))
            self._totals[device] = count, total
            is_alone = self._unreported == 0 and count == old_count + 1
            self._unreported = max(0, self._unreported + count - old_count - 1)
        if is_alone:
            return int(total - old_total)
        blocks = (block for segment in torch.cuda.memory_snapshot() for block in segment["blocks"])
        return next((block["requested_size"] for block in blocks if block["address"] == start), 0)


def describe_tensors() -> None:
    # With any other allocator, each tensor is an allocation.
    if torch._C._cuda_getAllocatorBackend() != "native":
        return
    sizes = _Sizes()

    def add(start: int) -> None:
        device = torch._C._cuda_getDevice()
        driver.add_piece(torch._C._cuda_getCurrentRawStream(device), start, sizes.of(start, device))

    trace = importlib.import_module("torch.cuda._gpu_trace")
    hide_from_dynamo(trace.CallbackRegistry.fire_callbacks)
    trace.register_callback_for_memory_allocation(add)
    trace.register_callback_for_memory_deallocation(driver.remove_piece)
    torch._C._activate_gpu_trace()
