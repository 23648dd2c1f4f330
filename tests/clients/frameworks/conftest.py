"""For the tests that start `twinwarp run` themselves. TWINWARP names the command."""

import json
import os
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import pytest


@pytest.fixture
def run(tmp_path):
    """Runs a command, or else a Python program's text, and returns its output, status and report."""

    def run(program, *options, **variables):
        if isinstance(program, str):
            (tmp_path / "program.py").write_text(textwrap.dedent(program))
            program = [sys.executable, tmp_path / "program.py"]
        report = tmp_path / "report.json"
        command = [os.environ["TWINWARP"], "run", "--backend", "sim", "--report", report, *options, "--", *program]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, cwd=tmp_path)
        print(done.stdout, done.stderr)
        return SimpleNamespace(
            out=done.stdout, err=done.stderr, status=done.returncode, **json.loads(report.read_text())
        )

    return run
