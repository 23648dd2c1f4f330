"""Tests of a PyTorch extension and a Triton kernel. They know nothing of twinwarp, and all pass on a GPU."""

from pathlib import Path

import pytest
import torch
import triton
import triton.language as tl
from torch.utils.cpp_extension import load

load("example", [str(Path(__file__).with_name("differences.cu"))], is_python_module=False)


@triton.jit
def softmax_rows(x, out, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    i = tl.program_id(0) * width + column
    row = tl.load(x + i, column < width, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + i, weights / tl.sum(weights), column < width)


@pytest.mark.parametrize("width", [1, 100, 512])
def test_softmax(width: int) -> None:
    x = torch.randn(8, width, device="cuda")
    out = torch.empty_like(x)
    softmax_rows[(len(x),)](x, out, width, BLOCK=triton.next_power_of_2(width))
    torch.testing.assert_close(out, x.softmax(1))


@pytest.mark.parametrize("has_bug", [False, True], ids=["correct", "seeded_bug"])
def test_differences(has_bug: bool) -> None:
    x = torch.randn(1000, device="cuda")
    out = torch.ops.example.differences(x, has_bug)
    torch.testing.assert_close(out, -x.diff(append=x[-1:]))
