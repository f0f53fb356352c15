"""A real Dask cluster for tests."""

from contextlib import contextmanager

import pytest


@contextmanager
def local_cluster():
    """The scheduler's address, with two worker processes behind it, all on loopback."""
    distributed = pytest.importorskip("distributed")
    from dask import config

    with (
        config.set({"distributed.scheduler.allowed-failures": 1}),
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
    ):
        yield cluster.scheduler_address
        # Dask fails to close a cluster while it is still restarting a killed worker.
        cluster.wait_for_workers(2, timeout=60)
