"""JAX never falls back to its CPU backend unseen."""

import importlib.util

import pytest

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("jax"), reason="`make test-clients` installs JAX")
SUM = "import jax.numpy as jnp; x = jnp.arange(4).sum(); print(x, x.device.platform)"


def test_it_chooses_the_simulated_gpu(run):
    done = run(SUM, "--min-launches", "1")
    assert (done.status, done.out, done.probes) == (0, "6 gpu\n", [])


def test_a_fallback_fails_the_run(run):
    done = run("import sys; sys.modules['jax_plugins.xla_cuda13'] = None\n" + SUM)
    assert (done.status, done.out) == (1, "6 cpu\n")
    assert "JAX fell back to its CPU backend" in done.refusals[0]["message"]


def test_the_cpu_may_be_asked_for(run):
    done = run(SUM, JAX_PLATFORMS="cpu")
    assert (done.status, done.out) == (0, "6 cpu\n")


def test_a_convolution_is_refused(run):
    done = run(
        "import jax, jax.numpy as jnp; jax.lax.conv(jnp.ones((2, 4, 9, 9)), jnp.ones((4, 4, 3, 3)), (1, 1), 'SAME')"
    )
    assert done.status == 1
    assert "cudnn" in done.refusals[0]["message"]
