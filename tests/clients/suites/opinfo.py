"""PyTorch's own samples of each operator (OpInfo, which ships in the wheel), on the device against the CPU."""

import argparse
import itertools
import sys
import time
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

# Their results are random, or uninitialised.
UNREPEATABLE = (
    "bernoulli cauchy dropout empty exponential geometric lowrank multinomial normal rand rrelu uniform".split()
)


def is_unrepeatable(info, sample):
    is_named = any(
        part in UNREPEATABLE or part.startswith(("rand", "dropout")) for part in info.name.replace(".", "_").split("_")
    )
    has_dropout = sample.args[9] if "multi_head" in info.name else sample.kwargs.get("dropout_p")
    return is_named or "fractional" in info.name or has_dropout


def to_device(value):
    """Keeps the strides, and the elements that lie between."""
    if not isinstance(value, torch.Tensor):
        return value
    if value.layout != torch.strided or value.is_conj():
        return value.detach().cuda().requires_grad_(value.requires_grad)
    whole = value.new_empty(0).set_(value.detach().untyped_storage()).cuda()
    return whole.as_strided(value.shape, value.stride(), value.storage_offset()).requires_grad_(value.requires_grad)


def results(info, sample, with_gradients):
    out = info(sample.input, *sample.args, **sample.kwargs)
    torch.cuda.synchronize()  # A sample may ask for an asynchronous copy.
    inputs = [each for each in tree_leaves([sample.input, sample.args]) if torch.is_tensor(each) and each.requires_grad]
    outputs = [each for each in tree_leaves(out) if torch.is_tensor(each) and each.requires_grad]
    if not (with_gradients and inputs and outputs):
        return out
    total = sum((each.to_dense().abs() + each.to_dense().real).sum() for each in outputs)
    return out, torch.autograd.grad(total, inputs, allow_unused=True)


def reference(info, sample, with_gradients):
    if "jiterator" in info.name:  # It has no CPU code.
        return info.ref(sample.input, *sample.args, **sample.kwargs)
    return results(info, sample, with_gradients)


def widened(value, dtype):
    is_narrow = torch.is_tensor(value) and value.dtype == dtype
    return value.detach().float().requires_grad_(value.requires_grad) if is_narrow else value


def shapes(values):
    return [getattr(each, "shape", None) for each in tree_leaves(values)]


def assert_close(found, expected, tolerance, **options):
    torch.testing.assert_close(
        found, expected, check_device=False, equal_nan=True, atol=tolerance, rtol=tolerance, **options
    )


def compare_variants(info, sample, expected):
    """Into outputs that have gaps, and in place."""
    if (
        info.supports_out
        and not sample.kwargs.get("as_tuple")
        and all(torch.is_tensor(each) and each.layout == torch.strided for each in tree_leaves(expected))
    ):
        out = tree_map(lambda each: each.new_zeros(*each.shape, 2)[..., 0], expected)
        info(sample.input, *sample.args, **sample.kwargs, out=out if torch.is_tensor(out) else tuple(out))
        assert_close(out, expected, 1e-3)
    is_alike = torch.is_tensor(expected) and torch.is_tensor(sample.input) and not sample.broadcasts_input
    if (
        info.inplace_variant
        and is_alike
        and (expected.dtype, expected.shape) == (sample.input.dtype, sample.input.shape)
    ):
        if "as_strided" not in info.name:
            assert_close(info.inplace_variant(sample.input.clone(), *sample.args, **sample.kwargs), expected, 1e-3)


def compare(info, dtype, options):
    gradients = options.gradients and all(dtype in info.supported_backward_dtypes(each) for each in ("cpu", "cuda"))
    for sample in itertools.islice(info.sample_inputs("cpu", dtype, requires_grad=gradients), options.samples):
        moved = sample.transform(to_device)
        if "device" in moved.kwargs:
            moved.kwargs["device"] = "cuda"
        if info.name == "tensor_split":  # Its indices must stay on the CPU.
            moved.args = sample.args
        if "driver" in sample.kwargs:  # A GPU has only this one for least squares.
            sample.kwargs["driver"] = moved.kwargs["driver"] = "gels"
        found = results(info, moved, gradients)
        if options.variants and not is_unrepeatable(info, sample):
            compare_variants(info, moved, found)
        if is_unrepeatable(info, sample):
            assert shapes(found) == shapes(results(info, sample, gradients))
        elif dtype not in (torch.float16, torch.bfloat16):
            assert_close(found, reference(info, sample, gradients), 1e-3)
        else:
            # Some CPU kernels round each partial sum to bf16, where a GPU keeps f32.
            try:
                assert_close(found, reference(info, sample, gradients), 2e-2, check_dtype=False)
            except (AssertionError, TypeError):
                wide = sample.transform(lambda each: widened(each, dtype))
                assert_close(found, reference(info, wide, gradients), 2e-2, check_dtype=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these operators")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--every", type=int, default=1, help="take every Nth operator")
    parser.add_argument("--samples", type=int, help="the most for one operator")
    parser.add_argument("--gradients", action="store_true")
    parser.add_argument("--variants", action="store_true", help="also with out=, and in place")
    parser.add_argument("--min-share", type=float, default=99, metavar="PERCENT")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    dtype = getattr(torch, options.dtype)
    infos = [info for info in op_db if all(dtype in info.supported_dtypes(each) for each in ("cpu", "cuda"))]
    infos = [info for info in infos if not options.names or info.full_name in options.names][:: options.every]
    passed = 0
    for info in infos:
        start = time.monotonic()
        try:
            compare(info, dtype, options)
            passed += 1
        except Exception as error:
            print("FAIL", info.full_name, type(error).__name__, " ".join(str(error).split())[:240], flush=True)
            if options.names:
                raise
        if options.verbose:
            print(f"{info.full_name} took {time.monotonic() - start:.1f} s", flush=True)
    print(f"{passed} of {len(infos)} operators pass in {options.dtype}")
    return 100 * passed < options.min_share * len(infos)


if __name__ == "__main__":
    sys.exit(main())
