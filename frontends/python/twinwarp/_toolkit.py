"""Finds the compilers that `pip install twinwarp[cu13]` brings."""

import os
import shutil
import sys
from pathlib import Path


def use_toolkit_wheels() -> None:
    """Points CUDA_PATH at NVIDIA's wheels, unless the machine has a toolkit of its own."""
    if os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH"):
        return
    if shutil.which("nvcc") or Path("/usr/local/cuda/bin/ptxas").exists():
        return
    for folder in sys.path:
        root = Path(folder, "nvidia", "cu13")
        if os.path.exists(root / "bin" / "ptxas"):
            os.environ["CUDA_PATH"] = str(root.absolute())
            return
