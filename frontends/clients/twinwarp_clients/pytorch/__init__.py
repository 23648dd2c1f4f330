"""PyTorch. Tried with 2.9, 2.11 and 2.16 from PyPI, and 2.10 from conda-forge."""

import os
from types import ModuleType

from .. import driver
from . import allocator, cudnn, dispatch
from .names import torch


def _ptx_targets() -> list[int]:
    flags = (torch._C._cuda_getArchFlags() or "").split()
    return [int(flag[len("compute_") :].rstrip("af")) for flag in flags if flag.startswith("compute_")]


def _adapt_to_device() -> None:
    if driver.IS_CHECKING:
        allocator.describe_tensors()
    cudnn.replace_attention()
    major, minor = torch.cuda.get_device_capability()
    if all(target > 10 * major + minor for target in _ptx_targets()):
        dispatch.run_built_in_operators_on_cpu(frozenset(cudnn.ATTENTION))


def adapt(module: ModuleType) -> None:
    if not hasattr(module, "_C") or torch.version.cuda is None:
        return
    cudnn.keep_disabled()
    if not _ptx_targets():
        # One library of such a build has PTX for the latest GPUs.
        driver.ignore_code_in(os.path.dirname(torch.__file__))
    # Opening the device now would stop the program from forking.
    torch.cuda._lazy_call(_adapt_to_device)
