"""Where CUDA's operators differ from the CPU's in what they accept and return. A test must not pass on the CPU's rules."""

import torch
import torch.nn.functional as F
from case import exact, run


def ones(*shape, dtype=torch.float32):
    return torch.ones(shape, dtype=dtype, device="cuda")


def outcome(function):
    try:
        function()
        torch.cuda.synchronize()
    except Exception as error:
        return f"{type(error).__name__}: {str(error).splitlines()[0][:60]}"
    return "passes"


def rejections(_):
    x, host, places = ones(4, 4), torch.ones(4, 4), torch.tensor([1, 2])
    for name, function in {
        "add_host": lambda: x + host,
        "add_host_scalar": lambda: x + host[0, 0],
        "add_to_host": lambda: host.add_(x),
        "cat_host": lambda: torch.cat([x, host]),
        "product_host": lambda: x @ host,
        "index_host": lambda: x[places],
        "index_select_host": lambda: x.index_select(0, places),
        "host_index_device": lambda: host[places.cuda()],
        "where_host": lambda: torch.where(host > 0, x, x),
        "layer_norm_host": lambda: F.layer_norm(x, (4,), host[0]),
        "layer_norm_mixed": lambda: F.layer_norm(x.half(), (4,), x[0]),
        "loss_host": lambda: F.cross_entropy(x, torch.zeros(4, dtype=torch.int64)),
        "product_integers": lambda: x.long() @ x.long(),
        "host_generator": lambda: x.normal_(generator=torch.Generator()),
        "overlap": lambda: x[1:].add_(x[:-1]),
        "expanded_output": lambda: x[0].expand(4, 4).mul_(2),
        "histogram": lambda: torch.histogram(x, 2),
        "numpy": x.numpy,
    }.items():
        exact(f"rejection.{name}", outcome(function))
    # The messages are cuDNN's.
    exact("rejection.convolution_host", outcome(lambda: F.conv1d(x[None], host[..., None])) != "passes")
    exact("rejection.convolution_integers", outcome(lambda: F.conv1d(x[None].long(), x[..., None].long())) != "passes")
    torch.use_deterministic_algorithms(True)
    exact("rejection.nondeterministic", outcome(lambda: torch.histc(x, 2)))
    torch.use_deterministic_algorithms(False)


def synchronisation(_):
    x = ones(9)
    torch.cuda.set_sync_debug_mode("error")
    outcomes = {name: outcome(f) for name, f in {"sum": x.sum, "nonzero": x.nonzero, "item": x[0].item}.items()}
    torch.cuda.set_sync_debug_mode("default")
    for name, found in outcomes.items():
        exact(f"synchronises.{name}", found)


def layouts(_):
    x, half = ones(2, 3, 4, 4).to(memory_format=torch.channels_last), ones(4, 8, dtype=torch.float16)
    for name, results in {
        "layer_norm": torch.native_layer_norm(half, (8,), None, None, 1e-5),
        "group_norm": torch.native_group_norm(x.contiguous(), None, None, 2, 3, 16, 3, 1e-5),
        "pool": F.max_pool2d(x, 2, return_indices=True),
        "sort": half.t().sort(),
        "dropout": torch.native_dropout(x, 0.5, True),
        "log_sigmoid": torch.ops.aten.log_sigmoid_forward(half),
        "fft": [torch.fft.rfft2(x), torch.fft.fft(half)],
        "svd": torch.linalg.svd(ones(3, 5)),
        "numbers": [half % 3, 2**half, torch.pow(2, half.int()), half.int() & 5, half.int() / 2, half[0, 0] * 1.5],
    }.items():
        exact(f"layout.{name}", [(str(each.dtype), tuple(each.shape), each.stride()) for each in results])


def extremes(_):
    """Where rounding at another step changes a result outright."""
    half, brain, zeros = ones(1, dtype=torch.float16), ones(4096, 1, dtype=torch.bfloat16), 0 * ones(4096).long()
    large, table = 65536 * ones(), brain[:1].clone().requires_grad_()
    F.embedding(zeros, table).sum().backward()
    odd = torch.tensor([float("inf"), -float("inf"), float("nan"), 3e9, -3e9, 1e19, -1.5], device="cuda")
    for name, result in {
        "times_device_scalar": half * 0.001 * large,
        "over_device_scalar": half * 1000 / large,
        "times_host_scalar": half * 0.001 * large.cpu(),
        "plus_number": half * -6e4 + 7e4,
        "plus_host_scalar": half * -6e4 + torch.tensor(7e4),
        "alpha": (0 * half).add(1000 * half, alpha=1e-8),
        "alpha_of_list": torch._foreach_add([0 * half], [1000 * half], alpha=1e-8)[0],
        "scatter_add": (0 * brain[0]).scatter_add(0, zeros, brain[:, 0]),
        "index_add": (0 * brain[:1]).index_add(0, zeros, brain),
        "index_put": (0 * brain[:1]).index_put((zeros,), brain, accumulate=True),
        "embedding": table.grad,
        "loss": F.nll_loss(-20 * half.expand(4096, 2), zeros),
        **{f"{source}_to_{target}": odd.to(source).to(target) for source in (torch.float16, torch.float32, torch.float64) for target in (torch.int32, torch.int64)},
    }.items():
        exact(f"extreme.{name}", result.flatten().tolist())


def random_offsets(_):
    torch.manual_seed(3)
    for name, draw in {
        "uniform": lambda: ones(1000).uniform_(),
        "dropout": lambda: F.dropout(ones(5000), 0.2),
        "permutation": lambda: torch.randperm(50, device="cuda"),
    }.items():
        draw()
        exact(f"offset.{name}", torch.cuda.default_generators[0].get_offset())


run(rejections, synchronisation, layouts, extremes, random_offsets)
