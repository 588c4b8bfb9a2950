"""The least that a community can pay, with perfect foresight."""

from typing import Any, NamedTuple

import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Bools, Floats, total
from smartgrid_pz.core.dispatch import MAX_BATTERY_STEPS, Plan, dispatch
from smartgrid_pz.envs.face import task_of
from smartgrid_pz.envs.task import Task

_CHUNK = 2**20  # agent-steps that are read at one go


class Outlook(NamedTuple):
    """The rest of one world's episode; each is (T,)."""

    net: Floats  # all need, less all production and the plant's output
    buy: Floats
    sell: Floats


def outlook(task: Task, world: int) -> Outlook:
    """What a world will face from its coming step to its episode's end."""
    engine, now = task.engine, task.engine.now.after
    first = int(now.step[world])
    checks.size("the number of steps to plan", task.max_cycles - first, MAX_BATTERY_STEPS)
    steps = np.arange(first, max(task.max_cycles, first + 1))
    parts = []
    for part in np.array_split(steps, min(len(steps), 1 + len(steps) * now.need[0].size // _CHUNK)):
        seen = engine.foreseen(now, world, part)
        pool = np.where(part == first, now.pool[world], seen.pool)
        parts.append([total(seen.need - seen.production) - pool, seen.buy_price, seen.sell_price])
    return Outlook(*np.concatenate(parts, axis=1))


def plan(task: Task, world: int, ahead: Outlook, steered: Bools | bool = True) -> Plan:
    """The cheapest (T, N) actions for the steered batteries, were the others to stay idle."""
    bank = task.engine.grid.battery
    bank = bank._replace(full_flow=bank.full_flow * steered)
    return dispatch(bank, task.engine.now.storage[world], *ahead)


def check_provable(task: Task) -> None:
    """Refuse a task that has no provable optimum."""
    if not task.engine.rules.battery_mode:
        raise ValueError(f"the optimum needs EnergySharing rules, not {task.engine.rules}")
    if task.script:
        raise ValueError("the optimum must steer every battery, so scripted must be None")


def optimum(env: Any, world: int = 0) -> Plan:
    """The least cost of the rest of the episode, and the (T, N, 1) actions that replay to it.

    Args:
        env: A parallel, AEC or batched env in battery mode, after its `reset`.
        world: Which world of a batch.
    """
    task = task_of(env)
    check_provable(task)
    world = checks.count("world", world, 0, task.worlds - 1)
    if task.engine.now.after.step[world] >= task.max_cycles:
        raise RuntimeError("the episode has ended: call reset() before optimum()")
    cost, actions = plan(task, world, outlook(task, world))
    return Plan(cost, actions[..., None])
