"""The features of the published task. Each lies in [0, 1]."""

import numpy as np

from smartgrid_pz.core.arrays import Floats, positive, ratio, rest, share, total
from smartgrid_pz.world.transition import Transition


def personal_storage(t: Transition) -> Floats:
    """Charge over capacity."""
    return t.fill


def comfort(t: Transition) -> Floats:
    """The agent's comfort in the step just played."""
    return t.comfort


def payoff(t: Transition) -> Floats:
    """The payoff between its limits. Without limits, a day's mean bill ahead reads 0.75."""
    if (limit := t.grid.tariff.payoff_limit) is not None:
        return (t.after.payoff + limit) / (2 * limit)
    days = t.payoff * t.grid.per_mean_bill * (t.grid.calendar.step_hours / 24)
    return 0.5 + 0.5 * ratio(days, 1 + np.abs(days))


def hour(t: Transition) -> Floats:
    """The coming hour of the day, over 24."""
    return t.after.hour / 24.0


def available_energy(t: Transition) -> Floats:
    """The coming pool between the generator's bounds."""
    return t.after.pool_level


def equity(t: Transition) -> Floats:
    """One minus the Hoover index of comfort."""
    return rest(t.inequality)


def energy_loss(t: Transition) -> Floats:
    """The share of the pool, gifts included, that nobody claimed."""
    offered = t.pool + t.gifts
    return share(positive(offered - t.claims), offered)


def autonomy(t: Transition) -> Floats:
    """One minus the national grid's share of all flows."""
    trade = total(t.enacted.buy_energy + t.enacted.sell_energy)
    return rest(share(trade, total(t.consumption + t.enacted.store_energy) + t.gifts + trade))


def exclusion(t: Transition) -> Floats:
    """The share of agents whose comfort is below half the median."""
    excluded = t.comfort + t.comfort < t.median_comfort[:, None]
    return total(excluded.astype(np.float64)) / len(t.grid.names)


def well_being(t: Transition) -> Floats:
    """The median comfort."""
    return t.median_comfort


def over_consumption(t: Transition) -> Floats:
    """The share of the claims that the pool could not cover."""
    return share(t.excess, t.claims)


CLASSIC = (
    personal_storage,
    comfort,
    payoff,
    hour,
    available_energy,
    equity,
    energy_loss,
    autonomy,
    exclusion,
    well_being,
    over_consumption,
)
