"""Many worlds at once, as arrays."""

from functools import cached_property
from typing import Any, Unpack

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import ArrayLike, NDArray

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Bools, Floats, Observations
from smartgrid_pz.core.resets import Seed, first_seed, is_single, reseeded, reset_mask, start_row
from smartgrid_pz.core.storable import storable
from smartgrid_pz.core.streams import Keys, new_keys, next_keys
from smartgrid_pz.envs.base import GridEnv, simulator_of
from smartgrid_pz.envs.options import Options, ScenarioLike
from smartgrid_pz.envs.simulator import Restart, Simulator


@storable
class BatchedEnv(GridEnv, VectorEnv[Any, Any, Any]):
    """B worlds of N agents, each world with its own clock.

    Observations are (B, N, F), actions (B, N, A), rewards (B, N) or (B, N, R), and the end flags
    (B,). By default, a world whose episode has ended spends its next step on a reset, with no
    reward, and Gymnasium's masks such as `info["_comfort"]` are then False for it.
    Spaces are built at their first use, since for a large batch they outweigh the state.
    It also has `num_worlds`, `agents` and `state_space`.
    """

    def __init__(
        self,
        simulator: Simulator,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode = AutoresetMode.NEXT_STEP,
    ) -> None:
        GridEnv.__init__(self, simulator, render_mode)
        self.metadata["autoreset_mode"] = autoreset_mode
        self.num_envs = self.num_worlds = simulator.worlds
        self.possible_agents = self.agents = simulator.task.agents
        self._ended = np.zeros(simulator.worlds, dtype=np.bool_)

    def to_plain(self) -> dict[str, Any]:
        return super().to_plain() | {"agents": self.agents, "ended": self._ended}

    def load_plain(self, agents: list[str], ended: Bools, **shared: Any) -> None:
        self._load_shared(**shared)
        self.num_envs = self.num_worlds = len(ended)
        self.possible_agents = self.agents = agents
        self._ended = ended

    def reset(
        self, *, seed: Seed = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Floats]]:
        """Begin new episodes.

        Args:
            seed: One seed for the batch, or a list of B, with which each world equals
                `parallel_env` with its seed. None continues each world's stream.
            options: "reset_mask", (B,) booleans, resets only those worlds. "start" is the row
                of the series to begin at, and "case" the case of a suite; each may be a list of B.

        Returns:
            The (B, N, F) observations, and a dict of (B, N) arrays.
        """
        mask = reset_mask(options, self.num_worlds, started=self.simulator.latest is not None)
        start, case = start_row(options, "reset_mask", "case"), (options or {}).get("case")
        observations = self.simulator.reset(self, self._keys(seed), mask, start, case)
        self.record_frame()
        if seed is not None:  # Gymnasium's generator is for wrappers, and no world draws from it
            VectorEnv.reset(self, seed=first_seed(seed))
        self._ended = self._ended & ~mask
        return observations, self.simulator.task.info(self.transition)

    def _keys(self, seed: Seed) -> Keys:
        if is_single(seed):
            return new_keys(checks.count("seed", seed, 0), self.num_worlds)
        if self.simulator.latest is not None:
            return reseeded(next_keys(self.transition.after.key), seed)
        return reseeded(new_keys(None, self.num_worlds), seed)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observations, NDArray[Any], Bools, Bools, dict[str, Any]]:
        """Play one step in every world.

        Args:
            actions: (B, N, A), or (B, N) with `Choices`. Finite ones are clipped to their space.

        Returns:
            The observations, rewards, terminations and truncations, and a dict of (B, N) arrays:
            "comfort" and "cost", and with a network "bill", "congestion", "overload" and
            "converged". With an operator it also has "dimmed" and "surcharge".

        Raises:
            ValueError: An action is not finite, or the shape is wrong. No step is played.
            RuntimeError: No episode has begun.
        """
        restart = None
        if self._ended.any():
            if self.autoreset_mode is AutoresetMode.DISABLED:
                raise RuntimeError(
                    f"the episode of world {self._ended.argmax()} has ended: call reset() with "
                    "the option reset_mask before step()"
                )
            restart = Restart(self, self._keys(None), self._ended)
        observations, rewards = self.simulator.step(actions, restart)
        self.record_frame()
        info: dict[str, Any] = self.simulator.task.info(self.transition)
        info |= {f"_{name}": ~self._ended for name in info}
        self._ended = self.transition.after.inputs.step >= self.max_cycles
        terminated, truncated = np.zeros(self.num_worlds, dtype=np.bool_), self._ended.copy()
        if self.autoreset_mode is AutoresetMode.SAME_STEP and truncated.any():
            observations, info = self._reset_at_once(observations, info)
        return observations, rewards, terminated, truncated, info

    def _reset_at_once(
        self, last_observations: Observations, last_info: dict[str, Any]
    ) -> tuple[Observations, dict[str, Any]]:
        """Begin the ended worlds anew, and keep their last step in the info, as Gymnasium does."""
        ended = self._ended
        final_obs = np.full(self.num_worlds, None, dtype=object)
        for world in np.flatnonzero(ended):
            final_obs[world] = last_observations[world]
        observations, first_info = self.reset(options={"reset_mask": ended})
        final_info = {name: last_info[name] for name in first_info}
        final_info |= {f"_{name}": ended.copy() for name in first_info}
        finals = {"final_obs": final_obs, "final_info": final_info}
        masks = {f"_{name}": ended.copy() for name in finals}
        return observations, last_info | first_info | finals | masks

    @property
    def autoreset_mode(self) -> AutoresetMode:
        """When a world whose episode has ended begins its next."""
        mode: AutoresetMode = self.metadata["autoreset_mode"]
        return mode

    def state(self) -> Observations:
        """Each world's global state, for centralised critics: by default (B, 5 N + 4)."""
        return self._global_states()

    @property
    def coupling(self) -> Floats:
        """(B, N, N): each world's, as the parallel env has it."""
        return self.simulator.coupling()

    def close_extras(self, **kwargs: Any) -> None:
        self.renderer.close()

    @cached_property
    def single_observation_space(self) -> Box:  # type: ignore[override]
        return self.simulator.task.observation_space(len(self.agents))

    @cached_property
    def observation_space(self) -> Box:  # type: ignore[override]
        return self.simulator.task.observation_space(self.num_worlds, len(self.agents))

    @cached_property
    def single_action_space(self) -> Any:  # type: ignore[override]
        return self.simulator.task.action_space(self.simulator.task.action_limit)

    @cached_property
    def action_space(self) -> Any:  # type: ignore[override]
        return self.simulator.task.action_space(self.simulator.task.action_limit, self.num_worlds)

    @cached_property
    def state_space(self) -> Box:
        """The space of one world's state."""
        return self.simulator.task.state_space()

    @cached_property
    def reward_space(self) -> Box:
        """The space of one agent's reward, with `vector_reward=True`."""
        return self.simulator.task.reward_space()


