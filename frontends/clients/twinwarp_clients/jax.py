"""JAX. Tried with 0.10.2 and 0.11.2."""

from __future__ import annotations

import functools
import os
from typing import Any

from . import driver

# XLA starts ptxas by its path, and only line information keeps the PTX in a cubin. The simulator's times would tune
# nothing.
_XLA_FLAGS = "--xla_gpu_generate_line_info=true --xla_gpu_autotune_level=0"


def adapt(bridge: Any) -> None:
    # JAX looks for /dev/nvidia0.
    bridge.hardware_utils.has_visible_nvidia_gpu = lambda: True
    open_backends = bridge.backends

    @functools.wraps(open_backends)
    def backends() -> Any:
        if bridge._backends:
            return open_backends()
        # A program may set these after its import, so they are completed only now. Its own come last, and win.
        flags = os.environ.get("XLA_FLAGS", "")
        if _XLA_FLAGS not in flags:
            os.environ["XLA_FLAGS"] = f"{_XLA_FLAGS} {flags}".strip()
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        # It would ask CUPTI, and compare the stand-ins' versions with those of the libraries that they replace.
        os.environ.setdefault("JAX_SKIP_CUDA_CONSTRAINTS_CHECK", "1")
        found = open_backends()
        is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
        if "cuda" not in found and not bridge.config.jax_platforms.value and not is_hidden:
            why = bridge._backend_errors.get("cuda", "its CUDA plugin is missing, or did not start")
            driver.refuse(
                f"JAX fell back to its CPU backend: {why}",
                "Install 'jax[cuda13]', or set JAX_PLATFORMS=cpu if that is meant.",
            )
        return found

    bridge.backends = backends
