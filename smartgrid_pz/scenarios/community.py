"""A German energy community on SimBench profiles and the day-ahead prices of 2018."""

import numpy as np

from smartgrid_pz.core.arrays import Floats, positive
from smartgrid_pz.core.battery import BatterySpec
from smartgrid_pz.core.calendar import WEEK_HOURS, Calendar
from smartgrid_pz.core.generators import RealisticEnergyGenerator
from smartgrid_pz.core.profile import AgentProfile
from smartgrid_pz.core.tariff import Tariff
from smartgrid_pz.data import bundled
from smartgrid_pz.scenarios.scenario import Group, Scenario, populate
from smartgrid_pz.world.energy_sharing import EnergySharing
from smartgrid_pz.world.engine import Engine
from smartgrid_pz.world.grid import Grid

LEVY = 0.20  # euros per kWh on top of the spot price
WIND_KW = 30
# Multiples of four weeks, so that test weeks land on test weeks.
_SHIFTS = (0, 4, -4, 8, -8)
_SHOPS = {"G0-A": 18, "G1-A": 12, "G2-A": 25, "G4-A": 15, "G5-A": 10}  # MWh a year
_FARMS = {"L0-A": 20, "L1-A": 24, "L2-A": 14}
_SUMMER_TIME = slice(83 * 24 + 2, 300 * 24 + 2)  # 25 March to 28 October


def _groups() -> list[Group]:
    shapes = bundled.load("simbench")
    homes = [np.roll(shapes[f"H0-{s}"], weeks * WEEK_HOURS) for weeks in _SHIFTS for s in "ABCGL"]
    sizes = np.linspace(2.5, 6, 22)[np.arange(22) * 7 % 22]
    loads = [("household", shape, size) for shape, size in zip(homes, sizes, strict=False)]
    loads += [("shop", shapes[shape], size) for shape, size in _SHOPS.items()]
    loads += [("farm", shapes[shape], size) for shape, size in _FARMS.items()]
    profiles = [_profile(number, *load) for number, load in enumerate(loads)]
    by_type = [[p for p in profiles if p.name == name] for name in ("household", "shop", "farm")]
    return [Group(members, len(members)) for members in by_type]


def _profile(number: int, name: str, shape: Floats, mwh: float) -> AgentProfile:
    """Four in five buildings have 1 kWp of PV and 1 kWh of battery per MWh of yearly need."""
    need = shape * (1000 * mwh / shape.sum())
    if number % 6 == 4 or number == 25:
        return AgentProfile(name, need)
    solar = bundled.load("simbench")[f"PV{number % 8 + 1}"] * mwh
    return AgentProfile(name, need, solar, BatterySpec(mwh, power=mwh / 2, efficiency=0.95))


def community(name: str, num_agents: int | None, split: str | None) -> Scenario:
    """A week from a random day. The wind plant grows with the number of agents."""
    groups, spot = _groups(), bundled.load("smard")["price"]
    max_need = sum(profile.need.max() for group in groups for profile in group.profiles)
    hours = np.arange(len(spot), dtype=np.float64)
    hours[_SUMMER_TIME] += 1
    grid = Grid(
        *populate(groups, num_agents),
        RealisticEnergyGenerator(bundled.load("simbench")["WP4"] * (WIND_KW / max_need)),
        Tariff(buy=spot + LEVY, sell=positive(spot)),
        Calendar(hours=hours).weekly(len(spot), split),
    )
    return Scenario.usual(name, Engine(grid, EnergySharing()))
