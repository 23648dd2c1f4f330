"""The ways to start gdb, and `perf`."""

import re
import subprocess
from pathlib import Path


def test_run_prepares_a_plain_gdb(debugger):
    commands = ["-ex", debugger.with_lines("break kernels.cu@loop if i == 3 && threadIdx.x == 2"), "-ex", "run"]
    gdb = ["gdb", "-nx", "-batch", *commands, "-ex", "print sum", "-ex", "continue", "--args"]
    done = debugger.call("run", "--backend", "sim", "--record", "a.twc", "--", *gdb, debugger.program("full"), "step")
    assert "$1 = 6\n" in done.stdout
    assert "SIGSEGV" not in done.stdout
    assert debugger.call("replay", "--backend", "sim", "a.twc").returncode == 0


def test_a_script_is_started_by_its_interpreter(debugger):
    script = debugger.folder / "my script"
    script.write_text(f'#!/usr/bin/env sh\nexec "{debugger.program("lines")}" "$1"\n')
    script.chmod(0o755)
    session = debugger.session(["./my script", "step"], "break step", "run", "print blockDim.x")
    assert session.values() == ["4"]


def test_an_editor_can_drive_it(debugger):
    """These are the requests of VS Code's C++ extension."""
    command = [debugger.twinwarp, "debug", "-nx", "--interpreter=mi"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as gdb:

        def ask(request, ending="^"):
            print(request, file=gdb.stdin, flush=True)
            return next(line for line in gdb.stdout if line.startswith((ending, "^error")))

        try:
            ask(f"-file-exec-and-symbols {debugger.program('full')}")
            ask("-exec-arguments step")
            ask(debugger.with_lines('-break-insert -f -c "i == 3 && threadIdx.x == 2" kernels.cu@loop'))
            assert 'func="step"' in ask("-exec-run", "*stopped")
            assert '{name="sum",value="6"}' in ask("-stack-list-variables --all-values")
            assert 'reason="end-stepping-range"' in ask("-exec-next", "*stopped")
            assert 'value="12"' in ask("-data-evaluate-expression sum")
        finally:
            print("-gdb-exit", file=gdb.stdin, flush=True)


def test_bad_command_lines_say_what_to_do(debugger):
    done = debugger.call("debug", "--backend", "cuda", "--", debugger.program("full"))
    assert (done.returncode, "cuda-gdb" in done.stdout) == (2, True)
    assert "'./missing' does not exist" in debugger.call("debug", "--", "./missing").stdout
    assert "put `--` before" in debugger.call("debug", "-batch", debugger.program("full"), "step").stdout
    assert "run --profile ... -- gdb" in debugger.call("debug", "--profile", "--", debugger.program("full")).stdout
    assert "Install gdb" in debugger.call("debug", "--", debugger.program("full"), PATH="/nowhere").stdout


def test_with_no_debugger_attached_a_failure_is_an_error(debugger):
    for kernel, status in [("pause", "cudaErrorLaunchFailure"), ("wild", "cudaErrorIllegalAddress")]:
        done = debugger.call("run", "--backend", "sim", "--", debugger.program("full"), kernel, TWINWARP_DEBUG="1")
        assert status in done.stdout


def test_the_perf_map_names_each_kernel(debugger):
    script = 'echo "$$"; exec "$0" step'
    words = ["run", "--backend", "sim", "--", "sh", "-c", script, debugger.program("bare")]
    plain = Path(f"/tmp/perf-{debugger.call(*words, TWINWARP_SCHEDULE='warp').stdout.split()[0]}.map")
    assert not plain.exists()
    done = debugger.call(*words, TWINWARP_SCHEDULE="warp", TWINWARP_PERF_MAP="1")
    named = Path(f"/tmp/perf-{done.stdout.split()[0]}.map")
    text = named.read_text()
    named.unlink()
    assert re.fullmatch(r"([0-9a-f]+ [1-9a-f][0-9a-f]* step\(int\*, int\)\n)+", text)
