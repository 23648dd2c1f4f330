"""Reads and writes the simulator's GdbState, which backend_sim/debug/gdb_state.h lays out."""

import struct
from dataclasses import dataclass

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

Dim3 = tuple[int, int, int]

ANY = 2**64 - 1
THREAD_STATES = ("ready", "at a barrier", "at a warp collective", "exited")
_STATE = struct.Struct("<19Q")
_THREAD = struct.Struct("<2Q")


def flatten(index: Dim3, size: Dim3) -> int:
    return (index[2] * size[1] + index[1]) * size[0] + index[0]


def unflatten(index: int, size: Dim3) -> Dim3:
    return index % size[0], index // size[0] % size[1], index // size[0] // size[1]


def spelled(index: Dim3) -> str:
    return "({},{},{})".format(*index)


@dataclass(frozen=True)
class Focus:
    """The thread that gdb sees."""

    block: Dim3
    thread: Dim3
    block_size: Dim3
    grid_size: Dim3
    records: int
    blocks: int
    block_count: int

    def __str__(self) -> str:
        return f"block {spelled(self.block)}, thread {spelled(self.thread)}"

    def running_blocks(self) -> tuple[int, ...]:
        data = gdb.selected_inferior().read_memory(self.blocks, 8 * self.block_count) if self.block_count else b""
        return struct.unpack(f"<{self.block_count}Q", data)

    def threads(self) -> list[tuple[int, str]]:
        """Returns the program counter and the state of each of the block's threads."""
        count = self.block_size[0] * self.block_size[1] * self.block_size[2]
        data = gdb.selected_inferior().read_memory(self.records, count * _THREAD.size)
        return [(counter, THREAD_STATES[state]) for counter, state in _THREAD.iter_unpack(data)]


@dataclass(frozen=True)
class State:
    address: int
    switch_address: int
    is_busy: bool
    focus: Focus | None
    reason: str | None

    def request(self, block: int, thread: int) -> None:
        gdb.selected_inferior().write_memory(self.address, struct.pack("<3Q", 1, block, thread))

    def withdraw_request(self) -> None:
        gdb.selected_inferior().write_memory(self.address, struct.pack("<Q", 0))


def address_of(symbol: str) -> int | None:
    try:
        return int(gdb.parse_and_eval(f"(unsigned long) &{symbol}"))
    except gdb.error:
        return None


def is_in_kernel() -> bool:
    """Whether gdb's selected thread shows a CUDA thread. An interrupt may stop a puppet anywhere, or select the host."""
    function = gdb.newest_frame().function()
    is_puppet = function is not None and function.symtab.objfile.filename.startswith("<in-memory")
    return is_puppet and function.name != "twinwarp_advance"


def read() -> State | None:
    """Returns None until the program has loaded the simulator."""
    address = address_of("twinwarp_debugger_state") if gdb.selected_inferior().pid != 0 else None
    if address is None:
        return None
    words = _STATE.unpack(gdb.selected_inferior().read_memory(address, _STATE.size))
    switch_address, running, records, thread = words[3:7]
    block, block_size, grid_size = ((words[at], words[at + 1], words[at + 2]) for at in (7, 10, 13))
    focus = (
        Focus(block, unflatten(thread, block_size), block_size, grid_size, records, *words[17:]) if records else None
    )
    text = gdb.Value(words[16]).cast(gdb.lookup_type("char").pointer())
    return State(address, switch_address, running != 0, focus, text.string("utf-8", "replace") if words[16] else None)
