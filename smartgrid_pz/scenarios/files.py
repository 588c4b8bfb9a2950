"""Scenarios from TOML files."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smartgrid_pz.core import checks, comfort
from smartgrid_pz.core.arrays import Floats, ratio, wrapped
from smartgrid_pz.core.battery import BatterySpec
from smartgrid_pz.core.calendar import WEEK_HOURS, Calendar, steps_in
from smartgrid_pz.core.generators import (
    EnergyGenerator,
    RandomEnergyGenerator,
    RealisticEnergyGenerator,
)
from smartgrid_pz.core.profile import AgentProfile
from smartgrid_pz.core.tariff import Tariff
from smartgrid_pz.data.reader import intervals, zones
from smartgrid_pz.data.reader.alignment import aligned
from smartgrid_pz.data.reader.series import Reading
from smartgrid_pz.data.reader.sheets import text_of
from smartgrid_pz.observations.observer import Observer
from smartgrid_pz.rewards.catalogue import select
from smartgrid_pz.scenarios import schema
from smartgrid_pz.scenarios.scenario import Group, Scenario, populate
from smartgrid_pz.world.energy_sharing import EnergySharing
from smartgrid_pz.world.engine import Engine
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.limited_pool import LimitedPool
from smartgrid_pz.world.open_pool import OpenPool
from smartgrid_pz.world.rules import Rules

_PRICES = ("buy", "sell", "local", "carbon")


@contextmanager
def _within(place: object) -> Iterator[None]:
    """Put the file or the key before an error's message."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _hours_of_week(times: pd.DatetimeIndex) -> Floats:
    return np.array(times.day_of_week * 24 + times.hour + times.minute / 60 + times.second / 3600)


