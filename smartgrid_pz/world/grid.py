"""All that stays fixed during an episode, as arrays over agents."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats, ratio, read_only
from smartgrid_pz.core.battery import Bank, per_step, stacked
from smartgrid_pz.core.calendar import Calendar
from smartgrid_pz.core.generators import EnergyGenerator, Plant
from smartgrid_pz.core.profile import AgentProfile
from smartgrid_pz.core.tariff import Tariff
from smartgrid_pz.world.lookup import ComfortCurves, SeriesTable


class Grid:
    """The buildings, their plant, their tariff and their calendar. Arrays are (N,)."""

    def __init__(
        self,
        names: Sequence[str],
        profiles: Sequence[AgentProfile],
        generator: EnergyGenerator | None,
        tariff: Tariff,
        calendar: Calendar,
    ) -> None:
        checks.count("the number of agents", len(names), 1, checks.MAX_AGENTS)
        checks.distinct("agent name", names)
        if not isinstance(tariff, Tariff):
            raise ValueError(f"tariff must be a Tariff, not {tariff!r}")
        self.names = tuple(names)
        self.tariff = tariff
        self.calendar = calendar

        kinds = {profile: index for index, profile in enumerate(dict.fromkeys(profiles))}
        self.profiles = tuple(kinds)
        checks.same_step("the tariff", tariff._step_hours, calendar.step_hours)
        for profile in kinds:
            checks.same_step(f"profile {profile.name!r}", profile._step_hours, calendar.step_hours)
        self.kind = read_only(np.array([kinds[profile] for profile in profiles], dtype=np.int64))
        self.needs = SeriesTable([p.need for p in kinds], self.kind)
        self.productions = SeriesTable([p.production for p in kinds], self.kind)
        self.comfort = ComfortCurves([p.comfort for p in kinds], self.kind)

        bank = stacked([per_step(p.battery, calendar.step_hours) for p in kinds])
        self.battery = Bank(*(self._each(field) for field in bank))
        self.initial_charge = self._each([p.battery.initial_charge for p in kinds])
        self.action_limit = self._each([p.action_limit for p in kinds])
        self.priority = self._each([p.priority for p in kinds])
        self.mean_need = self._each([p.need.mean() for p in kinds])
        self.peak_need = self._each([p.need.max() for p in kinds])
        self.peak_production = self._each([p.production.max() for p in kinds])
        self.min_need = float(self._each([p.need.min() for p in kinds]).sum())
        self.max_need = float(self.peak_need.sum())
        self.plant = Plant(generator, self.max_need)

        # Factors that put kWh and money on each agent's own scale; 0 where it has none.
        self.per_capacity = read_only(ratio(1.0, self.battery.capacity))
        self.per_mean_bill = read_only(ratio(1.0, abs(tariff.buy.mean()) * self.mean_need))

    def _each(self, per_profile: ArrayLike) -> Floats:
        return read_only(np.asarray(per_profile, dtype=np.float64)[self.kind])

    def indices(self, names: Sequence[str], field: str) -> list[int]:
        """Where these agents stand in the arrays."""
        index = {name: position for position, name in enumerate(self.names)}
        return [index[checks.choice(f"agent in {field}", name, index)] for name in names]
