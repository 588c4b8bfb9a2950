"""What a home's controller knows of the coming step. Scales come from the whole of the series."""

import math
from functools import partial

import numpy as np

from smartgrid_pz.core.arrays import Floats, ratio, total, wrapped
from smartgrid_pz.core.calendar import steps_in
from smartgrid_pz.observations.feature import Feature
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.transition import Transition

# Day-ahead prices are published at about 13:00, so 11 hours ahead are known at any time.
PRICE_NAMES = ("price", *(f"price_in_{hours}h" for hours in range(1, 12)))


def features(grid: Grid) -> list[Feature]:
    """These features, scaled and bounded for a grid."""
    limit = np.maximum(grid.action_limit, np.maximum(grid.peak_need, grid.peak_production))
    per_need = float(ratio(1.0, grid.mean_need.sum()))
    most_surplus = (grid.peak_production.sum() + grid.plant.high) * per_need
    buy, sell = _standard(grid.tariff.buy), _standard(grid.tariff.sell)
    leads = [0, *(steps_in(hours, grid.calendar.step_hours) for hours in range(1, 12))]
    return [
        Feature("need", partial(_need, limit), 0, 1),
        Feature("production", partial(_production, limit), 0, 1),
        Feature("hour_sin", partial(_clock, 0.0), -1, 1),
        Feature("hour_cos", partial(_clock, math.pi / 2), -1, 1),
        Feature("weekend", _weekend, 0, 1),
        Feature(
            "net_load", partial(_net_load, per_need), *_room(most_surplus, grid.max_need * per_need)
        ),
        Feature("sell_price", partial(_ahead, sell, 0), *_room(-sell.min(), sell.max())),
        *(
            Feature(name, partial(_ahead, buy, lead), *_room(-buy.min(), buy.max()))
            for name, lead in zip(PRICE_NAMES, leads, strict=True)
        ),
    ]


def _standard(prices: Floats) -> Floats:
    """Standard deviations from the mean; 0 for a flat price."""
    return (prices - prices.mean()) / prices.std() if np.ptp(prices) else np.zeros(1)


def _room(below: float, above: float) -> tuple[int, int]:
    """Whole-numbered bounds that reach past these distances from 0."""
    return -math.floor(below) - 1, math.floor(above) + 1


def _need(limit: Floats, t: Transition) -> Floats:
    return t.after.need / limit


def _production(limit: Floats, t: Transition) -> Floats:
    return t.after.production / limit


def _clock(phase: float, t: Transition) -> Floats:
    return np.sin(t.after.hour * (math.pi / 12) + phase)


def _weekend(t: Transition) -> Floats:
    return (t.after.weekday >= 5).astype(np.float64)


def _net_load(per_need: float, t: Transition) -> Floats:
    """All need less all production and the plant's output, over the community's mean need."""
    return (total(t.after.need - t.after.production) - t.after.pool) * per_need


def _ahead(prices: Floats, steps: int, t: Transition) -> Floats:
    return wrapped(prices, t.grid.calendar.row(t.after.position + steps))
