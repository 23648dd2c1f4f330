"""Disables the locations of a breakpoint that are no place to stop: a preview, a host stub, or twinwarp's own code."""

import os

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

from . import previews

_MAX_STUB_BYTES = 1 << 14
_OUR_LIBRARIES = os.path.dirname(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
_enabled: dict[int, dict[int, bool]] = {}  # By breakpoint and address.
_is_adjusting = False


def _listing_of_function(address: int) -> str:
    block = gdb.block_for_pc(address)
    while block is not None and block.function is None:
        block = block.superblock
    if block is None:
        return str(gdb.execute(f"disassemble {address}", to_string=True))
    if block.end - block.start > _MAX_STUB_BYTES:
        return ""
    return str(gdb.execute(f"disassemble {block.start},{block.end}", to_string=True))


def _is_host_stub(address: int) -> bool:
    """A stub has the kernel's name and lines. It takes the launch's configuration, which its caller has pushed."""
    try:
        calls = [line for line in _listing_of_function(address).splitlines() if "\tcall" in line or "\tjmp" in line]
    except gdb.error:
        return False
    targets = " ".join(line.split("\t", 1)[1] for line in calls)
    takes = "__device_stub_" in targets or "__cudaPopCallConfiguration" in targets
    return takes and "__cudaPushCallConfiguration" not in targets


def _is_ours(location: gdb.BreakpointLocation) -> bool:
    """`break step` must not match a method of the simulator's."""
    library = gdb.solib_name(location.address) or ""
    if not library.startswith(_OUR_LIBRARIES) or "twinwarp" not in library.removeprefix(_OUR_LIBRARIES):
        return False
    return "::" in gdb.execute(f"info symbol {location.address}", to_string=True)


def _is_place_to_stop(location: gdb.BreakpointLocation, spelling: str) -> bool:
    if previews.holds(location.address):
        return False
    is_explicit = spelling.startswith("*") or "device_stub" in spelling or "twinwarp::" in spelling
    return is_explicit or not (_is_ours(location) or _is_host_stub(location.address))


def _adjust(breakpoint: gdb.Breakpoint) -> None:
    """When gdb resolves a breakpoint again, it passes a location's state on to any in a function of the same name."""
    global _is_adjusting
    if _is_adjusting or not breakpoint.visible or breakpoint.location is None:
        return
    before = _enabled.get(breakpoint.number, {})
    is_users_change = before.keys() == {location.address for location in breakpoint.locations}
    after = _enabled[breakpoint.number] = {}
    _is_adjusting = True
    try:
        for location in breakpoint.locations:
            if location.address not in before:
                is_enabled = _is_place_to_stop(location, breakpoint.location)
            else:
                is_enabled = location.enabled if is_users_change else before[location.address]
            after[location.address] = is_enabled = is_enabled and not previews.holds(location.address)
            if location.enabled != is_enabled:
                location.enabled = is_enabled
    finally:
        _is_adjusting = False


def install() -> None:
    gdb.events.breakpoint_created.connect(_adjust)
    gdb.events.breakpoint_modified.connect(_adjust)
