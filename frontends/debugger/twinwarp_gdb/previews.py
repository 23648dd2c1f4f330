"""Gives gdb a program's device symbols before the program has loaded them.

Without these previews, a breakpoint in a kernel would slide to the next line of host code, and its condition could not
name the kernel's variables.
"""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

_FIRST_ADDRESS = 1 << 62  # As in backend_sim/debug/puppet.cpp.
_folder = tempfile.TemporaryDirectory(prefix="twinwarp-")
_files: dict[str, list[Path]] = {}  # By the program or library. Each is named after a variable of its loaded module.
_added: set[Path] = set()
_due: list[Path] = []


def holds(address: int) -> bool:
    return address >= _FIRST_ADDRESS


def _quietly(command: str, file: Path) -> None:
    gdb.execute(f"with confirm off -- {command} {shlex.quote(str(file))}", to_string=True)


def _add(file: Path) -> None:
    if file not in _added:
        _added.add(file)
        _quietly("add-symbol-file", file)


def _remove(file: Path) -> None:
    if file in _added:
        _added.remove(file)
        _quietly("remove-symbol-file", file)


def _write_previews(program: str) -> list[Path]:
    folder = tempfile.mkdtemp(dir=_folder.name)
    command = [os.environ["TWINWARP_COMMAND"], "debug", "--write-symbols", folder, "--", program]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    gdb.write(done.stderr, gdb.STDERR)
    return sorted(Path(folder).iterdir())


def _on_new_file(event: gdb.NewObjFileEvent) -> None:
    file = event.new_objfile
    if file.filename.startswith("<in-memory"):
        for preview in [preview for preview in _added if file.lookup_static_symbol(preview.name) is not None]:
            _remove(preview)
    elif file.owner is None and not file.filename.startswith(_folder.name):
        is_program = file.filename == gdb.current_progspace().filename
        # A library's breakpoints slide only if nvcc has given its host code debug information.
        if is_program or file.lookup_static_symbol("__sti____cudaRegisterAll") is not None:
            for preview in _files.get(file.filename, []):
                _remove(preview)
            _files[file.filename] = _write_previews(file.filename)
            _due.extend(_files[file.filename])
        # After an `exec`, gdb has yet to relocate the program. It has by the time it reads a library.
        while _due and not (is_program and gdb.selected_inferior().pid != 0):
            _add(_due.pop())


def _on_exit(event: gdb.ExitedEvent) -> None:
    for previews in _files.values():
        for preview in previews:
            _add(preview)


def _clean_up(event: gdb.GdbExitingEvent) -> None:
    _files.clear()
    _folder.cleanup()


def install() -> None:
    gdb.events.new_objfile.connect(_on_new_file)
    gdb.events.exited.connect(_on_exit)
    gdb.events.gdb_exiting.connect(_clean_up)
