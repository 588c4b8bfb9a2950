import pickle

import numpy as np
import pytest

import smartgrid_pz as sg
from tests.helpers import building, world_of


def first_actions(name, world, **options):
    env, policy = sg.batched_env(world, **options), sg.baseline(name)
    observations, _ = env.reset(seed=0)
    policy.reset(env)
    return policy(observations)[0]


def test_fair_and_greedy_in_both_action_modes():
    world = world_of(building(2, 1, limit=10))
    assert first_actions("fair", world).tolist() == [[0.2, 0.1, 0, 0, 0, 0]]
    assert first_actions("fair", world, action_mode="energy").tolist() == [[2, 1, 0, 0, 0, 0]]
    assert first_actions("greedy", world).tolist() == [[1, 0, 1, 0, 0, 1]]


def test_the_rules_follow_the_own_and_the_communitys_net_load():
    sunny, dark = building(1, 5, 20, power=8), building(2, 0, 20, power=4, initial_charge=9)
    world = world_of(sunny, dark, pool=1, rules=sg.EnergySharing())
    assert first_actions("self-consumption", world).ravel().tolist() == [0.5, -0.5]
    assert first_actions("community-rule", world).ravel().tolist() == [0.25, 0.25]


def test_mpc_sees_a_day_ahead_and_no_further():
    def first(hours):
        need, tariff = [0] * hours + [1], sg.Tariff([0.1] + [1] * hours, 0)
        world = world_of(building(need, capacity=1), rules=sg.EnergySharing(), tariff=tariff)
        return first_actions("mpc", world, max_cycles=hours + 1).item()

    assert (first(23), first(24)) == (1, 0)


def test_the_baselines_rank_as_expected_on_the_community():
    score = sg.evaluate("community", seeds=range(4), split="test").summary()["score"]
    assert (
        score["random"] < score["idle"] == 0 < score["self-consumption"] < score["community-rule"]
    )
    assert 0.95 < score["mpc"] < score["optimum"] == pytest.approx(1)


def test_the_optimum_plans_anew_after_an_autoreset():
    env, policy = sg.batched_env("community", max_cycles=24), sg.baseline("optimum")
    observations, _ = env.reset(seed=0)
    policy.reset(env)
    for _ in range(25):
        env.step(policy(observations))
    expected = sg.optimum(env).cost
    assert sum(env.step(policy(observations))[4]["cost"].sum() for _ in range(24)) == pytest.approx(
        expected
    )


def test_a_baseline_as_a_script_steers_only_its_own_agents():
    scripted = dict.fromkeys(["office_1", "school_0"], sg.baseline("greedy"))
    mixed = sg.evaluate("commons", "fair", [0], scripted=scripted, max_cycles=5)
    alone = sg.evaluate("commons", "fair", [0], max_cycles=5)
    assert len(mixed.agents) == 24
    assert mixed.episodes["return"][0] < alone.episodes["return"][0]
    assert mixed.episodes["cost"][0] < alone.episodes["cost"][0] == 0  # the greedy sell


def test_qsom_clearly_beats_random_on_commons():
    gain = sg.evaluate("commons", ["qsom", "random"], range(5)).differences("random")
    assert gain.loc["qsom", "return_low"] > 0


def test_qsom_is_seeded_picklable_and_does_not_grow():
    def played(env, learner, observations, steps):
        for _ in range(steps):
            actions = learner(observations)
            following, rewards, *_ = env.step(actions)
            learner.learn(observations, actions, rewards, following)
            observations = following
        return observations

    def begun(seed):
        env, learner = sg.batched_env("commons", num_agents=3), sg.QSOM(seed)
        observations, _ = env.reset(seed=0)
        learner.reset(env)
        return env, learner, played(env, learner, observations, 5)

    first = begun(1)
    assert np.array_equal(first[2], begun(1)[2])
    assert not np.array_equal(first[2], begun(2)[2])
    size, twin = len(pickle.dumps(first[1])), pickle.loads(pickle.dumps(first))
    assert np.array_equal(played(*first, 300), played(*twin, 300))
    assert len(pickle.dumps(first[1])) < size + 100


def test_qsom_refuses_more_agents_than_fit_in_memory():
    with pytest.raises(ValueError, match=r"Q-SOM's maps.*past the limit"):
        sg.evaluate("commons", "qsom", range(10), num_agents=10_000)


@pytest.mark.parametrize(("scenario", "name"), [("community", "mpc"), ("commons", "qsom")])
def test_one_baseline_can_be_the_script_of_two_envs(scenario, name):
    def payoffs(*envs):
        for seed, env in enumerate(envs):
            env.reset(seed=seed)
        for _ in range(12):
            for env in envs:
                env.step(np.zeros(env.action_space.shape))
        return envs[0].transition.payoff

    scripted = {"household_0": sg.baseline(name)}
    first, second = (sg.batched_env(scenario, worlds, scripted=scripted) for worlds in (1, 2))
    assert np.array_equal(payoffs(first), payoffs(first, second))


def test_a_planner_notices_another_start_under_the_same_seed():
    env, policy = sg.batched_env("community", max_cycles=12), sg.baseline("optimum")
    observations, _ = env.reset(seed=0, options={"start": 3000})
    policy.reset(env)
    policy(observations)
    env.reset(seed=0, options={"start": 4010})
    assert np.array_equal(policy(observations)[0], sg.optimum(env).actions[0])


def test_qsom_keeps_what_it_learnt_with_workers_and_with_other_numbers_of_seeds():
    def last_return(n_jobs, lessons):
        learner = sg.QSOM()
        for _ in range(lessons):
            sg.evaluate("commons", learner, range(2), n_jobs=n_jobs, num_agents=3)
        return sg.evaluate("commons", learner, [9], num_agents=3).episodes["return"][0]

    assert last_return(1, 2) == last_return(2, 2) > last_return(1, 0)
