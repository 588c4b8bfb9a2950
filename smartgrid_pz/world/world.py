"""The grid as objects: one world, stepped by hand."""

from collections.abc import Iterable, ValuesView
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import read_only
from smartgrid_pz.core.calendar import Calendar
from smartgrid_pz.core.generators import EnergyGenerator, Plant
from smartgrid_pz.core.streams import new_keys
from smartgrid_pz.core.tariff import Tariff
from smartgrid_pz.world.agent import Agent
from smartgrid_pz.world.engine import Engine
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.intentions import in_limits, one_action
from smartgrid_pz.world.limited_pool import LimitedPool
from smartgrid_pz.world.rules import Rules
from smartgrid_pz.world.transition import Transition


class World:
    """Buildings that share a local plant. Call `reset` before anything else.

    Args:
        agents: The buildings, each with a name of its own.
        energy_generator: The plant, or None for none.
        rules: `LimitedPool()` by default; or `OpenPool()`, `EnergySharing()`.
        tariff: `Tariff()` by default.
        step_hours: The length of a step, and of a row in every series.
    """

    def __init__(
        self,
        agents: Iterable[Agent],
        energy_generator: EnergyGenerator | None,
        rules: Rules | None = None,
        tariff: Tariff | None = None,
        step_hours: float = 1.0,
    ) -> None:
        members = list(agents)
        for agent in members:
            if not isinstance(agent, Agent):
                raise ValueError(f"agents must each be an Agent(name, profile), not {agent!r}")
        grid = Grid(
            [agent.name for agent in members],
            [agent.profile for agent in members],
            energy_generator,
            Tariff() if tariff is None else tariff,
            Calendar(step_hours),
        )
        self._engine = Engine(grid, LimitedPool() if rules is None else rules)
        self.agents_by_name = self._admit(members)

    @classmethod
    def _around(cls, engine: Engine) -> "World":
        """A view on an engine's first world. Its agents are made when they are first asked for."""
        world = cls.__new__(cls)
        world._engine = engine
        return world

    def _admit(self, agents: Iterable[Agent]) -> dict[str, Agent]:
        by_name: dict[str, Agent] = {}
        for index, agent in enumerate(agents):
            agent._join(self._engine, index, by_name)
        return by_name

    def reset(self, random_generator: np.random.Generator | None = None) -> None:
        """Begin an episode. Its random numbers come from the generator, or from a new one."""
        self._engine.commit(self._single().begin(new_keys(random_generator)))

    def step(self) -> None:
        """Enact the intended actions, update the agents, and make the next pool."""
        engine = self._single()
        state, grid = engine.now.after, engine.grid
        actions = np.zeros((1, len(grid.names), engine.width))
        for index, action in engine.intentions.items():
            actions[0, index] = one_action(grid.names[index], action, engine.width)
        mode = "battery" if engine.rules.battery_mode else "energy"
        engine.commit(engine.advance(state, in_limits(actions, mode, grid.action_limit)))

    def _single(self) -> Engine:
        if self._engine.latest is not None and len(self._engine.latest.pool) > 1:
            raise RuntimeError("this World only shows the first of a batch: drive the batched env")
        return self._engine

    @cached_property
    def agents_by_name(self) -> dict[str, Agent]:
        """The agents, by name."""
        grid = self._engine.grid
        profiles = (grid.profiles[kind] for kind in grid.kind.tolist())
        return self._admit(map(Agent, grid.names, profiles))

    @property
    def agents(self) -> ValuesView[Agent]:
        """The agents, in order."""
        return self.agents_by_name.values()

    @property
    def current_step(self) -> int:
        """Steps since the reset. Setting it moves the clock, and reads the series there."""
        return 0 if self._engine.latest is None else int(self.transition.after.step[0])

    @current_step.setter
    def current_step(self, step: int) -> None:
        after = self._single().moved(self.transition.after, checks.count("current_step", step, 0))
        self._engine.latest = replace(self.transition, after=after)

    @property
    def available_energy(self) -> float:
        """kWh in the pool for the coming step."""
        return 0.0 if self._engine.latest is None else float(self.transition.after.pool[0])

    @available_energy.setter
    def available_energy(self, energy: float) -> None:
        pool = read_only(np.array([checks.number("available_energy", energy)]))
        now, level = self._single().now, read_only(self._engine.grid.plant.level(pool))
        self._engine.latest = replace(now, after=now.after._replace(pool=pool, pool_level=level))

    @property
    def energy_generator(self) -> EnergyGenerator:
        """The plant. A new one makes the pools from the next step on. An env keeps the spaces
        that it was made with, so make it anew after a change to a larger plant."""
        return self._engine.grid.plant.generator

    @energy_generator.setter
    def energy_generator(self, generator: EnergyGenerator) -> None:
        grid = copy(self._engine.grid)
        grid.plant = Plant(generator, grid.max_need)
        self._engine.grid = grid

    @property
    def current_need(self) -> float:
        """kWh that all agents need in the coming step."""
        return float(self.transition.after.need[0].sum())

    @property
    def max_needed_energy(self) -> float:
        """The sum of each agent's peak need, in kWh."""
        return self._engine.grid.max_need

    @property
    def min_needed_energy(self) -> float:
        """The sum of each agent's lowest need, in kWh."""
        return self._engine.grid.min_need

    @property
    def rules(self) -> Rules:
        return self._engine.rules

    @property
    def tariff(self) -> Tariff:
        return self._engine.grid.tariff

    @property
    def step_hours(self) -> float:
        return self._engine.grid.calendar.step_hours

    @property
    def transition(self) -> Transition:
        """The last step and the state after it, as arrays."""
        return self._engine.now
