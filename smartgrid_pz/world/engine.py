"""The engine: B worlds of N agents, stepped as arrays."""

from typing import Any

import numpy as np

from smartgrid_pz.core.arrays import Bools, Floats, Ints, read_only
from smartgrid_pz.core.streams import Keys, uniform
from smartgrid_pz.world.feed import Feed, Given, read
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.records import Flows, Outcome, State
from smartgrid_pz.world.rules import Rules
from smartgrid_pz.world.transition import Transition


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
        self._feed = Feed()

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
        nothing = np.zeros((len(keys), len(grid.names)))
        charge = nothing + grid.initial_charge
        state = self._state(
            read(grid, keys, position, 0 * position), read_only(keys), charge, nothing
        )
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
            np.subtract(state.payoff, payoff, out=outcome.cost)
        consumption = outcome.enacted.grid_consumption + outcome.enacted.storage_consumption
        comfort = grid.comfort(consumption, state.need)
        after = self._state(self._feed.after(grid, state), state.key, outcome.storage, payoff)
        return Transition(grid, self.rules, state, outcome, consumption, comfort, after)

    def moved(self, state: State, step: int) -> State:
        """The state with its clock set to another step, and the series read there."""
        given = self.foreseen(state, 0, np.array([step]))
        return State(*given, state.key, state.storage, state.payoff)

    def foreseen(self, state: State, world: int, steps: Ints) -> Given:
        """What one world faces at these steps, with a row for each."""
        position = state.position[world] + steps - state.step[world]
        return read(self.grid, state.key[world, None], position, steps)

    def _state(self, given: Given, keys: Keys, storage: Floats, payoff: Floats) -> State:
        if self.rules.stores_production:
            storage = np.minimum(storage + given.production, self.grid.battery.capacity[None])
        return State(*given, keys, storage, payoff)


def merged(mask: Bools, chosen: Transition, others: Transition) -> Transition:
    """The worlds of `chosen` where the mask is set, and of `others` elsewhere."""

    def pick(a: Any, b: Any) -> Any:
        if isinstance(a, np.ndarray):
            return read_only(np.where(mask if a.ndim == 1 else mask[:, None], a, b))
        return a._make(map(pick, a, b))

    fields = ("before", "outcome", "consumption", "comfort", "after")
    picked = (pick(getattr(chosen, field), getattr(others, field)) for field in fields)
    return Transition(chosen.grid, chosen.rules, *picked)
