"""Breakpoints, stepping, backtraces and threads, with -G and with -lineinfo."""

import re

import pytest

BUILDS = pytest.mark.parametrize("build", ["full", "lines"])
MIX = "mix<int>"


@BUILDS
def test_a_line_breakpoint_waits_for_its_kernel_and_its_thread(debugger, build):
    session = debugger.cuda(
        f"{build} mix",
        "break kernels.cu@call if threadIdx.x == 3 && blockIdx.x == 1",
        *("run", "backtrace", "print threadIdx", "print blockIdx.x", "print blockDim", "print gridDim.x", "continue"),
    )
    assert session.frames() == [(MIX, "kernels.cu@call")]
    assert "[CUDA block (1,0,0), thread (3,0,0)]" in session.answer("run")
    assert session.values() == ["{x = 3, y = 0, z = 0}", "1", "{x = 32, y = 1, z = 1}", "2"]
    assert "cudaSuccess 70 68" in session.answer("continue")


@pytest.mark.parametrize("build", ["full", "lines", "bare"])
def test_a_function_breakpoint_is_in_the_kernel_alone(debugger, build):
    session = debugger.cuda(f"{build} step", "break step", "ignore 1 3", "run", "print threadIdx.x", "continue")
    assert session.values() == ["3"]
    assert "cudaSuccess 0 36" in session.answer("continue")


@BUILDS
def test_a_breakpoint_in_a_loop_is_hit_in_each_thread(debugger, build):
    session = debugger.cuda(f"{build} step", "break kernels.cu@loop", "ignore 1 1000", "run", "info breakpoints")
    hits = int(re.search(r"already hit (\d+) times", session.answer("info breakpoints"))[1])
    # Unrolling joins iterations, and the ninth is in a loop of its own.
    assert hits == 4 * 9 if build == "full" else 4 * 3 <= hits


@BUILDS
def test_a_backtrace_has_inlined_and_called_functions(debugger, build):
    session = debugger.cuda(f"{build} mix", "break weigh", "run", "break twice", "continue", "backtrace")
    assert session.frames() == [
        ("twice", "kernels.cu@twice"),
        ("weigh", "kernels.cu@weigh_return"),
        (MIX, "kernels.cu@call"),
    ]


@BUILDS
def test_step_enters_calls_and_finish_leaves_them(debugger, build):
    commands = ["tbreak kernels.cu@fill if threadIdx.x == 4", "run", "step", "backtrace", "finish", "backtrace"]
    commands += ["tbreak weigh if threadIdx.x == 4", "continue", "step", "backtrace", "finish", "backtrace"]
    session = debugger.cuda(f"{build} mix", *commands, "print threadIdx.x")
    assert session.frames(0) == [("twice", "kernels.cu@twice"), (MIX, "kernels.cu@fill")]
    assert session.frames(1) == [(MIX, "kernels.cu@fill")]
    assert session.frames(2) == [("weigh", "kernels.cu@weigh_return"), (MIX, "kernels.cu@call")]
    assert session.frames(3) == [(MIX, "kernels.cu@call")]
    assert session.values() == ["4"]
    assert ("Value returned is $1 = 8.5" in session.answer("finish", 1)) == (build == "full")


@BUILDS
def test_next_stays_with_its_thread_while_the_others_pass_a_breakpoint(debugger, build):
    commands = ["break kernels.cu@barrier", "ignore 1 5", "run", "next", "print threadIdx.x", "next", "next"]
    session = debugger.cuda(f"{build} mix", *commands, "print threadIdx.x", "print blockIdx.x")
    assert session.marks("run", "next")[:2] == ["barrier", "read"]
    assert build != "full" or session.marks("next") == ["read", "call", "store"]
    assert session.values() == ["5", "5", "0"]


def test_a_step_ends_with_its_thread(debugger):
    session = debugger.cuda("full mix", "tbreak kernels.cu@end if threadIdx.x == 1", "run", "next", "continue")
    assert "[CUDA block (0,0,0), thread (1,0,0) has exited]" in session.answer("next")
    assert "cudaSuccess 70 68" in session.answer("continue")


def test_recursion_has_a_frame_for_each_call(debugger):
    commands = ["break kernels.cu@base if n == 1", "run", "backtrace", "up 2", "print n", "delete", "finish"]
    session = debugger.cuda("full recurse", *commands)
    assert [function for function, _ in session.frames()] == ["factorial"] * 4 + ["recurse"]
    assert session.values() == ["3"]
    assert "Value returned is $2 = 6" in session.answer("finish")


