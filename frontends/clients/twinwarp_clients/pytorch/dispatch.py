"""Built-in operators, for a build of PyTorch whose kernels have no PTX.

An operator's CUDA code runs first, as a trial (frontends/cuda/shim/trial.h). So it rejects what it would on a GPU, and
its results have a GPU's shapes, strides and types. If the trial skipped work, the CPU kernel fills those results.
"""

from __future__ import annotations

import atexit
import gc
import warnings
from typing import Any

from .. import driver
from . import host, randomness, threads
from .names import torch
from .registration import Kernel, Keys, register
from .schema import Arguments, Schema, schema_of

# These allocate, copy or make a view, and launch nothing.
_UNTOUCHED = frozenset(
    """_efficientzerotensor _fused_sdp_choice _local_scalar_dense _reshape_alias _use_cudnn_ctc_loss _use_miopen_ctc_loss
    as_strided empty empty_strided is_set_to record_stream resize_ set_ unfold view view_as_complex view_as_real""".split()
)
# These have one implementation for all devices, which launches kernels itself. `convolution` calls the first, and
# `torch.jit.trace` records only that.
_SHARED = ("_convolution", "copy_", "ldexp.Tensor", "ldexp.out", "ldexp_", "mode.values")
# These do their work through cuBLAS, copies and other operators, so their trial is the real thing. Products then have
# the precision of tensor cores.
_DELEGATING = frozenset(
    """_addmm_activation _int_mm _scaled_dot_product_efficient_attention _scaled_dot_product_efficient_attention_backward
    _scaled_dot_product_flash_attention _scaled_dot_product_flash_attention_backward _scaled_mm _scaled_mm_v2 addbmm
    addbmm_ addmm addmm_ addmv addmv_ baddbmm baddbmm_ bmm copy_ dot mm vdot""".split()
)
_STRUCTURED = torch._C.DispatchKey.CompositeExplicitAutogradNonFunctional
_OTHER_LAYOUTS = ("SparseCUDA", "SparseCsrCUDA", "NestedTensorCUDA", "QuantizedCUDA")


class _Unobserved:
    """Function modes and `torch.jit.trace` watch Python's calls, and have seen the operator already."""

    def __enter__(self) -> None:
        self._guard, self._trace = torch._C.DisableTorchFunction(), torch._C._get_tracing_state()
        self._guard.__enter__()
        if self._trace is not None:
            torch._C._set_tracing_state(None)

    def __exit__(self, *error: object) -> None:
        if self._trace is not None:
            torch._C._set_tracing_state(self._trace)
        self._guard.__exit__(None, None, None)


def _try(own: Any, keys: Keys, arguments: Arguments, trial: driver.Trial, delegates: bool) -> tuple[Any, bool, bool]:
    """Returns the CUDA kernel's result, whether it skipped work, and whether it was ended early."""
    # A finalizer's work would be skipped too.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        trial.is_on, trial.runs_libraries = True, delegates
        return own.call_boxed(keys, *arguments.positional, **arguments.keywords), trial.has_skipped, trial.was_ended
    except RuntimeError as error:
        # A few CUDA kernels give another operator a number on the device, which the dispatcher cannot pass to Python.
        if not trial.was_ended and "tensor.device().is_cpu()" not in str(error):
            raise
        return None, True, True
    finally:
        trial.is_on = trial.has_skipped = trial.was_ended = False
        if was_collecting:
            gc.enable()


def _with_host_items_cloned(schema: Schema, arguments: Arguments) -> Arguments:
    """A list may mix devices, and a trial would really update its CPU tensors."""

    def clone(name: str, value: Any) -> Any:
        return value.clone() if name in schema.written and not value.is_cuda else value

    with host.plain_dispatch():
        return schema.convert(arguments, clone)


