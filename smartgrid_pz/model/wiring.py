"""Agents on a network: the overload that their net loads cause, and who pays for it.

Arrays are over B worlds, N agents, and the network's L loads and Z zones. A *load* is one phase of
one node, at which any number of agents and other homes may draw.
"""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from smartgrid_pz.core.arrays import (
    Bools,
    Floats,
    Ints,
    divide,
    namespace,
    positive,
    surely_all,
    zeros_like,
)
from smartgrid_pz.core.series import SeriesTable
from smartgrid_pz.core.stacking import Shared, record, stack
from smartgrid_pz.model.bill import by_direction
from smartgrid_pz.model.records import Inputs
from smartgrid_pz.network.branches import Branches
from smartgrid_pz.network.circuit import Circuit
from smartgrid_pz.network.elements import Connection
from smartgrid_pz.network.flow import (
    PowerFlow,
    Readout,
    Solved,
    losses_of,
    magnitude,
    scaled_up,
    solve_in_step,
    worst_phase,
)
from smartgrid_pz.network.gauges import FAR_BELOW, Gauges, Measured
from smartgrid_pz.network.load import Load
from smartgrid_pz.network.network import Network
from smartgrid_pz.network.norton import Norton
from smartgrid_pz.network.scatter import Complexes
from smartgrid_pz.network.taps import Membership, Taps, connect
from smartgrid_pz.network.tree import Point

# On `feeder`, 6 reach 2e-8 per unit. On `streets`, 3 give a week's cost to a cent.
_ROUNDS = {"feeders": 6, "phases": 3}
MOST_VALUES = 20_000_000  # in an array over worlds and gauges


class NetworkState(NamedTuple):
    """What a step did to the network. Where it has not `converged`, all is an extrapolation."""

    current: Complexes  # (B, L) that the loads over `scale` draw
    scale: Floats  # (B, 1)
    voltage: Floats  # at each of the gauges
    loading: Floats
    drawn: Floats  # (B,) the kW of all loads
    converged: Bools
    margin: Floats  # (B, Z) the kW by which each is past its limit; negative within it
    inward: Bools  # (B, Z) whether it draws more than it feeds in
    imports: Bools  # (B, Z) whether drawing more makes its margin worse
    overload: Floats  # (B, N) each agent's part of the excess, in kWh

    @property
    def excess(self) -> Floats:
        return positive(self.margin)


class Trial(NamedTuple):
    """The power flow under some net loads, before anyone is charged for it."""

    power: Complexes  # (B, L) kVA
    solved: Solved
    measured: Measured


class Background(NamedTuple):
    """The homes that belong to no agent, in kWh and kvarh per step."""

    taps: Taps
    active: SeriesTable
    reactive: SeriesTable

    @classmethod
    def of(cls, taps: Taps, loads: Sequence[Load]) -> "Background":
        each = np.arange(len(loads))
        active = SeriesTable.of([np.asarray(load.series) for load in loads], each)
        reactive = SeriesTable.of([np.asarray(load.reactive) for load in loads], each)
        return cls(taps, active, reactive)

    def stacked(self, cases: Sequence["Background | None"]) -> "Background":
        """A case without any gets this one's, connected to nothing."""
        nothing = self._replace(taps=self.taps._replace(shares=np.zeros_like(self.taps.shares)))
        each = [nothing if case is None else case for case in cases]
        return Background(
            taps=stack([case.taps for case in each]),
            active=stack([case.active for case in each]),
            reactive=stack([case.reactive for case in each]),
        )


