"""The Hoover index of comfort: the share that would have to move for all to be equal."""

import numpy as np

from smartgrid_pz.core.arrays import Floats, Ints, positive, share, total


def hoover(values: Floats) -> Floats:
    """`sum|c - mean| / (2 sum c)`: (B, N) to (B,). Half of all deviation lies above the mean."""
    whole = total(values)
    return share(total(positive(values - (whole / values.shape[1])[:, None])), whole)


def hoover_without_each(values: Floats, ranked: Floats) -> Floats:
    """The index with each agent left out, (B, N), from the values and their sorted rows.

    Deviations from a mean sum to zero, so half their absolute sum is the shortfall of those
    below it. Prefix sums give that for all N means in O(N log N).
    """
    worlds, agents = values.shape
    if agents == 1:
        return np.zeros_like(values)
    prefix = np.zeros((worlds, agents + 1))
    np.add.accumulate(ranked, 1, out=prefix[:, 1:])
    others = prefix[:, -1:] - values
    mean = others / (agents - 1.0)
    below = _count_below(ranked, mean)
    places = below if worlds == 1 else below + np.arange(0, prefix.size, agents + 1)[:, None]
    shortfall = below * mean - prefix.take(places)
    return share(positive(shortfall - positive(mean - values)), others)


def _count_below(ranked: Floats, levels: Floats) -> Ints:
    """`searchsorted` in each row. A row's levels lie close together, so few halvings are left
    once the values below all of them are counted."""
    worlds, agents = ranked.shape
    if worlds == 1:
        return ranked.ravel().searchsorted(levels)
    bounds = levels.min(axis=1, keepdims=True), levels.max(axis=1, keepdims=True)
    counts, most = ((ranked < bound).sum(axis=1, keepdims=True) for bound in bounds)
    before = np.arange(worlds)[:, None] * agents - 1
    for bit in reversed(range(int((most - counts).max()).bit_length())):
        probe = np.minimum(counts + 2**bit, agents)
        counts = np.where(ranked.take(before + probe) < levels, probe, counts)
    return np.asarray(counts)