def _run(schema: Schema, own: Any, keys: Keys, arguments: Arguments, trial: driver.Trial, is_dense: bool) -> Any:
    with host.plain_dispatch():
        wrapped = schema.wrap_numbers(arguments)
        source = randomness.source_for(schema, arguments)
    # A trial may leave a sparse tensor with indices that were never computed.
    originals = {} if is_dense else host.copy_written(schema, arguments)
    tried = _with_host_items_cloned(schema, wrapped) if schema.base.startswith("_foreach") else wrapped
    result, has_skipped, was_ended = _try(own, keys, tried, trial, not is_dense or schema.base in _DELEGATING)
    if not has_skipped:
        return result
    if was_ended and is_dense and schema.out_variant is not None:
        # This allocates the results as the CUDA kernel does, and calls that variant.
        return schema.operator._op_dk(_STRUCTURED, *wrapped.positional, **wrapped.keywords)
    call = host.Call(schema, arguments if schema.takes_numbers else wrapped, source, originals)
    with host.plain_dispatch():
        if source is not None:
            source.note_trial(was_ended)
        return call.run_and_upload() if was_ended or not is_dense else call.run_into(result)


def _power_of_number(keys: Keys, /, base: Any, exponent: Any, **out: Any) -> Any:
    """Its CUDA kernel is one of those that `_try` would end, and a graph could then not capture it."""
    with _Unobserved():
        return torch.pow(exponent.new_full((), base, dtype=torch.result_type(base, exponent)), exponent, **out)


def _kernel_for(name: str, key: str) -> Kernel:
    if name in ("pow.Scalar", "pow.Scalar_out"):
        return _power_of_number
    own = torch.library.get_kernel("aten::" + name, key)

    def kernel(keys: Keys, /, *positional: Any, **keywords: Any) -> Any:
        arguments, trial = Arguments(list(positional), keywords), driver.trial()
        was_on, ran_libraries = trial.is_on, trial.runs_libraries
        with _Unobserved():
            if was_on and (trial.has_skipped or not ran_libraries):
                # The outer operator will run on the CPU as a whole, so this one must change no value.
                trial.has_skipped = True
                with host.plain_dispatch():
                    arguments = schema_of(name).wrap_numbers(arguments)
                return own.call_boxed(keys, *arguments.positional, **arguments.keywords)
            try:
                trial.is_on = False
                return _run(schema_of(name), own, keys, arguments, trial, key == "CUDA")
            finally:
                trial.is_on, trial.runs_libraries = was_on, ran_libraries

    return kernel


def _avoid_magma() -> None:
    """It would go on after its trial had ended. PyTorch's notice of this setting can be caught only inside a method."""

    def prefer_cusolver(value: float) -> float:
        torch.backends.cuda.preferred_linalg_library("cusolver")
        return value

    with warnings.catch_warnings(), torch._C.DisableTorchFunction(), host.plain_dispatch():
        warnings.simplefilter("ignore")
        torch.zeros(1, device="cpu").apply_(prefer_cusolver)


def run_built_in_operators_on_cpu(replaced: frozenset[str]) -> None:
    """`replaced` names the operators that already have a kernel of ours."""
    if not hasattr(torch.library, "get_kernel"):
        driver.refuse(
            f"PyTorch {torch.__version__} has no PTX for this device, and is too old to run its operators on the CPU",
            "Install PyTorch 2.9 or later, or conda-forge's build.",
        )
        return
    names = [name[len("aten::") :] for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::")]
    names = [name for name in names if name.partition(".")[0] not in _UNTOUCHED and name not in replaced]
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key

    def launches(name: str, key: str) -> bool:
        is_shared = key == "CUDA" and name in _SHARED and has_kernel("aten::" + name, "CompositeExplicitAutograd")
        return bool(is_shared or has_kernel("aten::" + name, key))

    _avoid_magma()
    atexit.register(threads.wait_for_autograd)
    for key in ("CUDA", *_OTHER_LAYOUTS):
        register(key, {name: _kernel_for(name, key) for name in names if launches(name, key)})
