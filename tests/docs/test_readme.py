import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_example_prints_what_it_says(tmp_path):
    example = re.search(r"```python\n(import numpy.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    result = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "2497.5\n"), result.stderr


def test_the_package_brings_the_command():
    result = subprocess.run([sys.executable, "-m", "twinwarp", "devices"], capture_output=True, text=True)
    assert result.returncode == 0 and "sim" in result.stdout, result.stderr
