"""Where the agents lie on a network: the facts of a `Wiring` that no step changes."""

from typing import NamedTuple

import numpy as np

from smartgrid_pz.core.arrays import Floats
from smartgrid_pz.model.wiring import Wiring
from smartgrid_pz.network.flow import magnitude
from smartgrid_pz.network.gauges import drops_at_no_load
from smartgrid_pz.network.scatter import highest_at


class Siting(NamedTuple):
    """Where the agents of B worlds lie. A drop is per unit of voltage, at no load."""

    own_drop: Floats  # (B, N) of an agent's voltage, when it draws one kW
    drop_under_all: Floats  # (B, N) when every agent draws one kW
    worst_drop: Floats  # (B, Z) the largest of those behind a zone, other homes included
    other_homes: Floats  # (B, Z) how many homes behind it belong to no agent

    @classmethod
    def of(cls, wiring: Wiring, worlds: int) -> "Siting":
        gauges, agents, loads = wiring.gauges, wiring.agents, wiring.gauges.load_count
        one_kw_each = agents.gathered(np.ones((worlds, agents.loads.shape[-2])), loads)
        drops = drops_at_no_load(gauges.voltages.first(loads), one_kw_each)
        behind = (drops[..., None] * gauges.is_behind).reshape(worlds, -1)
        zones = gauges.zones_of.reshape(*gauges.zones_of.shape[:-2], -1)
        others = np.zeros((worlds, loads))
        if wiring.background is not None:
            taps = wiring.background.taps
            others = taps.gathered(np.ones((worlds, taps.loads.shape[-2])), loads)
        return cls(
            own_drop=agents.of_loads(np.broadcast_to(gauges.own_drop, (worlds, loads))),
            drop_under_all=agents.of_loads(drops),
            worst_drop=highest_at(behind, zones, gauges.zone_count, 0.0),
            other_homes=gauges.by_zone(others),
        )


def voltage_coupling(wiring: Wiring, one_each: Floats) -> Floats:
    """Of one world: the per unit by which agent j's kW lowers agent i's voltage, at [i, j].

    It is the derivative at no load. `one_each` is the (N, N) identity.
    """
    loads = wiring.gauges.load_count
    voltages = wiring.gauges.voltages.first(loads)
    unloaded = voltages.unloaded
    current = (wiring.agents.gathered(one_each, loads) / unloaded).conj()
    change = voltages.change(current)
    change_in_size = (change * unloaded.conj()).real / abs(unloaded)
    return -wiring.agents.of_loads(change_in_size).T


def no_load_voltages(wiring: Wiring) -> Floats:
    """Of one scenario: those on the agents' phases, in per unit and in one row."""
    return magnitude(wiring.gauges.voltages.unloaded[wiring.agents.loads.ravel()])


def others_mean(wiring: Wiring) -> Floats:
    """Of one scenario: the (Z,) mean kWh per step of the homes that belong to no agent."""
    gauges, background = wiring.gauges, wiring.background
    if background is None:
        return np.zeros(gauges.zone_count)
    means = background.active.summed_up(np.mean)
    by_zone: Floats = gauges.by_zone(background.taps.gathered(means[None], gauges.load_count))[0]
    return by_zone
