import os
import signal
import sys
from pathlib import Path

from distributed import Client, LocalCluster

EXAMPLE = Path(__file__).parents[3] / "examples" / "dask"


def test_the_example_survives_the_death_of_a_worker(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setenv("TWINWARP_THREADS", "1")
    import job

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        workers = client.run(os.getpid)
        assert len(set(workers.values())) == 2
        pieces = job.search(client, pieces=200)
        results = [next(pieces)]
        victim, pid = next(iter(workers.items()))
        assert client.processing()[victim], "it must die with work in hand"
        os.kill(pid, signal.SIGKILL)
        results += pieces

    assert len(results) == 200
    assert max(results) == (524, 837799)  # OEIS A006878 and A006877.
