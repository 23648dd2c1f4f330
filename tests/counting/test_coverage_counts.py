"""`--coverage`. The expected counts are gcov's for the same source on the host, or follow from the launch."""

import gzip
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from counted import BUILD, CASES, PROGRAMS, SCALE, SCALE_LINES, command, execute, line_with, read_lcov

CONTROL = CASES / "coverage/control.cu"
ENDINGS = CASES / "coverage/endings.cu"
LAUNCH = ["scale", "--grid", "2", "--block", "64", "out:x.npy:float32:100", "100"]


def cover(*program, flags=(), **options):
    done = command("run", "--coverage", "F.info", *flags, "--", *program, **options)
    return read_lcov("F.info"), done


def build_scale(*flags):
    Path("scale.cu").write_text(SCALE)
    command("build", "scale.cu", "-o", "scale.twb", *flags)


@pytest.fixture(scope="module")
def gcov(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gcov")
    execute("g++", "-x", "c++", "--coverage", "-O0", CONTROL, "-o", folder / "host")
    printed = execute(folder / "host").stdout
    execute("sh", "-c", 'cd "$0" && gcov --json-format *.gcda', folder)
    [source] = json.loads(gzip.decompress(next(folder.glob("*.gz")).read_bytes()))["files"]
    lines = Counter()
    for line in source["lines"]:
        lines[line["line_number"]] += line["count"]
    functions = {each["name"]: (each["start_line"], each["execution_count"]) for each in source["functions"]}
    del functions["main"]
    return folder, printed, lines, functions


@pytest.mark.parametrize("program, share", [("control_debug", 1), ("control_optimized", 0.8)])
def test_lines_and_functions_have_gcovs_counts(gcov, program, share):
    _, printed, lines, functions = gcov
    records, done = cover(PROGRAMS / program)
    assert (done.stdout, done.stderr) == (printed, "")
    assert list(records) == [CONTROL]
    record = records[CONTROL]
    # The compilers differ on whether a brace or a label has code.
    text = CONTROL.read_text().splitlines()
    statements = {
        number: count
        for number, count in lines.items()
        if number < line_with(CONTROL, "int main") and not text[number - 1].endswith(("}", ":"))
    }
    listed = {number: count for number, count in record.lines.items() if number in statements}
    assert listed == {number: statements[number] for number in listed}
    assert len(listed) >= share * len(statements)
    assert sorted(record.functions.values()) == sorted(functions.values())
    if program == "control_optimized":
        assert record.functions == functions


@pytest.mark.parametrize("program", ["control_debug", "control_optimized"])
def test_a_branch_has_the_threads_that_took_each_way(program):
    branches = cover(PROGRAMS / program)[0][CONTROL].branches
    assert sorted(branches[line_with(CONTROL, "if (i >= n)")]) == [20 + 70, 100 + 50]
    assert sorted(branches[line_with(CONTROL, "if (n < 0)")]) == [0, 150]
    assert branches[line_with(CONTROL, "if (out[0] > 0)")] == [None, None]


@pytest.mark.parametrize("program", ["control_debug", "control_optimized"])
def test_the_file_does_not_depend_on_how_kernels_run(program):
    cover(PROGRAMS / program)
    first = Path("F.info").read_text()
    for flags, variables in [
        ([], {}),  # From the cache.
        ([], {"TWINWARP_SCHEDULE": "thread", "TWINWARP_THREADS": "1"}),
        ([], {"TWINWARP_SCHEDULE": "warp", "TWINWARP_THREADS": "5"}),
        (["--profile", "--record", "F.twc"], {}),
        (["--shake", "7"], {}),
    ]:
        cover(PROGRAMS / program, flags=flags, **variables)
        assert Path("F.info").read_text() == first, (flags, variables)


def test_lcovs_tools_read_it_and_merge_it_with_the_hosts(gcov):
    records, _ = cover(PROGRAMS / "control_optimized")
    assert execute("genhtml", "--branch-coverage", "F.info", "-o", "html").stderr == ""
    execute("lcov", "--capture", "--directory", gcov[0], "-o", "host.info")
    assert execute("lcov", "-a", "host.info", "-a", "F.info", "-o", "both.info").stderr == ""
    both = read_lcov("both.info")
    assert list(both) == [CONTROL]
    in_kernel = line_with(CONTROL, "n /= 2")
    assert both[CONTROL].lines[in_kernel] == 2 * records[CONTROL].lines[in_kernel]
    assert both[CONTROL].lines[line_with(CONTROL, "std::printf")] == 1


@pytest.mark.parametrize(
    "way, launches",
    [
        ("nothing", 0),
        ("return", 1),
        ("children", 4),
        ("devices", 2),
        ("reset", 2),
        ("nested", 3),
        ("graph", 4),
        ("pending", 501),
    ],
)
def test_every_launch_counts(way, launches):
    flags = ["--profile", "--report", "F.json"]
    records, done = cover(PROGRAMS / "endings", way, flags=flags, TWINWARP_SIM_DEVICES="2")
    assert list(records) == [ENDINGS]
    assert records[ENDINGS].lines[line_with(ENDINGS, "// counted")] == 32 * launches
    assert "twinwarp: coverage" not in done.stderr
    kernels = json.loads(Path("F.json").read_text())["kernels"]
    assert sum(each["counters"]["global_atomic_requests"] for each in kernels) == launches


@pytest.mark.parametrize("flags", [[], ["--check"]])
def test_a_fault_keeps_what_ran(flags):
    lines = cover(PROGRAMS / "endings", "fault", flags=flags, status=3)[0][ENDINGS].lines
    assert lines[line_with(ENDINGS, "// before the fault")] == 1
    assert lines[line_with(ENDINGS, "// after the fault")] == 0


@pytest.mark.parametrize("way, kernel", [("abandoned", "spin"), ("ignored_fault", "fault")])
def test_a_kernel_that_did_not_finish_is_named(way, kernel):
    assert f"incomplete for kernels that did not finish: '{kernel}'\n" in cover(PROGRAMS / "endings", way)[1].stderr


def test_only_coverage_is_replaced():
    Path("scale.cu").write_text(SCALE)
    assert "is not an LCOV file" in command("run", "--coverage", "scale.cu", "--", "true", status=1).stderr
    assert Path("scale.cu").read_text() == SCALE
    for program in (["true"], [PROGRAMS / "endings", "return"], ["true"]):
        command("run", "--coverage", "F.info", "--", *program)


def test_a_kill_keeps_what_the_running_kernel_did():
    lines = cover(PROGRAMS / "endings", "killed", status=-9)[0][ENDINGS].lines
    assert lines[line_with(ENDINGS, "// before the spin")] == 1


@pytest.mark.parametrize("preloads", [False, True])
def test_a_library_that_was_never_used_is_listed(preloads):
    library, source = PROGRAMS / "unused_library", CASES / "coverage/unused.cu"
    way = ["sh", "-c", 'LD_PRELOAD="$LD_PRELOAD:$1" exec "$0" return'] if preloads else []
    records, _ = cover(*way, PROGRAMS / "endings", *([] if preloads else ["library"]), library)
    assert records[source].lines[line_with(source, "// unused")] == 0


def test_launch_and_replay_count_alike(tmp_path):
    build_scale("--lineinfo")
    command("launch", "scale.twb", *LAUNCH, "--coverage", "launch.info", "--record", "F.twc")
    assert read_lcov("launch.info")[tmp_path / "scale.cu"].lines == SCALE_LINES
    command("replay", "F.twc", "--coverage", "replay.info")
    assert Path("replay.info").read_text() == Path("launch.info").read_text()


def test_a_cubins_lines_come_from_its_line_table():
    record = cover(PROGRAMS / "control_cubin")[0][CONTROL]
    assert record.functions["_Z5loopsPKfPfPii"] == (line_with(CONTROL, "void loops("), 120)
    assert record.lines[line_with(CONTROL, "out[1000 + k]")] == 1000
    assert record.lines[line_with(CONTROL, "out[0] = 1")] == 0


def test_the_library_counts_and_tells_an_outer_run(tmp_path):
    Path("scale.cu").write_text(SCALE)
    records, _ = cover(BUILD / "tests/covered_by_library", "scale.cu", "own.info")
    assert read_lcov("own.info")[tmp_path / "scale.cu"].lines == SCALE_LINES
    assert records[tmp_path / "scale.cu"].lines == SCALE_LINES


LOOP_AND_TABLE = """
.version 9.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 out) {
  .reg .pred %p; .reg .b32 %i, %n; .reg .f32 %sum, %product; .reg .b64 %out;
  .loc 1 1 0
  ld.param.u64 %out, [out]; mov.u32 %n, %tid.x; mov.u32 %i, 0; mov.f32 %sum, 0.0; mov.f32 %product, 1.0;
LOOP:
  .loc 1 2 0
  add.f32 %sum, %sum, %product; mul.f32 %product, %sum, 0.5;
  .loc 1 3 0
  add.s32 %i, %i, 1; setp.le.s32 %p, %i, %n;
  @%p bra LOOP;
  .loc 1 4 0
  st.global.f32 [%out], %product; min.u32 %n, %n, 2;
  TARGETS: .branchtargets A, B, C;
  brx.idx %n, TARGETS;
A: ret;
B: ret;
C: ret;
}
.file 1 "k.txt"
"""


def test_a_loop_that_ptxas_would_unroll_and_a_table_of_branches(tmp_path):
    Path("k.ptx").write_text(LOOP_AND_TABLE)
    Path("k.txt").write_text("\n" * 4)
    command("build", "k.ptx", "-o", "k.twb")
    command("launch", "k.twb", "k", "--grid", "1", "--block", "20", "out:x.npy:float32:1", "--coverage", "F.info")
    record = read_lcov("F.info")[tmp_path / "k.txt"]
    iterations = sum(range(1, 21))
    assert record.lines == {1: 20, 2: iterations, 3: iterations, 4: 20}
    assert record.branches == {3: [20, iterations - 20], 4: [1, 1, 18]}


def test_code_with_no_lines_is_named_with_the_flag():
    build_scale()
    done = command("launch", "scale.twb", *LAUNCH, "--coverage", "F.info")
    assert "no line information: 'scale'" in done.stderr and "--lineinfo" in done.stderr
    assert read_lcov("F.info") == {}


def test_a_source_that_is_gone_is_named():
    build_scale("--lineinfo")
    Path("scale.cu").unlink()
    assert "not here: 'scale.cu'" in command("launch", "scale.twb", *LAUNCH, "--coverage", "F.info").stderr
    assert read_lcov("F.info")[Path("scale.cu")].lines == SCALE_LINES


def test_a_source_is_found_beside_its_bundle_with_any_line_ending(tmp_path, monkeypatch):
    folder = tmp_path / "my prøject"
    folder.mkdir()
    monkeypatch.chdir(folder)
    Path("scale.cu").write_bytes(b"\xef\xbb\xbf" + SCALE.replace("\n", "\r\n").encode())
    command("build", "scale.cu", "-o", "scale.twb", "--debug")
    monkeypatch.chdir(tmp_path)
    command("launch", folder / "scale.twb", *LAUNCH, "--coverage", "F.info")
    assert read_lcov("F.info")[folder / "scale.cu"].lines == SCALE_LINES
    assert (np.load("x.npy") == 0).all()


@pytest.mark.parametrize(
    "flags, status, message",
    [
        (["--coverage", "missing/F.info"], 1, "missing/F.info"),
        (["--coverage", "F.info", "--report", "F.info"], 2, "named twice"),
        (["--coverage", "F.info", "--backend", "cuda"], 2, "only the simulator"),
    ],
)
def test_a_wrong_call_fails_before_the_program_runs(flags, status, message):
    assert message in command("run", *flags, "--", shutil.which("touch"), "ran", status=status).stderr
    assert list(Path().iterdir()) == []
