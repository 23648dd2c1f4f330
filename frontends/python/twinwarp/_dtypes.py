"""Converts NumPy dtypes to and from the types of the C++ library and of DLPack."""

import functools
from typing import Any, TypeAlias

import numpy as np

from ._errors import bad_type
from ._native import Kind

DType: TypeAlias = np.dtype[Any]

_KINDS = {
    "b": Kind.BOOL,
    "i": Kind.SIGNED,
    "m": Kind.SIGNED,
    "M": Kind.SIGNED,
    "u": Kind.UNSIGNED,
    "f": Kind.FLOAT,
    "S": Kind.AGGREGATE,
    "U": Kind.AGGREGATE,
    "V": Kind.AGGREGATE,
}
_COMPLEX_NAMES = {8: "std::complex<float>", 16: "std::complex<double>"}
_DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_DLPACK_BFLOAT16 = (4, 16, 1)


@functools.lru_cache(maxsize=256)
def describe(dtype: DType) -> tuple[Kind, int, str]:
    """Returns the dtype's kind, its size, and its C++ name where one is needed."""
    size = dtype.itemsize
    if not dtype.isnative:
        raise bad_type(f"the dtype {dtype} is big-endian", "Convert it with `astype(dtype.newbyteorder('='))`.")
    if dtype.name == "bfloat16":
        return Kind.BFLOAT, size, ""
    if dtype.kind == "c" and size in _COMPLEX_NAMES:
        return Kind.AGGREGATE, size, _COMPLEX_NAMES[size]
    is_foreign_float = dtype.kind == "f" and size not in (2, 4, 8)
    if dtype.kind not in _KINDS or dtype.hasobject or is_foreign_float or size == 0:
        raise bad_type(f"a kernel cannot take the dtype {dtype}")
    return _KINDS[dtype.kind], size, ""


def to_dlpack(dtype: DType) -> tuple[int, int, int]:
    if dtype.name == "bfloat16":
        return _DLPACK_BFLOAT16
    if dtype.kind not in _DLPACK_CODES:
        raise BufferError(f"DLPack has no type for the dtype {dtype}")
    return _DLPACK_CODES[dtype.kind], dtype.itemsize * 8, 1


def from_dlpack(described: tuple[int, int, int]) -> DType:
    code, bits, lanes = described
    if described == _DLPACK_BFLOAT16 and "bfloat16" in np.sctypeDict:
        return np.dtype("bfloat16")
    for kind, known in _DLPACK_CODES.items():
        if code == known and lanes == 1 and bits % 8 == 0:
            return np.dtype(f"{kind}{bits // 8}")
    raise bad_type(f"NumPy has no dtype for DLPack's type {described}", "For bfloat16, import ml_dtypes first.")
