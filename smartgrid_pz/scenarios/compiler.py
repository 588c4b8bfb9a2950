"""From a scenario's `Layout` to the `Params` that the step reads."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from smartgrid_pz.core.arrays import Floats, Ints, read_only
from smartgrid_pz.core.calendar import WEEK_HOURS, Calendar, daily_starts, rows_of_weeks, steps_in
from smartgrid_pz.core.series import Series, SeriesTable
from smartgrid_pz.core.timeline import Timeline
from smartgrid_pz.core.trees import lock
from smartgrid_pz.model.comfort import ComfortCurves
from smartgrid_pz.model.devices.battery import Batteries
from smartgrid_pz.model.devices.car import Cars
from smartgrid_pz.model.devices.device import OwnDevices
from smartgrid_pz.model.devices.fleet import Fleets, Surroundings
from smartgrid_pz.model.devices.heat_pump import HeatPumps
from smartgrid_pz.model.family import LOADS, UNEQUAL_PHASES
from smartgrid_pz.model.limits import NO_LIMIT
from smartgrid_pz.model.params import Params
from smartgrid_pz.model.plant import Plant
from smartgrid_pz.model.prices import Prices, unserved_price
from smartgrid_pz.model.records import MeterLimits
from smartgrid_pz.model.siting import no_load_voltages
from smartgrid_pz.model.wiring import Wiring
from smartgrid_pz.network.network import Network
from smartgrid_pz.scenarios.layout import Layout
from smartgrid_pz.scenarios.scales import scales_of, usual_action_limit
from smartgrid_pz.specs.inverter import INVERTER, Curtailing
from smartgrid_pz.specs.profile import LIMITS, OTHER_PARTS, AgentProfile


def compiled(layout: Layout, parts: Sequence[str] | None = None) -> Params:
    """The scenario as arrays over agents. Its `max_cycles` is left for the scenario to set.

    Args:
        layout: The scenario's.
        parts: Those that it is to have. What it lacks of them is there, and does nothing.
    """
    contents, profiles = layout.contents, layout.profiles
    parts = layout.parts if parts is None else parts
    place_of = {profile: index for index, profile in enumerate(profiles)}
    kind = np.array([place_of[profile] for profile in contents.agents.values()], dtype=np.int64)

    def each(per_profile: ArrayLike) -> Floats:
        return read_only(np.asarray(per_profile, dtype=np.float64)[kind])

    def table(field: str) -> SeriesTable:
        return SeriesTable.of([getattr(profile, field) for profile in profiles], kind)

    prices = Prices.of(contents.tariff, "peak tariff" in parts)
    layout.rules.check(profiles, prices, parts)
    outdoor = None if contents.outdoor is None else np.asarray(contents.outdoor)
    site = Surroundings(
        profile_names=[profile.name for profile in profiles],
        kind=kind,
        calendar=_calendar(layout),
        session_period=layout.session_period,
        outdoor=outdoor,
        timeline=layout.timeline,
    )
    devices = _fleets(layout, [part for part in parts if part not in OTHER_PARTS], site)
    wiring = _wiring(layout, devices) if "network" in parts else None

    needs, productions = table("need"), table("production")
    mean_need = each([profile.need.sum() / len(profile.need) for profile in profiles])
    peak_need, peak_production = needs.summed_up(np.max), productions.summed_up(np.max)
    peak = np.maximum(peak_need, peak_production)
    action_limit = _action_limits(profiles, kind, peak)
    limit = np.maximum(action_limit, peak)
    buy, sell = prices.buy.values, prices.sell.values
    scales = scales_of(buy, sell, mean_need, limit, devices, layout.typical_bill)
    with_loads = UNEQUAL_PHASES if wiring and wiring.phased is not None else LOADS
    return Params(
        names={name: index for index, name in enumerate(contents.agents)},
        types=tuple(profile.name for profile in contents.agents.values()),
        family=with_loads if len(devices) > 1 else layout.rules.family,
        rules=layout.rules,
        max_cycles=0,
        source=None,
        case=0,
        slot=0,
        calendar=site.calendar,
        prices=_with_unserved(prices, layout, devices),
        plant=Plant.of(contents.plant, float(peak_need.sum())),
        needs=needs,
        productions=productions,
        devices=devices,
        outdoor=Series(np.zeros(1) if outdoor is None else outdoor),
        wiring=wiring,
        reactives=table("reactive") if wiring else None,
        limits=_limits(profiles, kind, layout.timeline.step_hours) if "limit" in parts else None,
        comfort=ComfortCurves.of([profile.comfort for profile in profiles], kind),
        action_limit=action_limit,
        priority=each([profile.priority for profile in profiles]),
        mean_need=mean_need,
        peak_need=peak_need,
        peak_production=peak_production,
        scales=scales,
        tables={},
    )


def _action_limits(profiles: Sequence[AgentProfile], kind: Ints, peak: Floats) -> Floats:
    given = np.array([profile.action_limit or 0.0 for profile in profiles])[kind]
    capacity = np.array([profile.battery.capacity for profile in profiles])[kind]
    return read_only(np.where(given > 0, given, usual_action_limit(peak, capacity)))


def _fleets(layout: Layout, names: Sequence[str], site: Surroundings) -> Fleets:
    profiles, timeline = layout.profiles, layout.timeline
    batteries = Batteries.of([p.battery for p in profiles], site.kind, timeline.step_hours)
    lock([batteries.sheets, batteries.store, batteries.rating])
    fleets: Fleets = {"battery": batteries}
    for name in names:
        if name == "car":
            fleets[name] = Cars.of([p.car for p in profiles], site)
        elif name == "heat_pump":
            fleets[name] = HeatPumps.of([p.heat_pump for p in profiles], site)
        elif name == INVERTER:
            inverters = [
                Curtailing(np.asarray(p.production)) if name in p.devices else None
                for p in profiles
            ]
            by_row = Timeline(timeline.step_hours, timeline.rows)  # their series are laid already
            fleets[name] = OwnDevices.of(name, inverters, site._replace(timeline=by_row))
        else:
            own = [p.devices.get(name) for p in profiles]
            fleets[name] = OwnDevices.of(name, own, site)
    return fleets


def _limits(profiles: Sequence[AgentProfile], kind: Ints, hours: float) -> MeterLimits[SeriesTable]:
    def in_kwh(name: str) -> SeriesTable:
        given = [getattr(profile, name) for profile in profiles]
        kwh = [np.full(1, NO_LIMIT) if kw is None else kw * hours for kw in given]
        return SeriesTable.of(kwh, kind)

    return MeterLimits(*map(in_kwh, LIMITS))


def _with_unserved(prices: Prices, layout: Layout, devices: Fleets) -> Prices:
    """With the price of unserved energy. Without one, the step does not work that energy out."""
    tariff, network = layout.contents.tariff, layout.network
    price = unserved_price(
        tariff,
        network_price=network.price if network else 0.0,
        step_hours=layout.timeline.step_hours,
        efficiency=min((p.car.efficiency for p in layout.profiles if p.car), default=1.0),
    )
    if price == 0:
        return prices
    per_kwh = np.array([price])
    is_needed = tariff.unserved_price is not None or _may_leave_short(layout.profiles, devices)
    return prices._replace(unserved=per_kwh if is_needed else None, unserved_if_cut=per_kwh)


def _may_leave_short(profiles: Sequence[AgentProfile], devices: Fleets) -> bool:
    """Whether a device is too weak for its job, or has a limit in its way."""
    if any(isinstance(fleet, Cars | HeatPumps) and fleet.is_too_weak for fleet in devices.values()):
        return True
    for profile in profiles:
        has_duty = profile.car or profile.heat_pump or profile.devices.keys() - {INVERTER}
        if has_duty and (profile.import_limit is not None or profile.device_limit is not None):
            return True
    return False


def _wiring(layout: Layout, devices: Fleets) -> Wiring:
    hours, network = layout.timeline.step_hours, layout.network
    kw = np.sum([fleet.rating for fleet in devices.values()], axis=0) / hours
    if network is None:  # other cases of its suite have one
        stand_in = Wiring.of(Network(), layout.connections, (), kw, hours)
        return stand_in._replace(absent=np.array([True]))
    wiring = Wiring.of(network, layout.connections, layout.contents.background or (), kw, hours)
    voltages, (low, high) = no_load_voltages(wiring), network.band
    outside = voltages[(voltages < low - 1e-9) | (voltages > high + 1e-9)]
    if outside.size:
        raise ValueError(
            f"the network's band of {low:g} to {high:g} excludes {outside[0]:.3f} per unit, which "
            "is an agent's voltage with no load at all. Widen the band, or change slack_voltage "
            "or the taps, as in dataclasses.replace(network, band=(0.9, 1.1))"
        )
    return wiring


def _calendar(layout: Layout) -> Calendar:
    timeline, weeks = layout.timeline, layout.weeks
    hours, length = timeline.step_hours, timeline.rows
    clock = None if timeline.clock is None else Series(timeline.clock)
    week = steps_in(WEEK_HOURS, hours)
    first_row = np.zeros(1, dtype=np.int64)
    is_random = layout.random_start and (clock is not None or length > week)
    if weeks is None and not is_random:
        return Calendar(hours, clock, None, Series(first_row), None if layout.repeat else length)

    every = range(math.ceil(length / week))
    if weeks is not None and (not weeks or weeks[-1] not in every):
        raise ValueError(f"weeks must hold some of the data's weeks, 0 to {every[-1]}, not {weeks}")
    rows = rows_of_weeks(length, hours, weeks or every)
    starts = daily_starts(rows, min(length, week), hours) if is_random else first_row
    if not len(starts):
        raise ValueError(f"weeks must hold a whole week of data, and {weeks} has none")
    positions = None if layout.repeat else len(rows)
    return Calendar(hours, clock, Series(rows), Series(starts), positions)
