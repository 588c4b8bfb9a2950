import numpy as np
import ray

import smartgrid_pz as sg
from smartgrid_pz.integrations import rllib


def test_the_env_keeps_its_order_truncates_and_renders():
    env = rllib.multi_agent_env({"scenario": "commons", "max_cycles": 1, "render_mode": "ansi"})
    observations, _ = env.reset(seed=0)
    assert list(observations) == env.possible_agents == sg.parallel_env().possible_agents
    _, _, terminated, truncated, _ = env.step(dict.fromkeys(observations, np.zeros(6)))
    assert (terminated["__all__"], truncated["__all__"]) == (False, True)
    assert "school_0" in env.render()


def test_remote_runners_train_a_policy_after_a_restart_of_ray(isolated, script, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    for _ in range(2):
        ray.shutdown()
        ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=200 * 2**20)
    try:
        algorithm = script("train_rllib").train("commons", iterations=2, runners=1, seed=0)
        assert algorithm.env_runner_group.num_healthy_remote_workers() == 1
        policy = rllib.policy(algorithm)
    finally:
        ray.shutdown()
    # A mean near 0 is half of each action limit once it is unsquashed, which is comfortable.
    assert sg.evaluate("commons", policy, [0]).episodes["mean_comfort"][0] > 0.7
