"""Warp's own tests of its CUDA device, which ship in the wheel. A class shares its compiled module, so a sample takes
whole classes. Each has a process, since a kernel's fault is sticky."""

import argparse
import collections
import importlib
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


def tests_in(suite):
    for each in suite:
        yield from tests_in(each) if isinstance(each, unittest.TestSuite) else [each]


def classes():
    from warp.tests.unittest_suites import default_suite

    names = collections.defaultdict(list)
    for test in tests_in(default_suite()):
        if re.search(r"_cuda_\d", test.id()):
            names[f"{type(test).__module__}.{type(test).__name__}"].append(test.id())
    return sorted(names.items())


def run_here(log, group, names):
    module, _, name = group.rpartition(".")
    kind = getattr(importlib.import_module(module), name)
    result = unittest.TextTestRunner().run(unittest.TestSuite(kind(name[len(group) + 1 :]) for name in names))
    problems = {getattr(test, "test_case", test).id(): text for test, text in result.failures + result.errors}
    Path(log).write_text(json.dumps({"problems": problems, "skipped": len(result.skipped), "run": result.testsRun}))


def run_apart(group, names, timeout):
    """Returns how many passed and were skipped, and why the rest failed."""
    with tempfile.NamedTemporaryFile() as log:
        try:
            command = [sys.executable, __file__, "--log", log.name, group, *names]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout)
            outcome = json.loads(Path(log.name).read_text())
        except subprocess.TimeoutExpired:
            return 0, 0, dict.fromkeys(names, f"its class took over {timeout} s")
        except ValueError:
            return 0, 0, dict.fromkeys(names, f"status {done.returncode}: {done.stderr[-300:]}")
    return (
        max(0, outcome["run"] - outcome["skipped"] - len(outcome["problems"])),
        outcome["skipped"],
        outcome["problems"],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--log", help=argparse.SUPPRESS)
    parser.add_argument("--every", type=int, default=1, help="take every Nth class")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--timeout", type=int, default=900, help="seconds for one class")
    parser.add_argument("--min-share", type=float, default=97, metavar="PERCENT")
    options = parser.parse_args()
    if options.log:
        return run_here(options.log, options.names[0], options.names[1:])
    found = classes()
    print(f"{sum(len(names) for _, names in found)} tests in {len(found)} classes", flush=True)
    passed = skipped = failed = 0
    for name, names in found[options.first :: options.every]:
        more_passed, more_skipped, problems = run_apart(name, names, options.timeout)
        passed, skipped, failed = passed + more_passed, skipped + more_skipped, failed + len(problems)
        print(f"{name}: {more_passed} of {len(names)} pass", flush=True)
        for test, text in problems.items():
            print("FAIL", test.rpartition(".")[2], " ".join(text.split())[-300:], flush=True)
    print(f"{passed} pass, {failed} fail, {skipped} skip")
    return passed == 0 or 100 * passed < options.min_share * (passed + failed)


if __name__ == "__main__":
    sys.exit(main())
