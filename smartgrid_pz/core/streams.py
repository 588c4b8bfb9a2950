"""Random numbers that depend on an episode's key and a counter, and on nothing else.

NumPy's generators each hold one stream, so B independent worlds would take a Python loop. Here
a draw is SplitMix64's output function (Steele, Lea and Flood, 2014) of key and counter, which
runs over whole arrays and can look ahead without changing any state.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smartgrid_pz.core.arrays import Floats

Keys = NDArray[np.uint64]


def new_keys(source: int | np.random.Generator | None, count: int = 1) -> Keys:
    """Keys for `count` worlds. The k-th key of a seed is the same for any count."""
    return np.random.default_rng(source).integers(2**64, size=count, dtype=np.uint64)


def next_keys(keys: Keys) -> Keys:
    """The keys of the episodes that follow these."""
    return _mix(~keys)


def uniform(keys: Keys, counters: ArrayLike) -> Floats:
    """A number in [0, 1) for each key and counter, which broadcast together."""
    offsets = np.array(counters, dtype=np.uint64, ndmin=1) * np.uint64(0x9E3779B97F4A7C15)
    return (_mix(keys + offsets) >> np.uint64(11)).astype(np.float64) * 2.0**-53


def _mix(bits: Keys) -> Keys:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
