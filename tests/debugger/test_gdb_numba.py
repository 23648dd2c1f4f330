"""Numba's kernels, with `debug=True` and with `lineinfo=True`."""

import sys

import pytest

WHERE = ("run", "backtrace", "print threadIdx.x")


def test_a_session(debugger):
    names = ["index", "count", "out.shape", "given.data[1]", "tile.data[31]", "own.data[1]", "table.data[1]", "total"]
    session = debugger.numba(
        "mix",
        "tbreak mix",
        "break numba_app.py@barrier if blockIdx.x == 1",
        "ignore 2 3",
        *("run", "continue", "info cuda threads", "cuda thread 1", "print index", "cuda thread 3", "next"),
        *("tbreak numba_app.py@call if i == 2 && index == 35", "continue", *(f"print {name}" for name in names)),
        *("step", "backtrace", "next", "print doubled", "finish", "backtrace", "continue"),
    )
    assert session.marks("run", "continue", "next")[:4] == ["first", "barrier", "after", "call"]
    barrier = debugger.with_lines("(0,0,0) to (2,0,0)   at a barrier  mix at numba_app.py@barrier")
    assert barrier in session.answer("info cuda threads")
    assert session.values() == ["33", "35", "3", "{64}", "1.5", "62", "3", "20", "4", "4"]
    assert session.frames(0) == [("twice", "numba_app.py@twice"), ("mix", "numba_app.py@call")]
    assert session.frames(1) == [("mix", "numba_app.py@call")]
    assert "Value returned" not in session.answer("finish")
    assert "result 85.5" in session.answer("continue", 2)


def test_values_and_breakpoints_follow_the_path_taken(debugger):
    commands = ["break numba_app.py@after_continue", "break numba_app.py@joined", "run"]
    session = debugger.numba("paths", *commands, *["print total", "continue"] * 3)
    assert session.values() == ["100", "107", "114"]
    assert session.marks("continue")[-1] == "joined"


def test_line_information_is_enough_for_a_breakpoint(debugger):
    session = debugger.numba("optimised", "break numba_app.py@optimised if threadIdx.x == 6", *WHERE)
    assert session.frames() == [("__main__::optimised", "numba_app.py@optimised")]
    assert session.values() == ["6"]


def test_a_backtrace_goes_through_an_inlined_call(debugger):
    session = debugger.numba("optimised", "break numba_app.py@thrice if threadIdx.x == 6", *WHERE)
    assert session.frames() == [
        ("__main__::thrice", "numba_app.py@thrice"),
        ("__main__::optimised", "numba_app.py@optimised"),
    ]
    assert session.values() == ["6"]


def test_a_captured_launch_can_be_stepped_through(debugger):
    program = [sys.executable, debugger.sources / "numba_app.py", "mix"]
    assert debugger.call("run", "--backend", "sim", "--record", "mix.twc", "--", *program).returncode == 0
    session = debugger.session(
        [debugger.twinwarp, "replay", "mix.twc"],
        *("tbreak numba_app.py@call if i == 2 && index == 35", "run"),
        *(f"print {array}.data[1]" for array in ("given", "tile", "own", "table")),
        *("step", "backtrace", "continue"),
    )
    assert session.values() == ["1.5", "2", "3", "20"]
    assert session.frames() == [("twice", "numba_app.py@twice"), ("mix", "numba_app.py@call")]
    assert "1 launch: 1 the same" in session.answer("continue")


@pytest.mark.parametrize(
    ("kernel", "flags", "frame", "thread", "reason"),
    [
        ("insist", [], ("insist", "numba_app.py@assert"), "9", "raises an exception"),
        ("wild", [], ("__main__::wild", "numba_app.py@wild"), "0", "illegal address"),
        ("overrun", ["--check"], ("__main__::wild", "numba_app.py@wild"), "0", "out-of-bounds"),
    ],
)
def test_a_failure_stops_at_its_line(debugger, kernel, flags, frame, thread, reason):
    session = debugger.numba(kernel, *WHERE, flags=flags)
    assert session.frames() == [frame]
    assert session.values() == [thread]
    assert reason in session.answer("run")
