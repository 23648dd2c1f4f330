"""The libraries that only a checked run adds: the wrappers of the C library's I/O, and the NVTX tool."""

import subprocess

import pytest

CHECKED = ["--check", "--min-launches", "0"]

ONE_BUFFER = "write read send recv sendto recvfrom pwrite pread pwrite64 pread64"
ONE_BUFFER += " fwrite fwrite_unlocked fread fread_unlocked"
TWO_BUFFERS = "writev readv sendmsg recvmsg pwritev preadv pwritev64 preadv64 pwritev2 preadv2 pwritev64v2 preadv64v2"


def compile_c(bench, source, *flags):
    program = bench.folder / "".join([source, *flags]).replace("/", "")
    bench.call("cc", bench.sources / source, *flags, "-pthread", "-ldl", "-o", program)
    return program


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-D_FORTIFY_SOURCE=2"], ["-fsanitize=address"]], ids=" ".join)
def test_the_hook_hears_of_each_buffer_that_goes_to_the_kernel(bench, flags):
    def use(name):
        return "store" if "read" in name or "recv" in name else "load"

    expected = [f"{name} 4 {use(name)} 0+4" for name in ONE_BUFFER.split()]
    expected += [f"{name} 4 {use(name)} 0+1 {use(name)} 8+3" for name in TWO_BUFFERS.split()]
    assert bench.output(compile_c(bench, "host_io.c", *flags), flags=CHECKED).splitlines() == expected


def test_a_run_without_checks_has_neither_library(bench):
    printed = bench.output("env", TWINWARP_CHECK="0")
    assert "libtwinwarp_hooks.so" in printed
    assert "libtwinwarp_host_io.so" not in printed
    assert "libtwinwarp_nvtx.so" not in printed


def test_the_variable_for_checks_adds_both_libraries(bench):
    printed = bench.output("env", flags=CHECKED[1:], TWINWARP_CHECK="1")
    assert "libtwinwarp_host_io.so" in printed
    assert "libtwinwarp_nvtx.so" in printed


def test_the_users_own_nvtx_tool_is_kept(bench):
    assert bench.output("printenv", "NVTX_INJECTION64_PATH", flags=CHECKED, NVTX_INJECTION64_PATH="own") == "own\n"


def compile_pool(bench, *flags):
    if not (bench.toolkit / "include/nvtx3/nvToolsExtMem.h").exists():
        pytest.skip("the toolkit has no NVTX headers")
    return compile_c(bench, "nvtx_pool.c", f"-I{bench.toolkit}/include", *flags)


def test_the_driver_hears_of_a_pools_regions(bench):
    printed = bench.output(compile_pool(bench, "-DSHOW_CALLS", "-rdynamic"), flags=CHECKED)
    in_heap = ["add 0+8", "add 16+4", "add 0+12", "free 0", "free 16", "remove 0+64", "remove 0+64"]
    process_wide = ["add 128+8", "add 144+4", "remove 128+8", "remove 144+4"]
    assert printed.splitlines()[:-1] == in_heap + process_wide


def test_the_rest_of_nvtx_behaves_as_with_no_tool(bench):
    program = compile_pool(bench)
    assert bench.output(program, flags=CHECKED) == subprocess.check_output([program], text=True)
