"""Runs `twinwarp debug` in batch mode, and splits what gdb prints by command."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BUILD = Path(os.environ["TWINWARP_BUILD"])
SEPARATOR = "<<next command>>"


def line_of(mark):
    """`app.cu@print` is the line of that file which ends with `@print`."""
    file, word = mark.split("@")
    (number,) = (n for n, text in enumerate((HERE / file).read_text().splitlines(), 1) if text.endswith(f"@{word}"))
    return number


def with_lines(text):
    return re.sub(r"(\w+\.(?:cu|py))@\w+", lambda mark: f"{mark[1]}:{line_of(mark[0])}", text)


class Session:
    def __init__(self, commands, output):
        self.output = output
        self.answers = list(zip(commands, output.split(SEPARATOR)[1:], strict=True))

    def answer(self, command, occurrence=0):
        return [answer for each, answer in self.answers if each == command][occurrence]

    def values(self):
        """What each `print` has given."""
        printed = [answer for command, answer in self.answers if command.startswith("print")]
        return [re.sub(r"^\$\d+ = |\ntwinwarp: .*", "", answer.strip()) for answer in printed]

    def frames(self, occurrence=0):
        """Each frame of a backtrace, as its function and its `file@mark`."""
        pattern = r"^#\d+ +(?:0x\w+ in )?(.+?) \(.*\) at (?:.*/)?(.+):(\d+)$"
        answer = self.answer("backtrace", occurrence)
        frames = re.findall(pattern, answer, re.MULTILINE)
        assert len(frames) == len(re.findall(r"^#", answer, re.MULTILINE)) > 0, answer
        return [(function, mark_at(file, int(line))) for function, file, line in frames]

    def marks(self, *commands):
        """The mark of the source line that each of these commands has stopped at."""
        answers = [answer for command, answer in self.answers if command in commands]
        return [(re.findall(r"^\d+\t.*?(?:@(\w+))?$", answer, re.MULTILINE) or [None])[-1] for answer in answers]


def mark_at(file, line):
    mark = re.search(r"@(\w+)$", (HERE / file).read_text().splitlines()[line - 1])
    return f"{file}@{mark[1]}" if mark else f"{file}:{line}"


class Debugger:
    twinwarp = BUILD / "bin/twinwarp"
    sources = HERE
    with_lines = staticmethod(with_lines)

    def __init__(self, folder):
        self.folder = folder

    def program(self, name):
        return BUILD / "tests/debugger" / name

    def call(self, *words, **variables):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        environment = {**os.environ, **variables}
        return subprocess.run([self.twinwarp, *words], cwd=self.folder, env=environment, timeout=120, **options)

    def session(self, words, *commands, flags=()):
        options = [word for each in commands for word in ("-ex", f"echo {SEPARATOR}", "-ex", with_lines(each))]
        session = Session(commands, self.call("debug", "-nx", *flags, "-batch", *options, "--", *words).stdout)
        print(session.output)
        assert "Python Exception" not in session.output
        return session

    def cuda(self, command, *commands, flags=()):
        name, *arguments = command.split()
        return self.session([self.program(name), *arguments], *commands, flags=flags)

    def numba(self, kernel, *commands, flags=()):
        return self.session([sys.executable, "-Wignore", HERE / "numba_app.py", kernel], *commands, flags=flags)


@pytest.fixture
def debugger(tmp_path):
    return Debugger(tmp_path)
