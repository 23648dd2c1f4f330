"""The programs in tests/cases/python, against what a GPU printed. See the README there."""

import fnmatch
import importlib.util
import sys
from pathlib import Path

import pytest

CASES = Path(__file__).parents[2] / "cases" / "python"
# PyPI's PyTorch draws on the CPU.
RANDOM = ["*rand*", "*dropout*", "bernoulli*"]
# The values of these cases come from kernels alone, and so have a GPU's bits.
EXACT = {
    "cupy_arrays": ["*.functions*", "*kernel*", "fused*", "generator*"],
    "jax_basic": ["*"],
    "torch_extension": ["f32*", "f64*"],
    "torch_layers": ["*"],
    "torch_triton": ["*"],
}


def results(text):
    rows = (line.split(None, 2) for line in text.splitlines())
    return {(row[0], row[1]): row[2] for row in rows if row and row[0] in ("exact", "close", "bits")}


def matches(label, patterns):
    return any(fnmatch.fnmatch(label, pattern) for pattern in patterns)


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("*.expected")))
def test_case(run, name):
    client = name.partition("_")[0]
    if importlib.util.find_spec(client) is None:
        pytest.skip(f"{client} is not installed; `make test-clients` runs it")
    done = run([sys.executable, CASES / f"{name}.py"])
    assert done.status == 0
    found, expected = results(done.out), results((CASES / f"{name}.expected").read_text())
    assert expected and found.keys() == expected.keys()
    # A build of PyTorch with PTX may need a later model, and has a GPU's random numbers and bits.
    is_on_cpu = any(task.startswith("aten::") for task in done.host_tasks)
    skipped = (RANDOM if name != "torch_rules" else []) if is_on_cpu else ["device.capability"]
    for (kind, label), value in expected.items():
        if matches(label, skipped):
            continue
        if kind == "close":
            assert float(found[kind, label]) == pytest.approx(float(value), rel=1e-3), label
        elif kind == "exact" or matches(label, EXACT.get(name, [] if is_on_cpu else ["*"])):
            assert found[kind, label] == value, label
