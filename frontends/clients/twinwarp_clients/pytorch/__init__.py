"""PyTorch. Tried with 2.9, 2.11 and 2.16 from PyPI, and 2.10 from conda-forge."""

from types import ModuleType

from .. import driver
from . import allocator, cudnn, dispatch
from .names import torch


def _has_ptx_for_device() -> bool:
    major, minor = torch.cuda.get_device_capability()
    flags = torch.cuda.get_arch_list()
    return any(int(flag[len("compute_") :].rstrip("af")) <= 10 * major + minor for flag in flags if "compute_" in flag)


def _adapt_to_device() -> None:
    if driver.IS_CHECKING:
        allocator.describe_tensors()
    cudnn.replace_attention()
    if not _has_ptx_for_device():
        dispatch.run_built_in_operators_on_cpu(frozenset(cudnn.ATTENTION))


def adapt(module: ModuleType) -> None:
    if not hasattr(module, "_C") or torch.version.cuda is None:
        return
    cudnn.keep_disabled()
    # Opening the device now would stop the program from forking.
    torch.cuda._lazy_call(_adapt_to_device)
