"""The AC power flow: the voltages at which loads of constant power and the network agree.

A load of power S draws the current `I = conj(S / V)`, and those currents set the voltages V.
Repeating the two steps converges while the network can carry the load. This is the Z-bus method
(Bazrafshan and Gatsis, arXiv:1605.08511). S is in kVA, V in per unit, and I is the kVA that it
carries at 1 per unit.
"""

from typing import NamedTuple

import numpy as np

from smartgrid_pz.core.arrays import Bools, Floats, Ints, namespace, pick, positive, surely_all
from smartgrid_pz.core.stacking import record
from smartgrid_pz.core.storable import storable
from smartgrid_pz.network.circuit import Circuit
from smartgrid_pz.network.linear import Linear
from smartgrid_pz.network.scatter import Complexes

_MOST_ROUNDS = 500
_TOLERANCE = 1e-8  # per unit, of the exact flow's last round
_STEP_TOLERANCE = 5e-3  # of a step's last round, which leaves an error of about a tenth of it
_MOST_STRESS = 0.4  # one load on one line has no solution past 0.5
# The exact flow solves some cases at a time, whose arrays then stay in the cache.
_CHUNK_VALUES, _FEWEST_CASES, _MOST_CASES = 2**15, 8, 128


@storable
class PowerFlow(NamedTuple):
    """The state of a network. Each field has the leading axes of the loads.

    From `phase_flow`, the voltages and the loadings have a last axis over the three phases.

    Attributes:
        voltage: At each bus, in per unit of the nominal voltage; NaN where it is not supplied.
        line_loading: Each line's current as a share of its rating; 0 without one.
        transformer_loading: Likewise.
        losses: kW.
        converged: False for an env's step whose load was too much. The rest is then NaN.
    """

    voltage: Floats
    line_loading: Floats
    transformer_loading: Floats
    losses: Floats
    converged: Bools


