"""All that a step faces and no action changes: the series, the prices and the plant's output."""

from typing import NamedTuple

import numpy as np

from smartgrid_pz.core.arrays import Floats, Ints, read_only, total, wrapped
from smartgrid_pz.core.streams import Keys, uniform
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.records import State

_BLOCK_STEPS, _BLOCK_VALUES = 168, 2**15


class Given(NamedTuple):
    """The fields that a `State` begins with."""

    step: Ints
    row: Ints
    hour: Floats
    weekday: Floats
    need: Floats
    production: Floats
    pool: Floats
    pool_level: Floats
    buy_price: Floats
    sell_price: Floats
    position: Ints


def read(grid: Grid, keys: Keys, position: Ints, step: Ints) -> Given:
    """Read the series at these positions, and let the generator make the pools."""
    row = read_only(grid.calendar.row(position))
    need, production = grid.needs.at(row), grid.productions.at(row)
    pool = grid.plant.output(total(need), row, uniform(keys, step + 1))
    buy, sell = wrapped(grid.tariff.buy, row), wrapped(grid.tariff.sell, row)
    weekday, hour = np.divmod(grid.calendar.hour_of_week(row), 24)
    level = grid.plant.level(pool)
    given = Given(step, row, hour, weekday, need, production, pool, level, buy, sell, position)
    for values in given:
        read_only(values)
    return given


class Feed:
    """Reads a block of steps at one go, since a small world is bound by its number of NumPy calls.

    A block lasts while each step follows the last. A user's generator is asked step by step.
    """

    def __init__(self) -> None:
        self._grid: Grid | None = None
        self._last: Ints | None = None
        self._coming: list[Given] = []

    def __reduce__(self) -> tuple[type["Feed"], tuple[()]]:
        return Feed, ()

    def after(self, grid: Grid, state: State) -> Given:
        """What the step after this state's faces."""
        if state.step is not self._last or grid is not self._grid or not self._coming:
            most = min(_BLOCK_STEPS, _BLOCK_VALUES // state.need.size)
            leads = np.arange(most if most and grid.plant.built_in else 1, 0, -1)[:, None]
            keys = np.tile(state.key, len(leads))
            block = read(grid, keys, (state.position + leads).ravel(), (state.step + leads).ravel())
            by_step = (values.reshape(len(leads), -1, *values.shape[1:]) for values in block)
            self._grid, self._coming = grid, list(map(Given, *by_step))
        given = self._coming.pop()
        self._last = given.step
        return given
