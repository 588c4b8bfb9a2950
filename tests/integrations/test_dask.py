import joblib
import pandas as pd
from distributed import Client, get_task_stream

import smartgrid_pz as sg


def test_a_dask_cluster_gives_the_serial_results(isolated):
    policies = {
        "mpc": "mpc",
        "random": "random",
        "own": lambda observations: observations[..., :1] - 0.4,
    }
    study = "community", policies, range(4)
    with (
        Client(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"),
        get_task_stream() as tasks,
        joblib.parallel_config(backend="dask"),
    ):
        spread = sg.evaluate(*study, max_cycles=24, n_jobs=-1, progress=print)
    assert tasks.data
    pd.testing.assert_frame_equal(spread.episodes, sg.evaluate(*study, max_cycles=24).episodes)
