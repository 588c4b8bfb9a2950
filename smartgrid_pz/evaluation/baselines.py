"""Policies to compare with. They read the world itself, whatever the observations are."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, Observations, ratio, total
from smartgrid_pz.core.battery import headroom
from smartgrid_pz.core.calendar import steps_in
from smartgrid_pz.core.streams import uniform
from smartgrid_pz.core.tariff import metered
from smartgrid_pz.envs.face import task_of
from smartgrid_pz.envs.options import Policy
from smartgrid_pz.envs.task import Task
from smartgrid_pz.evaluation.optimum import Outlook, check_provable, outlook, plan
from smartgrid_pz.evaluation.qsom import QSOM
from smartgrid_pz.world.rationing import proportional
from smartgrid_pz.world.records import Flows

BATTERY = ("idle", "random", "self-consumption", "community-rule", "mpc", "optimum")
SIX_FLOW = ("idle", "random", "fair", "greedy", "qsom")
_RANDOM_COUNTERS = 2**40  # clear of those that the world uses


class Baseline:
    """Works out shares for all agents, and hands back those of the agents that it steers."""

    name: str
    _task: Task | None = None

    def _twin(self) -> Self:
        return type(self)()

    def reset(self, env: Any, agents: Any = None) -> None:
        """Meet an env. `agents` indexes those to steer, if not the usual ones."""
        task = task_of(env)
        if self.name == "optimum":
            check_provable(task)
        checks.choice(f"policy for {type(task.engine.rules).__name__}", self.name, names_for(task))
        self._task = task
        self._steered = np.zeros(len(task.engine.grid.names), dtype=np.bool_)
        self._steered[task.steered_by(self) if agents is None else agents] = True

    def __call__(self, observations: Observations) -> Floats:
        if (task := self._task) is None:
            raise RuntimeError(f"policy {self.name!r} needs reset(env) before its first step")
        shares = self.shares(task)
        if task.mode == "energy":
            shares = shares * task.engine.grid.action_limit[:, None]
        return shares[:, self._steered]

    def shares(self, task: Task) -> Floats:
        """(B, N, A) shares of the action limit, or of the battery's full power."""
        raise NotImplementedError


class _Idle(Baseline):
    name = "idle"

    def shares(self, task: Task) -> Floats:
        return np.zeros((task.worlds, len(self._steered), task.engine.width))


class _Random(Baseline):
    """Uniform over the action space, from each world's own stream."""

    name = "random"

    def shares(self, task: Task) -> Floats:
        now, count = task.engine.now.after, len(self._steered) * task.engine.width
        counters = _RANDOM_COUNTERS + now.step[:, None] * count + np.arange(count)
        draws = uniform(now.key[:, None], counters).reshape(task.worlds, -1, task.engine.width)
        return 2 * draws - 1 if task.mode == "battery" else draws


class _Fair(Baseline):
    """Asks the pool for its need, and uses its own production."""

    name = "fair"

    def shares(self, task: Task) -> Floats:
        now = task.engine.now.after
        flows = Flows(now.need, now.production, *[np.zeros_like(now.need)] * 4)
        return np.minimum(np.stack(flows, axis=-1) / task.engine.grid.action_limit[:, None], 1.0)


class _Greedy(Baseline):
    """Asks the most for consumption and for storage, and sells all that it holds."""

    name = "greedy"

    def shares(self, task: Task) -> Floats:
        wanted = ("grid_consumption", "store_energy", "sell_energy")
        return np.tile(np.isin(Flows._fields, wanted) * 1.0, (task.worlds, len(self._steered), 1))


class _SelfConsumption(Baseline):
    """Charges from the building's own surplus, and discharges into its own deficit."""

    name = "self-consumption"

    def shares(self, task: Task) -> Floats:
        now = task.engine.now.after
        return _of_full_power(task, now.production - now.need)


class _CommunityRule(Baseline):
    """The same on the community's net load, shared in proportion to what each battery can do."""

    name = "community-rule"

    def shares(self, task: Task) -> Floats:
        now = task.engine.now.after
        _, room, reserve = headroom(task.engine.grid.battery, now.storage)
        deficit, surplus = metered(total(now.need - now.production) - now.pool)
        charge = proportional(room * self._steered, now.need, surplus)
        discharge = proportional(reserve * self._steered, now.need, deficit)
        return _of_full_power(task, charge - discharge)


def _of_full_power(task: Task, flow: Floats) -> Floats:
    return ratio(flow, task.engine.grid.battery.full_flow).clip(-1, 1)[..., None]


class _Planner(Baseline):
    """Prepares once for each episode of each world, also after an autoreset."""

    def reset(self, env: Any, agents: Any = None) -> None:
        super().reset(env, agents)
        self._prepared: dict[int, tuple[tuple[int, int], int, Any]] = {}

    def shares(self, task: Task) -> Floats:
        now = task.engine.now.after
        actions = np.zeros(now.storage.shape)
        for world in np.flatnonzero(now.step < task.max_cycles).tolist():
            step = int(now.step[world])
            episode = int(now.key[world]), int(now.position[world]) - step
            known, first, prepared = self._prepared.get(world, (None, 0, None))
            if known != episode or step < first:
                first, prepared = step, self.prepare(task, world)
                self._prepared[world] = episode, first, prepared
            actions[world] = self.act(task, world, prepared, step - first)
        return actions[..., None]

    def prepare(self, task: Task, world: int) -> Any:
        raise NotImplementedError

    def act(self, task: Task, world: int, prepared: Any, steps_since: int) -> Floats:
        raise NotImplementedError


class _Mpc(_Planner):
    """Plans in every step, on the true series of the next 24 hours within the episode."""

    name = "mpc"

    def prepare(self, task: Task, world: int) -> Outlook:
        return outlook(task, world)

    def act(self, task: Task, world: int, prepared: Outlook, steps_since: int) -> Floats:
        day = slice(steps_since, steps_since + steps_in(24, task.engine.grid.calendar.step_hours))
        ahead = Outlook(*(series[day] for series in prepared))
        first: Floats = plan(task, world, ahead, self._steered).actions[0]
        return first


class _Optimum(_Planner):
    """Replays the optimal plan."""

    name = "optimum"

    def prepare(self, task: Task, world: int) -> Floats:
        return plan(task, world, outlook(task, world), self._steered).actions

    def act(self, task: Task, world: int, prepared: Floats, steps_since: int) -> Floats:
        action: Floats = prepared[steps_since]
        return action


_KINDS = _Idle, _Random, _Fair, _Greedy, _SelfConsumption, _CommunityRule, _Mpc, _Optimum
_BY_NAME: dict[str, Callable[[], Policy]] = {kind.name: kind for kind in _KINDS} | {"qsom": QSOM}


def names_for(task: Task) -> tuple[str, ...]:
    """The baselines that can play a task."""
    if not task.engine.rules.battery_mode:
        return SIX_FLOW
    return BATTERY[:-1] if task.script else BATTERY


def baseline(name: str) -> Policy:
    """A new policy by its name, to step by hand after its `reset(env)`, or to use as a script."""
    return _BY_NAME[checks.choice("policy", name, _BY_NAME)]()
