"""Runs each shell block of the README and docs/ in a copy of project/, which has the files that they name."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import twinwarp

ROOT = Path(__file__).parents[2]

# These build or install twinwarp itself, or time it against a peer.
LEFT_OUT = re.compile(r"make (demo|test|&&|sanitize|fuzz)|pip install|export PATH|micromamba|export OCL|.*\bbench/")
NEEDS_A_GPU = re.compile(r"twinwarp parity")


def blocks():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        for number, block in enumerate(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL), 1):
            if lines := [line for line in block.splitlines() if not LEFT_OUT.match(line)]:
                yield pytest.param(lines, id=f"{page.stem}-{number}")


def run(script, folder):
    result = subprocess.run(["bash", "-exc", script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "project"
    shutil.copytree(Path(__file__).with_name("project"), folder)
    (folder / "schema").symlink_to(ROOT / "schema")
    np.save(folder / "x.npy", np.arange(1000, dtype=np.float32))
    run("make -j2 -f inputs.mk", folder)
    return folder


@pytest.mark.parametrize("lines", list(blocks()))
def test_the_commands_succeed(lines, project, tmp_path):
    folder = shutil.copytree(project, tmp_path / "my prøject", symlinks=True)
    if "cuda" not in twinwarp.available_backends():
        lines = [line for line in lines if not NEEDS_A_GPU.match(line)]
    run("\n".join(lines), folder)
    if os.path.exists(folder / "y.npy"):
        assert (np.load(folder / "y.npy") == 2.5 * np.load(folder / "x.npy")).all()
