"""Choosing features, and stacking them into observations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, Observations
from smartgrid_pz.observations import household, social
from smartgrid_pz.observations.feature import Feature
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.transition import Transition

Selection = str | Sequence[str | Feature]

_CLASSIC = tuple(f.__name__ for f in social.CLASSIC)
SETS = {
    "classic": _CLASSIC,
    "commons": ("personal_storage", "comfort", "need", "production", *_CLASSIC[3:]),
    "community": (
        *("personal_storage", "need", "production", "hour_sin", "hour_cos", "weekend"),
        *("available_energy", "net_load", "sell_price", *household.PRICE_NAMES),
    ),
}


class Observer:
    """Turns a transition into the chosen features. A user's features are checked."""

    def __init__(self, grid: Grid, selection: Selection) -> None:
        ours = {f.__name__: Feature(f.__name__, f, 0, 1) for f in social.CLASSIC}
        ours |= {feature.name: feature for feature in household.features(grid)}
        features: list[Feature] = []
        for item in selection if isinstance(selection, list | tuple) else [selection]:
            if isinstance(item, Feature):
                features.append(replace(item, f=partial(_checked, item)))
            else:
                name = checks.choice("observation", item, [*SETS, *ours])
                features += [ours[member] for member in SETS.get(name, [name])]
        if not features:
            raise ValueError("observations must hold at least one feature")
        self._readers: list[Any] = [feature.f for feature in features]
        self.names = tuple(feature.name for feature in features)
        checks.distinct("observation", self.names)
        self.low = np.array([feature.low for feature in features], dtype=np.float32)
        self.high = np.array([feature.high for feature in features], dtype=np.float32)

    def columns(self, t: Transition) -> list[Floats]:
        """Each feature's values, (B,) or (B, N)."""
        return [read(t) for read in self._readers]

    def __call__(self, t: Transition) -> Observations:
        """(B, N, F). The shared features are laid out once per world, then copied to its agents."""
        worlds, agents = t.comfort.shape
        columns = self.columns(t)
        shared = np.zeros((worlds, 1, len(columns)), dtype=np.float32)
        for index, values in enumerate(columns):
            if values.ndim == 1:
                shared[:, 0, index] = values
        observations = shared.repeat(agents, axis=1)
        for index, values in enumerate(columns):
            if values.ndim == 2:
                observations[:, :, index] = values
        return observations


def _checked(feature: Feature, t: Transition) -> Floats:
    shapes = [t.pool.shape, t.comfort.shape]
    return checks.result(
        f"feature {feature.name!r}", feature.f(t), shapes, feature.low, feature.high
    )
