"""Scenarios by name, from a file, or around a `World`."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from smartgrid_pz.core import checks
from smartgrid_pz.core.files import FilePath
from smartgrid_pz.scenarios.community import community
from smartgrid_pz.scenarios.openei import LARGE, SMALL, classic, commons
from smartgrid_pz.scenarios.scenario import Scenario
from smartgrid_pz.world.engine import Engine
from smartgrid_pz.world.world import World

Source = FilePath | World


class Preset(NamedTuple):
    build: Callable[[str, int | None, str | None], Scenario]
    summary: str
    version: int = 0  # of its behaviour; a change to its seeded trajectory is a new version


PRESETS = {
    "commons": Preset(commons, "26 buildings share a scarce pool: a social dilemma"),
    "community": Preset(community, "30 German buildings with PV, batteries and market prices"),
    "classic": Preset(partial(classic, SMALL, "year"), "the ethical-smart-grid task, 26 buildings"),
    "classic-daily": Preset(partial(classic, SMALL, "day"), "classic, on one mean day of loads"),
    "classic-100": Preset(partial(classic, LARGE, "year"), "classic, with 100 buildings"),
    "classic-100-daily": Preset(partial(classic, LARGE, "day"), "classic-100, on one mean day"),
}


def load(source: Source, num_agents: int | None = None, split: str | None = None) -> Scenario:
    """A scenario with an engine of its own. A `World` serves as its template."""
    if isinstance(source, World):
        for option, value in {"num_agents": num_agents, "split": split}.items():
            if value is not None:
                raise ValueError(f"{option} must be None with a World, which is played as it is")
        return Scenario.usual("world", Engine(source._engine.grid, source.rules))
    if isinstance(source, str) and source in PRESETS:
        return PRESETS[source].build(source, num_agents, split)
    if isinstance(source, os.PathLike) or str(source).lower().endswith(".toml"):
        from smartgrid_pz.scenarios.files import ScenarioReader

        return ScenarioReader(Path(source)).scenario(num_agents, split)
    raise ValueError(
        f"unknown scenario {source!r}; choose from: {checks.listing(PRESETS)}, "
        "the path of a .toml file, or a World"
    )
