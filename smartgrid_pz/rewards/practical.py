"""Rewards in comfort, money and carbon."""

from collections.abc import Iterator

import numpy as np

from smartgrid_pz.core.arrays import Floats, ratio, total
from smartgrid_pz.core.tariff import net_cost
from smartgrid_pz.rewards.reward import Formula
from smartgrid_pz.world.transition import Transition


def comfort(t: Transition) -> Floats:
    return t.comfort.copy()


def worst_comfort(t: Transition) -> Floats:
    """The lowest comfort in the world."""
    lowest: Floats = t.comfort.min(axis=1)
    return lowest


def utility(t: Transition) -> Floats:
    """Comfort, less half the step's cost in units of the agent's mean bill."""
    return t.comfort - 0.5 * t.cost * t.grid.per_mean_bill


def bill(t: Transition) -> Floats:
    """Minus the agent's cost."""
    return -t.cost


def community_bill(t: Transition) -> Floats:
    """Minus the mean cost."""
    return -total(t.cost) / len(t.grid.names)


def saving(t: Transition) -> Floats:
    """What the agent's battery saved the community in this step, in units of its mean bill."""
    flow = t.battery_flow
    net = (total(t.need + flow - t.production) - t.pool)[:, None]
    prices = t.before.buy_price[:, None], t.before.sell_price[:, None]
    return (net_cost(net - flow, *prices) - net_cost(net, *prices)) * t.grid.per_mean_bill


def overdraft(t: Transition) -> Floats:
    """`-min(O, k) / K`: the part of the excess claims that the agent could have prevented."""
    return ratio(np.minimum(t.excess[:, None], t.claimed), -t.claims[:, None])


def carbon(t: Transition) -> Floats:
    """Minus the kg of CO2 in the agent's imports."""
    return -t.carbon


def formulas() -> Iterator[Formula]:
    yield Formula("comfort", comfort, 0, 1)
    yield Formula("worst_comfort", worst_comfort, 0, 1)
    yield Formula("utility", utility)
    yield Formula("bill", bill)
    yield Formula("community_bill", community_bill)
    yield Formula("saving", saving, battery_mode_only=True)
    yield Formula("overdraft", overdraft, -1, 0)
    yield Formula("carbon", carbon, high=0)