def _document(path: Path) -> dict[str, Any]:
    text = text_of(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        advice = "; write a Windows path with / or in single quotes" * ("\\" in text)
        raise ValueError(f"it is not valid TOML: {error}{advice}") from None


class ScenarioReader:
    """Reads a scenario file and the data files that it names.

    Attributes:
        readings: Each data file as it was understood, by its key.
        table: Their series over the time that all cover; None without data files.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        with _within(path):
            self._file = file = schema.validated(_document(path))
            checks.distinct("building", [building.name for building in file.buildings])
            checks.size("the sum of count", sum(b.count for b in file.buildings), checks.MAX_AGENTS)
            self._step = intervals.step_of(file.step)
            if pd.Timedelta(days=1) % self._step:
                raise ValueError(f'step must divide a day, as "15min" does, and not {file.step!r}')
            if file.timezone is not None:
                zones.zone_of(file.timezone)

            self._series: dict[str, Any] = {"plant": file.plant}
            self._series |= {f"tariff.{key}": getattr(file.tariff, key) for key in _PRICES}
            for building in file.buildings:
                for key in ("need", "production"):
                    self._series[f"{building.name}.{key}"] = getattr(building, key)
            self.readings = self._read_files()
            self.table = (
                aligned(self.readings, self._step, file.timezone, file.year)
                if self.readings
                else None
            )

    def _read_files(self) -> dict[str, Reading]:
        readings: dict[str, Reading] = {}
        by_arguments: dict[str, Reading] = {}
        for key, series in self._series.items():
            if not isinstance(series, schema.FileSeries):
                continue
            arguments = series.model_dump(exclude={"file", "scale", "add", "minimum"})
            arguments["timezone"] = series.timezone or self._file.timezone
            if series.cumulative:
                arguments["step"] = series.step or self._file.step
            path = self._path.parent / Path(series.file.replace("\\", "/")).expanduser()
            if not path.is_file():
                raise FileNotFoundError(f"{self._path}: {key}: there is no file {str(path)!r}")
            with _within(key):
                if (known := repr((path, arguments))) not in by_arguments:
                    by_arguments[known] = Reading(path, **arguments)
                readings[key] = by_arguments[known]
                readings[key].check_kind(price=key.startswith("tariff."))
        return readings

    def scenario(self, num_agents: int | None = None, split: str | None = None) -> Scenario:
        """An episode is a week from a random day, or all of the data if that is shorter."""
        file = self._file
        with _within(self._path):
            groups = [Group([self._profile(b)], b.count) for b in file.buildings]
            prices = {k: v for k in _PRICES if (v := self._values(f"tariff.{k}")) is not None}
            tariff = Tariff(**prices, payoff_limit=file.tariff.payoff_limit)
            calendar = self._calendar(split)
            grid = Grid(*populate(groups, num_agents), self._plant(groups), tariff, calendar)
            week = steps_in(WEEK_HOURS, calendar.step_hours)
            steps = week if self.table is None else min(week, len(self.table))
            usual = Scenario.usual(self._path.name, Engine(grid, self._rules()), steps)
            own = file.model_dump(
                include={"max_cycles", "rewards", "observations", "action_mode"}, exclude_none=True
            )
            scenario = replace(usual, **own)
            Observer(grid, scenario.observations)
            for reward in select(scenario.rewards):
                reward.check(scenario.engine)
            return scenario

    def _values(self, key: str) -> Any:
        series = self._series[key]
        if isinstance(series, list) and self.table is not None:
            return self._by_clock(key, series, pd.DatetimeIndex(self.table.index))
        if not isinstance(series, schema.FileSeries) or self.table is None:
            return series
        values = (self.table[key] * series.scale + series.add).clip(lower=series.minimum)
        if not key.startswith("tariff.") and values.min() < 0:
            raise ValueError(
                f"{key} ({series.file}) is negative at {values.index[values < 0][0].isoformat()}; "
                "set minimum = 0 to cut such values off, or scale = -1 to turn the sign"
            )
        return values.to_numpy()

    def _by_clock(self, key: str, values: list[float], times: pd.DatetimeIndex) -> Floats:
        """A list of one day from midnight, or of one week from Monday, at the files' times."""
        day = pd.Timedelta(days=1) // self._step
        if len(values) not in (1, day, 7 * day):
            raise ValueError(
                f"{key} has {len(values)} values, but beside data files a list must have those of "
                f"a day from midnight ({day}) or of a week from Monday ({7 * day})"
            )
        steps = _hours_of_week(times) / (self._step / intervals.HOUR)
        return wrapped(np.array(values), (steps + 1e-6).astype(np.int64))

    def _profile(self, building: schema.Building) -> AgentProfile:
        with _within(f"building {building.name!r}"):
            battery = BatterySpec(**building.battery.model_dump()) if building.battery else None
        return AgentProfile(
            building.name,
            self._values(f"{building.name}.need"),
            self._values(f"{building.name}.production"),
            battery,
            building.action_limit,
            comfort.CURVES[building.comfort],
            building.priority,
        )

    def _plant(self, groups: list[Group]) -> EnergyGenerator | None:
        """As in the presets, a plant grows with `num_agents`."""
        if (plant := self._file.plant) is None:
            return None
        if isinstance(plant, schema.RandomPlant):
            return RandomEnergyGenerator(**plant.model_dump())
        max_need = sum(group.profiles[0].need.max() * group.size for group in groups)
        return RealisticEnergyGenerator(ratio(self._values("plant"), max_need))

    def _calendar(self, split: str | None) -> Calendar:
        step_hours = self._step / intervals.HOUR
        if self.table is None:
            if split is not None:
                raise ValueError("split needs series from files, which have dates")
            return Calendar(step_hours)
        hours = _hours_of_week(pd.DatetimeIndex(self.table.index))
        return Calendar(step_hours, hours).weekly(len(hours), split)

    def _rules(self) -> Rules:
        file = self._file
        six_flows = file.action_mode in ("share", "energy")
        name = file.rules or ("limited-pool" if six_flows else "energy-sharing")
        if file.action_mode and six_flows == (name == "energy-sharing"):
            raise ValueError(f"action_mode {file.action_mode!r} does not fit rules {name!r}")
        if name != "open-pool":
            rules = LimitedPool if name == "limited-pool" else EnergySharing
            return rules(file.rationing or "proportional")
        if file.rationing:
            raise ValueError('rationing must be left out with rules = "open-pool"')
        return OpenPool()
