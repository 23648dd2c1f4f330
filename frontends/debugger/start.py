"""`twinwarp debug` has gdb source this file."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
sys.dont_write_bytecode = True

import twinwarp_gdb  # noqa: E402

twinwarp_gdb.install()
