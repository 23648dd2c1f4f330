"""`--check` on PyTorch's tensors and CuPy's arrays. Each line that a finding must name ends in its kind and role."""

import re
import sys
import textwrap
from pathlib import Path

import pytest

TORCH = """
import ctypes, threading, torch, triton, triton.language as tl

@triton.jit
def copy(out, x, shift, count, BLOCK: tl.constexpr = 256):
    i = tl.arange(0, BLOCK)
    tl.store(out + i + shift, tl.load(x + i, i < count) * 2, i < count)

def ones(*shape):
    return torch.ones(shape, device="cuda")

side = torch.cuda.Stream()
"""


def assert_findings(run, text):
    """The findings are those of the marked lines, and no others."""
    done = run(text, "--check")
    marks = (re.search(r"# ([a-z-]+): ([a-z ,]+)$", line) for line in text.splitlines())
    expected = {(mark[1], role, line) for line, mark in enumerate(marks, 1) if mark for role in mark[2].split(", ")}
    found = {
        (finding["kind"], place["role"], place["line"])
        for finding in done.findings
        for place in finding["locations"]
        if Path(place.get("file", "")).name == "program.py"
    }
    assert "Traceback" not in done.err
    assert expected <= found
    assert len(done.findings) == sum(role in ("launched", "read") for _, role, _ in expected)
    assert done.status == (1 if expected else 0)
    return done


def test_an_overrun_of_a_tensor(run):
    done = assert_findings(run, TORCH.replace("i < count)\n", "i < count)  # out-of-bounds: written\n") + textwrap.dedent("""
        x = ones(100)
        out = torch.empty_like(x)  # out-of-bounds: allocated
        copy[(1,)](out, x, 1, 100)  # out-of-bounds: launched
        del out
        ones(128)  # The block is reused while the kernel may still be queued.
    """))  # fmt: skip
    assert "a write of 4 bytes at offset 400 of the 400 bytes" in done.err


def test_an_access_to_the_tensor_before(run):
    assert_findings(run, TORCH + textwrap.dedent("""
        x, out = ones(128), ones(128)
        assert out.data_ptr() == x.data_ptr() + 512
        copy[(1,)](out, x, -1, 2)  # out-of-bounds: launched
    """))  # fmt: skip


def test_a_pointer_to_the_end_of_a_tensor_is_not_the_next_ones(run):
    assert_findings(run, TORCH + textwrap.dedent("""
        x, out, after = ones(128), ones(128), ones(128)
        assert after.data_ptr() == out.data_ptr() + 512
        copy[(1,)](after, x, -128, 128)
    """))  # fmt: skip


def test_the_spare_threads_of_a_small_block_do_not_race(run):
    assert_findings(run, TORCH + textwrap.dedent("""
        x = ones(16)
        copy[(1,)](x, x, 0, 16, BLOCK=16)
    """))  # fmt: skip


def test_an_overrun_of_a_threads_first_tensor(run):
    assert_findings(run, TORCH + textwrap.dedent("""
        def work(x):
            copy[(1,)](torch.empty_like(x), x, 1, 100)  # out-of-bounds: launched

        threading.Thread(target=work, args=[ones(100)]).start()
    """))  # fmt: skip


def test_a_copy_past_a_tensor(run):
    assert_findings(run, TORCH + textwrap.dedent("""
        x, host = ones(10), ctypes.create_string_buffer(44)
        ctypes.CDLL("libcudart.so.13").cudaMemcpy(host, ctypes.c_void_p(x.data_ptr()), 44, 2)  # out-of-bounds: read
    """))  # fmt: skip


def test_uninitialised_values_in_a_reused_block(run):
    assert_findings(run, TORCH + textwrap.dedent("""
        x = ones(200)
        ones(200)
        out = torch.empty(200, device="cuda")
        copy[(1,)](out, x, 0, 199)
        out[:199].sum()
        out.sum()  # uninitialized: read
        out = torch.empty(200, device="cuda")
        out[torch.arange(0, 200, 2, device="cuda")] = 1
        out[::2].sum()
        copy[(1,)](x, out, 0, 2)  # uninitialized: launched
    """))  # fmt: skip


