"""Rationing: who gets what when the asks exceed the pool.

A rule maps asks (B, N), needs (B, N) and the pool (B,) to shares (B, N), all in kWh.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, positive, ratio, share, total

Rule = Callable[[Floats, Floats, Floats], Floats]
UserRule = Callable[[Floats, Floats, Floats], ArrayLike]


def proportional(asks: Floats, needs: Floats, pool: Floats) -> Floats:
    """Every ask is cut by the same factor."""
    asked = total(asks)
    return asks * share(np.minimum(pool, asked), asked)[:, None]


def max_min(asks: Floats, needs: Floats, pool: Floats) -> Floats:
    """Equal shares, none above its ask."""
    return _fill(asks, np.ones_like(asks), pool)


def by_need(asks: Floats, needs: Floats, pool: Floats) -> Floats:
    """Shares in proportion to need, none above its ask. Agents without need get what is left."""
    return topped_up(_fill(asks, needs, pool), asks, pool)


def topped_up(shares: Floats, asks: Floats, pool: Floats) -> Floats:
    """The shares, plus the rest of the pool in proportion to the unmet asks."""
    return shares + proportional(positive(asks - shares), asks, positive(pool - total(shares)))


def _fill(asks: Floats, weights: Floats, pool: Floats) -> Floats:
    """`min(ask, level x weight)`, at the level that uses up the pool.

    Were the k most modest agents served in full, the level would be what they leave over the
    weight of the others. The true level is the greatest of these.
    """
    modesty = np.divide(asks, weights, out=np.full_like(asks, np.inf), where=weights > 0)
    order = modesty.argsort(axis=1)
    ranked_asks, ranked_weights = (np.take_along_axis(a, order, axis=1) for a in (asks, weights))
    left = pool[:, None] - (ranked_asks.cumsum(axis=1) - ranked_asks)
    weight_left = ranked_weights[:, ::-1].cumsum(axis=1)[:, ::-1]
    level = ratio(left, weight_left).max(axis=1, keepdims=True)
    shares: Floats = np.minimum(asks, level * weights)
    return shares


RULES: dict[str, Rule] = {"proportional": proportional, "max-min": max_min, "by-need": by_need}


@dataclass(frozen=True)
class _Checked:
    """A user's rule. It decides only in worlds that are short; elsewhere all get their ask."""

    rule: UserRule

    def __call__(self, asks: Floats, needs: Floats, pool: Floats) -> Floats:
        source = f"rationing rule {checks.name_of(self.rule)!r}"
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = np.asarray(self.rule(asks.copy(), needs, pool.copy()))
        if shares.shape == asks.shape:
            shares = np.where((total(asks) > pool)[:, None], shares, asks)
        shares = checks.result(source, shares, [asks.shape], low=0)
        slack = 1e-9 * (1 + pool)
        if (shares > asks + slack[:, None]).any():
            raise ValueError(f"{source} gave an agent more than it asked for")
        if (total(shares) > pool + slack).any():
            raise ValueError(f"{source} gave out more than the pool holds")
        return np.minimum(shares, asks)


def resolve(rationing: str | UserRule) -> Rule:
    """A rule by its name, or a user's rule with checks around it."""
    if callable(rationing):
        return _Checked(rationing)
    return RULES[checks.choice("rationing", rationing, RULES)]
