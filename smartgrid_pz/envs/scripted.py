"""Agents that follow a script while the others learn."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, Observations
from smartgrid_pz.envs.options import Policy
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.intentions import all_actions


class Script:
    """The scripted agents of a grid. Each policy is called once per step, for all its agents."""

    def __init__(self, grid: Grid, scripted: Mapping[str, Policy]) -> None:
        if not isinstance(scripted, Mapping) or not all(map(callable, scripted.values())):
            raise ValueError("scripted must map agents' names to policies, which are functions")
        taken = sorted(grid.indices(list(scripted), "scripted"))
        self.learners = np.delete(np.arange(len(grid.names)), taken)
        if not len(self.learners):
            raise ValueError("scripted names every agent; leave at least one to learn")
        self._casts: dict[int, tuple[Policy, list[int], list[str]]] = {}
        for index in taken:
            policy = scripted[grid.names[index]]
            if id(policy) not in self._casts:
                # A baseline reads the world that it was last reset with, so each env has its own.
                own = policy._twin() if hasattr(policy, "_twin") else policy
                self._casts[id(policy)] = own, [], []
            _, indices, names = self._casts[id(policy)]
            indices.append(index)
            names.append(grid.names[index])

    def steered_by(self, policy: object) -> list[int]:
        """The agents that follow this policy; none if it is no script."""
        return next((agents for own, agents, _ in self._casts.values() if own is policy), [])

    def reset(self, env: object) -> None:
        for policy, _, _ in self._casts.values():
            if hasattr(policy, "reset"):
                policy.reset(env)

    def complete(self, actions: NDArray[Any], observations: Observations) -> Floats:
        """All agents' actions, from the learners' actions and all agents' observations."""
        worlds, _, width = actions.shape
        everyone = np.empty((worlds, observations.shape[1], width))
        everyone[:, self.learners] = actions
        for policy, indices, names in self._casts.values():
            played = policy(observations[:, indices])
            try:
                everyone[:, indices] = all_actions(names, played, worlds, width)
            except ValueError as error:
                raise ValueError(
                    f"scripted policy of {checks.listing(names, 3)}: {error}"
                ) from None
        return everyone
