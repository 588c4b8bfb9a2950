"""One world behind PettingZoo's parallel API."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray
from pettingzoo import ParallelEnv

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, Observations
from smartgrid_pz.core.resets import start_row
from smartgrid_pz.core.storable import storable
from smartgrid_pz.core.streams import new_keys, next_keys
from smartgrid_pz.envs.base import GridEnv, simulator_of
from smartgrid_pz.envs.options import Options, ScenarioLike
from smartgrid_pz.envs.simulator import Simulator
from smartgrid_pz.envs.world import World
from smartgrid_pz.observations import observer
from smartgrid_pz.policies.action_checks import one_action
from smartgrid_pz.policies.choices import Choices
from smartgrid_pz.policies.protocol import Policy
from smartgrid_pz.rewards import catalogue
from smartgrid_pz.specs.operator import Operator

Infos = dict[str, dict[str, Any]]


@storable
class ParallelGridEnv(GridEnv, ParallelEnv[str, Any, Any]):
    """All agents act at once, and all are truncated together after `max_cycles` steps."""

    def __init__(
        self,
        simulator: Simulator,
        render_mode: str | None = None,
        infos: bool = False,
    ) -> None:
        GridEnv.__init__(self, simulator, render_mode)
        self.metadata["is_parallelizable"] = True
        self.fills_infos = checks.flag("infos", infos)
        self.possible_agents = list(simulator.task.agents)
        self.agents = []
        self._begun = False
        self._all_false = dict.fromkeys(self.possible_agents, False)

    def to_plain(self) -> dict[str, Any]:
        agents = {"possible_agents": self.possible_agents, "agents": self.agents}
        return super().to_plain() | agents | {"infos": self.fills_infos, "begun": self._begun}

    def load_plain(
        self, possible_agents: list[str], agents: list[str], infos: bool, begun: bool, **shared: Any
    ) -> None:
        self._load_shared(**shared)
        self.possible_agents, self.agents = possible_agents, agents
        self.fills_infos, self._begun = infos, begun
        self._all_false = dict.fromkeys(possible_agents, False)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observations], Infos]:
        """Begin an episode.

        Args:
            seed: Decides the episode. Without one, the episode after the last is played.
            options: "start" is the row of the series to begin at, and "case" the case of a suite.

        Returns:
            The observations and the infos, by agent.
        """
        if seed is None and self._begun:
            keys = next_keys(self.transition.after.key)
        else:
            keys = new_keys(None if seed is None else checks.count("seed", seed, 0))
        start, case = start_row(options, "case"), (options or {}).get("case")
        observations = self.simulator.reset(self, keys, np.ones(1, dtype=np.bool_), start, case)
        self.record_frame()
        self._begun = True
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        self.agents = list(self.simulator.task.agents)
        return self._by_agent(observations[0]), self._infos()

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[dict[str, Observations], dict[str, Any], dict[str, bool], dict[str, bool], Infos]:
        """Play one step.

        Args:
            actions: One for every agent. A finite action outside its space is clipped.

        Returns:
            The observations, rewards, terminations, truncations and infos, by agent.

        Raises:
            ValueError: An action is missing, not finite or of the wrong shape. No step is played.
            RuntimeError: No episode is running.
        """
        self.check_running()
        task = self.simulator.task
        observations, rewards = self.simulator.step(self._stacked(actions)[None])
        self.record_frame()
        truncated = self._all_false.copy()
        if self.simulator.transition.after.inputs.step.item() >= task.max_cycles:
            self.agents, truncated = [], dict.fromkeys(task.agents, True)
        each_reward = rewards[0] if task.vector_reward else rewards[0].tolist()
        return (
            self._by_agent(observations[0]),
            self._by_agent(each_reward),
            self._all_false.copy(),
            truncated,
            self._infos(),
        )

    def _infos(self) -> Infos:
        if not self.fills_infos:
            return {agent: {} for agent in self.simulator.task.agents}
        info = self.simulator.task.info(self.transition)
        rows = zip(*(values[0].tolist() for values in info.values()), strict=True)
        return self._by_agent(dict(zip(info, row, strict=True)) for row in rows)

    def check_running(self) -> None:
        """Refuse a step outside an episode."""
        if not self.agents:
            cause = "the episode has ended" if self._begun else "no episode has begun"
            raise RuntimeError(f"{cause}: call reset() before step()")

    def _stacked(self, actions: Mapping[str, ArrayLike]) -> NDArray[Any]:
        """(N, A). Agents are looked at one by one only when the whole does not fit."""
        agents, width = self.simulator.task.agents, self.simulator.task.width
        if not isinstance(actions, Mapping):
            raise ValueError(f"actions must be a dict by agent, not a {type(actions).__name__}")
        in_order = list(actions) == agents
        if not in_order and actions.keys() != self._all_false.keys():
            for agent in actions:
                checks.choice("agent", agent, self._all_false)
            missing = [repr(agent) for agent in agents if agent not in actions]
            raise ValueError(f"no action for {checks.listing(missing, 5)}; every agent needs one")
        stacked = checks.numeric(list(actions.values() if in_order else map(actions.get, agents)))
        if stacked is not None and stacked.shape == (len(agents), width):
            return stacked
        if stacked is not None and stacked.ndim == width == 1:
            return stacked[:, None]
        return np.array([one_action(agent, actions[agent], width) for agent in agents])

    def _by_agent(self, values: Iterable[Any]) -> dict[str, Any]:
        """Filling a copy is quicker than growing a new dict."""
        each: dict[str, Any] = self._all_false.copy()
        each.update(zip(self.simulator.task.agents, values, strict=False))
        return each

    def state(self) -> Observations:
        """The global state, for centralised critics: by default, 5 N + 4 numbers."""
        state: Observations = self._global_states()[0]
        return state

    @property
    def coupling(self) -> Floats:
        """(N, N): the per unit by which agent j's kW lowers agent i's voltage at no load.

        Across phases it may be negative. On a suite, it is that of the case being played.
        """
        coupling: Floats = self.simulator.coupling()[0]
        return coupling

    def close(self) -> None:
        self.renderer.close()

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[checks.choice("agent", agent, self._all_false)]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[checks.choice("agent", agent, self._all_false)]

    def reward_space(self, agent: str) -> Box:
        """The space of an agent's reward, with `vector_reward=True`."""
        return self.reward_spaces[checks.choice("agent", agent, self._all_false)]

    @cached_property
    def np_random(self) -> np.random.Generator:
        """For wrappers. A reset's seed seeds it, and the env itself never draws from it."""
        return np.random.default_rng()

    @cached_property
    def observation_spaces(self) -> dict[str, Box]:  # type: ignore[override]
        return dict.fromkeys(self.possible_agents, self.simulator.task.observation_space())

    @cached_property
    def action_spaces(self) -> dict[str, Any]:  # type: ignore[override]
        """A space of its own for each agent, so that each can be seeded by itself."""
        limits = zip(self.possible_agents, self.simulator.task.action_limit, strict=True)
        return {agent: self.simulator.task.action_space(np.array(limit)) for agent, limit in limits}

    @cached_property
    def reward_spaces(self) -> dict[str, Box]:
        return dict.fromkeys(self.possible_agents, self.simulator.task.reward_space())

    @cached_property
    def state_space(self) -> Box:
        return self.simulator.task.state_space()


