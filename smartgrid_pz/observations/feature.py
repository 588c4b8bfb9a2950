"""One column of the observation."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from smartgrid_pz.core import checks
from smartgrid_pz.world.transition import Transition


@dataclass(frozen=True)
class Feature:
    """A named number that agents observe, within finite bounds.

    `f(transition)` returns (B,) for a value that all agents share, or (B, N).
    """

    name: str
    f: Callable[[Transition], ArrayLike]
    low: float
    high: float

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not callable(self.f):
            raise ValueError(
                f"a Feature takes a name and a function, not {self.name!r}, {self.f!r}"
            )
        low = checks.number(f"low of feature {self.name!r}", self.low, -math.inf)
        high = checks.number(f"high of feature {self.name!r}", self.high, low)
        checks.settle(self, low=low, high=high)
