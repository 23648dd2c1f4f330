"""CuPy. Tried with 14.2 and 14.3."""

from __future__ import annotations

import functools
import re
import sys
import threading
from typing import Any

from . import driver


_STEP = re.compile(r"(__device__ void (?:bitonic_sort_step|merge)\([^)]*\) \{)")
_CONVERGED = "struct Converged { __device__ Converged() { __syncwarp(); } __device__ ~Converged() { __syncwarp(); } };"


def _synchronise_partitions(compiler: Any) -> None:
    """The lanes of `partition` and `argpartition` exchange values with no `__syncwarp`. A GPU forgives that race, since
    they stay in step there."""
    compile_module = compiler._compile_module_with_cache

    @functools.wraps(compile_module)
    def compile_synchronised(source: str, *arguments: Any, **options: Any) -> Any:
        if "partition_merge_kernel(" in source and "__syncwarp" not in source:
            source = _CONVERGED + "\n" + _STEP.sub(r"\1 Converged converged;", source)
        return compile_module(source, *arguments, **options)

    compiler._compile_module_with_cache = compile_synchronised


def _describe_arrays(module: Any) -> None:
    """Tells the checks where each array lies in a pool's memory."""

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


def adapt(module: Any) -> None:
    _synchronise_partitions(module.cuda.compiler)
    if driver.IS_CHECKING:
        _describe_arrays(module)
