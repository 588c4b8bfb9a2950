"""The network in one home's schedule: as a fixed share of it."""

import numpy as np

from smartgrid_pz.core.arrays import Floats, divide
from smartgrid_pz.model.params import Params
from smartgrid_pz.model.siting import others_mean
from smartgrid_pz.model.wiring import Wiring

_SHARED_OUT = 0.93  # of each rating; the rest covers reactive power, losses and the voltage drop
_CAR_WEIGHT, _SOLAR_WEIGHT = 1.5, 1.0  # in kW of heat pump


def fixed_shares(params: Params, wiring: Wiring) -> Floats:
    """The (N,) kWh per step that each home may draw or feed in without overloading a zone.

    A home gets its mean load and, of the rest of the rating, a part that grows with its devices.
    """
    hours, devices = params.step_hours, params.devices
    weights = _SOLAR_WEIGHT * (params.peak_production + params.capacity > 0)
    if "car" in devices:
        weights = weights + _CAR_WEIGHT * (devices["car"].rating > 0)
    loads = (device for name, device in devices.items() if name not in ("battery", "car"))
    weights = sum((device.rating / hours for device in loads), start=weights)

    mean_load = wiring.by_zone(params.mean_need[None])[0] + others_mean(wiring)
    spare = (_SHARED_OUT * wiring.capacity * hours - mean_load).clip(0)
    is_rated = np.isfinite(spare)
    per_weight = divide(np.where(is_rated, spare, 0.0), wiring.by_zone(np.array([weights]))[0])
    per_weight[~is_rated] = np.inf

    # The tightest of its zones sets a home's share.
    tightest = -wiring.highest_of_zones(-per_weight[None])[0]
    has_limit = np.isfinite(tightest)
    shares = params.mean_need + np.where(has_limit, tightest, 0.0) * weights
    return np.where(has_limit, shares, np.inf)
