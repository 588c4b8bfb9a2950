"""What agents see, do and earn. A task changes nothing, so NumPy's envs and JAX's share it."""

import operator
from collections.abc import Sequence
from copy import copy
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Bools, Floats, Observations, namespace
from smartgrid_pz.core.streams import Keys, new_keys
from smartgrid_pz.model import step as model
from smartgrid_pz.model.actions import ENERGY
from smartgrid_pz.model.params import Params
from smartgrid_pz.model.records import Inputs, State
from smartgrid_pz.model.siting import voltage_coupling
from smartgrid_pz.model.transition import Transition, merge, with_params
from smartgrid_pz.observations.observer import Observer, Selection
from smartgrid_pz.policies.action_checks import all_actions, all_picks
from smartgrid_pz.policies.choices import resolve_mode
from smartgrid_pz.rewards.catalogue import select
from smartgrid_pz.scenarios.cases import Cases
from smartgrid_pz.scenarios.scenario import Scenario
from smartgrid_pz.scenarios.suite import Suite, replaced


class Task:
    """Some cases, with their action mode, observations and rewards, and the spaces of those.

    Args:
        source: A suite, or a scenario, which counts as a suite of one.
        vector_reward: As for `parallel_env`.
        state: Likewise.
        scripted: The names or the types of the agents that follow a script.
        unsplit: The source with all of its weeks, if no split was named.
        max_cycles: The length of an episode, in place of the source's own.

    Attributes:
        scenario: The first case. All have its agents' names, mode, features and rewards.
        learners: The places of the agents that follow no script.
        scripted_agents: Those of the others.
        agents: The learners' names.
        width: How many numbers a learner gives.
    """

    def __init__(
        self,
        source: Scenario | Suite,
        vector_reward: bool = False,
        state: Selection | None = None,
        scripted: Sequence[str] = (),
        unsplit: Scenario | Suite | None = None,
        max_cycles: int | None = None,
    ) -> None:
        self.cases = Cases(source, unsplit, (), max_cycles)
        self.scenario = scenario = self.cases.first
        params = self.cases.params(0)
        self.mode, self.choices = resolve_mode(params, scenario.resolved.action_mode)
        self.width = 1 if self.choices else self.mode.width
        self.rewards = select(scenario.resolved.rewards)
        self.vector_reward = checks.flag("vector_reward", vector_reward)

        self.observer = Observer(params, scenario.resolved.observations)
        self.state_features = state
        self.state_observer = Observer(params, state or "global")
        observers = [each for each in (self.observer, self.state_observer) if _needs_help(each)]
        if observers:
            self.cases = Cases(source, unsplit, observers, max_cycles)

        self.scripted_agents = np.array(sorted(params.indices(scripted, "scripted")), dtype=int)
        self.learners = np.delete(np.arange(len(params.names)), self.scripted_agents)
        if not len(self.learners):
            raise ValueError("scripted names every agent; leave at least one to learn")
        self.agents = params.names_at(self.learners)
        self._order = np.concatenate([self.learners, self.scripted_agents]).argsort()

    @property
    def max_cycles(self) -> int:
        return self.cases.max_cycles

    def arguments(self) -> dict[str, Any]:
        """Those that make the same task again."""
        return {
            "source": self.cases.source,
            "vector_reward": self.vector_reward,
            "state": self.state_features,
            "scripted": self.scenario.params.names_at(self.scripted_agents),
            "unsplit": self.cases.unsplit,
            "max_cycles": self.max_cycles,
        }

    # Changed copies.

    def with_max_cycles(self, steps: int) -> Self:
        """Episodes of this length, or to the end of data that does not repeat."""
        cases = self.cases
        if not self.scenario.repeat:
            steps = min(steps, cases.params(0).calendar.steps_to_the_end)
        return self._on(Cases(cases.source, cases.unsplit, cases.observers, steps))

    def serving(self, observer: Observer) -> Self:
        """With the tables and the memory that a further observer reads. It may be this task."""
        cases = self.cases
        is_served = any(each.entries == observer.entries for each in cases.observers)
        if is_served or not _needs_help(observer):
            return self
        observers = [*cases.observers, observer]
        return self._on(Cases(cases.source, cases.unsplit, observers, cases.max_cycles))

    def with_fields(self, **changes: Any) -> Self:
        """Scenarios with other values for fields that leave the spaces as they are."""
        cases = self.cases
        source = replaced(cases.source, **changes)
        unsplit = None if cases.unsplit is None else replaced(cases.unsplit, **changes)
        return self._on(Cases(source, unsplit, cases.observers, cases.max_cycles))

    def _on(self, cases: Cases) -> Self:
        task = copy(self)
        task.cases, task.scenario = cases, cases.first
        return task

    # Playing.

    def begin(
        self,
        keys: Keys,
        start: Any = None,
        case: Any = None,
        beside: tuple[Bools, Transition] | None = None,
    ) -> Transition:
        """The start of an episode for each key, under NumPy.

        Args:
            keys: They draw what is not given.
            start: The row to begin at: one for all, or one each.
            case: What to play, likewise.
            beside: A mask of the worlds that begin, and the transition that the others keep.
        """
        cases, worlds, position = self.cases, len(keys), None
        slots = cases.drawn(keys)
        if case is not None:
            slots = np.array([cases.checked(each) for each in _per_world("case", case, worlds)])
        if start is not None:
            slots = cases.unsplit_slots(slots)
            starts = zip(slots.tolist(), _per_world("start", start, worlds), strict=True)
            position = np.array([cases.params(slot).calendar.position(row) for slot, row in starts])
        if beside is None:
            return self.remember(model.begin(cases.for_worlds(slots), keys, position))
        mask, others = beside
        params = cases.for_worlds(np.where(mask, slots, others.params.slot))
        if len(cases) > 1:  # a network's arrays are padded to fit the cases that are played
            others = with_params(others, params)
        return merge(mask, self.remember(model.begin(params, keys, position)), others)

    def step(
        self,
        params: Params,
        state: State,
        seen: Any,
        actions: Floats,
        scripts: Floats | None,
        coming: Inputs | None = None,
    ) -> Transition:
        """The one way from agents' numbers to the model's step.

        Args:
            params: Those of the cases that the worlds play.
            state: The worlds before the step.
            seen: All agents' observations of it, if there are `Choices`.
            actions: The learners' finite (B, n, width) numbers.
            scripts: The scripted agents' numbers, if there are any.
            coming: The next step's inputs, if the caller has read them ahead.
        """
        numbers = actions
        if self.choices:
            numbers = self.choices.numbers(params, self.mode, state, seen, self.learners, actions)
        if scripts is not None:
            numbers = namespace(state.payoff).concatenate([numbers, scripts], axis=1)
            numbers = numbers[:, self._order]
        action = self.mode.decode(params, state, numbers)
        return self.remember(model.step(params, state, action, coming))

    def remember(self, t: Transition) -> Transition:
        """A new transition, with the past of the features that look back in its states."""
        for observer in self.cases.observers:
            t = observer.remember(t)
        return t

    def check_actions(self, agents: Sequence[str], actions: Any, worlds: int) -> Floats:
        """The learners' actions as (B, N, width) numbers, or an error that names an agent."""
        if self.choices:
            return all_picks(agents, actions, worlds, len(self.choices.options))
        return all_actions(agents, actions, worlds, self.width)

    def of_learners(self, values: Any) -> Any:
        """The learners' part of an array whose second axis is over all agents."""
        return values[:, self.learners] if len(self.scripted_agents) else values

    def reward(self, t: Transition) -> Any:
        """(B, N), or (B, N, R) with `vector_reward`. Under NumPy a vector is float32."""
        terms = [reward(t) for reward in self.rewards]
        if not self.vector_reward:
            return reduce(operator.add, terms)
        xp = namespace(t.cost)
        return xp.stack(terms, axis=-1, dtype=np.float32 if xp is np else None)

    def info(self, t: Transition) -> dict[str, Floats]:
        """What a batch's and JAX's info dict has: each is (B, n), for the learners."""
        info: dict[str, Any] = {"comfort": t.comfort, "cost": t.cost}
        if t.network_state:
            converged = t.network_state.converged[:, None].repeat(t.cost.shape[1], axis=1)
            info |= {"bill": t.bill, "congestion": t.congestion, "converged": converged}
            info["overload"] = t.overload
        if t.params.operator is not None:
            info |= {"dimmed": t.dimmed, "surcharge": t.surcharge}
        return {name: self.of_learners(values) for name, values in info.items()}

    def coupling(self, params: Params, worlds: int) -> Floats:
        """(B, n, n), between the learners of worlds that play different cases."""
        each_alone = np.eye(len(params.names))[self.learners]
        if params.wiring is None:
            return np.zeros((worlds, len(self.learners), len(self.learners)))
        drops = [voltage_coupling(params.wiring, np.tile(kw, (worlds, 1))).T for kw in each_alone]
        return np.stack(drops, axis=-1)[:, self.learners]

    def own_coupling(self, params: Params, xp: Any = np) -> Floats:
        """(n, n), between the learners of one case. Without a network, it is 0."""
        one_each = xp.eye(len(params.names))
        found: Floats = (
            voltage_coupling(params.wiring, one_each) if params.wiring else xp.zeros_like(one_each)
        )
        return found[self.learners][:, self.learners]

    def state(self, t: Transition) -> Floats:
        """The global state: each feature of every agent, scripted ones too, or of the world."""
        state: Floats = namespace(t.cost).column_stack(self.state_observer.columns(t))
        return state

    # Spaces.

    @cached_property
    def bounds(self) -> tuple[Observations, Observations]:
        """Of each feature, over all cases."""
        return self.observer.bounds(self.cases)

    @cached_property
    def action_limit(self) -> Floats:
        """Each learner's, where the action space depends on it: the greatest over all cases."""
        cases = self.cases if self.mode is ENERGY else [self.cases.params(0)]
        limits: Floats = np.max([params.action_limit for params in cases], axis=0)
        return limits[self.learners]

    def state_space(self) -> Box:
        first = model.begin(self.cases.params(0), new_keys(0))
        widths = [column.size for column in self.state_observer.columns(first)]
        low, high = self.state_observer.bounds(self.cases)
        return Box(low.repeat(widths), high.repeat(widths))

    def observation_space(self, *batch: int) -> Box:
        return _box(*self.bounds, (*batch, len(self.observer.names)))

    def action_space(self, limit: Floats, *batch: int) -> Any:
        """The space of agents with these action limits."""
        if self.choices:
            counts = np.full((*batch, *limit.shape), len(self.choices.options))
            return MultiDiscrete(counts) if counts.ndim else Discrete(int(counts))
        shape = *batch, *limit.shape, self.mode.width
        return _box(self.mode.low, self.mode.high(limit[..., None]), shape)

    def reward_space(self) -> Box:
        if not self.vector_reward:
            raise AttributeError("a reward space needs vector_reward=True")
        low, high = zip(*((reward.low, reward.high) for reward in self.rewards), strict=True)
        return _box(low, high, (len(self.rewards),))


def _needs_help(observer: Observer) -> bool:
    """Whether it reads more than a plain transition has."""
    return observer.has_tables or observer.has_memory


def _per_world(name: str, value: Any, worlds: int) -> list[Any]:
    values = list(value) if np.ndim(value) else [value] * worlds
    if len(values) != worlds:
        raise ValueError(f"{name} must be one number or a list of {worlds}, not of {len(values)}")
    return values


def _box(low: Any, high: Any, shape: tuple[int, ...]) -> Box:
    return Box(np.full(shape, low, dtype=np.float32), np.full(shape, high, dtype=np.float32))
