"""PyTorch under `twinwarp run`. These pass on a GPU too."""

import concurrent.futures
import gc

import pytest
import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint


@triton.jit
def slow_increment(x, rounds):
    for _ in range(rounds):
        tl.atomic_add(x + tl.arange(0, 32), 1)


def draws():
    x = torch.ones(300, device="cuda")
    return [torch.randn_like(x), F.dropout(x), torch.randperm(300, device="cuda"), torch.multinomial(x, 300)]


def test_an_operator_waits_for_the_kernel_before_it():
    x = torch.zeros(32, dtype=torch.int32, device="cuda")
    slow_increment[(1,)](x, 50_000)
    assert (x * 2).tolist() == [100_000] * 32


def test_a_seed_repeats_its_numbers_and_later_draws_differ():
    torch.manual_seed(1)
    first, second = draws(), draws()
    torch.manual_seed(1)
    assert all(map(torch.equal, first, draws()))
    assert not any(map(torch.equal, first, second))


def test_the_device_and_the_host_draw_apart():
    torch.manual_seed(1)
    alone = torch.randn(50)
    torch.manual_seed(1)
    on_device = torch.randn(50, device="cuda")
    assert torch.equal(torch.randn(50), alone)
    assert not torch.equal(on_device.cpu(), alone)


def test_a_restored_state_repeats_what_followed_it():
    generator = torch.Generator("cuda").manual_seed(4)
    torch.rand(9, device="cuda", generator=generator)
    copy = torch.Generator("cuda").set_state(generator.get_state())
    assert torch.equal(*(torch.rand(9, device="cuda", generator=each) for each in (generator, copy)))


def test_a_checkpoint_recomputes_the_same_dropout():
    x = torch.ones(500, device="cuda", requires_grad=True)
    out = checkpoint(F.dropout, x, use_reentrant=False)
    out.sum().backward()
    assert torch.equal(x.grad, out)


@pytest.mark.parametrize(
    "backend",
    [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION],
    ids=lambda each: each.name,
)
def test_attention_drops_the_same_weights_in_its_gradient(backend):
    query, key = torch.randn(2, 1, 1, 64, 64, device="cuda", dtype=torch.float16)
    value = torch.eye(64, device="cuda", dtype=torch.float16)[None, None].requires_grad_()
    with sdpa_kernel(backend):
        weights = F.scaled_dot_product_attention(query, key, value, dropout_p=0.25)
    weights.backward(value.detach())
    assert 0.2 < (weights == 0).float().mean() < 0.3
    torch.testing.assert_close(value.grad.mT, weights, atol=0, rtol=0.01)


def captured(function):
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        function()
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        out = function()
    gc.collect()
    return graph, out


def test_a_graph_interleaves_operators_and_kernels():
    x = torch.zeros(32, dtype=torch.int32, device="cuda")

    def step():
        slow_increment[(1,)](x.mul_(2), 3)
        return torch.pow(2.0, x % 4)

    graph, out = captured(step)
    graph.replay()
    graph.replay()
    assert (x.tolist(), out.tolist()) == ([21] * 32, [2.0] * 32)


def test_each_replay_draws_new_numbers_that_a_seed_repeats():
    graph, out = captured(lambda: torch.stack([torch.rand(40, device="cuda") for _ in range(2)]))

    def replays():
        torch.manual_seed(2)
        return torch.cat([graph.replay() or out.clone() for _ in range(2)])

    first = replays()
    assert len(first.unique(dim=0)) == 4
    assert torch.equal(first, replays())


def test_a_replay_draws_what_eager_code_does():
    def draw():
        return torch.cat([torch.rand(40, device="cuda"), torch.randn(9, device="cuda")])

    graph, out = captured(draw)
    torch.manual_seed(1)
    graph.replay()
    torch.manual_seed(1)
    assert torch.equal(out, draw())


def test_a_captured_checkpoint_recomputes_the_same_dropout():
    x = torch.ones(500, device="cuda", requires_grad=True)

    def step():
        out = checkpoint(F.dropout, x, use_reentrant=False)
        return out.detach(), *torch.autograd.grad(out.sum(), x)

    graph, (out, gradient) = captured(step)
    graph.replay()
    assert torch.equal(out, gradient)


