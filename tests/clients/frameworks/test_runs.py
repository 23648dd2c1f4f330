"""What `twinwarp run` does around PyTorch: processes, ranks, the report and refusals."""

import sys
from pathlib import Path

import pytest

SUM = "import torch; print(torch.ones(3, device='cuda').sum().item(), torch.cuda.get_device_capability())"


def test_operators_are_counted_and_announced_once_in_any_child(run):
    done = run(["sh", "-c", 'PYTHONPATH=/nowhere "$0" -c "$1" && "$0" -I -c "$1"', sys.executable, SUM])
    assert (done.status, done.out) == (0, "3.0 (9, 0)\n" * 2)
    assert done.host_tasks == {"aten::fill_.Scalar": 2, "aten::sum.dim_IntList": 2}
    assert (
        done.err
        == "twinwarp: no kernel ran (0 launches); 4 built-in PyTorch operators on the CPU, close to a GPU's but not bit-exact\n"
    )


def test_the_programs_own_start_up_is_left_alone(run, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('own')")
    (tmp_path / "torch.py").write_text("name = 'another torch'")
    done = run(
        "import sys, torch; print(torch.name, [name for name in dir() if '__' not in name])", PYTHONPATH=str(tmp_path)
    )
    assert (done.status, done.out) == (0, "own\nanother torch ['sys', 'torch']\n")


@pytest.mark.parametrize("allocator", ["debug", "malloc"])
def test_python_may_choose_another_allocator(run, allocator):
    assert run("import sys, torch", PYTHONMALLOC=allocator).status == 0


def test_a_replay_raises_its_operators_exception(run):
    done = run("""
        import torch
        x, index, graph = torch.ones(3, device="cuda"), torch.tensor([3], device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            x[index]
        graph.replay()
    """)
    assert done.status == 1
    assert "IndexError: index 3 is out of bounds" in done.err


def test_a_process_that_only_imported_pytorch_can_fork(run):
    done = run(f"import os, torch\nif os.fork() == 0: {SUM}\nelse: os.wait()")
    assert (done.status, done.out) == (0, "3.0 (9, 0)\n")


def test_an_operator_with_no_cpu_kernel_fails_the_run(run):
    done = run("""
        import contextlib, torch
        with contextlib.suppress(NotImplementedError):
            torch._convert_weight_to_int4pack(torch.ones(64, 64, dtype=torch.uint8, device="cuda"), 2)
    """)
    assert done.status == 1
    assert "aten::_convert_weight_to_int4pack has no PTX, and no CPU kernel" in done.refusals[0]["message"]


def test_attentions_debug_mask_is_refused(run):
    done = run("""
        import torch
        x = torch.ones(1, 1, 8, 8, dtype=torch.float16, device="cuda")
        torch.ops.aten._scaled_dot_product_flash_attention(x, x, x, 0.5, return_debug_mask=True)
    """)
    assert done.status == 1
    assert "makes no debug mask" in done.refusals[0]["message"]


def test_tensors_move_between_devices(run):
    done = run("""
        import torch
        x = torch.arange(6.0, device="cuda:1").view(2, 3)
        y = (x * 2).t().to("cuda:0", torch.int32)
        y[:, 0].copy_(x[1])
        print(y.tolist(), torch.cuda.current_device(), x.nonzero().device)
    """, "--check", TWINWARP_SIM_DEVICES="2")  # fmt: skip
    assert (done.status, done.out) == (0, "[[3, 6], [4, 8], [5, 10]] 0 cuda:1\n")


def test_two_ranks_get_the_losses_of_one(run):
    def losses(ranks):
        launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
        script = Path(__file__).with_name("data_parallel.py")
        done = run([*launcher, f"--nproc-per-node={ranks}", script], "--check", TWINWARP_SIM_DEVICES="2")
        assert done.status == 0
        return [float(line) for line in done.out.split()]

    alone = losses(1)
    assert len(alone) == 5
    assert losses(2) == pytest.approx(alone, rel=1e-5)


def test_tritons_lines_have_coverage_and_a_profile(run, tmp_path):
    program = """\
        import torch, triton, triton.language as tl

        @triton.jit
        def kernel(x, n, times, BLOCK: tl.constexpr):
            at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            values = tl.load(x + at, mask=at < n)
            for _ in range(times):
                values = values * values + 1
            if tl.program_id(0) == 1:
                values += tl.sum(values)
            tl.store(x + at, values, mask=at < n)

        kernel[(2,)](torch.zeros(1024, device="cuda"), 1024, 3, BLOCK=512, num_warps=4)
    """
    result = run(program, "--coverage", "F.info", "--profile", TRITON_CACHE_DIR=str(tmp_path / "cache"))
    entries = (tmp_path / "F.info").read_text().splitlines()
    assert [entry for entry in entries if entry.startswith("SF:")] == [f"SF:{tmp_path / 'program.py'}"]
    assert {"FNDA:256,kernel", "DA:6,256", "DA:7,1024", "DA:8,768", "DA:10,128", "DA:11,256"} <= set(entries)
    [kernel] = [each for each in result.kernels if each["name"] == "kernel"]
    [load] = [line["counters"] for line in kernel["lines"] if "global_load_sectors" in line["counters"]]
    assert load["global_load_sectors"] == 1024 * 4 // 32
