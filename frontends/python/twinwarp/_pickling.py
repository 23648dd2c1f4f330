"""Pickles. Every later release must load them, so these function names and each version's layout are fixed.

Beside the user's own hooks, a pickle holds only bytes, numbers, text and tuples. Neither pickling nor unpickling
touches a device.
"""

from typing import Any

from ._bundle import Bundle
from ._errors import bad_value
from ._hooks import Callbacks, Extension
from ._kernel import Kernel, Launch

VERSION = 1


def _require_known(version: int) -> None:
    if version > VERSION:
        raise bad_value(
            f"the pickle has version {version}, and this twinwarp reads up to {VERSION}", "Upgrade twinwarp."
        )


def reduce_bundle(bundle: Bundle) -> tuple[Any, ...]:
    callbacks = [(one.name, one.set_up, one.tear_down) for one in bundle._callbacks]
    extensions = [(one.name, one.type, one.lower) for one in bundle._extensions]
    return restore_bundle, (VERSION, bundle.to_bytes(), callbacks, extensions)


def restore_bundle(version: int, *state: Any) -> Bundle:
    _require_known(version)
    data, callbacks, extensions = state
    return Bundle.from_bytes(
        data, callbacks=[Callbacks(*one) for one in callbacks], extensions=[Extension(*one) for one in extensions]
    )


def reduce_kernel(kernel: Kernel) -> tuple[Any, ...]:
    return restore_kernel, (VERSION, kernel._bundle, kernel.name, kernel._launch and tuple(kernel._launch))


def restore_kernel(version: int, *state: Any) -> Kernel:
    _require_known(version)
    bundle, name, launch = state
    return Kernel(bundle, name, launch and Launch(*launch))
