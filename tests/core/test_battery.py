import pytest

import smartgrid_pz as sg
from tests.helpers import building, play, world_of


def sharing(step_hours=1.0, **battery):
    return world_of(building(0, **battery), rules=sg.EnergySharing(), step_hours=step_hours)


def test_ten_kwh_at_ninety_percent_stores_nine_and_returns_eight_point_one():
    world = sharing(capacity=20, power=10, efficiency=0.9)
    (agent,) = play(world, 1)
    assert (agent.enacted_action.buy_energy, agent.storage) == pytest.approx((10, 9))
    play(world, 0)
    assert agent.storage == pytest.approx(9)
    play(world, -1)
    assert (agent.enacted_action.sell_energy, agent.storage) == pytest.approx((8.1, 0))


def test_only_the_accepted_flow_is_billed():
    world = sharing(capacity=5, power=4, initial_charge=4)
    (agent,) = play(world, 1)
    assert agent.payoff == pytest.approx(-0.30)
    play(world, 1)
    assert agent.payoff == pytest.approx(-0.30)


def test_full_power_is_the_capacity_where_power_is_unlimited():
    assert play(sharing(capacity=8, step_hours=0.25), 0.5)[0].storage == 4


@pytest.mark.parametrize("steps", [1, 4, 12])
def test_an_hour_of_standby_loses_the_same_at_any_step_length(steps):
    world = sharing(1 / steps, capacity=10, initial_charge=10, standby_loss=0.1)
    for _ in range(steps):
        (agent,) = play(world, 0)
    assert agent.storage == pytest.approx(9)


@pytest.mark.parametrize(
    "field",
    [
        {"capacity": -1},
        {"power": -1},
        {"efficiency": 0},
        {"efficiency": 95},
        {"standby_loss": float("nan")},
        {"initial_charge": 6},
    ],
)
def test_a_bad_data_sheet_names_its_field(field):
    with pytest.raises(ValueError, match=f"battery {next(iter(field))} must be"):
        sg.BatterySpec(**{"capacity": 5} | field)
