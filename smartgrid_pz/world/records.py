"""The plain records that a step passes around. Energy is kWh per step."""

from typing import NamedTuple

from smartgrid_pz.core.arrays import Floats, Ints
from smartgrid_pz.core.streams import Keys


class Action(NamedTuple):
    """One agent's six flows. Own supply is production, purchases and the battery."""

    grid_consumption: float = 0.0  # pool to use
    storage_consumption: float = 0.0  # own supply to use
    store_energy: float = 0.0  # pool to battery
    give_energy: float = 0.0  # own supply to pool
    buy_energy: float = 0.0  # national grid to own supply
    sell_energy: float = 0.0  # own supply to national grid


class Flows(NamedTuple):
    """Every agent's `Action`, each flow as a (B, N) array."""

    grid_consumption: Floats
    storage_consumption: Floats
    store_energy: Floats
    give_energy: Floats
    buy_energy: Floats
    sell_energy: Floats


class State(NamedTuple):
    """What the agents of B worlds face at the start of a step."""

    step: Ints  # (B,) from 0 in each episode
    row: Ints  # (B,) where the series are read
    hour: Floats  # (B,) of the day, by the wall clock
    weekday: Floats  # (B,) 0 is Monday
    need: Floats  # (B, N)
    production: Floats  # (B, N)
    pool: Floats  # (B,) the plant's output
    pool_level: Floats  # (B,) the same between its bounds, from 0 to 1
    buy_price: Floats  # (B,)
    sell_price: Floats  # (B,)
    position: Ints  # (B,) in the calendar
    key: Keys  # (B,) of the episode's random numbers
    storage: Floats  # (B, N)
    payoff: Floats  # (B, N) money since the episode's start


class Outcome(NamedTuple):
    """What the rules made of the actions. All are (B, N)."""

    enacted: Flows
    claimed: Floats  # what each agent laid claim to from the pool
    battery_flow: Floats  # at the terminals, positive when charging
    storage: Floats
    curtailed: Floats  # production that found no use
    cost: Floats  # money spent minus money earned