def test_an_operator_that_does_not_wait_for_another_stream(run):
    assert_findings(run, TORCH + textwrap.dedent("""
        x = ones(200)
        torch.cuda.synchronize()
        with torch.cuda.stream(side):
            x.mul_(2)  # race: also written
        x.sum()  # race: read
    """))  # fmt: skip


def test_correct_idioms_are_silent(run):
    assert_findings(run, TORCH + textwrap.dedent("""
        x, rows = torch.empty(6, 8, device="cuda"), torch.tensor([[0, 4], [1, 3]], device="cuda")
        torch.cuda.synchronize()
        for stream, own, columns in (side, rows[0], x[5, ::2]), (torch.cuda.current_stream(), rows[1], x[5, 1::2]):
            with torch.cuda.stream(stream):
                x.index_fill_(0, own, 1)[own].sum()
                columns.fill_(2).sum()
        torch.cuda.synchronize()
        torch.cat([x, x.t().contiguous().view(6, 8)]).half()
        torch.addmm(torch.empty(8, 8, device="cuda"), ones(8, 8), ones(8, 8), beta=0).sum()
        torch.addr(torch.empty(8, 8, device="cuda"), ones(8), ones(8), beta=0).sum()
        torch.cuda.make_graphed_callables(torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.ReLU()).cuda(), (ones(2, 4),))

        def sizes_in_turn(size):
            for _ in range(30):
                copy[(1,)](torch.empty(size, device="cuda"), ones(size), 0, size)

        sizes_in_turn(200)
        threads = [threading.Thread(target=sizes_in_turn, args=[size]) for size in (3, 70, 128, 250)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]

        graph, out = torch.cuda.CUDAGraph(), ones(200)
        with torch.cuda.graph(graph):
            copy[(1,)](out, torch.rand(200, device="cuda"), 0, 200)
            torch.empty(3, device="cuda")
        graph.replay()
    """))  # fmt: skip


def test_an_overrun_in_a_configuration_that_the_autotuner_does_not_keep(run):
    assert_findings(run, TORCH + textwrap.dedent("""
        tuned = triton.autotune([triton.Config({"shift": int(index == 9)}) for index in range(10)], [])(copy)
        tuned[(1,)](ones(100), ones(100), count=100)  # out-of-bounds: launched
    """))  # fmt: skip


@pytest.mark.parametrize("start", ["work()", "threading.Thread(target=work).start()"])
def test_an_overrun_of_an_array_in_cupys_pool(run, start):
    assert_findings(run, textwrap.dedent("""
        import threading, cupy
        fill = cupy.RawKernel('extern "C" __global__ void fill(float* x) { x[threadIdx.x] = 1; }', "fill")

        def work():
            fill((1,), (100,), (cupy.empty(100, "float32"),))
            x = cupy.empty(99, "float32")  # out-of-bounds: allocated
            fill((1,), (100,), (x,))  # out-of-bounds: launched
            assert cupy.sort(x)[::-1].cumsum()[-1] == 99
            cupy.arange(768).reshape(3, 256).argpartition(20)

    """) + start)  # fmt: skip


def test_the_examples_bug_is_shown_although_pytest_hides_a_passing_tests_output(run, tmp_path):
    example = Path(__file__).parents[3] / "examples" / "pytorch"
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", example]
    done = run(command, "--check", TORCH_EXTENSIONS_DIR=str(tmp_path))
    assert (done.status, len(done.findings)) == (1, 1)
    assert "5 passed" in done.out
    assert done.err.count("twinwarp: out-of-bounds") == 1
    assert "| out[i] = i + 1 < count ? in[i] - in[i + 1] : 0;" in done.err
    assert re.search(r"launched at \S*test_kernels.py:\d+, in test_differences", done.err)
