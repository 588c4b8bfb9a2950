import numpy as np
import pytest

import smartgrid_pz as sg
from smartgrid_pz.observations.sets import SETS
from smartgrid_pz.observations.table import FEATURES
from tests.helpers import building, transitions, world_of
from tests.observations.common import observed
from tests.streets import street, three


def named(env, observation):
    return dict(zip(env.observation_names, observation.tolist(), strict=True))


def test_the_classic_features_on_a_step_on_paper():
    home = building(4, capacity=4, comfort=lambda consumption, need: consumption / need)
    world = world_of(home, home, home, pool=[10, 5], tariff=sg.Tariff(1, 1, payoff_limit=10))
    env = sg.parallel_env(world, observations="classic", action_mode="energy")
    env.reset()
    actions = {"a": [4, 0, 1, 0, 2, 0], "b": [3, 0, 0, 0, 0, 0], "c": [1, 0, 0, 0, 0, 0]}
    assert named(env, env.step(actions)[0]["a"]) == pytest.approx(
        {
            "personal_storage": 3 / 4,
            "comfort": 1,
            "payoff": 0.4,
            "hour": 1 / 24,
            "available_energy": 0.5,
            "equity": 1 - (1 / 3 + 1 / 12 + 5 / 12) / 4,
            "energy_loss": 0.1,
            "autonomy": 1 - 2 / 11,
            "exclusion": 1 / 3,
            "well_being": 0.75,
            "over_consumption": 0,
        }
    )


def test_taking_most_of_the_announced_pool_is_never_flagged():
    world = sg.World(
        [sg.Agent("a", building([1, 9]))], sg.RandomEnergyGenerator(basis="current"), sg.OpenPool()
    )
    env = sg.parallel_env(world, observations=["over_consumption"], action_mode="energy")
    env.reset(seed=0)
    for _ in range(50):
        assert env.step({"a": sg.Action(0.99 * world.available_energy)})[0]["a"] == 0


def test_no_battery_and_an_empty_pool_read_as_empty():
    env = sg.parallel_env(sg.World([sg.Agent("a", building(0))], None), observations="classic")
    seen = named(env, env.reset()[0]["a"])
    assert (seen["personal_storage"], seen["available_energy"], seen["comfort"]) == (0, 0, 1)


@pytest.mark.parametrize("scenario", ["commons", "classic", "community"])
def test_every_feature_varies(scenario):
    env, rng = sg.batched_env(scenario, 8), np.random.default_rng(0)
    seen = [env.reset(seed=0)[0]]
    for step in range(160):
        size = (0, 1 / 16, 1)[step % 3]
        seen.append(env.step(size * rng.uniform(-1, 1, env.action_space.shape))[0])
    is_constant = np.ptp(seen, axis=(0, 1, 2)) == 0
    assert np.array(env.observation_names)[is_constant].tolist() == []


@pytest.mark.parametrize("worlds", [1, 400])
def test_features_that_were_worked_out_ahead_are_those_of_the_step(worlds):
    env = sg.batched_env(three(), worlds, observations=list(FEATURES))
    env.reset(seed=0)
    for _ in range(10):
        seen = env.step(np.full(env.action_space.shape, 0.4))[0]
        columns = env.simulator.observer.columns(env.transition)
        by_agent = [np.broadcast_to(column.T, (3, worlds)) for column in columns]
        np.testing.assert_allclose(seen, np.transpose(by_agent), rtol=1e-6, atol=1e-6)


def test_a_case_without_a_network_or_a_peak_tariff_reads_in_a_suite_as_it_does_alone():
    plain = street(1, network=None, buses=None)
    other = street(2, tariff=sg.Tariff(0.3, 0.1, peak_price=4))
    alone = sg.batched_env(plain, 2, observations=list(FEATURES))
    beside = sg.batched_env(sg.Suite([plain, other]), 2, observations=list(FEATURES))
    alone.reset(seed=0)
    beside.reset(seed=0, options={"case": [0, 1]})
    for _ in range(4):
        ones = np.ones(alone.action_space.shape)
        np.testing.assert_allclose(beside.step(ones)[0][0], alone.step(ones)[0][0], atol=1e-6)


