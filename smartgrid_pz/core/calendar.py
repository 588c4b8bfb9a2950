"""Which rows of the series an episode plays, and what time it is in each."""

from dataclasses import dataclass, field, replace

import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, Ints, wrapped

WEEK_HOURS = 168
SPLITS = ("train", "test")


def steps_in(hours: float, step_hours: float) -> int:
    """How many steps make up this many hours; at least one."""
    return max(1, round(hours / step_hours))


def split_rows(length: int, step_hours: float, split: str) -> Ints:
    """The rows of a split. Weeks 2, 6, 10, ... (from 0) are for testing: both see all seasons."""
    checks.choice("split", split, SPLITS)
    week_steps = steps_in(WEEK_HOURS, step_hours)
    if length < 3 * week_steps:
        days = length * step_hours / 24
        raise ValueError(f"split={split!r} needs at least 21 days of data, not {days:g}")
    test = np.arange(length) // week_steps % 4 == 2
    return np.flatnonzero(test if split == "test" else ~test)


def unbroken(rows: Ints, steps: int) -> Ints:
    """The positions in `rows` from which that many rows follow one another."""
    first = np.arange(len(rows) - steps + 1)
    return np.flatnonzero(rows[first + steps - 1] - rows[first] == steps - 1)


@dataclass(frozen=True, eq=False)
class Calendar:
    """An episode begins at one of the `starts` and moves on by one position per step."""

    step_hours: float = 1.0
    hours: Floats | None = None  # each row's wall time since Monday 00:00; None: row 0 is then
    rows: Ints | None = None  # the row at each position; None: the position itself
    starts: Ints = field(default_factory=lambda: np.zeros(1, dtype=np.int64))

    def __post_init__(self) -> None:
        hours = checks.number("step_hours", self.step_hours, 0, 24, above=True)
        checks.settle(self, step_hours=hours)

    def row(self, position: Ints) -> Ints:
        """The row that is read at each position."""
        return position if self.rows is None else self.rows[position % len(self.rows)]

    def position(self, row: int) -> int:
        """The position at which a row is read."""
        row = checks.count("start", row, 0, 2**53)
        if self.rows is None:
            return row
        if row not in self.rows:
            raise ValueError(f"start must be a row of this scenario and split, and {row} is not")
        return int(self.rows.searchsorted(row))

    def hour_of_week(self, row: Ints) -> Floats:
        """Hours since Monday 00:00, from 0 to 168."""
        hours = row * self.step_hours if self.hours is None else wrapped(self.hours, row)
        return np.asarray(hours % WEEK_HOURS, dtype=np.float64)

    def weekly(self, length: int, split: str | None) -> "Calendar":
        """Episodes begin on any day that a whole week of the split follows.

        A longer episode, or a look ahead, goes on with the split's next week, and so never
        sees a day of the other split.
        """
        step = self.step_hours
        rows = np.arange(length) if split is None else split_rows(length, step, split)
        starts = unbroken(rows, min(length, steps_in(WEEK_HOURS, step)))
        return replace(self, rows=rows, starts=starts[rows[starts] % steps_in(24, step) == 0])
