"""Warp. Tried with 1.20.1. Its compilers are linked statically, so only line information keeps the PTX in a cubin."""

from __future__ import annotations

import functools
import sys
from typing import Any

from . import driver


def adapt(build: Any) -> None:
    build_cuda = build.build_cuda

    @functools.wraps(build_cuda)
    def build_with_ptx(cu_path: Any, arch: Any, output_path: Any, **options: Any) -> Any:
        if not str(output_path).endswith(".ptx"):
            options["lineinfo"] = True
        return build_cuda(cu_path, arch, output_path, **options)

    build.build_cuda = build_with_ptx
    if driver.IS_CHECKING:
        # Findings then name the kernel's Python line.
        vars(sys.modules["warp.config"])["lineinfo"] = True
