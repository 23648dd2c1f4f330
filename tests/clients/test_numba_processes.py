"""A kernel that Numba compiled in one process runs in another, with no second compile."""

import os
import shutil
import subprocess
import sys

import pytest

KERNELS = """
import numpy as np
from numba import cuda

@cuda.jit(cache=True)
def square(x):
    x[cuda.grid(1)] **= 2

def run(kernel):
    x = np.arange(4)
    kernel[2, 2](x)
    return x.tolist()
"""
SQUARES = "[0, 1, 4, 9]"
COUNT_HITS = "from kernels import *; print(run(square), square.stats.cache_hits.total())"


def python(folder, code):
    """Runs the code in a child, which inherits what `twinwarp run` has set."""
    variables = {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONWARNINGS": "ignore"}
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )


def output_of(folder, code):
    child = python(folder, code)
    assert (child.returncode, child.stderr) == (0, "")
    return child.stdout.strip()


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """A folder in which one process has cached the kernel, and pickled it."""
    folder = tmp_path_factory.mktemp("déjà vu")
    (folder / "kernels.py").write_text(KERNELS)
    save = "; import pickle, pathlib; pathlib.Path('pickle').write_bytes(pickle.dumps(*square.overloads.values()))"
    assert output_of(folder, COUNT_HITS + save) == f"{SQUARES} 0"
    return folder


def test_a_cached_kernel_runs_in_another_process(compiled):
    assert output_of(compiled, COUNT_HITS) == f"{SQUARES} 1"


def test_a_pickled_kernel_runs_in_another_process_without_its_source(compiled, tmp_path):
    shutil.copy(compiled / "pickle", tmp_path)
    code = """
import pickle, pathlib, numpy as np
from numba import cuda
kernel = cuda.jit(lambda x: None)
compiled = pickle.loads(pathlib.Path("pickle").read_bytes())
kernel.add_overload(compiled, compiled.argument_types)
kernel.disable_compile()
x = np.arange(4)
kernel[2, 2](x)
print(x.tolist())
"""
    assert output_of(tmp_path, code) == SQUARES


def test_a_cubin_that_was_cached_without_twinwarp_gets_its_remedy(compiled, tmp_path):
    folder = tmp_path / "elsewhere"
    folder.mkdir()
    shutil.copytree(compiled / "cache", folder / "cache")
    # NVIDIA's linker makes the same cubin, but for this section.
    (entry,) = (folder / "cache").rglob("*.nbc")
    entry.write_bytes(entry.read_bytes().replace(b".twinwarp.ptx", b".anything.ptx"))

    child = python(folder, f"import sys; sys.path.append({str(compiled)!r}); {COUNT_HITS}")

    assert (child.returncode, child.stdout) == (1, "")
    assert "has only SASS" in child.stderr
    assert "NUMBA_CACHE_DIR" in child.stderr