def batched_env(
    scenario: ScenarioLike = "commons",
    num_worlds: int = 1,
    *,
    autoreset_mode: str | AutoresetMode = "NextStep",
    **options: Unpack[Options],
) -> BatchedEnv:
    """Independent worlds behind one array API, as a Gymnasium `VectorEnv`.

    Args:
        scenario: A name, the path of a TOML file, a `Scenario`, a `Suite` or a `World`.
        num_worlds: B, the length of each array's first axis.
        autoreset_mode: As in Gymnasium. With "SameStep", an episode's last step returns the next
            one's first observations, and the info has "final_obs" and "final_info". With
            "Disabled", you reset the ended worlds yourself.
        options: Those of `parallel_env`.

    Returns:
        An env with (B, N, F) observations, (B, N, A) actions and (B, N) rewards.

    Raises:
        ValueError: The scenario or an option is not valid. The message names it.

    Example:
        >>> batch = sg.batched_env("feeder", num_worlds=8)
        >>> batch.reset(seed=0)[0].shape
        (8, 41, 67)
    """
    worlds = checks.count("num_worlds", num_worlds, 1, checks.MAX_SLOTS)
    if not isinstance(autoreset_mode, AutoresetMode):
        known = [mode.value for mode in AutoresetMode]
        autoreset_mode = AutoresetMode(checks.choice("autoreset_mode", autoreset_mode, known))
    simulator = simulator_of(scenario, worlds, options)
    return BatchedEnv(simulator, options.get("render_mode"), autoreset_mode)
