"""Builds a bundle from source."""

import re
import warnings
from collections.abc import Iterable, Mapping
from typing import SupportsIndex

from . import _native
from ._bundle import Bundle, StrPath
from ._device import check_mode, counting_session
from ._errors import bad_value
from ._hooks import Callbacks, Extension
from ._toolkit import use_toolkit_wheels
from ._values import checked_count, checked_path, checked_text, listed


class CompilerWarning(UserWarning):
    """The warnings that a compiler printed during a successful build."""


def _texts(values: str | Iterable[str], option: str) -> list[str]:
    return [checked_text(value, f"each of `{option}`") for value in listed(values)]


def _error_code(code: int) -> int:
    if not isinstance(code, SupportsIndex) or not -(2**31) <= int(code) < 2**31:
        raise bad_value(f"an error code must be an integer that fits in int32, and is {code!r}")
    return int(code)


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
        kernels: The template kernels to instantiate: `"scale<float>"`.
        architectures: The GPUs to build a cubin for; by default `"sm_90"`, with PTX for older GPUs too.
        defines: `"NAME"` or `"NAME=VALUE"`.
        error_messages: The message for each error code that a debug kernel raises.
    """
    if not paths and source is None:
        raise bad_value("there is nothing to build", "Pass a path, or `source=`.")
    if isinstance(defines, Mapping):
        raise bad_value("`defines` is a mapping", 'Pass a list of "NAME=VALUE".')
    remedy = "Pass each file as a separate argument: `build(*paths)`."
    sources = [_native.Source.from_file(checked_path(path, "a file to build", remedy)) for path in paths]
    if source is not None:
        checked_text(source, "`source`")
        is_ptx = re.search(r"^[ \t]*\.version\s+\d", source, re.MULTILINE)
        sources.insert(0, _native.Source("source.ptx" if is_ptx else "source.cu", source))
    callbacks, extensions = tuple(callbacks), tuple(extensions)

    options = _native.BuildOptions()
    options.kernels = _texts(kernels, "kernels")
    options.architectures = _texts(architectures, "architectures")
    options.include_directories = [checked_path(one, "an include directory") for one in listed(include_directories)]
    options.defines = _texts(defines, "defines")
    options.max_registers = None if max_registers is None else checked_count(max_registers, "`max_registers`", 8)
    options.debug = bool(debug)
    options.line_info = bool(line_info) or check_mode() != _native.CheckMode.OFF or bool(counting_session())
    options.lto = bool(lto)
    options.fast_math = bool(fast_math)
    options.error_messages = {
        _error_code(code): checked_text(text, "an error message") for code, text in dict(error_messages or {}).items()
    }
    options.callbacks = [one.name for one in callbacks]
    options.extensions = [one.name for one in extensions]

    use_toolkit_wheels()
    native, logs = _native.build(sources, options)
    for log in logs:
        warnings.warn(log.decode(errors="backslashreplace"), CompilerWarning, stacklevel=2)
    return Bundle(native, callbacks, extensions)
