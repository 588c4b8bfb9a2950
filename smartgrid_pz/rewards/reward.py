"""What a reward is."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Bools, Floats
from smartgrid_pz.world.engine import Engine
from smartgrid_pz.world.transition import Transition

RewardFunction = Callable[[Transition], ArrayLike]


class Reward:
    """A named function of a transition, (B, N), with the range of its values."""

    name: str
    low: float = -math.inf
    high: float = math.inf

    def __call__(self, t: Transition) -> Floats:
        raise NotImplementedError

    def active(self, t: Transition) -> Bools | None:
        """Where the reward counts, broadcastable to (B, N); None for everywhere."""
        return None

    def check(self, engine: Engine) -> None:
        """Refuse a world in which this reward has no meaning."""


@dataclass(frozen=True)
class Formula(Reward):
    """A built-in reward. Its formula gives (B, N), or (B,) for a reward that all agents share."""

    name: str
    formula: Callable[[Transition], Floats]
    low: float = -math.inf
    high: float = math.inf
    battery_mode_only: bool = False

    def __call__(self, t: Transition) -> Floats:
        values = self.formula(t)
        return values if values.ndim == 2 else np.repeat(values[:, None], len(t.grid.names), axis=1)

    def check(self, engine: Engine) -> None:
        if self.battery_mode_only and not engine.rules.battery_mode:
            raise ValueError(f"reward {self.name!r} needs EnergySharing rules, not {engine.rules}")


@dataclass(frozen=True)
class UserReward(Reward):
    """A user's function, with checks around it."""

    name: str
    function: RewardFunction

    def __call__(self, t: Transition) -> Floats:
        return checks.result(f"reward {self.name!r}", self.function(t), [t.comfort.shape])
