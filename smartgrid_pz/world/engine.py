"""The engine: B worlds of N agents, stepped as arrays."""

from typing import Any

import numpy as np

from smartgrid_pz.core.arrays import Bools, Floats, Ints, read_only, total, wrapped
from smartgrid_pz.core.streams import Keys, uniform
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.records import Flows, Outcome, State
from smartgrid_pz.world.rules import Rules
from smartgrid_pz.world.transition import Transition

_BLOCK = np.arange(32)[:, None]  # the steps that random numbers are drawn for at one go


class Engine:
    """Computes transitions. None takes effect until it is committed, so an error loses nothing."""

    def __init__(self, grid: Grid, rules: Rules) -> None:
        if not isinstance(rules, Rules):
            raise ValueError(
                f"rules must be LimitedPool(), OpenPool() or EnergySharing(), not {rules!r}"
            )
        rules.check(grid)
        self.grid = grid
        self.rules = rules
        self.width = 1 if rules.battery_mode else len(Flows._fields)  # numbers in an action
        self.latest: Transition | None = None
        self.intentions: dict[int, Any] = {}  # set through agent views, for the coming step
        self._drawn: tuple[Ints | None, Floats] = None, np.empty(0)

    @property
    def now(self) -> Transition:
        """The last transition that was committed."""
        if self.latest is None:
            raise RuntimeError("no episode has begun: call reset() first")
        return self.latest

    def commit(self, transition: Transition) -> None:
        self.latest = transition
        self.intentions.clear()

    def begin(self, keys: Keys, start: int | None = None) -> Transition:
        """The first state of an episode for each key, from a random start unless one is given."""
        grid, starts = self.grid, self.grid.calendar.starts
        position = starts[(uniform(keys, 0) * len(starts)).astype(np.int64)]
        if start is not None:
            position = np.full_like(position, start)
        step = np.zeros_like(position)
        nothing = np.zeros((len(keys), len(grid.names)))
        charge = nothing + grid.initial_charge
        state = self._face(keys, position, step, charge, nothing, uniform(keys, 1))
        outcome = Outcome(Flows(*[nothing] * 6), nothing, nothing, charge, nothing, nothing)
        comfort = grid.comfort(nothing, state.need)
        return Transition(grid, self.rules, state, outcome, nothing, comfort, state)

    def advance(self, state: State, intended: Floats) -> Transition:
        """One step from a state. `intended` is (width, B, N), finite and within its limits."""
        grid = self.grid
        outcome = self.rules.enact(grid, state, intended)
        payoff = state.payoff - outcome.cost
        if (limit := grid.tariff.payoff_limit) is not None:
            payoff = np.maximum(np.minimum(payoff, limit), -limit)
            outcome = outcome._replace(cost=state.payoff - payoff)
        consumption = outcome.enacted.grid_consumption + outcome.enacted.storage_consumption
        comfort = grid.comfort(consumption, state.need)
        step = state.step + 1
        draw = self._draw(state, step)
        after = self._face(state.key, state.position + 1, step, outcome.storage, payoff, draw)
        return Transition(grid, self.rules, state, outcome, consumption, comfort, after)

    def moved(self, state: State, step: int) -> State:
        """The state with its clock set to another step, and the series read there."""
        return self.foreseen(state, 0, np.array([step]))._replace(storage=state.storage)

    def foreseen(self, state: State, world: int, steps: Ints) -> State:
        """What one world faces at these steps, a row for each, with storage and payoff as now."""
        key = state.key[world, None]
        storage, payoff = state.storage[world, None], state.payoff[world, None]
        position = state.position[world] + steps - state.step[world]
        return self._face(key, position, steps, storage, payoff, uniform(key, steps + 1))

    def _face(
        self, keys: Keys, position: Ints, step: Ints, storage: Floats, payoff: Floats, draw: Floats
    ) -> State:
        """Read the series at a position, and let the generator make the pool."""
        grid = self.grid
        row = read_only(grid.calendar.row(position))
        need, production = grid.needs.at(row), grid.productions.at(row)
        if self.rules.stores_production:
            storage = np.minimum(storage + production, grid.battery.capacity)
        pool = grid.plant.output(total(need), row, draw)
        buy, sell = wrapped(grid.tariff.buy, row), wrapped(grid.tariff.sell, row)
        return State(step, row, need, production, pool, storage, payoff, buy, sell, position, keys)

    def _draw(self, state: State, step: Ints) -> Floats:
        """`uniform(key, step + 1)`, from a block that lasts while each step follows the last."""
        last_step, block = self._drawn
        if last_step is not state.step or not len(block):
            block = uniform(state.key, step + 1 + _BLOCK)
        self._drawn = step, block[1:]
        draw: Floats = block[0]
        return draw


def merged(mask: Bools, chosen: Transition, others: Transition) -> Transition:
    """The worlds of `chosen` where the mask is set, and of `others` elsewhere."""

    def pick(a: Any, b: Any) -> Any:
        if isinstance(a, np.ndarray):
            return np.where(mask if a.ndim == 1 else mask[:, None], a, b)
        return a._make(map(pick, a, b))

    fields = ("before", "outcome", "consumption", "comfort", "after")
    picked = (pick(getattr(chosen, field), getattr(others, field)) for field in fields)
    return Transition(chosen.grid, chosen.rules, *picked)
