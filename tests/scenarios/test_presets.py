from collections import Counter

import numpy as np
import pytest

import smartgrid_pz as sg
from smartgrid_pz.data import bundled


def types(scenario, **options):
    return Counter(a.split("_")[0] for a in sg.parallel_env(scenario, **options).possible_agents)


def test_the_mix_of_buildings_and_how_it_scales():
    assert types("commons") == types("classic") == {"household": 20, "office": 5, "school": 1}
    assert types("classic-100-daily") == {"household": 80, "office": 19, "school": 1}
    assert types("community") == {"household": 22, "shop": 5, "farm": 3}
    assert types("commons", num_agents=260) == {"household": 200, "office": 50, "school": 10}
    assert types("commons", num_agents=3) == {"household": 1, "office": 1, "school": 1}


def test_the_bundled_data_has_its_sources_totals():
    building, prices = bundled.load("building"), bundled.load("smard")["price"]
    assert (round(building["load"].sum()), round(building["solar"].sum())) == (782_136, 406_710)
    assert ((building["price"] < 0).sum(), (prices < 0).sum()) == (69, 134)
    assert prices.mean() == pytest.approx(0.04447, abs=1e-4)  # less 31 December


def test_commons_is_a_dilemma():
    returns = sg.evaluate("commons", ["fair", "greedy"], range(5)).differences("fair")
    assert returns.loc["greedy", "return_high"] < 0
    gains = sg.deviation_gains("commons", ["fair", "greedy"], range(5)).query("others == 'fair'")
    assert list(gains["agent"]) == ["household_0", "office_0", "school_0"]
    assert (gains["gain_low"] > 0).all()


def test_no_two_buildings_of_the_community_are_alike():
    needs = np.array([agent.profile.need for agent in sg.parallel_env("community").world.agents])
    assert np.triu(np.corrcoef(needs), 1).max() < 0.98


def test_storage_saves_the_community_over_a_fifth_of_its_yearly_bill():
    env = sg.batched_env("community", max_cycles=52 * 168, observations=["hour"])
    env.reset(options={"start": 0})
    best, idle = sg.optimum(env).cost, np.zeros(env.action_space.shape)
    assert best < 0.8 * sum(env.step(idle)[4]["cost"].sum() for _ in range(env.max_cycles))


def played_days(split):
    env = sg.batched_env("community", 1500, split=split, num_agents=1, max_cycles=200)
    env.reset(seed=0)
    rows = [env.step(np.zeros((1500, 1, 1))) and env.transition.after.row for _ in range(200)]
    return np.unique(np.array(rows) // 24)


def test_the_splits_share_no_day_nor_a_copy_of_one_and_cover_all_seasons():
    train, test = played_days("train"), played_days("test")
    assert not set(train) & set(test)
    assert set(train // 91) == set(test // 91) == {0, 1, 2, 3}

    world = sg.parallel_env("community").world
    homes = [a.profile.need for a in world.agents if a.name.startswith("household")]
    for series in (homes, [world.energy_generator.data]):
        days = np.array(series).reshape(len(series), -1, 24)
        seen, held_out = (days[:, part].reshape(-1, 24) for part in (train, test))
        seen, held_out = (d[np.ptp(d, axis=1) > 0.02 * d.max()] for d in (seen, held_out))
        assert np.corrcoef(held_out, seen)[: len(held_out), len(held_out) :].max() < 0.99999


@pytest.mark.parametrize("scenario", ["commons", "community"])
def test_both_splits_have_one_observation_space(scenario):
    train, test = (sg.batched_env(scenario, split=split) for split in ("train", "test"))
    assert train.observation_space == test.observation_space
