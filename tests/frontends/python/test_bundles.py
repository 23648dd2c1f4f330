import fractions
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import twinwarp

SOURCE = """
__constant__ int offset;
template <class T> __global__ void fill(T* x, T value) { x[blockIdx.x * blockDim.x + threadIdx.x] = value + offset; }
"""
INSTANCES = ["fill<int>", "fill<double>"]
events = []


def set_offset(module):
    module.variable("offset", np.int32).copy_from_host(np.int32([10]))


def note_unload(module):
    events.append("unloaded")


HOOKS = {
    "callbacks": [twinwarp.Callbacks("offset", set_offset, note_unload)],
    "extensions": [twinwarp.Extension("fraction", fractions.Fraction, float)],
}


@pytest.fixture(scope="module")
def bundle():
    return twinwarp.build(source=SOURCE, kernels=INSTANCES, fast_math=True, **HOOKS)


def filled(kernel, dtype, value):
    x = np.zeros(8, dtype)
    kernel(x, value)
    return x.tolist()


def test_a_bundle_lists_its_kernels(bundle):
    assert list(bundle) == ["fill"]
    assert sorted(bundle["fill"].signatures) == ["fill<double>(double*, double)", "fill<int>(int*, int)"]
    with pytest.raises(KeyError, match="fill<int>"):
        bundle["full"]


def test_a_saved_bundle_needs_its_hooks_again(bundle, tmp_path, twinwarp_backend):
    path = tmp_path / "a café.twb"
    bundle.save(path)
    with pytest.raises(ValueError, match="offset"):
        filled(twinwarp.load(path)["fill"][1, 8], "i4", 1)
    events.clear()
    assert filled(twinwarp.load(path, **HOOKS)["fill"][1, 8], "i4", 1) == [11] * 8
    assert events == ["unloaded"]


def test_a_pickle_keeps_all_but_the_stream(bundle, twinwarp_backend):
    kernel = pickle.loads(pickle.dumps(bundle["fill"][2, 3, twinwarp.Stream()]))
    assert filled(kernel, "i4", 1) == [11] * 6 + [0] * 2
    assert filled(kernel, "f8", fractions.Fraction(1, 4)) == [10.25] * 6 + [0] * 2
    assert "--fast-math" in pickle.loads(pickle.dumps(bundle)).options


def test_a_kernel_makes_a_bundle_with_its_configuration(bundle, twinwarp_backend):
    assert filled(bundle["fill"][1, 2].to_bundle()["fill"], "i4", 1) == [11] * 2 + [0] * 6


def test_another_process_launches_a_pickle_on_its_own_backend():
    kernel = twinwarp.build(source=SOURCE, kernels=INSTANCES)["fill"][1, 2].on("cuda")
    script = "import numpy, pickle, sys; x = numpy.zeros(2); pickle.load(sys.stdin.buffer)(x, 3); print(x)"
    environment = os.environ | {"TWINWARP_ENABLE_CUDASIM": "1"}
    assert (
        subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(kernel), env=environment)
        == b"[3. 3.]\n"
    )


def test_a_pickle_of_version_1_still_opens(twinwarp_backend):
    kernel = pickle.loads(Path(__file__).with_name("kernel-1.pickle").read_bytes())  # fill[2, 3], with no hooks.
    assert filled(kernel, "i4", 7) == [7] * 6 + [0] * 2


def test_a_pickle_from_a_later_release_is_refused(bundle):
    restore, (version, *state) = bundle.__reduce__()
    with pytest.raises(ValueError, match="Upgrade"):
        restore(version + 1, *state)


def test_bad_input_raises_ordinary_exceptions(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.cu"):
        twinwarp.build(tmp_path / "absent.cu")
    with pytest.raises(twinwarp.Error, match="undeclared"):
        twinwarp.build(source="__global__ void f() { undeclared(); }")
    with pytest.raises(twinwarp.Error):
        twinwarp.Bundle.from_bytes(b"no bundle")
    with pytest.raises(ValueError, match="sim"):
        twinwarp.to_device([1], backend="cpu")


def test_a_warning_of_the_compiler_is_a_warning():
    with pytest.warns(twinwarp.CompilerWarning, match="idle"):
        twinwarp.build(source="__global__ void f() { int idle; }")


def test_ptx_takes_python_integers(twinwarp_backend):
    ptx = """.version 8.0
    .target sm_90
    .address_size 64
    .entry put(.param .u64 to, .param .u32 value) {
      .reg .u64 a; .reg .u32 v;
      ld.param.u64 a, [to]; ld.param.u32 v, [value]; st.u32 [a], v;
    }"""
    assert filled(twinwarp.build(source=ptx)["put"][1, 1], "i4", -3)[0] == -3


@pytest.mark.parametrize("builtin", [IndexError, KeyError, OSError, MemoryError, UnicodeDecodeError, RuntimeError])
def test_a_kernel_raises_the_exception_that_its_message_names(builtin, twinwarp_backend):
    message = f"{builtin.__name__}: too far"
    source = "#include <twinwarp/raise.cuh>\n__global__ void f() { if (threadIdx.x == 2) TWINWARP_RAISE(7); }"
    with pytest.raises(twinwarp.KernelError, match="too far") as caught:
        twinwarp.build(source=source, debug=True, error_messages={7: message})["f"][1, 4]()
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert isinstance(error, builtin)
        assert (error.raised_code, error.thread) == (7, (2, 0, 0))


@pytest.mark.parametrize(
    "paths, options, words",
    [
        ([["a.cu"]], {}, "a separate argument"),
        ([], {"source": b"bytes"}, "`source` must be a string"),
        ([], {"max_registers": -1}, "`max_registers` cannot be -1"),
        ([], {"kernels": [1]}, "each of `kernels` must be a string"),
        ([], {"architectures": 90}, "each of `architectures` must be a string"),
        ([], {"include_directories": [None]}, "must be a path"),
        ([], {"error_messages": {"one": "text"}}, "code must be an integer"),
    ],
)
def test_a_wrong_option_of_build_is_named(paths, options, words):
    with pytest.raises(twinwarp.Error, match=words):
        twinwarp.build(*paths, **{"source": SOURCE, **options})
