"""Prices, and what trade with the national grid costs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Amount, Extremum, Floats


@dataclass(frozen=True, eq=False, init=False)
class Tariff:
    """Money per kWh. Each is a number, or a series that starts over after its last row.

    Args:
        buy: The price of energy from the national grid.
        sell: What the national grid pays.
        local: The price between neighbours under `EnergySharing`; mid-way by default.
        payoff_limit: Keeps each payoff within plus and minus this: a purchase is cut to what
            the limit allows, and revenue above it is lost.
        carbon: kg of CO2 per imported kWh. The default is a round figure, not a measurement.
    """

    buy: Floats
    sell: Floats
    local: Floats | None
    payoff_limit: float | None
    carbon: Floats
    _step_hours: float | None

    def __init__(
        self,
        buy: ArrayLike = 0.30,
        sell: ArrayLike = 0.08,
        local: ArrayLike | None = None,
        payoff_limit: float | None = None,
        carbon: ArrayLike = 0.4,
    ) -> None:
        checks.settle(
            self,
            buy=checks.series("tariff buy", buy, signed=True),
            sell=checks.series("tariff sell", sell, signed=True),
            local=None if local is None else checks.series("tariff local", local, signed=True),
            payoff_limit=None,
            carbon=checks.series("tariff carbon", carbon),
            _step_hours=checks.step_of("the tariff", buy, sell, local, carbon),
        )
        if payoff_limit is not None:
            limit = checks.number("payoff_limit", payoff_limit, above=True)
            checks.settle(self, payoff_limit=limit)
            if min(self.buy.min(), self.sell.min()) < 0:
                raise ValueError("a tariff with a payoff_limit needs buy and sell of at least 0")


def trade_cost(bought: Amount, sold: Amount, buy: Amount, sell: Amount) -> Amount:
    """Money spent minus money earned."""
    return bought * buy - sold * sell


def metered(net: Amount, maximum: Extremum = np.maximum) -> tuple[Amount, Amount]:
    """A net load as the meter sees it: kWh bought and kWh sold."""
    bought = maximum(net, 0.0)
    return bought, bought - net


def net_cost(net: Floats, buy: Floats, sell: Floats) -> Floats:
    """What a net load costs behind one meter."""
    return trade_cost(*metered(net), buy, sell)
