import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import twinwarp

pytest_plugins = "pytester"

COMMAND = Path(twinwarp.__file__).parent / "bin" / "twinwarp"
SOURCE = "__global__ void put(int* x) {\n  x[threadIdx.x] = 1;\n}"


def put(threads, numbers):
    twinwarp.build(source=SOURCE)["put"][1, threads](numbers)


def test_a_block_raises_its_findings_with_their_lines():
    for _ in range(2):
        with pytest.raises(twinwarp.CheckError, match="out-of-bounds") as raised, twinwarp.checks():
            put(5, twinwarp.device_array(4, np.int32))
        [finding] = pickle.loads(pickle.dumps(raised.value)).findings
        assert (finding.kind, finding.locations[0].line) == ("out-of-bounds", 2)
        assert "index" in finding.fix and str(finding).endswith(f"fix: {finding.fix}\n")


def test_a_clean_block_gives_its_results():
    numbers = np.zeros(4, np.int32)
    with twinwarp.checks(strict=True):
        put(4, numbers)
    assert numbers.tolist() == [1] * 4


def test_an_array_from_outside_cannot_slip_through_unchecked():
    outside = twinwarp.device_array(4, np.int32, backend="sim")
    with pytest.raises(ValueError, match="twinwarp.checks"), twinwarp.checks():
        put(5, outside)


def test_the_option_fails_only_the_test_with_the_finding(pytester):
    pytester.makepyfile(f"""
        import numpy as np, pytest, twinwarp
        def put(threads):
            twinwarp.build(source={SOURCE!r})["put"][1, threads](twinwarp.device_array(4, np.int32))
        def test_bad(): put(5)
        def test_good(twinwarp_backend): put(4)
        def test_bad_again(): put(5)
        def test_expected():
            with pytest.raises(twinwarp.CheckError), twinwarp.checks(): put(5)
    """)
    result = pytester.runpytest_subprocess("-p", "twinwarp.testing", "--twinwarp-check")
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["FAILED*test_bad -*", "FAILED*test_bad_again*"])


NUMBA = """\
import numpy as np
from numba import cuda
@cuda.jit(lineinfo=True)
def count(x):
    cuda.atomic.add(x, cuda.grid(1), 1)
kept = cuda.to_device(np.zeros(4, np.int32))
count[1, 5](kept)
cuda.synchronize()
"""


def test_a_numba_kernel_names_its_python_line_and_leaks_nothing(tmp_path):
    script, report = tmp_path / "count é.py", tmp_path / "report.json"
    script.write_text(NUMBA)
    done = subprocess.run([COMMAND, "run", "--check", "--report", report, "--", sys.executable, script], check=False)
    [finding] = json.loads(report.read_text())["findings"]
    place = finding["locations"][0]
    assert (done.returncode, Path(place["file"]).name, place["line"]) == (1, script.name, 5)
    assert place["kernel"].startswith("__main__::count(")
    assert place["text"] == NUMBA.splitlines()[4].strip()
