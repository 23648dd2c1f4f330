"""Lets autograd's threads finish before Python does.

After a backward pass has returned, its thread still frees tensors. That needs Python's lock for those that our
kernels have seen, and a thread that asks for it once Python has begun to exit aborts the process.
"""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

_PAUSE, _MAX_PAUSES = 0.002, 500


def _is_any_running() -> bool:
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # It has ended.
            name, _, rest = (thread / "stat").read_bytes().partition(b"(")[2].rpartition(b") ")
            if name.startswith(b"pt_autograd") and not rest.startswith(b"S"):
                return True
    return False


def wait_for_autograd() -> None:
    """A thread that sleeps while we do is not waiting for the lock."""
    idle = 0
    for _ in range(_MAX_PAUSES):
        time.sleep(_PAUSE)
        idle = 0 if _is_any_running() else idle + 1
        if idle == 3:
            return
