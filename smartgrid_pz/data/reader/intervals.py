"""From stamped values to a regular series. Values come as a frame of "value" and "row" by time."""

import datetime
import math
import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from smartgrid_pz.core import checks

MAX_INTERVALS = 20_000_000
HOUR = pd.Timedelta(hours=1)


def step_of(step: Any) -> pd.Timedelta:
    """A step from text such as "15min" or "1h", or from a timedelta."""
    length = None
    if isinstance(step, str) and (
        parts := re.fullmatch(r"\s*([\d.]*)\s*([a-z]+)\s*", step.lower())
    ):
        unit = {"d": "D", "t": "min"}.get(parts[2], parts[2])
        length = pd.to_timedelta(f"{parts[1] or 1}{unit}", errors="coerce")
    elif isinstance(step, datetime.timedelta | np.timedelta64):
        length = pd.Timedelta(step)
    if not isinstance(length, pd.Timedelta) or length.total_seconds() < 1 or length.microseconds:
        raise ValueError(f'step must be a length of time such as "15min" or "1h", not {step!r}')
    return length


def written(step: pd.Timedelta) -> str:
    """A step as `step_of` takes it."""
    seconds = step.total_seconds()
    size, unit = next(
        u for u in [(3600, "h"), (60, "min"), (1, "s")] if seconds % u[0] == 0 or u[0] == 1
    )
    return f"{seconds / size:g}{unit}"


def usual_step(times: pd.Index) -> pd.Timedelta:
    """The most common distance between the distinct times."""
    distances = times.unique().sort_values().to_series().diff().dropna()
    if distances.empty:
        raise ValueError("all rows have the same time; is there a column for the time of day?")
    usual: pd.Timedelta = distances.mode().iloc[0]
    return usual


def check_distinct(table: pd.DataFrame) -> None:
    """Refuse a time that stands twice."""
    if (twice := table.index.duplicated(keep=False)).any():
        (time, _), (first, second) = table.index[twice][:2], table["row"][twice].iloc[:2]
        zone = (
            "If the clocks change there, pass timezone=. "
            if time.tzinfo is None
            else _no_change(time)
        )
        if time.tz_localize(None) == time.tz_localize(None).normalize() and twice.mean() > 0.5:
            zone = "No column with a time of day, such as 13:15, was found. "
        raise ValueError(
            f"rows {first} and {second} are duplicates, both for {time.isoformat()}. {zone}If the "
            "file holds several series, pick one with where=; otherwise remove one of the rows"
        )


def _no_change(time: pd.Timestamp) -> str:
    """Advice for a fault at a change of the clock, which the file's own clock may not make."""
    if (time - 2 * HOUR).utcoffset() == (time + 2 * HOUR).utcoffset():
        return ""
    return 'If its clock has no summer time, pass a timezone such as "UTC" or "+01:00". '