def test_a_graph_follows_the_state_that_it_captured():
    generator, graph = torch.cuda.default_generators[0], torch.cuda.CUDAGraph()
    usual, other = generator.graphsafe_get_state(), generator.clone_state()
    graph.register_generator_state(other)
    with torch.cuda.graph(graph):
        generator.graphsafe_set_state(other)
        out = torch.rand(9, device="cuda")
        generator.graphsafe_set_state(usual)
    assert not torch.equal(*[graph.replay() or out.clone() for _ in range(2)])


def test_a_list_of_two_devices_is_updated_once():
    items = [torch.ones(2, device="cuda"), torch.ones(2)]
    torch._foreach_add_(items, 1)
    assert [item.tolist() for item in items] == [[2, 2]] * 2


def test_a_sparse_output_may_be_an_input():
    x = torch.tensor([[3.0, 2.0]], device="cuda").to_sparse()
    assert torch.mul(x, x, out=x).to_dense().tolist() == [[9, 4]]


def test_a_graph_trains_as_eager_code_does():
    def weights_after(is_captured):
        torch.manual_seed(3)
        model = torch.nn.Sequential(torch.nn.Linear(6, 8), torch.nn.LayerNorm(8), torch.nn.GELU()).cuda()
        optimizer, x = torch.optim.Adam(model.parameters(), 0.1, capturable=True), torch.randn(4, 6).cuda()

        def step():
            optimizer.zero_grad()
            model(x).square().mean().backward()
            optimizer.step()

        again = captured(step)[0].replay if is_captured else step() or step
        again(), again()
        return model[0].weight

    torch.testing.assert_close(weights_after(True), weights_after(False))


def test_threads_on_one_stream_lose_no_update():
    x = torch.zeros(100_000, device="cuda")
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: x.add_(1), range(200)))
    assert x.unique().tolist() == [200]


def test_modes_and_autocast_see_only_the_programs_operators():
    class Log(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
            seen.append(str(operator))
            return operator(*arguments, **keywords or {})

    seen, x = [], torch.full((1, 1, 3), 1 + 2**-10, device="cuda")
    with torch.device("cuda"), torch.autocast("cpu"), Log():
        out = F.conv1d(x, x.sign())
    assert seen == ["aten.sign.default", "aten.convolution.default"]
    assert out.item() == 3 + 3 * 2**-10


def test_outputs_keep_their_strides_and_their_neighbours():
    whole, x = torch.zeros(4, 6, device="cuda"), torch.arange(12.0, device="cuda").view(4, 3)
    torch.cumsum(x, 1, out=whole[:, ::2])
    torch.nonzero(x > 9, out=(places := torch.empty(0, dtype=torch.int64, device="cuda")))
    torch._C._nn.gelu(x * 10, out=whole[:, 1::2])
    assert whole[1].tolist() == [3, 30, 7, 40, 12, 50]
    assert places.tolist() == [[3, 1], [3, 2]]


def test_a_trace_has_only_the_programs_operators():
    def function(x):
        return F.conv1d(x, x).exp() % 2

    traced, x = torch.jit.trace(function, torch.zeros(2, 2, 3, device="cuda")), torch.rand(2, 2, 3, device="cuda")
    torch.testing.assert_close(traced(x), function(x))


def test_cudnn_may_be_switched_on():
    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        torch.backends.cudnn.enabled = True
        assert F.conv2d(*[torch.ones(1, 2, 3, 3, device="cuda")] * 2).item() == 18


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_a_compiled_function_with_a_graph_break(mode):
    def function(x):
        y = x.sin().sum(1)
        torch._dynamo.graph_break()
        return y.nonzero().sum() + y.sort().values * 2

    compiled = torch.compile(function, mode=mode)
    for x in torch.randn(4, 5, 30, device="cuda"):
        torch.testing.assert_close(compiled(x), function(x))


def test_the_autotuner_leaves_a_configuration_that_does_not_fit():
    @triton.autotune([triton.Config({"BLOCK": 64}, num_warps=warps) for warps in (64, 1, 2)], [], reset_to_zero=["x"])
    @triton.jit
    def count(x, BLOCK: tl.constexpr):
        tl.atomic_add(x + tl.arange(0, BLOCK), 1)

    x = torch.zeros(64, device="cuda")
    count[(3,)](x)
    assert x.tolist() == [3] * 64
