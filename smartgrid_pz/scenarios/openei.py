"""Households, offices and a school on the OpenEI loads: `commons` and the classic scenarios."""

from typing import NamedTuple

import numpy as np

from smartgrid_pz.core import comfort
from smartgrid_pz.core.battery import BatterySpec
from smartgrid_pz.core.calendar import Calendar
from smartgrid_pz.core.generators import RandomEnergyGenerator
from smartgrid_pz.core.profile import AgentProfile
from smartgrid_pz.core.streams import uniform
from smartgrid_pz.core.tariff import Tariff
from smartgrid_pz.data import bundled
from smartgrid_pz.scenarios.scenario import Group, Scenario, populate
from smartgrid_pz.world.engine import Engine
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.limited_pool import LimitedPool
from smartgrid_pz.world.open_pool import OpenPool


class _Building(NamedTuple):
    name: str
    curve: comfort.Curve
    capacity: float
    action_limit: dict[str, float]


_BUILDINGS = (
    _Building("household", comfort.flexible, 0.5, {"year": 2.5, "day": 2}),
    _Building("office", comfort.neutral, 2.5, {"year": 14.1, "day": 11}),
    _Building("school", comfort.strict, 10, {"year": 205, "day": 125}),
)
SMALL, LARGE = (20, 5, 1), (80, 19, 1)


def _groups(mix: tuple[int, int, int], span: str) -> list[Group]:
    groups = []
    for key, (building, size) in enumerate(zip(_BUILDINGS, mix, strict=True)):
        need = bundled.load("openei")[f"{building.name}_{span}"]
        noise = uniform(np.array([key], dtype=np.uint64), 1 + np.arange(len(need)))
        profile = AgentProfile(
            building.name,
            need,
            production=noise * building.capacity / 10,
            battery=BatterySpec(building.capacity),
            action_limit=building.action_limit[span],
            comfort=building.curve,
            priority=building.name == "school",
        )
        groups.append(Group([profile], size))
    return groups


def commons(name: str, num_agents: int | None, split: str | None) -> Scenario:
    """A week from a random day, with a pool that covers 40% to 80% of the need."""
    groups = _groups(SMALL, "year")
    grid = Grid(
        *populate(groups, num_agents),
        RandomEnergyGenerator(0.4, 0.8, basis="current"),
        Tariff(),
        Calendar().weekly(len(groups[0].profiles[0].need), split),
    )
    return Scenario.usual(name, Engine(grid, LimitedPool()))


def classic(
    mix: tuple[int, int, int], span: str, name: str, num_agents: int | None, split: str | None
) -> Scenario:
    """The published task, on a year of loads or on their mean day."""
    if split is not None:
        raise ValueError(f"{name} always starts at its first row, so split must be None")
    grid = Grid(
        *populate(_groups(mix, span), num_agents),
        RandomEnergyGenerator(basis="current"),
        Tariff(buy=100, sell=100, payoff_limit=10_000),
        Calendar(),
    )
    engine = Engine(grid, OpenPool())
    return Scenario(name, engine, 10_000, "classic/adaptability_three", "classic", "share")
