"""The exceptions. The native module makes them with `error` and `kernel_error`."""

import builtins
import functools
from typing import Any, TypeVar

INVALID_VALUE = 1
NO_DEVICE = 100
LIBRARY_NOT_FOUND = 303
NOT_SUPPORTED = 801

_BUILTIN_BY_CODE: dict[int, type[Exception]] = {
    INVALID_VALUE: ValueError,
    2: MemoryError,
    301: FileNotFoundError,
    304: OSError,
    500: KeyError,
    NOT_SUPPORTED: NotImplementedError,
}


class Error(RuntimeError):
    """A failure in twinwarp. Where a built-in exception fits, such as TypeError, it is one of those too."""

    code: int
    """CUDA's CUresult."""
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}" if self.remedy else self.cause

    def __reduce__(self) -> tuple[Any, ...]:
        base = KernelError if isinstance(self, KernelError) else Error
        return _make, (base, getattr(self, "_builtin", None), vars(self))


class KernelError(Error):
    """A debug kernel raised an error or failed an assertion. The error is not sticky, so the device stays usable."""

    raised_code: int | None
    """None for an assertion."""
    message: str
    file: str
    line: int
    thread: tuple[int, int, int]
    block: tuple[int, int, int]


_E = TypeVar("_E", bound=Error)


@functools.cache
def _with_builtin(base: Any, builtin: Any) -> Any:
    return type(base.__name__, (base, builtin), {"_builtin": builtin, "__module__": __package__})


# Pickles of errors name this function.
def _make(base: type[_E], builtin: type[Exception] | None, fields: dict[str, Any]) -> _E:
    bases: tuple[Any, Any] = base, builtin
    kind = base if builtin is None or issubclass(base, builtin) else _with_builtin(*bases)
    # Use the `__new__` of the built-in base that defines the layout. Skip `__init__`, whose arguments we may lack.
    layout: Any = kind
    while layout.__module__ != "builtins":
        layout = layout.__base__
    exception: _E = layout.__new__(kind)
    vars(exception).update(fields)
    exception.args = (str(exception),)
    return exception


def error(code: int, cause: str, remedy: str = "", builtin: type[Exception] | None = None) -> Error:
    return _make(Error, builtin or _BUILTIN_BY_CODE.get(code), {"code": code, "cause": cause, "remedy": remedy})


def bad_value(cause: str, remedy: str = "") -> Error:
    return error(INVALID_VALUE, cause, remedy)


def bad_type(cause: str, remedy: str = "") -> Error:
    return error(INVALID_VALUE, cause, remedy, TypeError)


def kernel_error(code: int, cause: str, *failure: Any) -> KernelError:
    names = ("raised_code", "message", "file", "line", "thread", "block")
    fields = {"code": code, "cause": cause, "remedy": "", **dict(zip(names, failure, strict=True))}
    named = getattr(builtins, fields["message"].partition(":")[0], None)
    is_exception = isinstance(named, type) and issubclass(named, Exception) and named is not ExceptionGroup
    if fields["raised_code"] is None:
        return _make(KernelError, AssertionError, fields)
    return _make(KernelError, named if is_exception else None, fields)
