"""The pytest plugin for running numba-cuda's own tests from its wheel."""

import pytest


@pytest.fixture(scope="class")
def initialize_from_pytest_config(request):
    """The tests ask for this fixture, and the wheel leaves it out."""
    request.cls._dump_failed_filechecks = False


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Every listed test runs on an H100, so a skip means that the device seemed to lack something."""
    report = yield
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report
