"""`--profile`. The expected counts are Nsight Compute's on an H100, or follow from the source by the same rules."""

import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest
from counted import CASES, PROGRAMS, command, line_with

METRICS = {
    f"{metric}_op_{operation}.sum": f"{space}_{kind}_{counter}"
    for space, operations, metrics in [
        (
            "global",
            {"ld": "load", "st": "store", "red": "atomic"},
            {"l1tex__t_requests_pipe_lsu_mem_global": "requests", "l1tex__t_sectors_pipe_lsu_mem_global": "sectors"},
        ),
        (
            "shared",
            {"ld": "load", "st": "store", "atom": "atomic"},
            {
                "l1tex__data_pipe_lsu_wavefronts_mem_shared": "wavefronts",
                "l1tex__data_bank_conflicts_pipe_lsu_mem_shared": "bank_conflicts",
            },
        ),
    ]
    for operation, kind in operations.items()
    for metric, counter in metrics.items()
} | {
    "smsp__sass_inst_executed_op_shared_ld.sum": "shared_load_requests",
    "smsp__sass_inst_executed_op_shared_st.sum": "shared_store_requests",
    "smsp__sass_inst_executed_op_shared_atom.sum": "shared_atomic_requests",
    "smsp__sass_branch_targets_threads_divergent.sum": "divergent_branches",
}

STRIDED = "__global__ void copy(float* x, int stride) {\n  x[threadIdx.x] = x[1024 + threadIdx.x * stride];\n}\n"


def profile(name, *flags, **variables):
    done = command("run", "--profile", "--report", "F.json", *flags, "--", PROGRAMS / f"{name}_with_lines", **variables)
    return {kernel["name"]: kernel for kernel in json.loads(Path("F.json").read_text())["kernels"]}, done


def counts_of(kernels):
    return {name: (kernel["counters"], kernel["lines"]) for name, kernel in kernels.items()}


def launch(stride, *flags, status=0):
    if not Path("copy.twb").exists():
        Path("copy.cu").write_text(STRIDED)
        command("build", "copy.cu", "--lineinfo", "-o", "copy.twb")
    arguments = ["--grid", "1", "--block", "32", "out:x.npy:float32:2048", str(stride)]
    return command("launch", "copy.twb", "copy", *arguments, *flags, status=status).stderr


def measured(name):
    table = (CASES / f"counters/{name}.counters.tsv").read_text().splitlines()
    heading, *rows = [line.split("\t") for line in table if not line.startswith("#")]
    return {row[0]: {METRICS[name]: int(count) for name, count in zip(heading[1:], row[1:])} for row in rows}


def test_everyday_kernels_differ_from_an_h100_only_where_ptxas_changes_them():
    kernels, _ = profile("workloads")
    for name, counters in measured("workloads").items():
        del counters["divergent_branches"]  # Most become predicates.
        if name == "matmul":  # Adjacent loads become vectors.
            del counters["shared_load_requests"], counters["shared_load_wavefronts"]
        tolerance = 0.02 if name == "spmv" else 0
        assert {key: kernels[name]["counters"][key] for key in counters} == pytest.approx(counters, rel=tolerance), name


def test_every_counter_is_an_h100s():
    expected = measured("patterns")
    # ptxas turns this branch into predicates. In the PTX it splits the warp of threads 64 to 95.
    expected["partial_warps"]["divergent_branches"] = 1
    kernels, _ = profile("patterns")
    assert {name: {key: kernels[name]["counters"][key] for key in METRICS.values()} for name in kernels} == expected


@pytest.mark.parametrize("name", ["workloads", "spaces"])
def test_the_counts_do_not_depend_on_how_kernels_run(name):
    first, done = profile(name)
    assert done.stdout == command("run", "--backend", "sim", "--", PROGRAMS / f"{name}_with_lines").stdout
    for flags, variables in [
        ([], {"TWINWARP_SCHEDULE": "thread", "TWINWARP_THREADS": "1"}),
        ([], {"TWINWARP_SCHEDULE": "warp", "TWINWARP_THREADS": "5"}),
        (["--coverage", "F.info", "--record", "F.twc"], {}),
    ] + [(["--check"], {})] * (name == "workloads"):
        assert counts_of(profile(name, *flags, **variables)[0]) == counts_of(first), (flags, variables)


