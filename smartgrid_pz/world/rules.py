"""What every set of rules has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from smartgrid_pz.core.arrays import Floats, cover
from smartgrid_pz.core.tariff import trade_cost
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.records import Outcome, State


class Rules(ABC):
    """Turns what agents intend into what happens."""

    battery_mode: ClassVar[bool] = False  # one number per agent, in place of six flows
    stores_production: ClassVar[bool] = False  # production enters the battery when it is read

    def check(self, grid: Grid) -> None:  # noqa: B027
        """Refuse a grid that these rules cannot play."""

    @abstractmethod
    def enact(self, grid: Grid, state: State, intended: Floats) -> Outcome:
        """Play (6, B, N) flows in kWh, or (1, B, N) battery actions, all within their limits."""


def serve(supply: Floats, *demands: Floats) -> Iterator[Floats]:
    """What each demand gets, in turn, of a supply; and last, what is left of it."""
    for demand in demands:
        served = np.minimum(demand, supply)
        supply = supply - served
        yield served
    yield supply


def affordable(grid: Grid, state: State, purchase: Floats) -> Floats:
    """The purchase, cut to what the payoff limit allows."""
    if grid.tariff.payoff_limit is None:
        return purchase
    credit = state.payoff + grid.tariff.payoff_limit
    return np.minimum(purchase, cover(credit, state.buy_price[:, None]))


def national_cost(state: State, bought: Floats, sold: Floats) -> Floats:
    """Each agent's cost of trade with the national grid, at this step's prices."""
    return trade_cost(bought, sold, state.buy_price[:, None], state.sell_price[:, None])
