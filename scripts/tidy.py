"""tidy.py BUILD JOBS FILE...: runs clang-tidy on the files that have not passed it as they are now.

Parsing headers is most of the cost, so the files of one unity batch are joined and checked as one. They are joined as
text, and not by #include, because some checks look only at the main file.

A pass is remembered outside the clone, with a hash of all that decides it: clang-tidy, its settings, the compile flags,
and the bytes of the files and of every header that they include. So all clones share the verdicts.
"""

import bisect
import functools
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
SETTINGS = ROOT / ".clang-tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "twinwarp-lint"


@dataclass
class Batch:
    files: list[Path]
    flags: list[str]
    directory: str


def portable(text: str) -> str:
    return text.replace(str(ROOT), "$ROOT")


@functools.cache
def digest(name: str) -> str:
    path = Path(name.replace("$ROOT", str(ROOT)))
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""


@functools.cache
def tidy_version() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True)


def find_batches(build: Path, wanted: set[Path]) -> list[Batch]:
    """Takes each wanted file from the first compile command that has it. The longest batches come first."""
    batches = []
    left = set(wanted)
    for entry in json.loads((build / "compile_commands.json").read_bytes()):
        source = Path(entry["file"])
        members = re.findall(r'#include "(.*)"', source.read_text()) if source.parent.name == "Unity" else [source]
        if files := [path for path in map(Path, members) if path in left]:
            left.difference_update(files)
            words = shlex.split(entry["command"])
            batches.append(Batch(files, words[1 : words.index("-o")], entry["directory"]))
    if left:
        sys.exit(f"No target compiles {', '.join(map(str, sorted(left)))}, so clang-tidy has no flags for it.")
    return sorted(batches, key=lambda batch: -sum(path.stat().st_size for path in batch.files))


def run_tidy(batch: Batch) -> list[str] | None:
    """Returns the headers that the batch includes, or prints the diagnostics and returns None."""
    texts = [path.read_text() for path in batch.files]
    starts = [0, *itertools.accumulate(text.count("\n") for text in texts)]

    def original_place(match: re.Match[str]) -> str:
        index = min(bisect.bisect_left(starts, int(match[1])), len(texts)) - 1
        return f"{batch.files[index]}:{int(match[1]) - starts[index]}"

    with tempfile.TemporaryDirectory() as folder:
        joined, rule = Path(folder, "joined.cpp"), Path(folder, "joined.d")
        joined.write_text("".join(texts))
        flags = [*batch.flags, f"-iquote{batch.files[0].parent}", f"-Wp,-MD,{rule}"]
        command = [TIDY, "--quiet", f"--config-file={SETTINGS}", str(joined), "--", *flags]
        result = subprocess.run(command, cwd=batch.directory, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(re.sub(rf"{re.escape(str(joined))}:(\d+)", original_place, result.stdout + result.stderr), flush=True)
            return None
        return [str(Path(batch.directory, name)) for name in shlex.split(rule.read_text().replace("\\\n", " "))[2:]]


def check(batch: Batch) -> str:
    inputs = [portable(str(path)) for path in (SETTINGS, *batch.files)]
    facts = [tidy_version(), *map(portable, batch.flags), *inputs, *map(digest, inputs)]
    record = PASSED / (hashlib.sha256("\n".join(facts).encode()).hexdigest() + ".json")
    if record.exists() and all(digest(name) == known for name, known in json.loads(record.read_bytes()).items()):
        return "remembered"
    headers = run_tidy(batch)
    if headers is None:
        return "failed"
    partial = record.with_suffix(f".{os.getpid()}")
    partial.write_text(json.dumps({name: digest(name) for name in map(portable, headers)}))
    partial.replace(record)
    return "checked"


def main() -> int:
    build, jobs, *files = sys.argv[1:]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(int(jobs)) as pool:
        verdicts = list(pool.map(check, find_batches(Path(build), {Path(file).resolve() for file in files})))
    counts = (f"{verdicts.count(each)} {each}" for each in ("checked", "remembered", "failed"))
    print("clang-tidy's batches:", ", ".join(counts))
    return int("failed" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
