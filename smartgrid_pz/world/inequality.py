"""The Hoover index of comfort: the share that would have to move for all to be equal."""

import numpy as np

from smartgrid_pz.core.arrays import Floats, Ints, ratio, total


def hoover(values: Floats) -> Floats:
    """`sum|c - mean| / (2 sum c)`: (B, N) to (B,)."""
    whole = total(values)
    return ratio(total(np.abs(values - whole[:, None] / values.shape[1])), 2 * whole)


def hoover_without_each(values: Floats, ranked: Floats) -> Floats:
    """The index with each agent left out, (B, N), from the values and their sorted rows.

    Deviations from a mean sum to zero, so half their absolute sum is the shortfall of those
    below it. Prefix sums give that for all N means in O(N log N).
    """
    worlds, agents = values.shape
    if agents == 1:
        return np.zeros_like(values)
    prefix = np.zeros((worlds, agents + 1))
    ranked.cumsum(axis=1, out=prefix[:, 1:])
    others = prefix[:, -1:] - values
    mean = others / (agents - 1)
    below = _count_below(ranked, mean)
    shortfall = below * mean - prefix.take(below + np.arange(worlds)[:, None] * (agents + 1))
    return ratio(shortfall - np.maximum(mean - values, 0.0), others)


def _count_below(ranked: Floats, levels: Floats) -> Ints:
    """`searchsorted` in each row. Complex numbers sort by row first, then by value."""
    worlds, agents = ranked.shape
    if worlds == 1:
        return ranked.ravel().searchsorted(levels)
    row = np.arange(worlds)[:, None]
    counts: Ints = (row + 1j * ranked).ravel().searchsorted(row + 1j * levels) - row * agents
    return counts
