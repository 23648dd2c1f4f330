"""Says why the program has stopped and in which CUDA thread, and keeps the simulator's own signals from stopping it."""

import contextlib
from collections.abc import Callable, Iterator

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

from . import simulator

_THREAD_EXIT = "twinwarp_thread_exit"
_announced: tuple[simulator.Dim3, simulator.Dim3] | None = None
_is_silenced = False


class Hook(gdb.Breakpoint):  # type: ignore[misc, unused-ignore]
    """A hidden breakpoint. `on_hit` returns whether the program stops there."""

    def __init__(self, function: str, on_hit: Callable[[], bool]) -> None:
        super().__init__(function=function, qualified=True, internal=True)
        self.silent = True
        self.on_hit = on_hit

    def stop(self) -> bool:
        return self.on_hit()


_hooks: dict[str, Hook] = {}


def _pass_faults() -> bool:
    gdb.execute("handle SIGSEGV nostop noprint pass", to_string=True)
    return False


def _stop_at_faults() -> None:
    gdb.execute("handle SIGSEGV stop print pass", to_string=True)


def _on_program_fault() -> bool:
    """With no handler of the program's, the fault is about to happen again, at its own instruction."""
    _stop_at_faults()
    return False


def _on_handled_fault() -> bool:
    gdb.write("\nProgram received signal SIGSEGV, which its own handler is about to take. `backtrace` shows where.\n")
    return True


_HOOKS = {
    "twinwarp_debugger_on_handler_installed": _pass_faults,
    "twinwarp_debugger_on_program_fault": _on_program_fault,
    "twinwarp_debugger_on_handled_fault": _on_handled_fault,
    _THREAD_EXIT: lambda: True,
}


def _add_hooks(event: gdb.NewObjFileEvent) -> None:
    name = event.new_objfile.filename
    wanted = [_THREAD_EXIT] if name.startswith("<in-memory") else []
    if name.endswith("/backend_sim.so"):
        wanted = [function for function in _HOOKS if function != _THREAD_EXIT]
    for function in wanted:
        if function not in _hooks:
            _hooks[function] = Hook(function, _HOOKS[function])


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    global _is_silenced
    _is_silenced = True
    try:
        yield
    finally:
        _is_silenced = False


def announce(focus: simulator.Focus) -> None:
    global _announced
    _announced = focus.block, focus.thread
    gdb.write(f"[CUDA {focus}]\n")


def _on_stop(event: gdb.StopEvent) -> None:
    global _announced
    state = None if _is_silenced else simulator.read()
    if state is None:
        return
    if state.reason:
        gdb.write(f"twinwarp: {state.reason}\n")
    if state.focus is None or not simulator.is_in_kernel():
        _announced = None
        if state.is_busy and isinstance(event, gdb.SignalEvent) and event.stop_signal == "SIGINT":
            gdb.write("A kernel is running. `cuda thread` goes to it.\n")
    elif gdb.newest_frame().name() == _THREAD_EXIT:
        _announced = None
        gdb.write(f"[CUDA {state.focus} has exited]\n")
    elif _announced != (state.focus.block, state.focus.thread):
        announce(state.focus)


def _on_exit(event: gdb.ExitedEvent) -> None:
    global _announced
    _announced = None
    _stop_at_faults()


def install() -> None:
    gdb.events.new_objfile.connect(_add_hooks)
    gdb.events.stop.connect(_on_stop)
    gdb.events.exited.connect(_on_exit)
