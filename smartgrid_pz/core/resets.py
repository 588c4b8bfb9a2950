"""The arguments of `reset` that both batched environments take."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Bools

Seed = int | Sequence[int | None] | None


def is_single(seed: Any) -> bool:
    """Whether this is one seed for the whole batch, and not a list or None."""
    return seed is not None and np.ndim(seed) == 0


def seed_list(seeds: Any, count: int) -> list[int | None]:
    """One checked seed, or None, for each world."""
    if np.ndim(seeds) != 1 or len(seeds) != count:
        raise ValueError(f"seed must be a whole number or a list of {count} seeds, not {seeds!r}")
    return [None if seed is None else checks.count("seed", seed, 0) for seed in seeds]


def reset_mask(options: Mapping[str, Any] | None, count: int, *, started: bool) -> Bools:
    """Which worlds to reset: those of `options["reset_mask"]`, or all."""
    if not options or "reset_mask" not in options:
        return np.ones(count, dtype=np.bool_)
    mask = np.array(options["reset_mask"])
    if mask.shape != (count,) or mask.dtype != np.bool_:
        raise ValueError(
            f"reset_mask must be booleans of shape {(count,)}, not {mask.dtype} {mask.shape}"
        )
    if not started and not mask.all():
        raise ValueError("the first reset must cover every world: call it without a reset_mask")
    return mask
