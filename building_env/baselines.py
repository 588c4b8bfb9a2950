"""Controllers to compare with. Each takes an env and returns `f(observation) -> action`."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from building_env.environment import Environment
from smartgrid_pz.core.arrays import Floats, Observations, ratio
from smartgrid_pz.core.battery import stacked
from smartgrid_pz.core.dispatch import Plan, dispatch

__all__ = ["idle", "mpc", "self_consumption"]

Controller = Callable[[Observations], Floats]
AnyEnv = gymnasium.Env[Any, Any]


def optimum(env: AnyEnv) -> Plan:
    """The least cost of the rest of the episode with perfect foresight, and (T, 1) actions."""
    building = _building(env)
    if not building._running:
        raise RuntimeError("optimum needs a running episode: call reset() first")
    simulation, site = building.building_simulation, building._task.site
    rows = simulation.start_index + np.arange(simulation.step_count, building.max_timesteps)
    net = site.load[rows] - site.generation(simulation._key, rows)
    charge = simulation.battery.state_of_charge
    return _plan(building, charge, net, site.price[rows], site.sell_price[rows])


def idle(env: AnyEnv) -> Controller:
    """Never uses the battery."""
    return lambda observation: np.zeros(1)


def self_consumption(env: AnyEnv) -> Controller:
    """Charges from the building's surplus and discharges into its deficit."""
    building = _building(env, "self_consumption")
    full_flow = building.building_simulation.battery.max_battery_charge_per_timestep

    def act(observation: Observations) -> Floats:
        _, net, _ = building._task.forecasts.read(observation)
        return ratio(-net[:1], full_flow).clip(-1, 1)

    return act


def mpc(env: AnyEnv) -> Controller:
    """Plans over the observation's forecast, but not past the episode's end, in every step.

    It sees no other data. The observation has no feed-in price, so it plans with the mean one.
    """
    building = _building(env, "mpc")
    sell_price = building._task.site.sell_price.mean()

    def act(observation: Observations) -> Floats:
        charge, net, price = building._task.forecasts.read(observation)
        simulation = building.building_simulation
        left = building.max_timesteps - simulation.step_count
        charge, net = min(charge, simulation.battery.capacity), net[:left]
        plan = _plan(building, charge, net, price[:left], np.full(len(net), sell_price))
        action: Floats = plan.actions[0]
        return action

    return act


def _plan(building: Environment, charge: float, net: Floats, buy: Floats, sell: Floats) -> Plan:
    bank = stacked([building.building_simulation.battery._bank])
    return dispatch(bank, np.array([charge]), net, buy, sell, building._task.site.cycle_cost)


def _building(env: AnyEnv, reader: str | None = None) -> Environment:
    building = getattr(env, "unwrapped", None)
    if not isinstance(building, Environment):
        raise ValueError(f"env must be a single building Environment, not {env!r}")
    if reader and not building.num_forecasting_steps:
        raise ValueError(
            f"{reader} reads the forecast, so num_forecasting_steps must be at least 1"
        )
    return building
