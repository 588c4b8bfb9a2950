"""What the batched and the parallel environment both offer."""

from typing import Any

from smartgrid_pz.core import checks
from smartgrid_pz.envs.task import Task
from smartgrid_pz.world.transition import Transition
from smartgrid_pz.world.world import World


class Face:
    """The attributes that a grid environment takes from its task."""

    _task: Task

    @property
    def world(self) -> World:
        """The world as objects; of a batch, the first one."""
        return self._task.world

    @property
    def transition(self) -> Transition:
        """The last step and the state after it, as arrays over all worlds and agents."""
        return self._task.engine.now

    @property
    def observation_names(self) -> list[str]:
        return list(self._task.observer.names)

    @property
    def reward_names(self) -> list[str]:
        return [reward.name for reward in self._task.rewards]

    @property
    def action_mode(self) -> str:
        return self._task.mode

    @property
    def max_cycles(self) -> int:
        """The number of steps in an episode."""
        return self._task.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self._task.max_cycles = checks.count("max_cycles", steps)

    def render(self) -> Any:
        """Text ("ansi"), a picture ("rgb_array") or a window ("human") of the first world."""
        return self._task.renderer.render(self.transition)


def task_of(env: Any) -> Task:
    """The task behind a parallel, AEC or batched env, through any wrappers."""
    face = getattr(env, "unwrapped", None)
    if not isinstance(face, Face):
        raise ValueError(f"env must come from parallel_env, env or batched_env, not {env!r}")
    return face._task
