"""Every built-in feature: its name, its quantity, its scale and its bounds.

Policy files hold these names, so neither a name nor its values may change. Where two names
measure one quantity, the first has the same bounds in every scenario, which suits a suite.
"""

import math
from collections.abc import Callable

from smartgrid_pz.core.arrays import Floats
from smartgrid_pz.model.devices.heat_pump import BAND
from smartgrid_pz.model.params import Params
from smartgrid_pz.observations import clock, community, home, network, prices, ranks, weather
from smartgrid_pz.observations.quantity import Bounds, Clipped, Row, rows_of_parts

# Scales.


def _kw(unit: float) -> Callable[[float], float]:
    """For kWh per step: this many kW read as 1."""
    return lambda step_hours: 1 / (unit * step_hours)


def _hours(unit: float) -> Callable[[float], float]:
    """For a number of steps: this many hours read as 1."""
    return lambda step_hours: step_hours / unit


# Bounds. Those of a scenario follow from its data.

_WIDE = Clipped(-20, 20)
_WITHIN_2 = Clipped(-2, 2)
_SHARE = (0, 1)
_UP_TO_1 = Clipped(0, 1)
_LOADING = Clipped(0, network.MOST_LOADING)


def _past(lowest: float, highest: float) -> Bounds:
    """The nearest whole numbers that lie strictly outside these values."""
    return math.ceil(lowest) - 1, math.floor(highest) + 1


def _around(values: Floats) -> Bounds:
    return _past(values.min(), values.max())


def _buy_prices(params: Params) -> Bounds:
    return _around(prices.standard_buy(params, params.prices.buy.values))


def _sell_prices(params: Params) -> Bounds:
    return _around(prices.standard_sell(params, params.prices.sell.values))


def _price_changes(params: Params) -> Bounds:
    low, high = _buy_prices(params)
    return low - high, high - low


def _temperatures(params: Params) -> Bounds:
    return _around(params.outdoor.values / 10)


def _net_loads(params: Params) -> Bounds:
    most_surplus = params.peak_production.sum() + params.plant.high
    scale = params.scales.per_need
    return _past(-most_surplus * scale, params.plant.max_need * scale)


def _capacities(params: Params) -> Bounds:
    return 0, _around(params.capacity / 10)[1]


def _up_to_10_kw(most: Callable[[Params], Floats]) -> Callable[[Params], Bounds]:
    """From 0 to past these kWh per step, in units of 10 kW."""

    def bounds(params: Params) -> Bounds:
        return 0, _around(most(params) * _kw(10)(params.step_hours))[1]

    return bounds


_LOADS = _up_to_10_kw(lambda params: params.peak_need)
_MEAN_LOADS = _up_to_10_kw(lambda params: params.mean_need)
_SOLAR = _up_to_10_kw(lambda params: params.peak_production)
_BATTERIES = _up_to_10_kw(lambda params: home.rating_of(params, "battery"))
_CARS = _up_to_10_kw(lambda params: home.rating_of(params, "car"))
_HEAT_PUMPS = _up_to_10_kw(lambda params: home.rating_of(params, "heat_pump"))

# Names that come in series.

PRICE_RISES = tuple(f"price_rise_{hours}h" for hours in prices.HOURS_AHEAD)
PRICE_CHANGES = tuple(f"price_change_{hours}h" for hours in prices.HOURS_AHEAD)
LATER_PRICES = tuple(f"price_in_{hours}h" for hours in prices.HOURS_AHEAD)
TEMPERATURES = ("temperature", "temperature_in_6h", "temperature_in_12h")
OUTDOORS = ("outdoor", "outdoor_in_6h", "outdoor_in_12h")
SOLAR_FORECASTS = tuple(f"solar_in_{hours}h" for hours in weather.SOLAR_HOURS)
LIMITS = ("import_limit", "export_limit", "device_limit")