def test_the_prices_until_a_car_leaves_on_paper():
    """It stays for three hours at 40, 10 and 70 cents, and needs two hours of charging."""
    home = sg.AgentProfile("home", 0, car=sg.Car(5, [(0, 3, 10.0)]))
    tariff = sg.Tariff([0.4, 0.1, 0.7, 0.0], 0)
    scenario = sg.Scenario({"a": home}, rules=sg.OwnMeters(), tariff=tariff, max_cycles=4)
    names = ["price_vs_stay", "cheaper_in_stay", "car_due", "price_vs_mean", "cheaper_hours"]
    seen = observed(scenario, names, 1).ravel()
    assert seen == pytest.approx([0, 1 / 4, 2 - 1, np.arcsinh(30 * 0.1), 6 / 4], abs=1e-6)


def test_homes_see_what_an_operator_has_announced_and_put_off():
    def operator(street):
        return sg.Signal(import_limit=2, surcharge=0.1)

    home = sg.AgentProfile("home", 1, car=sg.Car(5, [(0, 9, 10.0)]), import_limit=3, export_limit=4)
    network = sg.Network([sg.Line("busbar", "house", r=0.01)])
    scenario = sg.Scenario({"a": home}, rules=sg.OwnMeters(), network=network, max_cycles=9)
    env = sg.parallel_env(scenario, operator=operator)
    env.reset(seed=0)
    seen = named(env, env.step({"a": [0, 1, 0]})[0]["a"])
    expected = {"import_limit": 2 / 4, "export_limit": 1, "surcharge": np.arcsinh(1)}
    expected["dimmed"] = (3 - 2) / 4  # its own limit had cut the rest
    assert {name: seen[name] for name in expected} == pytest.approx(expected)


def test_a_price_ahead_is_the_price_that_comes():
    seen = [named(env, obs["shop_0"]) for env, obs, _ in transitions("community", 20)]
    for hours in (1, 5, 11):
        announced = [step[f"price_in_{hours}h"] for step in seen[:-hours]]
        assert announced == [step["price"] for step in seen[hours:]]


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda t: t.pool * np.nan, "NaN"),
        (lambda t: np.zeros(3), "shape"),
        (lambda t: t.comfort + 2, "outside"),
    ],
)
def test_a_users_feature_is_checked(f, message):
    with pytest.raises(ValueError, match=f"feature 'mine'.*{message}"):
        sg.parallel_env(observations=[sg.Feature("mine", f, 0, 1)]).reset()


def ranks_under(prices, steps, step_hours=1):
    """By name, each feature of the set in the steps from midnight on."""
    scenario = sg.Scenario(
        {"a": sg.AgentProfile("home", 1)},
        rules=sg.OwnMeters(),
        tariff=sg.Tariff(prices, 0),
        step_hours=step_hours,
        max_cycles=len(prices),
    )
    return dict(zip(SETS["ranks"], observed(scenario, "ranks", steps)[:, 0, 0].T, strict=True))


@pytest.mark.parametrize("steps_an_hour", [1, 4])
def test_a_prices_ranks_on_paper(steps_an_hour):
    """At 23:00 it is 20 cents. Of the night's cheaper hours, 19:00 and the equal 22:00 are past,
    and 1:00, 3:00 and 6:00 are to come. 16:00 and 7:00 are no part of the night."""
    prices = np.full(48, 0.3)
    prices[[16, 19, 25, 27, 30, 31]] = 0.1
    prices[[22, 23, 24]] = 0.2
    seen = ranks_under(prices.repeat(steps_an_hour), 24 * steps_an_hour, 1 / steps_an_hour)
    expected = {
        "cheaper_next_1h": 0,
        "cheaper_next_2h": 1 / 2,
        "cheaper_next_4h": 2 / 4,
        "cheaper_next_7h": 3 / 7,
        "cheaper_last_1h": 1,
        "cheaper_last_2h": 1 / 2,
        "cheaper_last_4h": 2 / 4,
        "cheaper_last_8h": 3 / 8,
        "rank_until_morning": 1 / 4,
        "rank_since_evening": 1 / 3,
        "rank_in_night": 1 / 6,
        "last_price_rise": 0,
    }
    assert {name: values[-1] for name, values in seen.items()} == pytest.approx(expected)
    assert seen["last_price_rise"][22 * steps_an_hour] == pytest.approx(np.arcsinh(30 * -0.1))


def test_no_rank_rests_on_a_price_that_is_not_published():
    """Until 13:00, nobody knows the next day's prices."""
    prices = np.random.default_rng(0).uniform(0.2, 0.4, 72)
    changed = prices.copy()
    changed[24:48] = 0.1
    seen, otherwise = (np.array(list(ranks_under(each, 14).values())) for each in (prices, changed))
    assert np.flatnonzero((seen != otherwise).any(axis=0)).tolist() == [13]