def regular(
    table: pd.DataFrame, step: pd.Timedelta, fill: str | None, notes: list[str]
) -> "pd.Series[float]":
    """One value for each step from the first to the last."""
    _check_even(table, step)
    known = table["value"].dropna().index
    if fill != "zero" and (unpublished := int((table.index > known[-1]).sum())) > 1:
        notes.append(f"the last {unpublished:,} rows have no value, and are left out")
        warnings.warn(f"{notes[-1]}: the data ends at {known[-1].isoformat()}", stacklevel=6)
        table = table.iloc[:-unpublished]
    first = table.index[0]
    length = (table.index[-1] - first) // step + 1
    if fill is None and length > len(known):
        gap = first + step * int(((known - first) // step == np.arange(len(known))).sum())
        zone = "timezone= if the clocks change there, or " * (first.tzinfo is None)
        raise ValueError(
            f"it has a gap at {gap.isoformat()}, {'at' if gap in table.index else 'after'} row "
            f"{table['row'].loc[:gap].iloc[-1]} ({length - len(known):,} missing in all). "
            f'{_no_change(gap)}Pass {zone}fill="zero" or fill="interpolate"'
        )
    checks.size("the number of intervals", length, MAX_INTERVALS)
    values = table["value"].reindex(pd.date_range(first, periods=length, freq=written(step)))
    return values.fillna(0.0) if fill == "zero" else values.interpolate(limit_direction="both")


def _check_even(table: pd.DataFrame, step: pd.Timedelta) -> None:
    """Refuse rows off the step, and a stretch at a longer step, which is not a run of gaps."""
    distances = np.diff(table.index.to_numpy("datetime64[ms]")) / step.to_timedelta64()
    steady = pd.Series(distances).rolling(12)
    longer = ((steady.min() == steady.max()) & (distances > 1)).shift(-11, fill_value=False)
    if (uneven := (distances % 1 != 0) | longer.to_numpy()).any():
        at = int(uneven.argmax())
        raise ValueError(
            f"its step is {written(step)}, but row {table['row'].iloc[at + 1]} "
            f"({table.index[at + 1].isoformat()}) comes {written(step * distances[at])} after the "
            "one before. Export it at one step; or for meter readings, pass cumulative=True"
        )


def floored(time: pd.Timestamp, step: pd.Timedelta) -> pd.Timestamp:
    """The start of the step that a time lies in, counting steps from its midnight."""
    wall = time.tz_localize(None)
    return time - (wall - wall.normalize()) % step


def resampled(
    values: "pd.Series[float]", own: pd.Timedelta, step: pd.Timedelta, *, mean: bool
) -> "pd.Series[float]":
    """At another step: energy is summed or spread, and with `mean` prices are averaged."""
    start = floored(values.index[0], step)
    lead, old, new = (round(x.total_seconds()) for x in (values.index[0] - start, own, step))
    fine = math.gcd(lead, old, new)
    checks.size("the number of intervals", len(values) * old // fine, MAX_INTERVALS)
    pieces = values.to_numpy().repeat(old // fine)
    bins = (lead + fine * np.arange(len(pieces))) // new
    result = np.bincount(bins, pieces) / (np.bincount(bins) if mean else old // fine)
    return pd.Series(result, pd.date_range(start, periods=len(result), freq=written(step)))


def looks_cumulative(values: "pd.Series[float]") -> bool:
    """Many values that only rise, and by little beside their size."""
    rising = len(values) > 24 and values.is_monotonic_increasing
    return bool(rising and values.iloc[0] > 100 * values.diff().mean() > 0)


def from_readings(table: pd.DataFrame, step: pd.Timedelta, notes: list[str]) -> "pd.Series[float]":
    """The energy in each step, from a meter's running total in kWh."""
    readings, times = table["value"].to_numpy(), pd.DatetimeIndex(table.index)
    dips = np.maximum.accumulate(readings) - readings
    tolerance = np.minimum(max(1.0, 0.02 * (readings[-1] - readings[0])), readings + 0.01)
    if (falls := (dips > tolerance) | ((dips > 0) & (readings[-1] < readings[0]))).any():
        at = int(falls.argmax())
        raise ValueError(
            f"the reading falls by {dips[at]:g} kWh at row {table['row'].iloc[at]} "
            f"({times[at].isoformat()}). If the meter was reset, split the file there; if these "
            "are not running totals, pass cumulative=False"
        )
    if dips.any():
        notes.append(f"dips of up to {dips.max():.3g} kWh in the readings are levelled")
    rising = np.minimum.accumulate(readings[::-1])[::-1].clip(readings[0])
    start = floored(times[0], step)
    length = math.ceil((times[-1] - start) / step)
    checks.size("the number of intervals", length, MAX_INTERVALS)
    energy = np.diff(np.interp(np.arange(length + 1), (times - start) / step, rising)).clip(0)
    return pd.Series(energy, pd.date_range(start, periods=length, freq=written(step)))
