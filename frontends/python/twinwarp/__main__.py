"""The `twinwarp` command, which is a native program inside the package."""

import os
import signal
import sys
from pathlib import Path

from ._toolkit import use_toolkit_wheels


def main() -> None:
    use_toolkit_wheels()
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = Path(__file__).parent / "bin" / "twinwarp"
    os.execv(program, ["twinwarp", *sys.argv[1:]])


if __name__ == "__main__":
    main()
