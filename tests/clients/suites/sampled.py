"""Runs an evenly spaced sample of a pytest suite, and passes if enough of it does. Other options are pytest's."""

import argparse
import sys

import pytest


class Sample:
    def __init__(self, every):
        self.every = every
        self.passed = self.failed = 0

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = items[:: self.every]

    def pytest_terminal_summary(self, terminalreporter):
        self.passed, failed, errors = (
            len(terminalreporter.stats.get(each, ())) for each in ("passed", "failed", "error")
        )
        self.failed = failed + errors


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--min-share", type=float, default=97, metavar="PERCENT")
    options, rest = parser.parse_known_args()
    sample = Sample(options.every)
    status = pytest.main(["-q", "--tb=line", "-rfE", "-p", "no:cacheprovider", *rest], [sample])
    has_ended = status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) and sample.passed > 0
    return not has_ended or 100 * sample.passed < options.min_share * (sample.passed + sample.failed)


if __name__ == "__main__":
    sys.exit(main())
