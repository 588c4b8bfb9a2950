"""Comfort curves: how content a building is, from 0 to 1, with what it consumed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from smartgrid_pz.core.arrays import Floats, cover

__all__ = ["flexible", "neutral", "strict"]

Curve = Callable[[Floats, Floats], ArrayLike]


@dataclass(frozen=True, eq=False)
class Logistic:
    """`(1 + q exp(-b (consumption / need - 0.5))) ^ (-1 / v)`, and 1 where the need is 0.

    The parameters are numbers, or (1, N) arrays for many agents at once.
    """

    q: float | Floats
    b: float | Floats
    v: float | Floats

    def __call__(self, consumption: ArrayLike, need: ArrayLike) -> Floats:
        shortfall = 0.5 - cover(np.asarray(consumption), np.asarray(need))
        return (1.0 + self.q * np.exp(self.b * shortfall)) ** self._exponent

    @cached_property
    def _exponent(self) -> float | Floats:
        return -1 / self.v


flexible = Logistic(0.1, 20, 2)
neutral = Logistic(1, 10, 1)
strict = Logistic(10, 16, 0.7)

CURVES = {"flexible": flexible, "neutral": neutral, "strict": strict}
