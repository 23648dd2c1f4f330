"""CuPy. Tried with 14.2 and 14.3. It tells the checks where each array lies in a pool's memory."""

from __future__ import annotations

import sys
import threading
from typing import Any

from . import driver


def adapt(module: Any) -> None:
    if not driver.IS_CHECKING:
        return

    class Pieces(module.cuda.MemoryHook):  # type: ignore[misc]
        name = "twinwarp"

        def malloc_postprocess(self, size: int, mem_ptr: int, **others: Any) -> None:
            if mem_ptr != 0:
                driver.add_piece(module.cuda.get_current_stream().ptr, mem_ptr, size)

        def free_preprocess(self, mem_ptr: int, **others: Any) -> None:
            driver.remove_piece(mem_ptr)

    # A hook is for one thread, and a profile function is the only code that each new thread runs.
    def start_thread(*event: Any) -> None:
        sys.setprofile(earlier)
        Pieces().__enter__()

    earlier = threading.getprofile()
    threading.setprofile(start_thread)
    Pieces().__enter__()
