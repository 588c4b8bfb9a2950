"""The named sets of features."""

from smartgrid_pz.observations import network, ranks, table

_COMMUNITY = (
    "hour", "available_energy", "equity", "energy_loss", "autonomy", "exclusion", "well_being",
    "over_consumption",
)  # fmt: skip

# fmt: off
SETS = {
    "home": (
        "hour_sin", "hour_cos", "weekend", "hours_left",
        "price_level", "sell_level", *table.PRICE_RISES,
        "price_vs_mean", "cheaper_hours", "price_vs_stay", "cheaper_in_stay", "car_due",
        *table.TEMPERATURES,
        "load", "solar", "must_run", "car_flexible", "heat_flexible",
        "battery_room", "battery_ready", "battery_rating", "heat_rating",
        "stored", "battery_capacity", "indoor", "car_need", "car_hours_left",
    ),
    "ranks": (*ranks.NEXT, *ranks.LAST, *ranks.NIGHT, "last_price_rise"),
    "sun": table.SOLAR_FORECASTS,
    "place": network.PLACE,
    "grid": ("band_voltage", "supply_loading", "line_loading"),
    "shared": ("street_must_run", "street_cars", "street_room", "street_ready", "headroom"),
    "limits": (*table.LIMITS, "peak", "surcharge", "dimmed"),
    "sizes": ("mean_load", "battery_size", "battery_power", "car_power", "heat_pump_power"),
    "feeder": (
        "hour_sin", "hour_cos", "weekend", "hours_left",
        "price", *table.PRICE_CHANGES, *table.OUTDOORS,
        "transformer_loading", "feeder_loading", "voltage",
        "own_load", "own_solar", "solar_yesterday", "battery_size", "personal_storage",
        "indoor", "heat_min", "heat_max", "heat_pump_power",
        "car_need", "car_hours_left", "car_urgency",
    ),
    "community": (
        "personal_storage", "need", "production", "hour_sin", "hour_cos", "weekend",
        "available_energy", "net_load", "sell_price", "price", *table.LATER_PRICES,
    ),
    "commons": ("personal_storage", "comfort", "need", "production", *_COMMUNITY),
    "classic": ("personal_storage", "comfort", "payoff", *_COMMUNITY),
    "global": (
        "personal_storage", "comfort", "payoff", "need", "production",
        "hour", "available_energy", "price", "net_load",
    ),
}
# fmt: on
SETS["streets"] = (*SETS["home"], *SETS["ranks"], *SETS["sun"], *SETS["place"], *SETS["grid"])
# What the set "global" gains where there are cars or heat pumps.
GLOBAL_WITH_LOADS = ("car_need", "car_hours_left", "indoor", "outdoor", "transformer_loading")
