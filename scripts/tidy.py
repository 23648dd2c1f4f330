"""tidy.py BUILD JOBS FILE...: runs clang-tidy on the files that have not passed it as they are now.

A pass is remembered outside the clone, under a hash of all that decides it: clang-tidy, its settings, the compile
command, and the bytes of the file and of every header that it includes. So all clones share the verdicts.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "twinwarp-lint"


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True)


def key_of(entry: dict[str, str]) -> str | None:
    """None if the file does not preprocess, which clang-tidy will then report."""
    command = shlex.split(entry["command"])
    output = command.index("-o")
    del command[output : output + 2]
    rule = subprocess.run([*command, "-M"], cwd=entry["directory"], capture_output=True, text=True, check=False)
    if rule.returncode != 0:
        return None
    inputs = [Path(entry["directory"], name) for name in shlex.split(rule.stdout.replace("\\\n", " "))[1:]]
    inputs += [path for folder in Path(entry["file"]).parents if (path := folder / ".clang-tidy").exists()]
    facts = [tidy_version(), *command, *(f"{path} {digest(path)}" for path in inputs)]
    return hashlib.sha256("\n".join(facts).replace(str(ROOT), "").encode()).hexdigest()


def main() -> int:
    build, jobs, *files = sys.argv[1:]
    entries = {entry["file"]: entry for entry in json.loads(Path(build, "compile_commands.json").read_bytes())}
    PASSED.mkdir(parents=True, exist_ok=True)

    def check(file: str) -> str:
        entry = entries.get(str(Path(file).resolve()))
        key = key_of(entry) if entry else None
        if key and (PASSED / key).exists():
            return "remembered"
        result = subprocess.run([TIDY, "-p", build, "--quiet", file], capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout + result.stderr, end="", flush=True)
            return "failed"
        if key:
            (PASSED / key).touch()
        return "checked"

    with ThreadPoolExecutor(int(jobs)) as pool:
        verdicts = list(pool.map(check, files))
    print("clang-tidy:", ", ".join(f"{verdicts.count(each)} {each}" for each in ("checked", "remembered", "failed")))
    return int("failed" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