# Each kernel has two warps, unless its name says otherwise.
SPACES = {
    "constant_and_local": {
        "constant_load_requests": 2 * 8,
        "local_store_requests": 2 * 8,
        "local_load_requests": 2,
        "global_load_requests": 0,
    },
    "generic": {
        "global_load_requests": 2,
        "global_load_sectors": 2 * 4,
        "global_load_excess_sectors": 2 * 2,
        "shared_load_requests": 2,
        "shared_load_bank_conflicts": 2 * 15,
    },
    "async_copy": {
        "global_copy_requests": 2 * 2,
        "global_copy_sectors": 2 * (16 + 16),
        "shared_copy_wavefronts": 2 * (4 + 4),
        "global_load_requests": 0,
    },
    "load_matrix": {"shared_load_requests": 2, "shared_load_wavefronts": 2 * 2 * 8},
    "shared_atomic": {"shared_atomic_requests": 2, "shared_atomic_wavefronts": 2 * 8},
    "recursive": {"global_load_requests": 2 * 4, "global_load_sectors": 2 * 4 * 4, "divergent_branches": 0},
    "scatter_in_loop": {"global_store_requests": 4, "global_store_sectors": 4 * 32, "branches": 1 + 4},
    "tiny_block": {"global_load_requests": 1, "global_load_sectors": 1},
}


def test_each_state_space_and_each_kind_of_kernel_counts_as_warps():
    kernels, done = profile("spaces")
    assert {name: {key: kernels[name]["counters"][key] for key in own} for name, own in SPACES.items()} == SPACES
    assert [name for name in kernels if "counters_note" in kernels[name]] == ["recursive"]
    assert "Estimated: recursive" in done.stderr
    for counters in (kernel["counters"] for kernel in kernels.values()):
        assert (
            sum(count for key, count in counters.items() if key.endswith("_instructions")) == counters["instructions"]
        )
    assert kernels["tiny_block"]["counters"]["active_lanes"] == 2 * kernels["tiny_block"]["counters"]["instructions"]


def test_counts_go_to_the_users_line():
    source = CASES / "counters/workloads.cu"
    kernels, done = profile("workloads")
    [line] = [each for each in kernels["histogram"]["lines"] if "shared_atomic_requests" in each["counters"]]
    assert (line["file"], line["line"]) == (str(source), line_with(source, "atomicAdd(&own["))
    assert line["counters"]["shared_atomic_requests"] == 200 * 200 // 32
    assert f"workloads.cu:{line_with(source, '= tile[threadIdx.x]')}, in transpose" in done.stderr


def test_the_table_names_the_worst_line_with_a_hint():
    text = launch(8, "--profile")
    assert "copy.cu:2, in copy\n    | x[threadIdx.x] = x[1024" in text
    assert "Global loads take 32 sectors per request, where 4 would do" in text
    assert "counts PTX" in text and "predicts no time" in text
    assert "No line wastes" in launch(1, "--profile")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_the_page_stands_alone_and_users_text_stays_text():
    hostile = "</code><script>alert(1)</script><img src=x> &lt; é"
    Path("<i>.cu").write_bytes(STRIDED.encode().replace(b";\n", f";  // {hostile}\x1b[2J".encode() + b"\xff\n"))
    command("build", "<i>.cu", "--lineinfo", "-o", "copy.twb")
    assert "\x1b" not in launch(8, "--profile", "-o", "F.html", "--record", "F.twc")
    command("replay", "F.twc", "--profile", "-o", "replay.html")
    for page in Page("F.html"), Page("replay.html"):
        assert hostile in page.text and "<i>.cu:2" in page.text and "predicts no time" in page.text
        assert not page.tags & {"script", "img", "i", "link"}
        assert page.links and all(link.startswith("#") for link in page.links)


def test_a_baseline_fails_a_run_whose_counters_grow():
    launch(2, "--profile", "--report", "base.json")
    assert "no counter grew" in launch(1, "--baseline", "base.json")
    assert "no counter grew" in launch(2, "--baseline", "base.json")
    grown = launch(3, "--baseline", "base.json", "--max-growth", "49%", status=1)
    assert "global_load_sectors grew from 8 to 12 (+50.0%); most are at copy.cu:2" in grown
    launch(3, "--baseline", "base.json", "--max-growth", "50")
    assert "no kernel of the baseline" in profile("spaces", "--baseline", "base.json", status=1)[1].stderr


