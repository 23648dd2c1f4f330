"""The pickles in tests/released, each written by the release whose format names its folder."""

import fractions
import pickle
from pathlib import Path

import numpy as np

RELEASED = Path(__file__).parents[2] / "released"


def test_a_bundle_and_a_kernel_of_version_1_open_whole(twinwarp_backend):
    bundle, kernel = pickle.loads((RELEASED / "1/kernels.pickle").read_bytes())
    assert sorted(bundle["fill"].signatures) == ["fill<double>(double*, double)", "fill<int>(int*, int)"]
    assert "--fast-math" in bundle.options

    quarters = np.zeros(8)
    kernel(quarters, fractions.Fraction(1, 4))  # By its stored extension, in 2 blocks of 3 threads.
    assert quarters.tolist() == [0.25] * 6 + [0] * 2
    sevens = np.zeros(3, np.int32)
    bundle["fill"][1, 2](sevens, 7)
    assert sevens.tolist() == [7, 7, 0]
