"""The interpreter stays usable during a wait, and after Ctrl-C, a fault or a fork."""

import contextlib
import multiprocessing
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import twinwarp

SOURCE = """
__global__ void compute(unsigned* x) { unsigned v = *x; while (v != 1) v = v * 5 + 2; *x = v; }
__global__ void meet(unsigned* x) { unsigned v = *x; while (__syncthreads_or(v != 1)) v = v * 5 + 2; *x = v; }
__global__ void poll(volatile unsigned* x) { while (*x != 1) atomicAdd((unsigned*)x, 2); }
__global__ void watch(volatile unsigned* x) { while (*x != 1) {} }
__global__ void put(unsigned* x) { *x = 5; }
"""


@pytest.fixture(scope="module")
def bundle():
    with twinwarp.backend("sim"):
        yield twinwarp.build(source=SOURCE)


def put(bundle):
    x = np.zeros(1, np.uint32)
    bundle["put"][1, 1](x)
    return x[0]


@contextlib.contextmanager
def interrupted():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            yield
    finally:
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("schedule", ["warp", "thread"])
@pytest.mark.parametrize("name", ["compute", "meet", "poll"])
def test_a_signal_stops_an_endless_kernel(bundle, name, schedule, monkeypatch):
    monkeypatch.setenv("TWINWARP_SCHEDULE", schedule)
    with pytest.raises(twinwarp.Error):
        bundle["put"][1, 1](None)
        twinwarp.synchronize()  # The next device has the schedule.
    x = twinwarp.to_device(np.zeros(1, np.uint32))
    bundle[name][8, 64](x)
    with interrupted():
        x.copy_to_host()
    with pytest.raises(twinwarp.Error, match="interrupted"):
        x.copy_to_host()
    assert put(bundle) == 5


def test_a_signal_stops_the_wait_of_a_free(bundle):
    x = twinwarp.to_device(np.zeros(1, np.uint32))
    bundle["compute"][1, 1](x)
    with interrupted():
        del x
        put(bundle)
    assert put(bundle) == 5


@pytest.mark.parametrize("wait", ["twinwarp.synchronize()", "time.sleep(100)"])
def test_ctrl_c_ends_a_script(bundle, tmp_path, wait):
    bundle.save(tmp_path / "k.twb")
    script = f"""if True:
        import signal, time, numpy, twinwarp
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with twinwarp.backend("sim"):
            x, kernel = twinwarp.to_device(numpy.zeros(1, "u4")), twinwarp.load("k.twb")["compute"]
            kernel[4, 32](x)
            print(flush=True)
            {wait}"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()


def test_a_fault_loses_only_what_came_before(bundle):
    before = twinwarp.to_device(np.zeros(1, np.uint32))
    with pytest.raises(twinwarp.Error, match="illegal address"):
        bundle["put"][1, 1](None)
        twinwarp.synchronize()
    assert put(bundle) == 5
    with pytest.raises(twinwarp.Error, match="illegal address"):
        bundle["put"][1, 1](before)


def test_a_forked_child_has_a_device_of_its_own(bundle):
    assert put(bundle) == 5
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(put, (bundle,)).get(60) == 5


def test_a_wait_lets_other_threads_run(bundle):
    flag, waiting, setting = twinwarp.to_device(np.zeros(1, np.uint32)), twinwarp.Stream(), twinwarp.Stream()
    bundle["watch"][1, 1, waiting](flag)
    timer = threading.Timer(0.1, flag.copy_from_host, (np.uint32([1]), setting))
    timer.start()
    waiting.synchronize()
    timer.join()
    assert flag.copy_to_host()[0] == 1


def test_a_daemon_thread_may_be_launching_at_exit(bundle, tmp_path):
    bundle.save(tmp_path / "k.twb")
    script = """if True:
        import threading, numpy, twinwarp
        kernel, started = twinwarp.load("k.twb")["put"].on("sim"), threading.Event()
        def launch():
            while True:
                kernel[1, 1](numpy.zeros(1, "u4"))
                started.set()
        threading.Thread(target=launch, daemon=True).start()
        started.wait()"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=60)
