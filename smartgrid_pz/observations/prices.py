"""The coming prices, in two forms.

*Standard* prices are in standard deviations from the scenario's mean, and 0 for a flat price.
*Squashed* ones have the same scale in every scenario, which suits a currency like the euro.
"""

from functools import lru_cache

import numpy as np

from smartgrid_pz.core.arrays import Floats, Ints, namespace, zeros_like
from smartgrid_pz.core.calendar import steps_in
from smartgrid_pz.model.coming_prices import ComingPrices, over_next
from smartgrid_pz.model.params import Params
from smartgrid_pz.observations.home import rating_of
from smartgrid_pz.observations.quantity import Outlook, Scene, exogenous, of_step

# Day-ahead prices are published at about 13:00, so 11 hours ahead are known at any time.
HOURS_AHEAD = range(1, 12)
_USUAL_BUY_PRICE = 0.3
_FULL_CAR = 1e-3  # the kWh that it may lack


def standard_buy(params: Params, prices: Floats) -> Floats:
    standard: Floats = (prices - params.scales.mean_buy) * params.scales.per_buy_spread
    return standard


def standard_sell(params: Params, prices: Floats) -> Floats:
    standard: Floats = (prices - params.scales.mean_sell) * params.scales.per_sell_spread
    return standard


def squashed(difference: Floats) -> Floats:
    """3 cents read as about 1, and 30 as about 3."""
    values: Floats = namespace(difference).arcsinh(30 * difference)
    return values


@exogenous
def buy(now: Outlook) -> Floats:
    return standard_buy(now.params, now.inputs.buy_price)


@exogenous
def sell(now: Outlook) -> Floats:
    return standard_sell(now.params, now.inputs.sell_price)


@exogenous
def squashed_buy(now: Outlook) -> Floats:
    return squashed((now.inputs.buy_price - _USUAL_BUY_PRICE) / 3)


@exogenous
def squashed_sell(now: Outlook) -> Floats:
    return squashed(now.inputs.sell_price / 3)


@lru_cache
def in_steps(hours: range, step_hours: float) -> Ints:
    """How many steps make up each of these numbers of hours."""
    return np.array([steps_in(count, step_hours) for count in hours])


@exogenous
def later_prices(now: Outlook) -> Floats:
    """The buy prices at `HOURS_AHEAD`."""
    return now.ahead(now.params.prices.buy, in_steps(HOURS_AHEAD, now.params.step_hours))


@exogenous
def later(now: Outlook) -> Floats:
    """The standard buy prices at `HOURS_AHEAD`."""
    return standard_buy(now.params, later_prices(now))


@exogenous
def _rises(now: Outlook) -> Floats:
    return later_prices(now) - now.inputs.buy_price


@exogenous
def standard_rises(now: Outlook) -> Floats:
    """The buy prices at `HOURS_AHEAD`, less the coming one."""
    rises: Floats = _rises(now) * now.params.scales.per_buy_spread
    return rises


@exogenous
def squashed_rises(now: Outlook) -> Floats:
    return squashed(_rises(now))


@exogenous
def _published(now: Outlook) -> ComingPrices:
    return ComingPrices.of(now.params, now.inputs)


@exogenous
def _against_running_mean(now: Outlook) -> Floats:
    """The coming price less its mean over the next 1 to K steps, squashed; (B, K)."""
    return squashed(now.inputs.buy_price[..., None] - _published(now).running_mean())


@exogenous
def _running_cheaper(now: Outlook) -> Floats:
    return _published(now).running_cheaper()


@exogenous
def against_half_day(now: Outlook) -> Floats:
    """The coming price less its mean over 12 hours, squashed."""
    return _against_running_mean(now)[..., steps_in(12, now.params.step_hours) - 1]


@exogenous
def cheaper_in_half_day(now: Outlook) -> Floats:
    """How many steps of those 12 hours are cheaper than the coming one."""
    return _running_cheaper(now)[..., steps_in(12, now.params.step_hours) - 1]


@of_step
def against_stay(now: Scene) -> Floats:
    """The coming price less its mean until the car leaves, squashed."""
    return over_next(now.foreseen(_against_running_mean), now.t.car_steps_left)


@of_step
def cheaper_in_stay(now: Scene) -> Floats:
    """How many steps until the car leaves are cheaper than the coming one."""
    return over_next(now.foreseen(_running_cheaper), now.t.car_steps_left)


@of_step
def car_due(now: Scene) -> Floats:
    """The steps that the car must charge, less the cheaper ones to come; 0 once it is full."""
    lacking = now.t.car_need
    steps_needed = lacking / (rating_of(now.params, "car") + 1e-9)
    return (steps_needed - cheaper_in_stay(now)) * (lacking > _FULL_CAR)


@of_step
def surcharge(now: Scene) -> Floats:
    """What an operator has announced for each imported kWh, on the scale of `squashed_sell`."""
    notice = now.t.after.notice
    return zeros_like(now.t.cost) if notice is None else squashed(notice.surcharge / 3)
