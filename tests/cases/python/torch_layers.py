"""Operators that have only a CUDA kernel, or whose CPU kernel differs: attention, RNN cells, normalisation, fp8, sparse."""

import torch
import torch.nn.functional as F
from case import bits, close, exact, run
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right

aten = torch.ops.aten
torch.backends.cudnn.allow_tf32 = False


def normal(rng, *shape, dtype=torch.float32):
    return torch.from_numpy(rng.standard_normal(shape, dtype="float32")).to(dtype).to("cuda")


def with_gradients(rng, label, function, *inputs):
    inputs = [each.detach().requires_grad_() for each in inputs]
    out = function(*inputs)
    close(label, out)
    for index, gradient in enumerate(torch.autograd.grad(out, inputs, normal(rng, *out.shape, dtype=out.dtype))):
        close(f"{label}.gradient{index}", gradient)


def initialised(model, rng):
    with torch.no_grad():
        for weights in model.to("cuda").parameters():
            weights.copy_(0.3 * normal(rng, *weights.shape))
    return model


def attention(rng):
    def inputs(queries, keys, key_heads=4, width=64):
        shapes = (2, 4, queries, 64), (2, key_heads, keys, 64), (2, key_heads, keys, width)
        return [normal(rng, *shape, dtype=torch.float16) for shape in shapes]

    def attend(**options):
        return lambda *operands: F.scaled_dot_product_attention(*operands, **options)

    flash, efficient, cudnn = SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION
    mask = normal(rng, 2, 1, 40, 72) > -0.5
    for name, backends, function, operands in (
        ("scaled", (flash, efficient, cudnn), attend(scale=0.3), inputs(40, 72)),
        ("grouped", (flash, cudnn), attend(enable_gqa=True, is_causal=True), inputs(64, 64, key_heads=2)),
        ("top_left", (efficient, cudnn), attend(is_causal=True), inputs(40, 72)),
        ("bottom_right", (flash, efficient), attend(attn_mask=causal_lower_right(40, 72)), inputs(40, 72)),
        ("masked", (efficient, cudnn), attend(attn_mask=mask), inputs(40, 72)),
        ("narrow", (efficient, cudnn), attend(), inputs(40, 72, width=32)),
        ("biased", (efficient,), attend(), [*inputs(40, 72), normal(rng, 1, 4, 40, 72, dtype=torch.float16)]),
    ):
        for backend in backends:
            with sdpa_kernel(backend):
                with_gradients(rng, f"attention.{name}.{backend.name}", function, *operands)
    mask[:, :, 3] = False
    with sdpa_kernel(efficient):
        with_gradients(rng, "attention.row_masked", attend(attn_mask=mask), *inputs(40, 72))


def sequences_and_windows(rng):
    starts = [torch.tensor(each, dtype=torch.int32, device="cuda") for each in ([0, 20, 27, 70], [0, 33, 40, 90])]
    packed = [normal(rng, length, 2, 32, dtype=torch.float16) for length in (70, 90, 90)]
    for name, causal, window in (("plain", False, {}), ("causal", True, {}), ("window", False, {"window_size_left": 5, "window_size_right": 2})):

        def flash(*operands):
            return aten._flash_attention_forward(*operands, *starts, 43, 50, 0.0, causal, False, **window)

        with_gradients(rng, f"packed.flash.{name}", lambda *operands: flash(*operands)[0], *packed)
        close(f"packed.flash.{name}.sums", flash(*packed)[1])

    def efficient(*operands):
        return aten._efficient_attention_forward(*[each[None] for each in operands], None, *starts, 43, 50, 0.0, 2, True)

    with_gradients(rng, "packed.efficient", lambda *operands: efficient(*operands)[0], *packed)
    square = [normal(rng, 1, 48, 2, 32) for _ in range(3)]
    out, sums = aten._efficient_attention_forward(*square, None, None, None, None, None, 0.0, 1, True, window_size=7)[:2]
    close("window.efficient", out)
    close("window.efficient.sums", sums[..., :48])


def recurrent(rng):
    for kind in (nn.LSTM, nn.GRU, nn.RNN):
        model = initialised(kind(6, 10, num_layers=2, bidirectional=True), rng)
        with_gradients(rng, kind.__name__, lambda x: model(x)[0], normal(rng, 7, 3, 6))
        model(normal(rng, 7, 3, 6))[0].square().sum().backward()
        close(f"{kind.__name__}.weights", torch.cat([weights.grad.flatten() for weights in model.parameters()]))
    cell = initialised(nn.LSTMCell(6, 10, bias=False), rng)
    with_gradients(rng, "LSTMCell.state", lambda x: cell(x)[1], normal(rng, 3, 6))


def normalisation(rng):
    for name, dtype in (("f32", torch.float32), ("f16", torch.float16)):
        x, weight = normal(rng, 6, 8, 40, dtype=dtype), normal(rng, 40, dtype=dtype)
        with_gradients(rng, f"{name}.rms_norm", lambda x, w: F.rms_norm(x, (40,), w, 1e-5), x, weight)
        with_gradients(rng, f"{name}.layer_norm", lambda x, w: F.layer_norm(x, (40,), w, w), x, weight)
        with_gradients(rng, f"{name}.group_norm", lambda x: F.group_norm(x, 2), x)
        with_gradients(rng, f"{name}.log_sigmoid", F.logsigmoid, x)
        with_gradients(rng, f"{name}.softmax_wide", lambda x: x.softmax(-1, dtype=torch.float32), x)
        layer = initialised(nn.BatchNorm1d(8), rng)
        with_gradients(rng, f"{name}.batch_norm", layer, x)
        with_gradients(rng, f"{name}.batch_norm.evaluated", layer.eval(), x)