@pytest.mark.parametrize("way, kernel", [("abandoned", "spin"), ("ignored_fault", "fault")])
def test_incomplete_counts_fail_a_baseline_that_does_not_expect_them(way, kernel):
    program = ["--", PROGRAMS / "endings"]
    command("run", "--profile", "--report", "whole.json", *program, "return")
    error = command("run", "--baseline", "whole.json", "--report", "cut.json", *program, way, status=1).stderr
    assert f"Incomplete: {kernel}\n" in error and f"kernel '{kernel}' did not finish" in error
    assert [each["name"] for each in json.loads(Path("cut.json").read_text())["kernels"] if "unfinished" in each] == [
        kernel
    ]
    assert "no counter grew" in command("run", "--baseline", "cut.json", *program, way).stderr


def test_excess_sectors_count_where_the_baseline_has_no_sectors():
    Path("base.json").write_text('{"kernels": [{"name": "copy", "counters": {"global_load_excess_sectors": 0}}]}')
    launch(1, "--baseline", "base.json")
    assert "global_load_excess_sectors grew from 0 to 4" in launch(2, "--baseline", "base.json", status=1)


def test_a_replays_result_says_what_failed_it():
    launch(1, "--profile", "--report", "base.json")
    launch(2, "--record", "wide.twc")
    result = json.loads(command("replay", "wide.twc", "--baseline", "base.json", "--format", "json", status=1).stdout)
    assert (result["passed"], result["errors"]) == (False, ["the profile fails its baseline"])
    launch(-33, "--record", "race.twc")
    result = json.loads(command("replay", "race.twc", "--check", "--format", "json", status=1).stdout)
    assert (result["passed"], result["errors"]) == (False, ["the checks have findings"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_baseline_may_be_edited_and_saved_on_windows(encoding):
    text = json.dumps({"kernels": [{"name": "copy", "counters": {"global_load_sectors": 4}}]}, indent=2)
    Path("base.json").write_text("\ufeff" * (encoding == "utf-16-be") + text, encoding=encoding, newline="\r\n")
    launch(1, "--baseline", "base.json")
    assert "grew from 4 to 8" in launch(2, "--baseline", "base.json", status=1)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "is not JSON"),
        ('{"kernels": [{"name": "k", "coun', "is not JSON"),
        ("[1]", "is not a report"),
        ('{"kernels": [{"name": 1, "counters": {}}]}', "is not a report"),
        ('{"kernels": [{"name": "k", "counters": {"instructions": -1}}]}', "not a count"),
        ('{"kernels": [{"name": "k", "launches": 1}]}', "no kernel with counters"),
        ('{"kernels": [{"name": "k", "counters": {"active_lanes": 1}}]}', "no kernel with counters"),
        ('{"kernels": [{"name": "k", "counters": {"instruction": 1}}]}', "`instruction`, which is not a counter"),
    ],
)
def test_a_bad_baseline_is_refused_with_a_remedy(text, message):
    Path("base.json").write_text(text)
    error = command("run", "--baseline", "base.json", "--", shutil.which("touch"), "ran", status=1).stderr
    assert message in error and "--profile --report" in error
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "flags, status, message",
    [
        (["--profile", "-o", "missing/F.html"], 1, "missing/F.html"),
        (["--profile", "-o", "F.json"], 2, "use --report"),
        (["-o", "F.html"], 2, "needs --profile"),
        (["--profile", "--max-growth", "5%"], 2, "needs --baseline"),
        (["--baseline", "F.json", "--max-growth", "lots"], 2, "takes a percentage"),
        (["--baseline", "F.json"], 1, "F.json"),
        (["--profile", "--shake", "1"], 2, "cannot be combined"),
        (["--profile", "--backend", "cuda"], 2, "only the simulator"),
    ],
)
def test_a_wrong_call_fails_before_the_program_runs(flags, status, message):
    assert message in command("run", *flags, "--", shutil.which("touch"), "ran", status=status).stderr
    assert list(Path().iterdir()) == []
