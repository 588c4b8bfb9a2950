"""The load, solar and price files of `building-env run`."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from smartgrid_pz.core import checks
from smartgrid_pz.data.reader import intervals
from smartgrid_pz.data.reader.alignment import aligned
from smartgrid_pz.data.reader.series import Reading, read_series

Source = tuple[Path | str | None, list[str] | None]  # a file, and arguments as "name=value"


def own_series(
    sources: Mapping[str, Source], step: str, timezone: str | None, year: int | None
) -> tuple[list[list[float]], float]:
    """Load, solar and price over the time that all files cover, and the step's hours."""
    if not sources["load"][0] or not sources["price"][0]:
        raise ValueError("own data needs both --load and --price; --solar is optional")
    length, readings = intervals.step_of(step), {}
    flat = {"solar": 0.0}
    for name, (file, pairs) in sources.items():
        if isinstance(file, str) and file.replace(".", "", 1).isdecimal():
            flat[name] = float(file)
        elif file:
            arguments = _arguments(name, pairs or [])
            arguments = {"timezone": timezone, "step": length, **arguments}
            try:
                readings[name] = Reading(Path(file), **arguments)
                readings[name].check_kind(price=name == "price")
            except ValueError as error:
                raise ValueError(
                    f"{error}\nGive such arguments as --{name}-with NAME=VALUE."
                ) from None
    table = aligned(readings, length, timezone, year)
    series = [
        table[name].tolist() if name in table else [flat[name]] * len(table) for name in sources
    ]
    return series, length / intervals.HOUR


def _arguments(name: str, pairs: list[str]) -> dict[str, Any]:
    allowed = list(inspect.signature(read_series).parameters)[1:]
    arguments: dict[str, Any] = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        if checks.choice(f"argument of --{name}-with", key, allowed) == "where":
            header, _, text = value.partition("=")
            arguments.setdefault("where", {})[header] = text
        elif key in ("dayfirst", "cumulative"):
            arguments[key] = checks.choice(key, value.lower(), ("true", "false")) == "true"
        else:
            arguments[key] = value
    return arguments
