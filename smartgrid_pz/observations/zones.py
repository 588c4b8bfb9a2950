"""What an operator that learns sees of each zone.

Loads are shares of the power of the agents' devices behind the zone, so the scales are the same in
every week.
"""

from typing import cast

import numpy as np

from smartgrid_pz.core.arrays import Floats, divide, namespace, positive, zeros_like
from smartgrid_pz.core.calendar import steps_in
from smartgrid_pz.model.coming_prices import ComingPrices
from smartgrid_pz.model.limits import in_order_of_cuts
from smartgrid_pz.model.operators.street import Street
from smartgrid_pz.model.transition import Transition
from smartgrid_pz.model.wiring import NetworkState, Wiring
from smartgrid_pz.observations.clock import hand_at

BOUND = 5.0  # of every feature, either way
_KINDS = ("battery", "car", "heat_pump")
_HORIZONS = (3, 6, 12)  # hours

ZONE_FEATURES = (
    "room",
    "room_is_for_imports",
    "last_margin",
    "other_homes",
    "must_run",
    "could_feed",
    *(f"{kind}_could_add" for kind in (*_KINDS, "other")),
    "hour_sin",
    "hour_cos",
    *(f"cheaper_within_{hours}h" for hours in _HORIZONS),
    *(f"price_above_next_{hours}h" for hours in _HORIZONS),
)


def observe_zones(street: Street) -> Floats:
    """(B, Z, F), in the order of `ZONE_FEATURES`."""
    of_zones = _of_zones(street)
    xp = namespace(of_zones)
    of_worlds = _of_worlds(street.transition)[:, None].repeat(of_zones.shape[1], axis=1)
    features: Floats = xp.concatenate([of_zones, of_worlds], axis=-1).clip(-BOUND, BOUND)
    return features


def _of_zones(street: Street) -> Floats:
    t = street.transition
    wiring, hours, zero = cast(Wiring, t.params.wiring), t.step_hours, zeros_like(t.cost)
    xp = namespace(zero)

    ratings = zero
    could_add = dict.fromkeys((*_KINDS, "other"), zero)
    for name in in_order_of_cuts(t.params.devices):
        ratings = ratings + t.params.devices[name].rating / hours
        allowed, kind = t.after.ranges[name], name if name in _KINDS else "other"
        could_add[kind] = could_add[kind] + (allowed.highest - allowed.clip(0.0)) / hours
    per_kw = 1 / xp.maximum(wiring.by_zone(ratings), 1.0)

    margin, imports = street.margins(street.least)
    loads = [street.least, positive(-street.lowest), *could_add.values()]
    columns = [
        -margin * per_kw,
        1.0 * imports,
        cast(NetworkState, t.network_state).margin * per_kw,
        wiring.others_by_zone(t.after.inputs) / hours * per_kw,
        *(wiring.by_zone(kw) * per_kw for kw in loads),
    ]
    stacked: Floats = xp.stack(columns, axis=-1)
    return stacked


def _of_worlds(t: Transition) -> Floats:
    """The hour, and how the price compares with those that are published for the coming hours."""
    now, xp = t.after.inputs, namespace(t.cost)
    hour = now.hour[:, None]
    prices = ComingPrices.of(t.params, now, hours=max(_HORIZONS))
    steps = zeros_like(hour) + np.array([steps_in(hours, t.step_hours) for hours in _HORIZONS])
    price, means = now.buy_price[:, None], prices.mean(steps)
    # A tenth dearer than the mean counts as 1, in any currency.
    above = divide(price - means, 0.05 * (abs(price) + abs(means)))
    columns = [*hand_at(hour), prices.cheaper(steps) / steps, above]
    joined: Floats = xp.concatenate(columns, axis=-1)
    return joined
