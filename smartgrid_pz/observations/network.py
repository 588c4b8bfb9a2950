"""The wires: their state in the last step, the load that is coming, and where each home lies.

Most of these are shifted to lie around 0 on a usual street. Without a network they all are 0.
An agent's *supply* is the transformer, or on unequal phases its own phase of it.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from smartgrid_pz.core.arrays import Floats, namespace, zeros_like
from smartgrid_pz.model.params import Params
from smartgrid_pz.model.siting import Siting
from smartgrid_pz.model.wiring import NetworkState, Wiring
from smartgrid_pz.observations import home
from smartgrid_pz.observations.quantity import Outlook, Quantity, Scene, of_step

PLACE = (
    "own_drop",
    "drop_under_all",
    "worst_drop",
    "rating_per_agent",
    "street_homes",
    "street_batteries",
    "street_heating",
    "street_neighbours",
)
_OTHER_HOMES_RATING = 8.0  # kW each: a household, and mostly a wallbox
_OnWires = Callable[[Scene, Wiring, NetworkState], Floats]


def _on_wires(measure: _OnWires) -> Quantity[Floats]:
    """A (B, N) quantity that needs a network."""

    def or_zero(now: Scene) -> Floats:
        wiring, state = now.params.wiring, now.t.network_state
        if wiring is None or state is None:
            return zeros_like(now.t.cost)
        values = measure(now, wiring, state)
        if wiring.absent is not None:  # a suite gives a stand-in to its cases without a network
            values = namespace(values).where(wiring.absent, 0.0, values)
        return values

    return of_step(or_zero)


# In the last step.


@_on_wires
def voltage(now: Scene, wiring: Wiring, state: NetworkState) -> Floats:
    """At the agent's own bus, in per unit above the nominal voltage."""
    return wiring.own_voltage(state) - 1


@_on_wires
def voltage_in_band(now: Scene, wiring: Wiring, state: NetworkState) -> Floats:
    """The same, from -2 at the band's lower end to 2 at its upper."""
    low, high = wiring.band
    middle = (low + high) / 2 - 1
    return (voltage(now) - middle) * (4 / (high - low + 1e-9))


@_on_wires
def supply_loading(now: Scene, wiring: Wiring, state: NetworkState) -> Floats:
    """-1 without load, and 2 at the rating. Feeding in counts as a negative loading."""
    loading = wiring.transformer_loading(state)
    signed = namespace(loading).where(state.inward, loading, -loading)
    return 3 * wiring.of_supply(signed) - 1


@_on_wires
def line_loading(now: Scene, wiring: Wiring, state: NetworkState) -> Floats:
    """The highest among the lines that carry the agent's current, on that scale."""
    return 3 * wiring.path_loading(state) - 1


MOST_LOADING = 4.0  # higher ones read as this


@_on_wires
def feeder_loading(now: Scene, wiring: Wiring, state: NetworkState) -> Floats:
    """The highest in the agent's own feeder, as a share of the rating."""
    # An agent on three phases reads their mean, so each is capped before that is taken.
    return wiring.of_own_zone(wiring.zone_loading(state).clip(max=MOST_LOADING))


@of_step
def transformer_loading(now: Scene) -> Floats:
    """On its most loaded phase, as a share of the rating; (B,). A stand-in has no rating."""
    wiring, state = now.params.wiring, now.t.network_state
    if wiring is None or state is None:
        return zeros_like(now.t.pool)
    highest: Floats = wiring.transformer_loading(state).max(axis=1)
    return highest


# As the coming step begins, summed over all that share the agent's supply.


@of_step
def _must_run_by_zone(now: Scene) -> Floats:
    """In kW, with the loads that belong to no agent."""
    wiring = now.params.wiring
    assert wiring is not None
    kwh = wiring.by_zone(home.must_run(now)) + wiring.others_by_zone(now.inputs)
    return kwh / now.params.step_hours


@_on_wires
def street_must_run(now: Scene, wiring: Wiring, state: NetworkState) -> Floats:
    """-1 without load, and 2 at the rating."""
    return wiring.of_supply(3 * _must_run_by_zone(now) / wiring.size - 1)


@_on_wires
def headroom(now: Scene, wiring: Wiring, state: NetworkState) -> Floats:
    """The kW that this leaves to each agent, squashed: -2 for none, and 0 for 2.4 kW."""
    spare = (wiring.size - _must_run_by_zone(now)) / wiring.agents_behind
    return wiring.of_supply(3 * namespace(spare).tanh(spare / 3) - 2)


def _summed(own: Quantity[Floats], now: Scene, wiring: Wiring, state: NetworkState) -> Floats:
    """The sum of all agents' own kWh: -1 for none, and 1 at the rating."""
    share = wiring.by_zone(own(now)) / (wiring.size * now.params.step_hours)
    return wiring.of_supply(2 * share - 1)


street_cars = _on_wires(partial(_summed, home.car_flexible))
street_room = _on_wires(partial(_summed, home.battery_room))
street_ready = _on_wires(partial(_summed, home.battery_ready))


# What stays the same throughout a case.


def facts_of_place(params: Params) -> Floats:
    """A row for each name in `PLACE`, with a value for each agent; for B cases, B such tables."""
    wiring, shape = params.wiring, (*params.capacity.shape[:-1], len(PLACE), len(params.names))
    if wiring is None or wiring.absent is not None:
        return np.zeros(shape)

    def share_of_rating(device: str) -> Floats:
        kw = home.rating_of(params, device) / params.step_hours
        share: Floats = wiring.by_zone(np.atleast_2d(kw)) / wiring.size
        return share

    siting = Siting.of(wiring, worlds=len(np.atleast_2d(params.capacity)))
    agents, percent = np.atleast_2d(wiring.agents_behind), 100
    by_zone = {
        "worst_drop": percent * siting.worst_drop / 2 - 1,
        "rating_per_agent": wiring.size / agents / 2 - 2,
        "street_homes": (agents + siting.other_homes) / 10 - 2,
        "street_batteries": 2 * share_of_rating("battery") - 1,
        "street_heating": 2 * share_of_rating("heat_pump") - 1,
        "street_neighbours": _OTHER_HOMES_RATING * siting.other_homes / wiring.size - 1,
    }
    facts = {name: wiring.of_supply(values) for name, values in by_zone.items()}
    facts["own_drop"] = 2 * percent * siting.own_drop - 1
    facts["drop_under_all"] = percent * siting.drop_under_all / 2 - 1
    return np.stack([facts[name] for name in PLACE], axis=1).reshape(shape)


def _place(now: Outlook) -> list[Floats]:
    facts = now.params.tables["place"]
    return [home.in_every_world(now, facts[..., part, :]) for part in range(len(PLACE))]


place = Quantity(_place, is_exogenous=True, tables={"place": facts_of_place})