_CLOCK = [
    Row("hour", clock.hour, 1 / 24, _SHARE),
    *rows_of_parts(("hour_sin", "hour_cos"), clock.hand, 1, (-1, 1)),
    Row("weekend", clock.weekend, 1, _SHARE),
    Row("hours_left", clock.steps_left, _hours(24), _UP_TO_1),
]
_PRICES = [
    Row("price_level", prices.squashed_buy, 1, _WIDE),
    Row("sell_level", prices.squashed_sell, 1, _WIDE),
    *rows_of_parts(PRICE_RISES, prices.squashed_rises, 1, _WIDE),
    Row("price_vs_mean", prices.against_half_day, 1, _WIDE),
    Row("cheaper_hours", prices.cheaper_in_half_day, _hours(4), _WIDE),
    Row("price_vs_stay", prices.against_stay, 1, _WIDE),
    Row("cheaper_in_stay", prices.cheaper_in_stay, _hours(4), _WIDE),
    Row("car_due", prices.car_due, _hours(1), _WITHIN_2),
    *rows_of_parts(ranks.NEXT, ranks.cheaper_next, 1, _SHARE),
    *rows_of_parts(ranks.LAST, ranks.cheaper_last, 1, _SHARE),
    *rows_of_parts(ranks.NIGHT, ranks.in_night, 1, _SHARE),
    Row("last_price_rise", ranks.last_rise, 1, _WIDE),
    Row("surcharge", prices.surcharge, 1, _WIDE),
    Row("price", prices.buy, 1, _buy_prices),
    Row("sell_price", prices.sell, 1, _sell_prices),
    *rows_of_parts(LATER_PRICES, prices.later, 1, _buy_prices),
    *rows_of_parts(PRICE_CHANGES, prices.standard_rises, 1, _price_changes),
]
_WEATHER = [
    *rows_of_parts(TEMPERATURES, weather.outdoor, 1 / 10, _WIDE),
    *rows_of_parts(OUTDOORS, weather.outdoor, 1 / 10, _temperatures),
    *rows_of_parts(SOLAR_FORECASTS, weather.solar_forecast, _kw(4), _WIDE),
    Row("solar_yesterday", weather.solar_yesterday, _kw(10), _SOLAR),
]
_HOME = [
    Row("load", home.need, _kw(4), _WIDE),
    Row("own_load", home.need, _kw(10), _LOADS),
    Row("need", home.need_of_limit, 1, _SHARE),
    Row("mean_load", home.mean_need, _kw(10), _MEAN_LOADS),
    Row("solar", home.production, _kw(4), _WIDE),
    Row("own_solar", home.production, _kw(10), _SOLAR),
    Row("production", home.production_of_limit, 1, _SHARE),
    Row("must_run", home.must_run, _kw(4), _WIDE),
    Row("battery_rating", home.battery_rating, _kw(4), _WIDE),
    Row("battery_power", home.battery_rating, _kw(10), _BATTERIES),
    Row("battery_capacity", home.capacity, 1 / 8, _WIDE),
    Row("battery_size", home.capacity, 1 / 10, _capacities),
    Row("battery_room", home.battery_room, _kw(4), _WIDE),
    Row("battery_ready", home.battery_ready, _kw(4), _WIDE),
    Row("stored", home.charge, 1 / 8, _WIDE),
    Row("personal_storage", home.state_of_charge, 1, _SHARE),
    Row("car_power", home.car_rating, _kw(10), _CARS),
    Row("car_flexible", home.car_flexible, _kw(4), _WIDE),
    Row("car_need", home.car_need, 1 / 10, Clipped(0, 20)),
    Row("car_hours_left", home.car_steps_left, _hours(24), _UP_TO_1),
    Row("car_urgency", home.car_urgency, 1, _UP_TO_1),
    Row("heat_rating", home.heat_rating, _kw(4), _WIDE),
    Row("heat_pump_power", home.heat_rating, _kw(10), _HEAT_PUMPS),
    Row("heat_flexible", home.heat_flexible, _kw(4), _WIDE),
    *rows_of_parts(("heat_min", "heat_max"), home.heat_range, _kw(10), _HEAT_PUMPS),
    Row("indoor", home.warmth, 1 / BAND, _SHARE),
    *rows_of_parts(LIMITS, home.limits, _kw(4), _WIDE),
    Row("peak", home.peak, 1 / 4, _WIDE),
    Row("dimmed", home.dimmed, _kw(4), _WIDE),
    Row("comfort", home.comfort, 1, _SHARE),
    Row("payoff", home.payoff, 1, _SHARE),
]
_NETWORK = [
    Row("band_voltage", network.voltage_in_band, 1, _WIDE),
    Row("voltage", network.voltage, 10, Clipped(-5, 5)),
    Row("supply_loading", network.supply_loading, 1, _WIDE),
    Row("line_loading", network.line_loading, 1, _WIDE),
    Row("transformer_loading", network.transformer_loading, 1, _LOADING),
    Row("feeder_loading", network.feeder_loading, 1, _LOADING),
    Row("street_must_run", network.street_must_run, 1, _WIDE),
    Row("street_cars", network.street_cars, 1, _WIDE),
    Row("street_room", network.street_room, 1, _WIDE),
    Row("street_ready", network.street_ready, 1, _WIDE),
    Row("headroom", network.headroom, 1, _WIDE),
    *rows_of_parts(network.PLACE, network.place, 1, _WIDE),
]
_COMMUNITY = [
    Row("net_load", community.net_load, 1, _net_loads),
    Row("available_energy", community.pool_level, 1, _SHARE),
    Row("energy_loss", community.energy_loss, 1, _SHARE),
    Row("over_consumption", community.over_consumption, 1, _SHARE),
    Row("autonomy", community.autonomy, 1, _SHARE),
    Row("equity", community.equity, 1, _SHARE),
    Row("well_being", community.well_being, 1, _SHARE),
    Row("exclusion", community.exclusion, 1, _SHARE),
]

FEATURES = {row.name: row for row in (*_CLOCK, *_PRICES, *_WEATHER, *_HOME, *_NETWORK, *_COMMUNITY)}
OF_THE_NETWORK = frozenset(row.name for row in _NETWORK)


def type_features(params: Params) -> dict[str, Row]:
    """One for each type of agent in a scenario."""
    kinds = dict.fromkeys(params.agent_types)
    rows = [Row(f"is_{kind}", home.is_of_type(kind), 1, _SHARE) for kind in kinds]
    return {row.name: row for row in rows}


def level_features(params: Params) -> dict[str, Row]:
    """One for each of its further devices."""
    further = [name for name in params.devices if name not in ("battery", "car", "heat_pump")]
    rows = [Row(f"level_of_{name}", home.level_of(name), 1, _UP_TO_1) for name in further]
    return {row.name: row for row in rows}
