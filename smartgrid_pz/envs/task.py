"""An engine with actions, observations and rewards around it: what all the faces share."""

from collections.abc import Mapping
from functools import cached_property, reduce
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Bools, Floats, Observations
from smartgrid_pz.core.streams import Keys
from smartgrid_pz.envs import options
from smartgrid_pz.envs.rendering import Renderer
from smartgrid_pz.envs.scripted import Script
from smartgrid_pz.observations.observer import Observer
from smartgrid_pz.rewards.catalogue import select
from smartgrid_pz.scenarios.catalogue import Source, load
from smartgrid_pz.world.engine import merged
from smartgrid_pz.world.intentions import all_actions, in_limits
from smartgrid_pz.world.transition import Transition
from smartgrid_pz.world.world import World

_AGENT_STATE = ("personal_storage", "comfort", "payoff", "need", "production")
_WORLD_STATE = ("hour", "available_energy", "price", "net_load")


class Task:
    """Steps B worlds. Nothing changes until a step's rewards and observations are all in hand."""

    def __init__(
        self, source: Source, worlds: int, arguments: Mapping[str, Any], *, drive: bool = False
    ) -> None:
        """With `drive`, a `World` is played itself and not a copy of it."""
        given = options.given(arguments)
        if "num_agents" in given:
            agents = checks.count("num_agents", given["num_agents"], 1, checks.MAX_AGENTS)
            checks.size("num_worlds x num_agents", worlds * agents, checks.MAX_SLOTS)
        scenario = load(source, given.get("num_agents"), given.get("split"))
        self.world = (
            source if drive and isinstance(source, World) else World._around(scenario.engine)
        )
        self.engine = engine = self.world._engine
        self.name, self.worlds = scenario.name, worlds
        slots = worlds * len(engine.grid.names)
        checks.size("num_worlds x num_agents", slots, checks.MAX_SLOTS)

        self.max_cycles = checks.count("max_cycles", given.get("max_cycles", scenario.max_cycles))
        self.mode = options.action_mode(
            given.get("action_mode", scenario.action_mode), engine.rules
        )
        self.observer = Observer(engine.grid, given.get("observations", scenario.observations))
        checks.size("num_worlds x num_agents x features", slots * len(self.observer.names))
        self.rewards = select(given.get("rewards", scenario.rewards))
        for reward in self.rewards:
            reward.check(engine)
        self.vector_reward = checks.flag("vector_reward", given.get("vector_reward", False))
        self.renderer = Renderer(given.get("render_mode"))

        self.script = Script(engine.grid, given["scripted"]) if given.get("scripted") else None
        self.learners = self.script.learners if self.script else slice(None)
        names = engine.grid.names
        self.agents = [names[i] for i in self.script.learners] if self.script else list(names)
        self._seen: Observations | None = None  # all agents' latest observations, for the script

    def reset(self, env: object, keys: Keys, mask: Bools, start: Any = None) -> Observations:
        """Begin the episodes of these keys in the masked worlds, at a row if `start` is given."""
        position = None if start is None else self.engine.grid.calendar.position(start)
        transition = self.engine.begin(keys, position)
        if not mask.all():
            transition = merged(mask, transition, self.engine.now)
        earlier = self.engine.latest, self._seen
        observations = self._commit(transition)
        try:
            if self.script:
                self.script.reset(env)
        except Exception:
            self.engine.latest, self._seen = earlier
            raise
        return observations

    def step(
        self, actions: Any, restart: tuple[Keys, Bools] | None = None
    ) -> tuple[Observations, NDArray[Any]]:
        """Observations and rewards. The worlds masked in `restart` begin anew, with no reward."""
        engine = self.engine
        played = all_actions(self.agents, actions, self.worlds, engine.width)
        if self.script and self._seen is not None:
            played = self.script.complete(played, self._seen)
        intended = in_limits(played, self.mode, engine.grid.action_limit)
        transition = engine.advance(engine.now.after, intended)
        terms = [reward(transition) for reward in self.rewards]
        rewards: NDArray[Any] = (
            np.stack(terms, axis=-1, dtype=np.float32)
            if self.vector_reward
            else reduce(np.add, terms)
        )
        if restart is not None:
            keys, mask = restart
            transition = merged(mask, engine.begin(keys), transition)
            rewards[mask] = 0
        return self._commit(transition), rewards[:, self.learners] if self.script else rewards

    def _commit(self, transition: Transition) -> Observations:
        observations = self.observer(transition)
        self.engine.commit(transition)
        self.renderer.record(transition)
        if not self.script:
            return observations
        self._seen = observations
        return observations[:, self.learners]

    def steered_by(self, policy: object) -> Any:
        """The index of the agents that a policy acts for: those it is the script of, or else
        the learners."""
        return (self.script and self.script.steered_by(policy)) or self.learners

    def info(self) -> dict[str, Floats]:
        """The learners' comfort and cost in the last step."""
        now = self.engine.now
        return {"comfort": now.comfort[:, self.learners], "cost": now.cost[:, self.learners]}

    def state(self) -> Observations:
        """(B, 5 N + 4): five features for every agent, scripted ones too, and four of the world."""
        columns = self._state_observer.columns(self.engine.now)
        return np.column_stack(columns).astype(np.float32)

    @cached_property
    def _state_observer(self) -> Observer:
        return Observer(self.engine.grid, _AGENT_STATE + _WORLD_STATE)

    def state_space(self) -> Box:
        widths = [len(self.engine.grid.names)] * len(_AGENT_STATE) + [1] * len(_WORLD_STATE)
        return Box(
            self._state_observer.low.repeat(widths), self._state_observer.high.repeat(widths)
        )

    def observation_space(self, *batch: int) -> Box:
        return _box(self.observer.low, self.observer.high, (*batch, len(self.observer.names)))

    def action_space(self, limit: Floats, *batch: int) -> Box:
        """The space of agents with these action limits."""
        low = -1.0 if self.mode == "battery" else 0.0
        high = limit[..., None] if self.mode == "energy" else 1.0
        return _box(low, high, (*batch, *limit.shape, self.engine.width))

    def reward_space(self) -> Box:
        if not self.vector_reward:
            raise AttributeError("a reward space needs vector_reward=True")
        low, high = zip(*((reward.low, reward.high) for reward in self.rewards), strict=True)
        return _box(low, high, (len(self.rewards),))

    @property
    def action_limit(self) -> Floats:
        return self.engine.grid.action_limit[self.learners]


def _box(low: Any, high: Any, shape: tuple[int, ...]) -> Box:
    return Box(np.full(shape, low, dtype=np.float32), np.full(shape, high, dtype=np.float32))
