"""The preset `feeder`, and small streets on which the right plan is known."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

import smartgrid_pz as sg
from tests.helpers import episode


def test_the_street_is_as_described():
    street = sg.scenario("feeder")
    profiles = street.agents.values()
    assert (len(profiles), sum(p.battery.capacity for p in profiles)) == (41, 330)
    assert all(p.car and p.heat_pump for p in profiles)
    assert (street.network.transformer.kva, street.network.slack_voltage) == (250, 1)
    assert len(street.weeks) == 25


@pytest.mark.parametrize("device", [{"car": sg.Car()}, {"heat_pump": sg.HeatPump(0.2)}, None])
def test_the_feeder_and_any_home_with_a_load_to_shift_get_the_setting_of_streets(device):
    scenario = "feeder"
    if device is not None:
        home = sg.AgentProfile("home", 1, **device)
        scenario = sg.Scenario({"a": home}, rules=sg.OwnMeters(), outdoor=5)
    env = sg.parallel_env(scenario)
    by_sets = sg.parallel_env(scenario, observations=["home", "ranks", "sun", "place", "grid"])
    assert (env.action_mode, env.reward_names) == ("centred", ["shaped_saving"])
    assert env.observation_names == by_sets.observation_names


def test_cars_are_at_home_as_an_episode_begins_at_midnight():
    env = sg.batched_env("feeder", 4, observations="hour")
    env.reset(seed=0)
    assert (env.transition.car_steps_left > 0).mean() > 0.9


@pytest.mark.parametrize(("starts_plugged_in", "kwh"), [(False, 0), (True, 12 * 2 / 6)])
def test_a_stay_that_began_before_the_episode_is_dropped_or_cut(starts_plugged_in, kwh):
    car = sg.Car(10, [(20, 26, 12.0)], starts_plugged_in=starts_plugged_in)
    home = sg.AgentProfile("home", np.zeros(48), car=car)
    env = sg.batched_env(sg.Scenario({"a": home}, rules=sg.OwnMeters(), max_cycles=4))
    env.reset(options={"start": 24})
    drawn = 0
    for _ in range(4):
        env.step(np.zeros(env.action_space.shape))
        drawn += env.transition.car_flow.item()
    assert drawn == pytest.approx(kwh)


def test_following_the_price_overloads_a_street_that_copes_with_uncontrolled_play():
    def play(policy):
        env = sg.batched_env("feeder", 6, split="validation", observations="hour", rewards="bill")
        act = sg.baseline(policy)
        seen, _ = env.reset(seed=range(6))
        act.reset(env)
        loadings, bill = [], 0
        for _ in range(env.max_cycles):
            seen, *_, info = env.step(act(seen))
            loadings.append(env.transition.network.transformer_loading)
            bill += info["bill"].sum()
        # In the first hours, all cars that are at home begin to charge at once.
        return np.max(loadings[3:], axis=0).mean(), bill

    peak, bill = play("uncontrolled")
    peak_by_price, bill_by_price = play("cheapest-hours")
    assert peak < 0.9 < 1.1 < peak_by_price
    assert bill_by_price < bill


def test_every_feature_of_the_set_feeder_varies():
    env = sg.batched_env("feeder", 20, max_cycles=30, observations="feeder", split="all")
    env.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, (30, *env.action_space.shape))
    seen = np.array([env.step(each)[0] for each in actions])
    assert np.ptp(seen, axis=(0, 1, 2)).all()


def test_a_running_feeder_is_stored_whole():
    env = sg.parallel_env("feeder", infos=True)
    episode(env, steps=20)
    twin = pickle.loads(pickle.dumps(env))
    assert np.array_equal(twin.transition.network.voltage, env.transition.network.voltage)
    actions = dict.fromkeys(env.agents, np.ones(3))
    seen, *_, infos = env.step(actions)
    copied, *_, twins = twin.step(actions)
    assert np.array_equal(seen["shop_0"], copied["shop_0"]) and infos == twins
    shop = infos["shop_0"]
    assert shop["cost"] == pytest.approx(shop["bill"] + shop["congestion"])


@pytest.mark.parametrize("name", ["feeder", "community"])
def test_team_saving_ranks_policies_as_their_cost_does(name):
    policies = ["idle", "random", "uncontrolled"]
    options = {"score": False, "max_cycles": 24, "rewards": "team_saving"}
    rows = sg.evaluate(name, policies, [0], **options).episodes
    slopes = np.diff(rows["return"]) / np.diff(rows["cost"])
    assert slopes[0] == pytest.approx(slopes[1]) and slopes[0] < 0


def one_car(prices, policy):
    home = sg.AgentProfile("home", 0, car=sg.Car(10, [(0, 4, 16.0)]))
    fields = {"rules": sg.OwnMeters(), "tariff": sg.Tariff(prices, 0), "max_cycles": len(prices)}
    result = sg.evaluate(sg.Scenario({"a": home}, **fields), policy, [0], score=False)
    return result.trajectory["car_flow"].tolist()


@pytest.mark.parametrize(
    ("policy", "flows"),
    [
        ("idle", [0, 0, 6, 10]),
        ("uncontrolled", [10, 6, 0, 0]),
        ("spread", [4, 4, 4, 4]),
        ("cheapest-hours", [0, 6, 10, 0]),
        ("selfish", [0, 6, 10, 0]),
        ("local-mpc", [0, 6, 10, 0]),
        ("forecast-mpc", [0, 6, 10, 0]),
    ],
)
def test_each_baseline_charges_a_car_in_its_way(policy, flows):
    assert one_car([4, 2, 1, 3, 0.5], policy) == pytest.approx([*flows, 0], abs=1e-7)


def tiny_street(**changes):
    """Both cars want the cheap second hour, and the cable cannot carry both."""
    agents = {name: sg.AgentProfile("home", 1, car=sg.Car(10, [(0, 2, 10.0)])) for name in "ab"}
    lines = [sg.Line("busbar", "a", 0.2, 0.05, amps=22), sg.Line("a", "b", 0.3, 0.05)]
    fields = {"network": sg.Network(lines), "buses": {"a": "a", "b": "b"}, "max_cycles": 2}
    return sg.Scenario(
        agents, rules=sg.OwnMeters(), tariff=sg.Tariff([0.5, 0.1], 0), **fields | changes
    )


def test_the_optimum_equals_brute_force_on_a_tiny_street():
    firsts = np.array(list(itertools.product(np.linspace(-1, 1, 201), repeat=2)))
    env = sg.batched_env(tiny_street(), len(firsts), observations="hour", action_mode="devices")
    env.reset(seed=0)
    plan = sg.optimum(env)
    for _ in range(2):
        env.step(firsts[..., None].repeat(3, axis=2))
    best = -env.transition.payoff.sum(axis=1).max()
    assert best - 0.02 <= plan.bound <= plan.cost <= best + 0.003


def test_planners_avoid_the_overload_that_selfish_homes_cause():
    policies = ["selfish", "local-mpc", "forecast-mpc", "mpc", "optimum"]
    rows = sg.evaluate(tiny_street(), policies, [0]).episodes.set_index("policy")
    assert rows["overload"]["selfish"] > 7 and rows["overload"].drop("selfish").max() < 0.01
    assert rows["bill"].idxmin() == "selfish"
    assert rows["score"]["forecast-mpc"] == pytest.approx(1, abs=0.01)


def test_a_battery_is_not_planned_to_waste_energy_against_an_export_limit():
    battery = sg.BatterySpec(2, power=10, efficiency=0.7, initial_charge=2)
    home = sg.AgentProfile("home", 0, 14, battery)
    network = sg.Network(transformer=sg.Transformer(10))
    every = np.stack(np.meshgrid(*[np.linspace(-0.3, 0.3, 31)] * 3)).reshape(3, -1, 1, 1)
    street = sg.Scenario({"a": home}, rules=sg.OwnMeters(), network=network, max_cycles=3)
    env = sg.batched_env(street, every.shape[1], observations="hour")
    env.reset(seed=0)
    plan = sg.optimum(env)
    least = sum(env.step(actions)[-1]["cost"] for actions in every).min()
    assert plan.bound <= least and plan.cost == pytest.approx(least, abs=0.01)


def test_a_forecast_does_not_see_tomorrows_load():
    def first_flow(policy):
        home = sg.AgentProfile("home", [0, 4] + [0] * 46, battery=sg.BatterySpec(5))
        fields = {"rules": sg.EnergySharing(), "tariff": sg.Tariff([0.1] + [0.5] * 23, 0)}
        result = sg.evaluate(sg.Scenario({"a": home}, **fields), policy, [0], max_cycles=3)
        return result.trajectory["battery_flow"][0]

    assert first_flow("mpc") == pytest.approx(4)
    assert first_flow("forecast-mpc") == pytest.approx(0)


def test_a_day_of_the_feeder_has_a_plan_near_its_bound_and_a_picture_of_its_street(tmp_path):
    result = sg.evaluate("feeder", ["selfish", "optimum"], [0], max_cycles=36, split="test")
    env = sg.parallel_env("feeder", 36, split="test", render_mode="rgb_array")
    env.reset(seed=0)
    plan, cost = sg.optimum(env), result.episodes["cost"][1]
    assert cost == pytest.approx(plan.cost) and 0 <= plan.cost - plan.bound < 0.3
    assert "The street" in result.report(tmp_path / "report.html").read_text()
    first = env.render()
    env.step(dict(zip(env.agents, plan.actions[0], strict=True)))
    assert first.shape == env.render().shape and not np.array_equal(first, env.render())


def test_a_file_has_networks_devices_and_temperatures(write):
    write("time;Außen °C;Blind kvar", "2024-01-01 00:00;-2,5;1", "2024-01-01 01:00;4;-2")
    path = write(
        'format = 1\nstep = "30min"\nrules = "own-meters"',
        'outdoor = { file = "data.csv", column = "Außen" }',
        "[network]\ntransformer = { kva = 50, vk = 4 }\nprice = 2\nband = [0.9, 1.1]",
        'lines = [{ from_bus = "busbar", to_bus = "a", r = 0.02, x = 0.008, amps = 270 }]',
        '[[buildings]]\nname = "home"\ncount = 2\nneed = 1\nbus = ["a", "busbar"]',
        'reactive = { file = "data.csv", column = "Blind" }',
        "car = { power = 7, sessions = [[0, 3, 5.5]] }\nheat_pump = { loss = 0.2 }",
        name="a.toml",
    )
    street = sg.scenario(path).by_row()
    line, home = sg.Line("busbar", "a", 0.02, 0.008, 270), street.agents["home_1"]
    assert street.network == sg.Network([line], sg.Transformer(50, 4), price=2, band=(0.9, 1.1))
    assert street.buses == {"home_0": "a", "home_1": "busbar"}
    assert street.outdoor.tolist() == [-2.5, -2.5, 4, 4]
    assert (home.car, home.heat_pump) == (sg.Car(7, [(0, 3, 5.5)]), sg.HeatPump(0.2))
    assert home.reactive.tolist() == [0.5, 0.5, -1, -1]


def test_a_file_changes_the_feeders_transformer_and_keeps_the_rest(write):
    lines = "format = 1", 'base = "feeder"', "network = { transformer = { kva = 400 } }"
    street, base = sg.scenario(write(*lines, name="a.toml")), sg.scenario("feeder")
    assert (street.network.transformer.kva, street.network.transformer.vk) == (400, 6)
    assert street.network.lines == base.network.lines
    assert (street.buses, street.weeks) == (base.buses, base.weeks)


def test_a_dated_temperature_lands_by_its_dates():
    times = pd.date_range("2022-07-01", "2023-06-30 23:00", freq="h")
    street = sg.scenario("feeder").replace(outdoor=pd.Series(times.month, times, dtype=float))
    assert street.layout.contents.outdoor[[100, 30 * 168, 50 * 168]].tolist() == [1, 8, 12]


@pytest.mark.parametrize("rows", [4 * 8736, 8736 // 24])
def test_a_series_at_another_step_is_a_warning(rows):
    with pytest.warns(UserWarning, match=f"outdoor has {rows:,} rows"):
        sg.scenario("feeder").replace(outdoor=np.zeros(rows))
