"""tidy.py BUILD JOBS FILE...: runs clang-tidy on the files that have not passed it as they are now.

Parsing headers is most of the cost, so the files of one unity batch are joined and checked as one, and so are the
batches of neighbouring components. They are joined as text, and not by #include, because some checks look only at the
main file. A group that fails is checked again batch by batch, since names from two folders may clash.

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
GROUP_BYTES = 200_000
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "twinwarp-lint"


@dataclass
class Batch:
    files: list[Path]
    flags: list[str]
    directory: str
    family: str | None  # The components of one CMakeLists.txt may be checked together.

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.files)

    @property
    def record(self) -> Path:
        inputs = [portable(str(path)) for path in (SETTINGS, *self.files)]
        facts = [tidy_version(), *map(portable, self.flags), *inputs, *map(digest, inputs)]
        return PASSED / (hashlib.sha256("\n".join(facts).encode()).hexdigest() + ".json")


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
    """Takes each wanted file from the first compile command that has it."""
    batches = []
    left = set(wanted)
    for entry in json.loads((build / "compile_commands.json").read_bytes()):
        source = Path(entry["file"])
        members = re.findall(r'#include "(.*)"', source.read_text()) if source.parent.name == "Unity" else [source]
        if files := [path for path in map(Path, members) if path in left]:
            left.difference_update(files)
            words = shlex.split(entry["command"])
            owner, is_component, _ = entry["file"].partition("/CMakeFiles/twinwarp.")
            batches.append(
                Batch(files, words[1 : words.index("-o")], entry["directory"], owner if is_component else None)
            )
    if left:
        sys.exit(f"No target compiles {', '.join(map(str, sorted(left)))}, so clang-tidy has no flags for it.")
    return batches


def group_neighbours(batches: list[Batch]) -> list[list[Batch]]:
    """The longest groups come first."""
    groups: list[list[Batch]] = []
    open_groups: dict[str, list[Batch]] = {}
    for batch in sorted(batches, key=lambda batch: batch.files):
        group = open_groups.get(batch.family or "")
        if group is None or sum(each.size for each in group) + batch.size > GROUP_BYTES:
            group = []
            groups.append(group)
            if batch.family:
                open_groups[batch.family] = group
        group.append(batch)
    return sorted(groups, key=lambda group: -sum(batch.size for batch in group))


def run_tidy(group: list[Batch]) -> list[str] | None:
    """Returns the headers that the group includes, or None if it fails. A lone batch prints its diagnostics."""
    files = [path for batch in group for path in batch.files]
    directory = group[0].directory
    texts = [path.read_text() for path in files]
    starts = [0, *itertools.accumulate(text.count("\n") for text in texts)]

    def original_place(match: re.Match[str]) -> str:
        index = min(bisect.bisect_left(starts, int(match[1])), len(texts)) - 1
        return f"{files[index]}:{int(match[1]) - starts[index]}"

    with tempfile.TemporaryDirectory() as folder:
        joined, rule = Path(folder, "joined.cpp"), Path(folder, "joined.d")
        joined.write_text("".join(texts))
        flags = [flag for batch in group for flag in (*batch.flags, f"-iquote{batch.files[0].parent}")]
        command = [TIDY, "--quiet", f"--config-file={SETTINGS}", str(joined), "--", *flags, f"-Wp,-MD,{rule}"]
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            return [str(Path(directory, name)) for name in shlex.split(rule.read_text().replace("\\\n", " "))[2:]]
        if len(group) == 1:
            print(re.sub(rf"{re.escape(str(joined))}:(\d+)", original_place, result.stdout + result.stderr), flush=True)
        return None


def has_passed(batch: Batch) -> bool:
    record = batch.record
    return record.exists() and all(digest(name) == known for name, known in json.loads(record.read_bytes()).items())


def count_failures(group: list[Batch]) -> int:
    headers = run_tidy(group)
    if headers is None:
        return 1 if len(group) == 1 else sum(count_failures([batch]) for batch in group)
    for batch in group:
        partial = batch.record.with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps({name: digest(name) for name in map(portable, headers)}))
        partial.replace(batch.record)
    return 0


def main() -> int:
    build, jobs, *files = sys.argv[1:]
    PASSED.mkdir(parents=True, exist_ok=True)
    batches = find_batches(Path(build), {Path(file).resolve() for file in files})
    changed = [batch for batch in batches if not has_passed(batch)]
    with ThreadPoolExecutor(int(jobs)) as pool:
        failures = sum(pool.map(count_failures, group_neighbours(changed)))
    print(f"clang-tidy checked {len(changed)} of {len(batches)} batches, and {failures} failed.")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
