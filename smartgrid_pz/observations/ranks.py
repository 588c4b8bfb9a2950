"""How the coming price ranks among those of the hours around it.

Cars that charge in their cheapest hours crowd into an hour even if it is cheaper by only a tenth
of a cent. So a price's rank says more about the street's coming load than its size does.
"""

import numpy as np

from smartgrid_pz.core.arrays import Floats
from smartgrid_pz.observations import prices
from smartgrid_pz.observations.quantity import Outlook, exogenous

_NEXT_HOURS, _LAST_HOURS = (1, 2, 4, 7), (1, 2, 4, 8)
_HOURS_AGO = range(1, 13)
_EVENING, _MORNING = 17, 7  # when cars usually come home, and leave

NEXT = tuple(f"cheaper_next_{hours}h" for hours in _NEXT_HOURS)
LAST = tuple(f"cheaper_last_{hours}h" for hours in _LAST_HOURS)
NIGHT = ("rank_until_morning", "rank_since_evening", "rank_in_night")


@exogenous
def _earlier_prices(now: Outlook) -> Floats:
    lags = prices.in_steps(_HOURS_AGO, now.params.step_hours)
    return now.ahead(now.params.prices.buy, -lags)


@exogenous
def _cheaper_later(now: Outlook) -> Floats:
    """1 for each of `prices.HOURS_AHEAD` that is cheaper than the coming step."""
    return (prices.later_prices(now) < now.inputs.buy_price).astype(float)


@exogenous
def _cheaper_earlier(now: Outlook) -> Floats:
    """The same for `_HOURS_AGO`. Of two equal prices, a car takes the earlier one."""
    return (_earlier_prices(now) <= now.inputs.buy_price).astype(float)


@exogenous
def cheaper_next(now: Outlook) -> list[Floats]:
    """The share of the next hours that are cheaper."""
    return [_cheaper_later(now)[:hours].mean(axis=0) for hours in _NEXT_HOURS]


@exogenous
def cheaper_last(now: Outlook) -> list[Floats]:
    """The share of the last hours that were cheaper, or no dearer."""
    return [_cheaper_earlier(now)[:hours].mean(axis=0) for hours in _LAST_HOURS]


@exogenous
def in_night(now: Outlook) -> list[Floats]:
    """1 over the price's rank, from the cheapest: until morning, since evening, and in both.

    It looks at most 11 hours ahead and 12 back, so by day these are ranks in a rolling window.
    """
    hour = now.inputs.hour
    before_morning = now.along_first_axis(np.array(prices.HOURS_AHEAD)) < (_MORNING - hour) % 24
    since_evening = now.along_first_axis(np.array(_HOURS_AGO)) <= (hour - _EVENING) % 24
    later = (_cheaper_later(now) * before_morning).sum(axis=0)
    earlier = (_cheaper_earlier(now) * since_evening).sum(axis=0)
    return [1 / (1 + later), 1 / (1 + earlier), 1 / (1 + later + earlier)]


@exogenous
def last_rise(now: Outlook) -> Floats:
    """The coming price less that of an hour before, squashed."""
    return prices.squashed(now.inputs.buy_price - _earlier_prices(now)[0])
