"""What stops a program, and what does not."""

import json
import re

import pytest

BUILDS = pytest.mark.parametrize("build", ["full", "lines"])
WHERE = ("run", "backtrace", "print threadIdx.x")


@BUILDS
@pytest.mark.parametrize(
    ("kernel", "mark", "thread", "reason", "ending"),
    [
        ("wild", "wild", "5", "illegal address", "cudaErrorIllegalAddress"),
        ("insist", "assert", "9", "own < limit", "cudaErrorAssert"),
        ("pause", "brkpt", "2", "__brkpt()", "cudaSuccess 42 42"),
        ("deadlock", "first_barrier", "0", "deadlock", "cudaErrorLaunchTimeout"),
    ],
)
def test_a_failure_stops_at_its_line(debugger, build, kernel, mark, thread, reason, ending):
    session = debugger.cuda(f"{build} {kernel}", *WHERE, "continue")
    assert session.frames() == [(kernel, f"kernels.cu@{mark}")]
    assert session.values() == [thread]
    assert reason in session.answer("run")
    assert ending in session.answer("continue")
    assert "SIGSEGV" not in session.output


def test_a_fault_with_no_line_information_names_the_kernel_and_the_thread(debugger):
    session = debugger.cuda("bare wild", *WHERE)
    assert re.fullmatch(r"#0 .* in wild \(\)\n", session.answer("backtrace"))
    assert session.values() == ["5"]


def test_a_deadlock_lists_where_the_threads_wait(debugger):
    rows = debugger.cuda("full deadlock", "run", "info cuda threads").answer("info cuda threads")
    assert debugger.with_lines("(1,0,0) to (31,0,0)   at a barrier  deadlock at kernels.cu@first_barrier") in rows
    assert debugger.with_lines("(32,0,0) to (63,0,0)  at a barrier  deadlock at kernels.cu@second_barrier") in rows


@BUILDS
def test_a_finding_stops_at_its_line(debugger, build):
    session = debugger.cuda(f"{build} overrun", *WHERE, "continue", flags=["--check"])
    assert session.frames() == [("overrun", "kernels.cu@overrun")]
    assert session.values() == ["63"]
    assert "out-of-bounds" in session.answer("run")
    assert "cudaSuccess 0 1" in session.answer("continue")


@pytest.mark.parametrize("more", [[], ["continue"]])
def test_a_finding_is_reported_once_even_if_gdb_quits_there(debugger, more):
    (debugger.folder / "rules").write_text("leak *\n")
    session = debugger.cuda(
        "full overrun", "run", *more, flags=["--check", "--suppress", "rules", "--report", "F.json"]
    )
    assert "1 finding: 1 out-of-bounds" in session.output
    (finding,) = json.loads((debugger.folder / "F.json").read_text())["findings"]
    assert (finding["count"], finding["locations"][0]["thread"]) == (1, [63, 0, 0])


def test_a_race_stops_at_the_later_access(debugger):
    (debugger.folder / "rules").write_text("uninitialized race\n")
    session = debugger.cuda("full race", *WHERE, flags=["--check", "--suppress", "rules"])
    assert session.frames() == [("race", "kernels.cu@race_write")]
    assert int(session.values()[0]) >= 32
    assert "twinwarp: race" in session.answer("run")


def test_under_checks_a_finding_comes_before_its_fault(debugger):
    session = debugger.cuda("full wild", "run", "continue", "backtrace", "continue", flags=["--check"])
    assert "out-of-bounds" in session.answer("run")
    assert "illegal address" in session.answer("continue", 0)
    assert session.frames() == [("wild", "kernels.cu@wild")]
    assert "cudaErrorIllegalAddress" in session.answer("continue", 1)


def test_the_signals_of_the_checks_do_not_stop_it(debugger):
    (debugger.folder / "rules").write_text("race *\n")
    session = debugger.cuda("full managed", "run", flags=["--check", "--suppress", "rules"])
    assert "cudaSuccess" in session.answer("run")


def test_the_programs_own_crash_stops_it(debugger):
    session = debugger.cuda("full crash", "run", "backtrace")
    assert "SIGSEGV" in session.answer("run")
    assert session.frames() == [("main", "app.cu@crash")]


def test_a_captured_fault_can_be_stepped_through(debugger):
    debugger.call("run", "--backend", "sim", "--record", "wild.twc", "--", debugger.program("full"), "wild")
    commands = ["break kernels.cu@wild if threadIdx.x == 5", "run", "print at", "print out[0]", "next", "backtrace"]
    session = debugger.session([debugger.twinwarp, "replay", "wild.twc"], *commands)
    assert session.values() == [str(1 << 26), "0"]
    assert "illegal address" in session.answer("next")
    assert session.frames() == [("wild", "kernels.cu@wild")]


def test_a_replay_shows_every_state_space(debugger):
    debugger.call("run", "--backend", "sim", "--record", "mix.twc", "--", debugger.program("full"), "mix")
    names = ["out[1]", "in_shared[2]", "in_constant[2]", "in_local[1]"]
    commands = ["tbreak kernels.cu@call if blockIdx.x == 1", "run", *(f"print {name}" for name in names), "continue"]
    session = debugger.session([debugger.twinwarp, "replay", "mix.twc"], *commands)
    assert session.values() == ["68", "6", "30", "2"]
    assert "1 launch: 1 the same" in session.answer("continue")
