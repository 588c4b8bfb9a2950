"""From a few profiles to all agents, without a copy of any series per agent."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, Ints
from smartgrid_pz.core.comfort import Curve, Logistic


class SeriesTable:
    """Each agent's value of a series. Series of one length share one table."""

    def __init__(self, series: Sequence[Floats], kind: Ints) -> None:
        by_length = defaultdict(list)
        for index, values in enumerate(series):
            by_length[len(values)].append(index)
        groups = list(by_length.values())
        self._tables = [np.stack([series[index] for index in group], axis=1) for group in groups]
        self._columns = np.argsort(np.concatenate(groups))[kind]

    def at(self, row: Ints) -> Floats:
        """(B,) rows to (B, N) values."""
        parts = [table.take(row % len(table), axis=0) for table in self._tables]
        values = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        return values.take(self._columns, axis=1, mode="clip")


class ComfortCurves:
    """Each agent's comfort. The built-in curves run as one; a user's runs on its own agents."""

    def __init__(self, curves: Sequence[Curve], kind: Ints) -> None:
        parameters = [(c.q, c.b, c.v) if isinstance(c, Logistic) else (1, 1, 1) for c in curves]
        self._logistic = Logistic(
            *np.array(parameters, dtype=np.float64).T.take(kind[None], axis=1)
        )
        custom = {id(curve): curve for curve in curves if not isinstance(curve, Logistic)}
        self._custom = [
            (curve, np.flatnonzero(np.array([other is curve for other in curves])[kind]))
            for curve in custom.values()
        ]

    def __call__(self, consumption: Floats, need: Floats) -> Floats:
        comfort = self._logistic(consumption, need)
        for curve, agents in self._custom:
            values = curve(consumption[:, agents], need[:, agents])
            source = f"comfort curve {checks.name_of(curve)!r}"
            comfort[:, agents] = checks.result(source, values, [(len(need), len(agents))], 0, 1)
        return comfort
