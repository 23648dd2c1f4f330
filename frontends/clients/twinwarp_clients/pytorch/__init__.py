"""PyTorch. Tried with 2.9, 2.11 and 2.16 from PyPI, and 2.10 from conda-forge."""

import os
from types import ModuleType

from .. import driver
from . import allocator, cudnn, dispatch, graphs
from .names import torch


def _ptx_targets() -> list[int]:
    flags = torch.cuda.get_arch_list()
    return [int(flag[len("compute_") :].rstrip("af")) for flag in flags if flag.startswith("compute_")]


def _adapt_to_device() -> None:
    if driver.IS_CHECKING:
        allocator.describe_tensors()
        graphs.avoid_own_findings()
    cudnn.replace_attention()
    major, minor = torch.cuda.get_device_capability()
    if all(target > 10 * major + minor for target in _ptx_targets()):
        dispatch.run_built_in_operators_on_cpu(frozenset(cudnn.ATTENTION))
        graphs.raise_what_replays_raise()


def adapt(module: ModuleType) -> None:
    cudnn.keep_disabled()
    # It cannot run here, and in PyPI's build it alone has PTX, for the latest GPUs.
    driver.ignore_code_in(os.path.join(os.path.dirname(torch.__file__), "lib", "libtorch_nvshmem.so"))
    # Opening the device now would stop the program from forking.
    torch.cuda._lazy_call(_adapt_to_device)
