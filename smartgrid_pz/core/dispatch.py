"""The cheapest way to run N batteries behind one meter, solved exactly by HiGHS.

Per step and battery the program has a charge, a discharge and the stored energy; per step, an
import and an export. It is linear while `0 <= sell <= buy`. In other steps a linear program
would cheat, by importing and exporting at once or by burning energy in a battery that charges
and discharges at once, so those steps get binary variables.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, Ints, positive, ratio
from smartgrid_pz.core.battery import Bank

MAX_BATTERY_STEPS = 2_000_000
_SOLVER_OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "time_limit": 600.0,
    "mip_rel_gap": 1e-9,
    # The relaxation is tight, so heuristics and restarts take longer than the search they save.
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_detect_symmetry": False,
    "mip_allow_restart": False,
}


class Plan(NamedTuple):
    """The least possible cost, and the actions that replay to it."""

    cost: float
    actions: Floats


def dispatch(
    bank: Bank[Floats], charge: Floats, net: Floats, buy: Floats, sell: Floats, wear: float = 0.0
) -> Plan:
    """The optimal plan, with (T, N) actions as shares of full power.

    Args:
        bank: N batteries.
        charge: What each holds at the start, (N,) kWh.
        net: Need less production less the plant's output, (T,) kWh.
        buy: The price of imports, (T,).
        sell: The price of exports, (T,).
        wear: Money per kWh discharged.
    """
    actions = np.zeros((len(net), len(charge)))
    usable = np.flatnonzero((bank.capacity > 0) & (bank.full_flow > 0))
    bank, charge = Bank(*(field[usable] for field in bank)), charge[usable]

    # Batteries that differ only in size act as one, unless it pays to burn energy between them.
    group = np.arange(len(usable))
    if len(usable) > 1 and min(buy.min(), sell.min()) >= 0:
        traits = [bank.full_flow / bank.capacity, charge / bank.capacity]
        rounded = np.stack([*traits, bank.efficiency, bank.retention], axis=1).round(10)
        group = np.unique(rounded, axis=0, return_inverse=True)[1].ravel()
    first = np.unique(group, return_index=True)[1]
    capacity, limit, start = (
        np.bincount(group, x).astype(np.float64) for x in (bank.capacity, bank.full_flow, charge)
    )
    checks.size("steps x distinct batteries", len(net) * len(first), MAX_BATTERY_STEPS)

    joined = Bank(capacity, limit, limit, bank.efficiency[first], bank.retention[first])
    cost, flows = _solve(joined, start, net, buy, sell, wear)
    actions[:, usable] = ratio(flows, limit).clip(-1, 1)[:, group]
    return Plan(cost, actions)


def _solve(
    bank: Bank[Floats], start: Floats, net: Floats, buy: Floats, sell: Floats, wear: float
) -> tuple[float, Floats]:
    """The least cost, and the (T, N) flows at the terminals that reach it."""
    capacity, limit, _, efficiency, retention = bank
    shape = len(net), len(start)
    most_bought, most_sold = positive(net + limit.sum()), positive(limit.sum() - net)

    program = _Program()
    charge = program.variables(np.broadcast_to(limit, shape))
    discharge = program.variables(np.broadcast_to(limit, shape), cost=wear)
    stored = program.variables(np.broadcast_to(capacity, shape))
    bought = program.variables(most_bought, cost=buy)
    sold = program.variables(most_sold, cost=-sell)

    opening = np.zeros(shape)
    opening[0] = start * retention
    storage = program.rows(opening, opening, (stored, 1), (charge, -efficiency))
    program.add(storage, discharge, 1 / efficiency)
    program.add(storage[1:], stored[:-1], -retention)

    meter = program.rows(net, net, (bought, 1), (sold, -1))
    program.add(meter[:, None], charge, -1)
    program.add(meter[:, None], discharge, 1)

    inverted = sell > buy
    program.exclusive(bought[inverted], sold[inverted])
    burning = (np.minimum(buy, sell) < 0)[:, None] & (efficiency < 1)
    program.exclusive(charge[burning], discharge[burning])

    # Where waste is free the solver may charge and discharge at once. The one flow that has
    # the same effect on storage draws less, and so costs no more.
    cost, solution = program.solve()
    gain = solution[charge] * efficiency - solution[discharge] / efficiency
    return cost, np.maximum(gain / efficiency, gain * efficiency)


class _Program:
    """A sparse mixed-integer program, built from whole arrays of variables and rows."""

    def __init__(self) -> None:
        self._upper = self._cost = self._whole = self._low = self._high = np.empty(0)
        self._entries: list[list[Any]] = []

    def variables(self, upper: Floats, cost: ArrayLike = 0.0, *, whole: bool = False) -> Ints:
        """New variables from 0 to `upper`, as indices in its shape."""
        indices = len(self._upper) + np.arange(upper.size).reshape(upper.shape)
        self._upper = np.append(self._upper, upper)
        self._cost = np.append(self._cost, np.zeros(upper.shape) + np.asarray(cost))
        self._whole = np.append(self._whole, np.full(upper.size, whole))
        return indices

    def rows(self, low: Floats, high: Floats, *terms: tuple[Ints, ArrayLike]) -> Ints:
        """New rows `low <= sum of variable x factor <= high`, as indices in their shape."""
        indices = len(self._low) + np.arange(low.size).reshape(low.shape)
        self._low, self._high = np.append(self._low, low), np.append(self._high, high)
        for variables, factor in terms:
            self.add(indices, variables, factor)
        return indices

    def add(self, rows: Ints, variables: Ints, factor: ArrayLike) -> None:
        self._entries.append([a.ravel() for a in np.broadcast_arrays(rows, variables, factor)])

    def exclusive(self, these: Ints, those: Ints) -> None:
        """Of each pair of variables, at most one is above 0."""
        if not len(these):
            return
        switch = self.variables(np.ones(len(these)), whole=True)
        free, on, off = np.full(len(these), -np.inf), self._upper[these], self._upper[those]
        self.rows(free, np.zeros(len(these)), (these, 1), (switch, -on))
        self.rows(free, off, (those, 1), (switch, off))

    def solve(self) -> tuple[float, Floats]:
        import highspy

        rows, columns, factors = map(np.concatenate, zip(*self._entries, strict=True))
        order = columns.argsort(kind="stable")
        model = highspy.HighsLp()
        model.num_col_, model.num_row_ = len(self._upper), len(self._low)
        model.col_cost_, model.col_upper_ = self._cost, self._upper
        model.col_lower_ = np.zeros_like(self._upper)
        model.row_lower_, model.row_upper_ = self._low, self._high
        model.a_matrix_.start_ = columns[order].searchsorted(np.arange(len(self._upper) + 1))
        model.a_matrix_.index_, model.a_matrix_.value_ = rows[order], factors[order]
        if self._whole.any():
            kinds = highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger
            model.integrality_ = [kinds[int(whole)] for whole in self._whole]

        solver = highspy.Highs()
        for option, value in _SOLVER_OPTIONS.items():
            solver.setOptionValue(option, value)
        solver.passModel(model)
        solver.run()
        if (status := solver.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
            raise RuntimeError(
                f"no optimum was proved ({solver.modelStatusToString(status)}). Steps with a "
                "negative price, or with sell above buy, are the hard ones; try a shorter episode."
            )
        return solver.getObjectiveValue(), np.array(solver.getSolution().col_value)
