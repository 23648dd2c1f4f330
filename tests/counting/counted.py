"""Runs the command, and reads LCOV."""

import os
import subprocess
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

BUILD = Path(os.environ["TWINWARP_BUILD"])
PROGRAMS = BUILD / "tests/programs"
CASES = Path(__file__).parents[1] / "cases"

SCALE = """\
__global__ void scale(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    x[i] *= 2;
}
"""
# For 100 values, in 128 threads.
SCALE_LINES = {1: 128, 2: 128, 3: 128, 4: 100, 5: 128}


def execute(*words, status=0, **variables):
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def command(*words, **options):
    return execute(BUILD / "bin/twinwarp", *words, **options)


def read_lcov(path):
    """By source: `lines`, `functions` as (line, count), and `branches` as each line's counts."""
    records = {}
    for entry in Path(path).read_text().splitlines():
        kind, _, rest = entry.partition(":")
        fields = rest.split(",")
        if kind == "SF":
            record = records[Path(rest)] = SimpleNamespace(lines={}, functions={}, branches=defaultdict(list))
        elif kind == "DA":
            record.lines[int(fields[0])] = int(fields[1])
        elif kind == "FN":
            record.functions[fields[-1]] = int(fields[0])
        elif kind == "FNDA":
            record.functions[fields[1]] = record.functions[fields[1]], int(fields[0])
        elif kind == "BRDA":
            record.branches[int(fields[0])].append(None if fields[3] == "-" else int(fields[3]))
    return records


def line_with(source, text):
    [number] = [number for number, line in enumerate(source.read_text().splitlines(), 1) if text in line]
    return number
