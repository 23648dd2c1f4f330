"""Refuses the commands that would act on the puppet and leave the kernel as it is."""

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

from . import simulator

_REMEDIES = {
    "jump": "Change a variable with `set var`.",
    "return": "Use `finish`.",
    "stepi": "Use `step`.",
    "nexti": "Use `next`.",
}
_MAY_CALL = "may-call-functions"
_has_forbidden_calls = False


class RefuseInKernel(gdb.Command):  # type: ignore[misc, unused-ignore]
    """Fail if a CUDA thread is selected. The hooks of the commands that do not work there call this."""

    def __init__(self) -> None:
        super().__init__("maintenance refuse-in-kernel", gdb.COMMAND_MAINTENANCE, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if simulator.read() is not None and simulator.is_in_kernel():
            raise gdb.GdbError(f"`{argument}` does not work in a simulated kernel. {_REMEDIES[argument]}")


def _warn_of_breakpoint(breakpoint: gdb.Breakpoint) -> None:
    if breakpoint.expression is not None:
        warning = "A kernel's accesses trigger no watchpoint. Use a breakpoint with a condition."
    elif breakpoint.type == gdb.BP_HARDWARE_BREAKPOINT:
        warning = "A kernel hits no hardware breakpoint. Use `break`."
    else:
        return
    state = simulator.read()
    if state is not None and state.focus is not None:
        gdb.write(f"warning: {warning}\n", gdb.STDERR)


def _forbid_calls_in_kernel(event: gdb.StopEvent) -> None:
    """A call of a puppet's function never returns, and lets the kernel run on."""
    global _has_forbidden_calls
    if gdb.parameter(_MAY_CALL) and simulator.read() is not None and simulator.is_in_kernel():
        gdb.set_parameter(_MAY_CALL, False)
        _has_forbidden_calls = True


def _allow_calls_again(event: gdb.Event) -> None:
    global _has_forbidden_calls
    if _has_forbidden_calls:
        gdb.set_parameter(_MAY_CALL, True)
        _has_forbidden_calls = False


def install() -> None:
    RefuseInKernel()
    for command in _REMEDIES:
        gdb.execute(f"define hook-{command}\nmaintenance refuse-in-kernel {command}\nend")
    gdb.events.breakpoint_created.connect(_warn_of_breakpoint)
    gdb.events.stop.connect(_forbid_calls_in_kernel)
    gdb.events.cont.connect(_allow_calls_again)
    gdb.events.exited.connect(_allow_calls_again)
