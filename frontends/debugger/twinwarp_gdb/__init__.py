"""Adapts gdb to the simulator. docs/debugging.md is its manual."""

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

OLDEST_GDB = 13


def install() -> None:
    if not hasattr(gdb, "BreakpointLocation"):
        raise gdb.GdbError(f"twinwarp needs gdb {OLDEST_GDB} or later, and this is {gdb.VERSION}.")
    from . import commands, locations, numba_values, previews, stops, unsupported

    gdb.execute("set breakpoint pending on")
    gdb.execute("set print thread-events off")
    gdb.execute("set unwindonsignal on", to_string=True)
    commands.install()
    locations.install()
    numba_values.install()
    previews.install()
    stops.install()
    unsupported.install()
