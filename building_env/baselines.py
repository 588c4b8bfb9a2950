"""The optimum, and policies to compare with."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from building_env.environment import Environment
from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, Observations, ratio
from smartgrid_pz.core.battery import stacked
from smartgrid_pz.core.dispatch import Plan, dispatch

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


def _idle(building: Environment) -> Controller:
    """Never uses the battery."""
    return lambda observation: np.zeros(1)


def _self_consumption(building: Environment) -> Controller:
    """Charges from the building's surplus and discharges into its deficit."""
    full_flow = building.building_simulation.battery.max_battery_charge_per_timestep

    def act(observation: Observations) -> Floats:
        _, net, _ = building._task.forecasts.read(observation)
        return ratio(-net[:1], full_flow).clip(-1, 1)

    return act


def _mpc(building: Environment) -> Controller:
    """Plans over the observation's forecast, but not past the episode's end, in every step.

    It sees no other data. The observation has no feed-in price, so it plans with the mean one.
    """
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


def _optimal(building: Environment) -> Controller:
    """Replays the optimal plan."""
    simulation = building.building_simulation
    first, actions = simulation.step_count, optimum(building).actions
    return lambda observation: actions[simulation.step_count - first]


CONTROLLERS = {
    "idle": _idle,
    "self-consumption": _self_consumption,
    "mpc": _mpc,
    "optimum": _optimal,
}


class _Baseline:
    def __init__(self, name: str) -> None:
        self.name = checks.choice("policy", name, CONTROLLERS)
        self._act: Controller | None = None

    def reset(self, env: AnyEnv) -> None:
        building = _building(env)
        if self.name in ("self-consumption", "mpc") and not building.num_forecasting_steps:
            raise ValueError(
                f"{self.name} reads the forecast, so num_forecasting_steps must be at least 1"
            )
        self._act = CONTROLLERS[self.name](building)

    def __call__(self, observation: Observations) -> Floats:
        if self._act is None:
            raise RuntimeError(f"policy {self.name!r} needs reset(env) before its first step")
        return self._act(observation)


def baseline(name: str) -> _Baseline:
    """A policy `f(observation) -> action`. Call its `reset(env)` after each reset of the env.

    The names are "idle", "self-consumption", "mpc" and "optimum".
    """
    return _Baseline(name)


def _plan(building: Environment, charge: float, net: Floats, buy: Floats, sell: Floats) -> Plan:
    bank = stacked([building.building_simulation.battery._bank])
    return dispatch(bank, np.array([charge]), net, buy, sell, building._task.site.cycle_cost)


def _building(env: AnyEnv) -> Environment:
    building = getattr(env, "unwrapped", None)
    if not isinstance(building, Environment):
        raise ValueError(f"env must be a single building Environment, not {env!r}")
    return building
