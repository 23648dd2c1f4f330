"""`info cuda threads`, `cuda thread` and `cuda block`, named as in cuda-gdb."""

import itertools
import os
import re

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

from . import simulator, stops
from .simulator import Dim3, Focus, State, spelled

_COORDINATES = r"\(?\s*\d+(?:\s*,\s*\d+){0,2}\s*\)?"


def _running_state() -> State:
    state = simulator.read()
    if state is None or (state.focus is None and not state.is_busy):
        raise gdb.GdbError("No kernel is running. Set a breakpoint in one, and continue.")
    return state


def _run_to(address: int | None) -> State | None:
    stop = gdb.Breakpoint(f"*{address}", internal=True)
    stop.silent = True
    try:
        with stops.silenced():
            gdb.execute("continue", to_string=True)
    finally:
        stop.delete()
    return simulator.read()


def _go_to(state: State, block: int, thread: int) -> Focus:
    """The simulator shows another thread only once it runs again."""
    on_switch = simulator.address_of("twinwarp_debugger_on_switch")
    state.request(block, thread)
    after = _run_to(on_switch)
    if after is not None and gdb.newest_frame().pc() == on_switch:
        after = _run_to(after.switch_address)
    if after is not None:
        after.withdraw_request()
    if after is None or after.focus is None:
        raise gdb.GdbError("The kernel has ended, or the program has stopped elsewhere.")
    if after.reason:
        gdb.write(f"twinwarp: {after.reason}\n")
    return after.focus


def _focus() -> Focus:
    state = _running_state()
    if state.focus is None:
        return _go_to(state, simulator.ANY, simulator.ANY)
    if simulator.is_in_kernel():
        return state.focus
    return _go_to(state, simulator.ANY, simulator.flatten(state.focus.thread, state.focus.block_size))


def _parse(text: str, size: Dim3, what: str) -> Dim3:
    x, y, z = ([int(number) for number in re.findall(r"\d+", text)] + [0, 0])[:3]
    if x >= size[0] or y >= size[1] or z >= size[2]:
        raise gdb.GdbError(f"There is no {what} {spelled((x, y, z))}: their dimensions are {spelled(size)}.")
    return x, y, z


def _switch(block_text: str | None, thread_text: str | None) -> None:
    focus = _focus()
    block = _parse(block_text, focus.grid_size, "block") if block_text else focus.block
    thread = _parse(thread_text, focus.block_size, "thread") if thread_text else focus.thread
    block_index, thread_index = simulator.flatten(block, focus.grid_size), simulator.flatten(thread, focus.block_size)
    running = {simulator.flatten(focus.block, focus.grid_size), *focus.running_blocks()}
    if block_index not in running and block_index < max(running):
        raise gdb.GdbError(
            f"Block {spelled(block)} has ended. Run again, with a breakpoint whose condition tests blockIdx."
        )
    if block == focus.block and thread != focus.thread and focus.threads()[thread_index][1] == "exited":
        raise gdb.GdbError(
            f"Thread {spelled(thread)} has exited. Run again, with a breakpoint whose condition tests threadIdx."
        )
    if (block, thread) != (focus.block, focus.thread):
        focus = _go_to(_running_state(), block_index, thread_index)
    stops.announce(focus)
    gdb.execute("frame")


def _place(counter: int) -> str:
    line = gdb.find_pc_line(counter)
    block = gdb.block_for_pc(counter)
    while block is not None and block.function is None:
        block = block.superblock
    function = block.function.print_name.split("(")[0] if block is not None else "??"
    return f"{function} at {os.path.basename(line.symtab.filename)}:{line.line}" if line.symtab else function


class ListThreads(gdb.Command):  # type: ignore[misc, unused-ignore]
    """List the threads of the current block, and where each is.
    Usage: info cuda threads"""

    def __init__(self) -> None:
        super().__init__("info cuda threads", gdb.COMMAND_STATUS, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        focus = _focus()
        threads = focus.threads()
        places = {counter: _place(counter) for counter in {counter for counter, _ in threads}}
        current = simulator.flatten(focus.thread, focus.block_size)

        def row_of(index: int) -> tuple[bool, str, str]:
            counter, state = threads[index]
            if state == "exited":
                return index == current, state, ""
            return index == current, state, places[counter]

        rows = [(" ", "Threads", "State", "Where")]
        for (is_current, state, place), group in itertools.groupby(range(len(threads)), row_of):
            indices = list(group)
            ends = dict.fromkeys(spelled(simulator.unflatten(i, focus.block_size)) for i in (indices[0], indices[-1]))
            rows.append(("*" if is_current else " ", " to ".join(ends), state, place))
        widths = [max(len(row[column]) for row in rows) for column in (1, 2)]
        gdb.write(f"Block {spelled(focus.block)}\n")
        for mark, names, state, place in rows:
            gdb.write(f"{mark} {names:{widths[0]}}  {state:{widths[1]}}  {place}".rstrip() + "\n")


class SwitchThread(gdb.Command):  # type: ignore[misc, unused-ignore]
    """Switch to another thread of the current block. No thread runs meanwhile.
    Usage: cuda thread [X[,Y[,Z]]]
    With no argument, show the current thread, or go to the kernel that an interrupt has left running."""

    def __init__(self) -> None:
        super().__init__("cuda thread", gdb.COMMAND_RUNNING, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        if not re.fullmatch(f"({_COORDINATES})?", argument):
            raise gdb.GdbError("Usage: cuda thread [X[,Y[,Z]]]")
        _switch(None, argument)


class SwitchBlock(gdb.Command):  # type: ignore[misc, unused-ignore]
    """Run until another block starts or resumes, past any breakpoints, and switch to one of its threads.
    Usage: cuda block X[,Y[,Z]] [thread X[,Y[,Z]]]"""

    def __init__(self) -> None:
        super().__init__("cuda block", gdb.COMMAND_RUNNING, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        match = re.fullmatch(rf"({_COORDINATES})?(?:\s*thread\s*({_COORDINATES}))?", argument)
        if not match:
            raise gdb.GdbError("Usage: cuda block X[,Y[,Z]] [thread X[,Y[,Z]]]")
        _switch(match[1], match[2])


class Prefix(gdb.Command):  # type: ignore[misc, unused-ignore]
    """Commands for the threads of a simulated kernel."""

    def __init__(self, name: str, category: int) -> None:
        super().__init__(name, category, gdb.COMPLETE_NONE, True)
        self.name = name

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'There is no command "{self.name} {argument}". Try "help {self.name}".')
        gdb.execute(f"help {self.name}")


def install() -> None:
    Prefix("cuda", gdb.COMMAND_RUNNING)
    Prefix("info cuda", gdb.COMMAND_STATUS)
    ListThreads()
    SwitchThread()
    SwitchBlock()