def test_the_list_says_where_each_thread_is(debugger):
    session = debugger.cuda(
        "full split", "break kernels.cu@shuffle if threadIdx.x == 3", "run", "info cuda threads", "cuda thread 9,1"
    )
    rows = [re.split(r"  +", row.strip()) for row in session.answer("info cuda threads").splitlines()[2:]]
    barrier, shuffle = (debugger.with_lines(f"split at kernels.cu@{mark}") for mark in ("split_barrier", "shuffle"))
    assert rows[:4] == [
        ["(0,0,0) to (7,1,0)", "at a barrier", barrier],
        ["(8,1,0) to (15,1,0)", "exited"],
        ["(0,2,0) to (2,2,0)", "at a warp collective", shuffle],
        ["* (3,2,0)", "ready", shuffle],
    ]
    assert rows[4][:2] == ["(4,2,0) to (15,3,0)", "ready"]
    assert "Thread (9,1,0) has exited" in session.answer("cuda thread 9,1")


@BUILDS
def test_switching_shows_another_thread_and_steps_it(debugger, build):
    commands = ["tbreak kernels.cu@barrier if threadIdx.x == 20", "run", "cuda thread 7", "print threadIdx.x"]
    commands += ["cuda thread (20,0,0)", "backtrace", "cuda thread 9", "next", "print threadIdx.x", "cuda thread 32"]
    commands += ["cuda block 1 thread 2", "print blockIdx.x * 100 + threadIdx.x", "cuda block 0", "continue"]
    session = debugger.cuda(f"{build} mix", *commands)
    assert session.values() == ["7", "9", "102"]
    assert session.marks("cuda thread 7", "next") == ["barrier", "read"]
    assert session.frames() == [(MIX, "kernels.cu@barrier")]
    assert "There is no thread (32,0,0)" in session.answer("cuda thread 32")
    assert "Block (0,0,0) has ended" in session.answer("cuda block 0")
    assert "cudaSuccess 70 68" in session.answer("continue")
    assert "SIGTRAP" not in session.output


def test_after_an_interrupt_a_command_goes_to_the_kernel(debugger):
    session = debugger.cuda("full spin", "run", "cuda thread", "backtrace", "set var flag[0] = 1", "continue")
    assert "A kernel is running" in session.answer("run")
    assert session.frames() == [("spin", "kernels.cu@spin")]
    assert "cudaSuccess" in session.answer("continue")


def test_a_second_run_keeps_its_breakpoints(debugger):
    commands = ["break kernels.cu@loop if i == 2 && threadIdx.x == 3", "run", "print sum", "run", "print sum"]
    session = debugger.cuda("full step", *commands, "continue", "run", "print sum")
    assert session.values() == ["3", "3", "3"]


@BUILDS
def test_each_path_into_a_line_hits_its_breakpoint_once(debugger, build):
    for kernel, mark, threads in [("paths", "fallen", 2), ("mix", "fill", 64)]:
        if (build, kernel) != ("lines", "paths"):  # Optimising makes that line a select.
            commands = [f"break kernels.cu@{mark}", "ignore 1 1000", "run", "info breakpoints"]
            assert f"already hit {threads} times" in debugger.cuda(f"{build} {kernel}", *commands).output


def test_a_block_that_waits_can_be_returned_to(debugger):
    commands = ["tbreak kernels.cu@meet if blockIdx.x == 1", "run", "cuda block 0", "backtrace"]
    session = debugger.cuda("full meet", *commands, "print blockIdx.x", "next")
    assert session.frames() == [("meet", "kernels.cu@meet")]
    assert session.values() == ["0"]
    assert session.marks("next") == ["met"]


def test_a_command_comes_back_from_a_host_thread(debugger):
    commands = ["break kernels.cu@loop if threadIdx.x == 1 && i == 3", "run", "thread 1", "cuda thread", "print sum"]
    assert debugger.cuda("full step", *commands).values() == ["3"]


def test_what_would_not_affect_the_kernel_is_refused(debugger):
    refused = ["jump +1", "return", "stepi", "nexti"]
    commands = ["tbreak kernels.cu@weigh", "run", *refused, "backtrace", "hbreak +1", "watch -l other->x"]
    session = debugger.cuda("full mix", *commands)
    for command in refused:
        assert f"`{command.split()[0]}` does not work in a simulated kernel" in session.answer(command)
    assert session.frames() == [("weigh", "kernels.cu@weigh"), ("mix<int>", "kernels.cu@call")]
    assert "no hardware breakpoint" in session.answer("hbreak +1")
    assert "no watchpoint" in session.answer("watch -l other->x")


def test_host_code_keeps_all_commands(debugger):
    session = debugger.cuda(
        "full step", "tbreak app.cu@print", "run", "set $before = $pc", "stepi", "print $pc != $before"
    )
    assert session.values() == ["true"]
