"""Bundles of Numba's kernels. Only this module uses numba-cuda's private names."""

from __future__ import annotations

import functools
import importlib
import os
import warnings
from collections.abc import Iterator
from typing import Any

from . import _native
from ._bundle import Bundle
from ._errors import NOT_SUPPORTED, bad_type, bad_value, error


def from_numba(kernel: Any) -> Bundle:
    """Make a bundle of every overload that a `numba.cuda.jit` kernel has compiled, under the kernel's Python name.

    It holds the linked files and, for a `debug=True` kernel, its exceptions. It runs with no Numba and no Python.
    """
    overloads = getattr(kernel, "overloads", None)
    if not isinstance(overloads, dict) or not type(kernel).__module__.startswith("numba"):
        raise bad_type(
            f"from_numba takes a kernel of numba.cuda.jit, and got {type(kernel).__name__}",
            "Numba's own simulator compiles nothing, so leave NUMBA_ENABLE_CUDASIM unset.",
        )
    name = kernel.py_func.__name__
    compiled = [overload for overload in overloads.values() if hasattr(overload, "entry_name")]
    if not compiled:
        raise bad_value(f"'{name}' has no compiled kernel", "Give cuda.jit its signatures, or launch it once.")
    return Bundle(_native.bundle_numba(name, [_describe(name, overload) for overload in compiled]))


def _describe(name: str, overload: Any) -> _native.NumbaOverload:
    library = overload.library
    captured = getattr(library, "referenced_objects", {}).values()
    obstacles = {
        "uses a global device array, whose address is valid only in this process. Pass it as an argument": any(
            hasattr(value, "__cuda_array_interface__") for value in captured
        ),
        "has Numba's argument extensions, which need Python. Pass plain arrays and numbers": overload.extensions,
        "was compiled for one launch configuration, which a bundle cannot enforce": overload.launch_config_sensitive,
    }
    for reason, applies in obstacles.items():
        if applies:
            raise error(NOT_SUPPORTED, f"kernel '{name}' cannot be bundled: it {reason}")

    # Numba compiles for the device that it has, and keeps the PTX under that device's capability.
    capability = next(iter(library._ptx_cache))
    callbacks = [*library._setup_functions, *library._teardown_functions]
    return _native.NumbaOverload(
        overload.entry_name,
        _native.binary_source(f"{name}.cubin", bytes(library.get_cubin(capability).code)),
        [
            _native.binary_source(*file)
            for file in (*_own_ptx(name, library, capability), *_linked(library, capability))
        ],
        list(dict.fromkeys(getattr(callback, "__name__", type(callback).__name__) for callback in callbacks)),
        [argument for type_ in overload.argument_types for argument in _arguments(name, type_)],
        _exceptions(overload) if overload.debug else {},
        functools.partial(_link, library, capability),
    )


def _link(library: Any, capability: Any, ptx: str, max_registers: int) -> _native.Source:
    driver = importlib.import_module("numba.cuda.cudadrv.driver")
    libs = importlib.import_module("numba.cuda.cudadrv.libs")
    linker = driver._Linker(max_registers=max_registers, cc=capability, lto=False)
    linker.add_ptx(ptx.encode())
    if library.needs_cudadevrt:
        linker.add_file_guess_ext(libs.get_cudalib("cudadevrt", static=True))
    return _native.binary_source("linked.cubin", bytes(linker.complete().code))


def _own_ptx(name: str, library: Any, capability: Any) -> list[tuple[str, bytes]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Numba warns that it omits linked files that are not LTO-IR.
        texts = [library.get_lto_ptx(capability)] if library._lto else library.get_asm_strs(capability)
    return [(f"{name}.ptx", text.rstrip("\0").encode()) for text in texts]


def _linked(library: Any, capability: Any) -> list[tuple[str, bytes]]:
    """The linked files that link-time optimisation has not merged into the kernel's own PTX."""
    linkable_code = importlib.import_module("numba.cuda.cudadrv.linkable_code")
    nvrtc = importlib.import_module("numba.cuda.cudadrv.nvrtc")
    files = []
    for item in library._linking_files:
        code = linkable_code.LinkableCode.from_path_or_obj(item)
        name, data = os.path.basename(code.name), code.data
        if code.kind == "cu":
            if library._lto:
                continue
            name, data = f"{name}.ptx", nvrtc.compile(data, code.name, capability)[0].code.rstrip(b"\0")
        files.append((name, data.encode() if isinstance(data, str) else bytes(data)))
    return sorted(files)  # Numba keeps them in a set, and the same kernel must give the same bytes.


def _arguments(name: str, type_: Any) -> Iterator[_native.NumbaArgument]:
    types = importlib.import_module("numba.cuda.types")
    if isinstance(type_, types.BaseTuple):
        for member in type_:
            yield from _arguments(name, member)
    elif isinstance(type_, types.Array):
        array = _native.NumbaArgument(_native.NumbaForm.ARRAY, *_element(name, type_.dtype))
        array.rank, array.order, array.is_const = type_.ndim, type_.layout, not type_.mutable
        yield array
    elif isinstance(type_, types.CPointer):
        yield _native.NumbaArgument(_native.NumbaForm.POINTER, *_element(name, type_.dtype))
    elif isinstance(type_, types.Record):
        yield _native.NumbaArgument(_native.NumbaForm.POINTER, *_element(name, type_))
    else:
        yield _native.NumbaArgument(_native.NumbaForm.VALUE, *_element(name, type_))


def _element(name: str, type_: Any) -> tuple[str, int]:
    types = importlib.import_module("numba.cuda.types")
    if isinstance(type_, types.EnumMember):
        return _element(name, type_.dtype)
    if isinstance(type_, (types.NPDatetime, types.NPTimedelta)):
        return "int64", 8
    if isinstance(type_, types.Record):
        return f"record{type_.size}", type_.size
    if type_ == types.boolean:
        return "bool", 1
    if isinstance(type_, (types.Integer, types.Float, types.Complex)) and not isinstance(type_, types.Literal):
        return type_.name, type_.bitwidth // 8
    raise error(
        NOT_SUPPORTED,
        f"kernel '{name}' cannot be bundled: it takes a {type_}",
        "Pass arrays, numbers, records or tuples of those.",
    )


def _exceptions(overload: Any) -> dict[int, str]:
    table = {}
    for code, (class_, arguments, place) in overload.call_helper.exceptions.items():
        text = f"{class_.__name__}: {', '.join(map(str, arguments)) if arguments else 'raised'}"
        table[code] = f"{text} ({os.path.basename(place[1])}:{place[2]})" if place else text
    # A debug kernel can also fail with a code that the table lacks, such as a called function's.
    return table or {0: "SystemError: an unknown error"}
