"""From source to a bundle."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import TypeVar

from . import _native
from ._bundle import Bundle, StrPath
from ._device import check_mode
from ._errors import bad_value
from ._hooks import Callbacks, Extension
from ._toolkit import use_toolkit_wheels

_T = TypeVar("_T")


class CompilerWarning(UserWarning):
    """The log of a compiler that had something to say, and went on."""


def _listed(values: _T | Iterable[_T]) -> list[_T]:
    return [values] if isinstance(values, str | os.PathLike) else list(values)  # type: ignore[arg-type]


def build(
    *paths: StrPath,
    source: str | None = None,
    kernels: str | Iterable[str] = (),
    architectures: str | Iterable[str] = (),
    include_directories: StrPath | Iterable[StrPath] = (),
    defines: str | Iterable[str] = (),
    max_registers: int | None = None,
    debug: bool = False,
    line_info: bool = False,
    lto: bool = False,
    fast_math: bool = False,
    error_messages: Mapping[int, str] | None = None,
    callbacks: Iterable[Callbacks] = (),
    extensions: Iterable[Extension] = (),
) -> Bundle:
    """Compiles and links device code, as `twinwarp build` does. It needs CUDA's compilers, and no GPU.

    Args:
        paths: Files of CUDA source, PTX, or anything else that can be linked.
        source: CUDA source or PTX, as text.
        kernels: The instances of templates to make: `"scale<float>"`.
        architectures: One cubin for each; by default `"sm_90"`.
        defines: `"NAME"` or `"NAME=VALUE"`.
        error_messages: For the codes that a debug kernel raises.
    """
    if not paths and source is None:
        raise bad_value("there is nothing to build", "Give a path, or `source=`.")
    if isinstance(defines, Mapping):
        raise bad_value("`defines` is a mapping", 'Give a list of "NAME=VALUE".')
    sources = [_native.Source.from_file(path) for path in paths]
    if source is not None:
        is_ptx = re.search(r"^[ \t]*\.version\s+\d", source, re.MULTILINE)
        sources.insert(0, _native.Source("source.ptx" if is_ptx else "source.cu", source))
    callbacks, extensions = tuple(callbacks), tuple(extensions)

    options = _native.BuildOptions()
    options.kernels = _listed(kernels)
    options.architectures = _listed(architectures)
    options.include_directories = _listed(include_directories)
    options.defines = _listed(defines)
    options.max_registers = max_registers
    options.debug = debug
    options.line_info = line_info or check_mode() != _native.CheckMode.OFF
    options.lto = lto
    options.fast_math = fast_math
    options.error_messages = dict(error_messages or {})
    options.callbacks = [one.name for one in callbacks]
    options.extensions = [one.name for one in extensions]

    use_toolkit_wheels()
    native, logs = _native.build(sources, options)
    for log in logs:
        warnings.warn(log.decode(errors="backslashreplace"), CompilerWarning, stacklevel=2)
    return Bundle(native, callbacks, extensions)