def parallel_env(
    scenario: ScenarioLike = "commons",
    max_cycles: int | None = None,
    num_agents: int | None = None,
    split: str | None = None,
    render_mode: str | None = None,
    rewards: catalogue.Selection | None = None,
    vector_reward: bool = False,
    observations: observer.Selection | None = None,
    action_mode: str | Choices | None = None,
    scripted: Mapping[str, Policy] | None = None,
    *,
    state: observer.Selection | None = None,
    infos: bool = False,
    operator: Operator | None = None,
    weeks: int | None = None,
) -> ParallelGridEnv:
    """A PettingZoo `ParallelEnv`. What is left as None is the scenario's own.

    Args:
        scenario: A name, the path of a TOML file, a `Scenario`, a `Suite`, or a `World`,
            which the first env on it drives.
        max_cycles: The number of steps in an episode.
        num_agents: Scales the scenario's mix of buildings.
        split: "fit", "validation" or "test", which share no day; "train" for the first two, or
            "all". Wherever there are splits, it is "fit" by default.
        render_mode: "ansi", "rgb_array" or "human".
        rewards: Names or functions `f(transition) -> (B, N)`. Several are added up.
        vector_reward: One entry per reward, in order, in place of their sum.
        observations: The name of a set such as "community", or a list of names and `Feature`s.
        action_mode: "share", "energy", "battery", "devices", "centred", or `Choices` for
            discrete actions.
        scripted: A policy for each agent, or type of agent, that does not learn. These are not in
            `env.agents`, and act in the env's own mode.
        state: The features of `env.state()`, in the form of `observations`; "global" by default.
        infos: Fill each agent's info with its "comfort" and "cost", and with a network "bill",
            "congestion", "overload" and "converged". They are empty by default, for speed.
        operator: "dimming", "envelopes", "14a", or a function `f(street) -> Signal`.
        weeks: Of `streets`, how many consecutive weeks an episode lasts.

    Returns:
        An env in which all agents act at once.

    Raises:
        ValueError: The scenario or an option is not valid. The message names it.

    Example:
        >>> env = sg.parallel_env("feeder")
        >>> observations, infos = env.reset(seed=0)
        >>> observations["household_0"].shape
        (67,)
    """
    options: Options = {
        "max_cycles": max_cycles,
        "num_agents": num_agents,
        "split": split,
        "rewards": rewards,
        "vector_reward": vector_reward,
        "observations": observations,
        "action_mode": action_mode,
        "scripted": scripted,
        "state": state,
        "operator": operator,
        "weeks": weeks,
    }
    simulator = simulator_of(scenario, 1, options)
    env = ParallelGridEnv(simulator, render_mode, infos)
    if isinstance(scenario, World):  # last, so that an env which fails leaves the world free
        env.world = scenario.hand_to(simulator)
    return env
