"""Validates callers' arguments, since the native module's TypeErrors show only its internal signatures."""

import math
import numbers
import operator
import os
from collections.abc import Iterable
from typing import Any

from ._errors import bad_type, bad_value


def checked_count(value: Any, what: str, bits: int = 32) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise bad_type(f"{what} must be an integer, and is {value!r}") from None
    if not 0 <= count < 2**bits:
        raise bad_value(f"{what} cannot be {count}")
    return count


def checked_bound(value: Any, what: str) -> float:
    if not isinstance(value, numbers.Real):
        raise bad_type(f"{what} must be a number, and is {value!r}")
    if not 0 <= float(value) < math.inf:
        raise bad_value(f"{what} must be a finite non-negative number, and is {value}")
    return float(value)


def checked_text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise bad_type(f"{what} must be a string, and is {value!r}")
    return value


def checked_path(value: Any, what: str, remedy: str = "") -> str:
    if not isinstance(value, str | bytes | os.PathLike):
        raise bad_type(f"{what} must be a path, and is {value!r}", remedy)
    return os.fsdecode(value)


def listed(values: Any) -> list[Any]:
    """Wraps a single value in a list."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]