@record(static="step_hours rounds", zero_padded="phased absent")
class Wiring(NamedTuple):
    """A network with the agents, the plant and other homes connected to it."""

    step_hours: float
    rounds: int  # of the power flow
    price: Floats  # per kWh of excess
    phased: Bools | None  # (1,) True where phases differ, and otherwise None
    shared_gauges: Shared[Gauges]
    readout: Shared[Readout]
    agents: Taps
    background: Background | None
    membership: Membership
    size: Floats  # (Z,) its rating in kVA, or without one the kW of its agents' devices
    absent: Bools | None = None  # (1,) True where it stands in for a case without a network

    @classmethod
    def of(
        cls,
        network: Network,
        agents: Sequence[Connection],
        background: Sequence[Load],
        kw: Floats,
        step_hours: float,
    ) -> "Wiring":
        """From each agent's connection, and the power of its devices."""
        places = [*agents, *((load.bus, load.phase) for load in background)]
        phased = not network.tree.is_balanced or any(phase for _, phase in places)
        width = 3 if phased else 1
        taps, points = connect(network.tree, places, width)
        homes = taps.gathered(np.ones((1, len(places))), len(points))[0]
        gauges, readout = _matrices(network, points, homes, width)

        own = taps.part(slice(len(agents)))
        others = taps.part(slice(len(agents), None))
        membership = Membership.of(own, gauges)
        device_kw = membership.by_zone(kw[None])[0].clip(1)
        return cls(
            step_hours=step_hours,
            rounds=_ROUNDS[network.zones],
            price=np.array(network.price),
            phased=np.array([True]) if phased else None,
            shared_gauges=Shared(gauges),
            readout=Shared(readout),
            agents=own,
            background=Background.of(others, background) if background else None,
            membership=membership,
            size=np.where(np.isfinite(gauges.capacity), gauges.capacity, device_kw),
        )

    @property
    def gauges(self) -> Gauges:
        return self.shared_gauges.records

    # The step

    def carry(self, inputs: Inputs, net: Floats) -> NetworkState:
        """Carry one step's (B, N) net loads in kWh, and charge the agents for any overload."""
        trial = self.trial(self.fixed_power(inputs), net)
        current, _, scale, _ = trial.solved
        margin, by_imports = self.gauges.zone_margins(trial.measured)
        inward = self._inward(trial)
        imports = self._imports(by_imports, inward)
        return NetworkState(
            current=current,
            scale=np.ones((len(net), 1)) if scale is None else scale,
            voltage=trial.measured.voltage,
            loading=trial.measured.loading,
            drawn=trial.power.real.sum(axis=1),
            converged=trial.solved.converged,
            margin=margin,
            inward=inward,
            imports=imports,
            overload=self._split(margin, net, imports),
        )

    def margins(
        self, inputs: Inputs, net: Floats, fixed: Complexes | None = None
    ) -> tuple[Floats, Bools]:
        """Only the `margin` and `imports` of a `NetworkState`, as for trial loads.

        Several trials of one step are quicker with its `fixed_power`.
        """
        trial = self.trial(self.fixed_power(inputs) if fixed is None else fixed, net)
        margin, by_imports = self.gauges.zone_margins(trial.measured)
        if self.phased is not None and surely_all(self.phased):
            return margin, by_imports
        return margin, self._imports(by_imports, self._inward(trial))

    def fixed_power(self, inputs: Inputs) -> Complexes:
        """The (B, L) kVA that no action changes. Devices run at unity power factor."""
        loads = self.gauges.load_count
        assert inputs.reactive is not None  # a scenario with a network has it
        kvarh = self.agents.gathered(inputs.reactive, loads)
        if self.background is not None:
            of_others = self.background.reactive.at(_background_row(inputs))
            kvarh += self.background.taps.gathered(of_others, loads)
        per_hour = 1 / self.step_hours
        return kvarh * (1j * per_hour) + self._beside_agents(inputs) * per_hour

    def trial(self, fixed: Complexes, net: Floats) -> Trial:
        """Solve the flow under the `fixed_power` and (B, N) net loads, and read the gauges."""
        gauges = self.gauges
        power = fixed + self.agents.gathered(net * (1 / self.step_hours), gauges.load_count)
        solved = solve_in_step(gauges.voltages, power, self.rounds)
        loadings = gauges.loadings(solved.current)
        loading = magnitude(loadings)
        measured = Measured(
            voltage=scaled_up(solved.voltage, gauges.voltages.unloaded, solved.scale),
            loading=loading if solved.scale is None else loading * solved.scale,
            is_inward=loadings.real >= 0,
        )
        return Trial(power, solved, measured)

    def at_rest(self, zero: Floats) -> NetworkState:
        """With no load at all, for (B, N) zeros."""
        xp, gauges, worlds = namespace(zero), self.gauges, len(zero)
        column = zero[:, :1]
        by_zone = (worlds, gauges.zone_count)
        return NetworkState(
            current=xp.zeros((worlds, gauges.load_count), dtype=complex),
            scale=column + 1,
            voltage=column + abs(gauges.voltages.unloaded),
            loading=column + abs(gauges.loadings.unloaded),
            drawn=zero[:, 0] + gauges.at_slack.unloaded[..., 0].real,  # so that nothing is lost
            converged=xp.ones(worlds, dtype=bool),
            margin=xp.full(by_zone, FAR_BELOW, dtype=zero.dtype),
            inward=xp.ones(by_zone, dtype=bool),
            imports=xp.ones(by_zone, dtype=bool),
            overload=zero,
        )

    def _beside_agents(self, inputs: Inputs) -> Floats:
        """The (B, L) kWh of the other homes, less the plant's."""
        kwh = -inputs.pool[:, None] * self.gauges.at_busbar
        if self.background is None:
            return kwh
        others = self.background.active.at(_background_row(inputs))
        return kwh + self.background.taps.gathered(others, self.gauges.load_count)

    def _inward(self, trial: Trial) -> Bools:
        return self.gauges.by_zone(trial.power.real.copy()) >= 0

    def _imports(self, by_gauges: Bools, inward: Bools) -> Bools:
        """Where phases differ, the others may raise a voltage against its own zone's flow."""
        if self.phased is None:
            return inward
        imports: Bools = namespace(inward).where(self.phased, by_gauges, inward)
        return imports

    def _split(self, margin: Floats, net: Floats, imports: Bools) -> Floats:
        """Each zone's excess falls on the agents behind it, by their net loads in the direction
        of its trouble. Where none flows that way, as when the plant is the cause, all share."""
        if surely_all(margin <= 0):
            return zeros_like(net)
        xp, excess = namespace(net), positive(margin) * self.step_hours
        drawn, fed = by_direction(net, xp)
        causing = xp.where(imports, self.by_zone(drawn), self.by_zone(fed))
        per_kwh = divide(excess, causing)
        alike = xp.where(causing > 0, 0.0, excess) / self.agents_behind
        for_drawing = drawn * self.over_zones(per_kwh * imports)
        for_feeding = fed * self.over_zones(per_kwh * ~imports)
        overload: Floats = for_drawing + for_feeding + self.over_zones(alike)
        return overload

    # Between agents and zones

    @property
    def agents_behind(self) -> Floats:
        """(Z,): an agent on three phases counts a third on each."""
        return self.membership.agents

    @property
    def capacity(self) -> Floats:
        """(Z,) the rating of each zone's transformer or first line, in kVA; may be infinite."""
        return self.gauges.capacity

    def by_zone(self, values: Floats) -> Floats:
        """(B, N) values, summed over each zone's agents."""
        return self.membership.by_zone(values)

    def over_zones(self, by_zone: Floats) -> Floats:
        """(B, Z) values, summed over the zones that each agent lies behind, by its share there."""
        return self.membership.over_zones(by_zone)

    def of_supply(self, by_zone: Floats) -> Floats:
        """Of (B, Z) values, that of the transformer on each agent's phase."""
        return self.membership.of_supply(by_zone)

    def of_own_zone(self, by_zone: Floats) -> Floats:
        """Of (B, Z) values, that of each agent's feeder; at the busbar, the transformer's."""
        return self.agents.mean(by_zone, self.membership.own_zone)

    def highest_of_zones(self, by_zone: Floats) -> Floats:
        """Of (B, Z) values, the highest among the zones that each agent lies behind."""
        return self.membership.highest(by_zone)

    def others_by_zone(self, inputs: Inputs) -> Floats:
        """The (B, Z) kWh of the homes that belong to no agent, less the plant's."""
        return self.gauges.by_zone(self._beside_agents(inputs))

    # What a step's state says

    @property
    def band(self) -> tuple[Floats, Floats]:
        """The lowest and the highest voltage that cost nothing, each with a last axis of 1."""
        return self.gauges.band[..., :1], self.gauges.band[..., 1:]

    def losses(self, state: NetworkState) -> Floats:
        """The (B,) kW that the slack supplies beyond the loads."""
        scale = state.scale[:, 0]
        scaled_down = losses_of(self.gauges.at_slack, state.drawn / scale, state.current)
        losses: Floats = scaled_down * scale**2
        return losses

    def own_voltage(self, state: NetworkState) -> Floats:
        """(B, N); for an agent on three phases, their mean."""
        return self.agents.of_loads(state.voltage)

    def transformer_loading(self, state: NetworkState) -> Floats:
        """On each zone's phase, (B, Z)."""
        return self.gauges.transformer_loading(state.loading)

    def zone_loading(self, state: NetworkState) -> Floats:
        """The highest in each zone, (B, Z)."""
        return self.gauges.zone_loading(state.loading)

    def path_loading(self, state: NetworkState) -> Floats:
        """The highest among the lines that carry each agent's current, (B, N)."""
        return self.gauges.path_loading(state.loading, self.membership.paths)

    def highest_line_loading(self, state: NetworkState) -> Floats:
        """(B,)"""
        highest: Floats = (state.loading * self.gauges.is_line).max(axis=1)
        return highest

    def power_flow(self, state: NetworkState) -> PowerFlow:
        """Of every bus, the phase furthest from the band's middle; of a line, the most loaded."""
        xp, readout = namespace(state.scale), self.readout.records
        voltage = worst_phase(readout.voltage(state.current, state.scale), self.gauges.band)
        loading = readout.loading(state.current).max(axis=2)
        is_true = state.converged[:, None]
        voltage = xp.where(is_true & readout.supplied.any(axis=-1), voltage, np.nan)
        loading = xp.where(is_true, loading, np.nan)
        losses = xp.where(state.converged, self.losses(state), np.nan)
        return PowerFlow(voltage, loading[:, 1:], loading[:, 0], losses, state.converged)

    @property
    def gauge_count(self) -> int:
        return int(self.gauges.voltages.unloaded.shape[-1] + self.gauges.is_line.shape[-1])


def _background_row(inputs: Inputs) -> Ints:
    return inputs.row if inputs.background_row is None else inputs.background_row


class _Matrices(NamedTuple):
    made_for: object
    gauges: Gauges
    readout: Readout


_LATEST: WeakKeyDictionary[Network, _Matrices] = WeakKeyDictionary()


def _matrices(
    network: Network, points: list[Point], homes: Floats, width: int
) -> tuple[Gauges, Readout]:
    """Cases on one network get the same objects, which a stack of them then holds once."""
    by_feeder = network.zones == "feeders"
    key = points, width, (homes > 0 if by_feeder else homes).tolist()
    known = _LATEST.get(network)
    if known is None or known.made_for != key:
        branches = Branches.of(network.tree, network.supply, width)
        circuit = Circuit(Norton.of(branches), points)
        gauges = Gauges.of(circuit, homes, network.band, by_feeder)
        known = _LATEST[network] = _Matrices(key, gauges, Readout.of(circuit))
    return known.gauges, known.readout