@record(zero_padded="supplied per_rating")
class Readout(NamedTuple):
    """From the currents of some loads to the state of every bus and line."""

    voltages: Linear
    voltage_at: Ints  # (buses, width); a phase that does not reach a bus repeats one that does
    supplied: Bools  # (buses, width)
    currents: Linear
    current_at: Ints  # (2, elements, width) at the near and at the far ends
    per_rating: Floats  # (2, elements, 1)

    @classmethod
    def of(cls, circuit: Circuit) -> "Readout":
        tree, width = circuit.tree, circuit.width
        nodes = np.array([tree.node_of.get(bus, 0) for bus in tree.layout.buses])
        in_service = np.array([bus in tree.node_of for bus in tree.layout.buses])
        has_phase = tree.has_phase[nodes, :width]
        phases = np.where(has_phase, np.arange(width), has_phase.argmax(axis=1)[:, None])
        points, voltage_at = np.unique(nodes[:, None] * width + phases, return_inverse=True)
        return cls(
            voltages=circuit.voltages(points // width, points % width),
            voltage_at=voltage_at.reshape(-1, width),
            supplied=has_phase & in_service[:, None],
            currents=circuit.currents(circuit.distinct_ends),
            current_at=circuit.current_at.swapaxes(0, 1).copy(),
            per_rating=1 / circuit.branches.rating.T[..., None],
        )

    def voltage(self, current: Complexes, scale: Floats | None = None) -> Floats:
        """(B, buses, width), which has a figure even where a bus is not `supplied`."""
        sizes = scaled_up(self.voltages(current), self.voltages.unloaded, scale)
        by_bus: Floats = pick(sizes, self.voltage_at, 2)
        return by_bus

    def loading(self, current: Complexes) -> Floats:
        """(B, elements, width): of the transformer and each line, that of the more loaded end."""
        sizes = abs(self.currents(current))
        near = pick(sizes, self.current_at[..., 0, :, :], 2) * self.per_rating[..., 0, :, :]
        far = pick(sizes, self.current_at[..., 1, :, :], 2) * self.per_rating[..., 1, :, :]
        higher: Floats = namespace(current).maximum(near, far)
        return higher


def worst_phase(voltage: Floats, band: Floats) -> Floats:
    """Of (..., buses, phases) voltages, each bus's that is furthest from the band's middle."""
    low, high = voltage.min(axis=-1), voltage.max(axis=-1)
    is_low = low + high < band.sum(axis=-1, keepdims=True)
    worst: Floats = namespace(voltage).where(is_low, low, high)
    return worst


class Solver:
    """The exact power flow for loads at a circuit's points. It needs NumPy."""

    def __init__(self, circuit: Circuit) -> None:
        self._tree, self._nodes = circuit.tree, circuit.nodes
        self._at_loads = circuit.voltages(circuit.nodes, circuit.phases)
        self._at_slack = circuit.supplied()
        self.readout = Readout.of(circuit)

    def __call__(self, power: Complexes) -> tuple[Floats, Floats, Floats]:
        """For (B, loads) powers in kVA: the readout's voltages and loadings, and the losses."""
        cases, loads = power.shape
        voltage = np.empty((cases, *self.readout.voltage_at.shape))
        loading = np.empty((cases, *self.readout.current_at.shape[1:]))
        losses = np.empty(cases)
        size = min(max(_CHUNK_VALUES // max(loads, 1), _FEWEST_CASES), _MOST_CASES)
        for first in range(0, cases, size):
            chunk = slice(first, first + size)
            part = power[chunk]
            if not self._at_loads.is_dense:  # sparse products want the cases innermost
                part = np.asfortranarray(part)
            current, converged = self._currents(part)
            if not converged.all():
                raise ValueError(self._failure(power, first + int(converged.argmin())))
            voltage[chunk] = self.readout.voltage(current)
            loading[chunk] = self.readout.loading(current)
            losses[chunk] = losses_of(self._at_slack, part.real.sum(axis=1), current)
        return voltage, loading, losses

    def _currents(self, power: Complexes) -> tuple[Complexes, Bools]:
        """The loads' currents, and whether each case has converged."""
        voltage = self._at_loads.unloaded
        with np.errstate(all="ignore"):  # a case that diverges may overflow
            for _ in range(_MOST_ROUNDS):
                earlier = voltage
                current = _conjugate_over(power, voltage)
                voltage = self._at_loads(current)
                change = voltage - earlier
                if abs(change.ravel("K").view(np.float64)).max(initial=0) < _TOLERANCE:
                    return current, np.ones(len(power), dtype=np.bool_)
            return current, abs(change).max(axis=1) < _TOLERANCE

    def _failure(self, power: Complexes, case: int) -> str:
        drop = self._at_loads.change(_conjugate_over(power[[case]], self._at_loads.unloaded))
        bus = self._tree.bus(self._nodes[abs(drop).argmax()])
        where = f" in case {case}" if len(power) > 1 else ""
        return (
            f"the power flow does not converge{where}: the load is more than the network can "
            f"carry, and its voltage is worst at bus {bus!r}"
        )


class Solved(NamedTuple):
    """The power flow of B worlds, for their loads over `scale`."""

    current: Complexes  # (B, loads)
    voltage: Complexes  # (B, watched)
    scale: Floats | None  # (B, 1); above 1 close to the collapse. None if that is so in no world.
    last_change: Complexes  # (B, loads) of the voltages, in the last round

    @property
    def converged(self) -> Bools:
        has_settled: Bools = abs(self.last_change).max(axis=1) < _STEP_TOLERANCE
        return has_settled if self.scale is None else has_settled & (self.scale[:, 0] == 1)


def solve_in_step(watched: Linear, power: Complexes, rounds: int) -> Solved:
    """For (B, loads) powers in kVA, in a fixed number of rounds, as JAX needs.

    A step must not fail, and more load must not cost less. So a load that comes close to the
    collapse of the voltage is scaled down and solved, and its effects are scaled up again.

    Args:
        watched: Some voltages, which begin with those of the loads.
        power: What the loads draw.
        rounds: At least 2. Each cuts the error by about the share by which the voltage drops.
    """
    xp, loads = namespace(power), power.shape[1]
    at_loads = watched.first(loads)
    unloaded = at_loads.unloaded
    change = at_loads.change(_conjugate_over(power, unloaded))

    # The first round's drop, as a share of the voltage at no load, tells how near the collapse is.
    relative = change * (1 / unloaded)
    stress = magnitude(relative) + positive(-relative.real)
    scale = None
    if not surely_all(stress <= _MOST_STRESS):
        # The gradient of `max` is NaN where JAX works its argument out twice, with other rounding.
        highest = pick(stress, stress.argmax(axis=1, keepdims=True))
        scale = xp.maximum(highest / _MOST_STRESS, 1.0)
        power, change = power * (1 / scale), change * (1 / scale)

    voltage = _looking_ahead(unloaded, unloaded, change)
    for _ in range(rounds - 1):
        earlier = voltage
        change = at_loads.change(_conjugate_over(power, earlier))
        voltage = _looking_ahead(unloaded, earlier, change)

    current, last_change = _conjugate_over(power, voltage), voltage - earlier
    if watched.unloaded.shape[-1] > loads:
        voltage = watched(current)
    return Solved(current, voltage, scale, last_change)


def _looking_ahead(unloaded: Complexes, earlier: Complexes, change: Complexes) -> Complexes:
    """The next voltages, from the `change` that the currents at the `earlier` ones bring.

    At `unloaded + change`, each load's current will be greater by a known factor. Its neighbours'
    will be about as much, and so will its drop. Counting that now halves the rounds.
    """
    voltage = _conjugate_over(earlier, unloaded + change)
    voltage *= change
    voltage += unloaded
    return voltage


def _conjugate_over(numerator: Complexes, denominator: Complexes) -> Complexes:
    """`conj(numerator / denominator)`"""
    if namespace(denominator) is np and namespace(numerator) is np:
        quotient = numerator / denominator
        return np.conjugate(quotient, out=quotient)
    # JAX divides complex numbers five times as slowly as it does this.
    return numerator.conj() * denominator * (1 / (denominator.real**2 + denominator.imag**2))


def magnitude(values: Complexes) -> Floats:
    """`abs(values)`, which JAX works out one value at a time."""
    xp = namespace(values)
    if xp is np:
        return np.abs(values)
    sizes: Floats = xp.sqrt(values.real**2 + values.imag**2 + 1e-30)  # with a finite gradient at 0
    return sizes


def scaled_up(voltage: Complexes, unloaded: Complexes, scale: Floats | None) -> Floats:
    """The magnitudes, had the drop from no load been this many times as large."""
    size = magnitude(voltage)
    return size if scale is None else size + (scale - 1) * (size - magnitude(unloaded))


def losses_of(at_slack: Linear, drawn: Floats, current: Complexes) -> Floats:
    """The kW that the slack supplies beyond the (B,) kW that are drawn."""
    return positive(at_slack(current)[:, 0].real - drawn)