def statistics_across_ranks(rng):
    """What SyncBatchNorm calls."""
    parts, weight, bias = [normal(rng, 3, 5, 9) + 1, 2 * normal(rng, 7, 5, 9)], normal(rng, 5), normal(rng, 5)
    means, scales = map(torch.stack, zip(*(torch.batch_norm_stats(part, 1e-3) for part in parts)))
    running, counts = [normal(rng, 5), normal(rng, 5).abs()], torch.tensor([27.0, 63.0], device="cuda")
    mean, scale = torch.batch_norm_gather_stats_with_counts(parts[0], means, scales, *running, 0.2, 1e-3, counts)
    grad = normal(rng, 3, 5, 9)
    sums = torch.batch_norm_backward_reduce(grad, parts[0], mean, scale, weight, True, True, True)
    out = torch.batch_norm_elemt(parts[0], weight, bias, mean, scale, 1e-3)
    spread = torch.batch_norm_backward_elemt(grad, parts[0], mean, scale, weight, *sums[:2], counts.int())
    for index, value in enumerate([mean, scale, *running, *sums, out, spread]):
        close(f"synchronised.{index}", value)


def bags_and_losses(rng):
    words, starts = torch.from_numpy(rng.integers(12, size=30)).cuda(), torch.tensor([0, 4, 4, 19], device="cuda")
    for mode in ("sum", "mean", "max"):
        bag = lambda table: F.embedding_bag(words, table, starts, mode=mode, padding_idx=3)  # noqa: E731
        with_gradients(rng, f"bag.{mode}", bag, normal(rng, 12, 8))
    targets = torch.from_numpy(rng.integers(1, 7, size=(3, 5))).cuda()
    loss = lambda x: F.ctc_loss(x.log_softmax(2), targets, [14, 12, 13], [5, 3, 4], reduction="none")  # noqa: E731
    with_gradients(rng, "ctc", loss, normal(rng, 14, 3, 7))


def convolutions(rng):
    x = normal(rng, 2, 6, 9, 9)
    with_gradients(rng, "depthwise", lambda x, w: F.conv2d(x, w, groups=6, padding=1), x, normal(rng, 12, 1, 3, 3))
    with_gradients(rng, "dilated", lambda x, w: F.conv2d(x, w, dilation=2, groups=2), x, normal(rng, 4, 3, 2, 3))
    with_gradients(rng, "transposed", lambda x, w: F.conv_transpose2d(x, w, stride=2), x, normal(rng, 6, 3, 3, 3))
    with_gradients(rng, "volume", F.conv3d, x[:, None], normal(rng, 3, 1, 2, 3, 3), normal(rng, 3))


def products(rng):
    a, b = normal(rng, 64, 96), normal(rng, 48, 96)
    bits("product.f16", a.half() @ b.half().t())
    bits("product.bf16", F.linear(a.bfloat16(), b.bfloat16()))
    close("product.wide", torch.mm(a.half(), b.half().t(), out_dtype=torch.float32))
    exact("product.int8", torch._int_mm((20 * a).to(torch.int8), (20 * b).to(torch.int8).t()))
    small = a.to(torch.float8_e4m3fn), b.to(torch.float8_e4m3fn).t()
    whole, rows = (normal(rng, 1, 1), normal(rng, 1, 1)), (normal(rng, 64, 1), normal(rng, 1, 48))
    close("product.fp8", torch._scaled_mm(*small, *whole, out_dtype=torch.float32))
    close("product.fp8_rows", torch._scaled_mm(*small, *rows, normal(rng, 48).bfloat16(), out_dtype=torch.bfloat16))


def other_layouts(rng):
    places = torch.from_numpy(rng.integers(9, size=(2, 40))).cuda()
    sparse = torch.sparse_coo_tensor(places, normal(rng, 40), (9, 9), check_invariants=False)
    exact("sparse.places", sparse.coalesce().indices())
    close("sparse.sum", (sparse + sparse.t()).to_dense())
    close("sparse.product", sparse @ normal(rng, 9, 4))
    close("sparse.compressed", sparse.coalesce().to_sparse_csr() @ normal(rng, 9, 4))
    close("sparse.scaled", sparse.clone().mul_(3).add_(sparse).to_dense())
    table = initialised(nn.Embedding(9, 4, sparse=True), rng)
    for optimizer in (torch.optim.SGD(table.parameters(), 0.1), torch.optim.SparseAdam(table.parameters(), 0.1)):
        table(places).square().sum().backward()
        optimizer.step()
        optimizer.zero_grad()
        close(f"sparse.{type(optimizer).__name__}", table.weight)
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 24, batch_first=True), 2)
    padding = torch.arange(6, device="cuda") >= torch.tensor([[6], [3]], device="cuda")
    with torch.no_grad():  # It then takes nested tensors.
        close("nested", initialised(encoder, rng).eval()(normal(rng, 2, 6, 16), src_key_padding_mask=padding))


def optimisers(rng):
    optim = torch.optim
    for kind in (optim.SGD, optim.Adam, optim.AdamW, optim.RMSprop, optim.Adagrad, optim.NAdam):
        for mode in ["foreach", "fused"] if kind in (optim.SGD, optim.Adam, optim.AdamW) else ["foreach"]:
            model = initialised(nn.Linear(5, 7), rng)
            optimizer = kind(model.parameters(), lr=0.1, **{mode: True})
            for _ in range(3):
                model(normal(rng, 4, 5)).square().sum().backward()
                optimizer.step()
            close(f"{kind.__name__}.{mode}", model.weight)


run(
    attention, sequences_and_windows, recurrent, normalisation, statistics_across_ranks, bags_and_losses, convolutions,
    products, other_layouts, optimisers,
)  # fmt: skip
