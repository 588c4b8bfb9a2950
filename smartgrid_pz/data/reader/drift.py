"""A logger whose clock is not exact: its times are a few seconds off, or ever further off."""

import numpy as np
import pandas as pd

from smartgrid_pz.data.reader import intervals
from smartgrid_pz.data.reader.notes import Notes


def rounded(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Loggers run a few seconds off, but 00:59:59 is within its hour."""
    unit = "min" if intervals.usual_step(times) >= 2 * intervals.MINUTE else "s"
    plain = times if times.tz is None else times.tz_convert("UTC")  # which has no doubled hour
    plain = plain.floor(unit) if (times.second == 59).all() else plain.round(unit)
    return plain if times.tz is None else plain.tz_convert(times.tz)


def aimed_step(times: pd.DatetimeIndex) -> pd.Timedelta | None:
    """The step that a logger aims at, if its times drift off it. Otherwise None."""
    elapsed = (times - times[0]).total_seconds().to_numpy()
    distances = np.abs(np.diff(elapsed))
    median = float(np.sort(distances)[len(distances) // 2])
    for grain in (60, 5):  # loggers are set to whole minutes, or else to round seconds
        step = round(median / grain) * grain
        if step == 0:
            continue
        error = np.abs(distances - step)
        off_step = np.abs(elapsed - (elapsed / step).round() * step)
        far_off = off_step % 3600 > 30  # a clock change is no drift
        if grain == 60 and np.mean(error <= step / 20) >= 0.9 and far_off.mean() > 0.3:
            return pd.Timedelta(seconds=step)
        # Less drift, or more jitter, counts only where rounding leaves the rows uneven.
        tolerance = np.clip(step / 10, 1, 300)
        near_a_multiple = np.abs(distances - (distances / step).round() * step) <= tolerance
        keeps_its_pace = near_a_multiple.all() and np.mean(error <= tolerance) >= 0.9
        if keeps_its_pace and not _are_even(rounded(times)):
            return pd.Timedelta(seconds=step)
    return None


def steadied(table: pd.DataFrame, step: pd.Timedelta, amounts: bool, notes: Notes) -> pd.DataFrame:
    """Each step takes the row that is nearest. `amounts` keep their sum."""
    notes.warn(table["row"], f"the times drift, and are read as {intervals.written(step)} apart")
    first = intervals.floored(table.index[0], step)
    steps = intervals.index(first, (table.index[-1] - first) // step + 1, step)
    nearest = table.index.get_indexer(steps, method="nearest", tolerance=step)
    even = table.iloc[nearest[nearest >= 0]].set_axis(steps[nearest >= 0])
    if amounts and even["value"].sum():
        return even.assign(value=even["value"] * (table["value"].sum() / even["value"].sum()))
    return even


def _are_even(times: pd.DatetimeIndex) -> bool:
    off_the_beat = (times - times[0]) % intervals.usual_step(times)
    return bool((off_the_beat == pd.Timedelta(0)).all())
