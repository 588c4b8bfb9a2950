"""A scenario: a world, and the task that is set in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.core.profile import AgentProfile
from smartgrid_pz.observations import observer
from smartgrid_pz.rewards import catalogue
from smartgrid_pz.world.engine import Engine


@dataclass(frozen=True)
class Scenario:
    """An engine, with the defaults for what an env's arguments leave open."""

    name: str
    engine: Engine
    max_cycles: int
    rewards: catalogue.Selection
    observations: observer.Selection
    action_mode: str

    @classmethod
    def usual(cls, name: str, engine: Engine, max_cycles: int = 168) -> "Scenario":
        """With the task of `community` in battery mode, and of `commons` otherwise."""
        if engine.rules.battery_mode:
            return cls(name, engine, max_cycles, "saving", "community", "battery")
        return cls(name, engine, max_cycles, "utility", "commons", "share")


class Group(NamedTuple):
    """Agents of one type. They take the profiles in turn, and are named after them."""

    profiles: Sequence[AgentProfile]
    size: int


def populate(
    groups: Sequence[Group], num_agents: int | None
) -> tuple[list[str], list[AgentProfile]]:
    """Each agent's name and profile, with the mix scaled to `num_agents` if that is given."""
    sizes = [group.size for group in groups]
    checks.count("the number of agents", sum(sizes), 1, checks.MAX_AGENTS)
    if num_agents is not None:
        sizes = _apportion(sizes, checks.count("num_agents", num_agents, 1, checks.MAX_AGENTS))
    names: list[str] = []
    profiles: list[AgentProfile] = []
    for group, size in zip(groups, sizes, strict=True):
        names += [f"{group.profiles[0].name}_{number}" for number in range(size)]
        profiles += islice(cycle(group.profiles), size)
    return names, profiles


def _apportion(mix: Sequence[int], total: int) -> list[int]:
    """Whole numbers in the mix's proportions, with one of each type where there is room."""
    exact = np.array(mix) * total / sum(mix)
    sizes = np.floor(exact).astype(np.int64)
    sizes[np.argsort(sizes - exact, kind="stable")[: total - sizes.sum()]] += 1
    if total >= len(mix):
        for absent in np.flatnonzero(sizes == 0):
            sizes[sizes.argmax()] -= 1
            sizes[absent] = 1
    return [int(size) for size in sizes]
