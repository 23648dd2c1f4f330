"""Runs CUDA kernels on a GPU or on a CPU simulator, chosen at run time.

bundle = twinwarp.build("scale.cu")
bundle["scale"].forall(x.size)(y, x, 2.5, x.size)
"""

from . import _native
from ._array import DeviceArray, as_device_array, device_array, to_device
from ._build import CompilerWarning, build
from ._bundle import Bundle, load
from ._checks import CheckError, Finding, Location, checks
from ._coverage import coverage
from ._device import Stream, available_backends, backend, current_backend, synchronize
from ._errors import Error, KernelError
from ._hooks import Callbacks, Extension, Module
from ._kernel import Kernel
from ._numba import from_numba

__version__: str = _native.version

__all__ = [
    "Bundle",
    "Callbacks",
    "CheckError",
    "CompilerWarning",
    "DeviceArray",
    "Error",
    "Extension",
    "Finding",
    "Kernel",
    "KernelError",
    "Location",
    "Module",
    "Stream",
    "as_device_array",
    "available_backends",
    "backend",
    "build",
    "checks",
    "coverage",
    "current_backend",
    "device_array",
    "from_numba",
    "load",
    "synchronize",
    "to_device",
]

# Tracebacks and pickles then use the public names.
for _class in (Callbacks, CheckError, CompilerWarning, Error, Extension, Finding, KernelError, Location):
    _class.__module__ = __name__
