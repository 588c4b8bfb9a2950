"""A kind of building: its series, its battery and its comfort curve."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Floats
from smartgrid_pz.core.battery import BatterySpec
from smartgrid_pz.core.comfort import Curve, neutral


@dataclass(frozen=True, eq=False, init=False)
class AgentProfile:
    """What agents of one kind share. Any number of agents use one profile's series.

    Args:
        name: The kind, such as "household".
        need: kWh per step. Series start over after their last row.
        production: kWh per step; none by default.
        battery: None by default.
        action_limit: The most kWh in any one flow of an action. By default the greatest of the
            peak need, the peak production and the battery's capacity.
        comfort: `f(consumption, need)` over arrays, from 0 to 1.
        priority: Whether the moral values treat the building as essential, like a school.
    """

    name: str
    need: Floats
    production: Floats
    battery: BatterySpec
    action_limit: float
    comfort: Curve
    priority: bool
    _step_hours: float | None

    def __init__(
        self,
        name: str,
        need: ArrayLike,
        production: ArrayLike | None = None,
        battery: BatterySpec | None = None,
        action_limit: float | None = None,
        comfort: Curve = neutral,
        priority: bool = False,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise ValueError(f"a profile's name must be non-empty text, not {name!r}")
        if not isinstance(battery, BatterySpec | None):
            raise ValueError(f"battery of {name!r} must be a BatterySpec or None, not {battery!r}")
        if not callable(comfort):
            raise ValueError(
                f"comfort of {name!r} must be a function such as comfort.flexible, not {comfort!r}"
            )
        needs = checks.series(f"need of {name!r}", need)
        output = checks.series(f"production of {name!r}", 0 if production is None else production)
        battery = battery or BatterySpec(0)
        if action_limit is None:
            action_limit = max(needs.max(), output.max(), battery.capacity) or 1.0
        checks.settle(
            self,
            name=name,
            need=needs,
            production=output,
            battery=battery,
            action_limit=checks.number(f"action_limit of {name!r}", action_limit, above=True),
            comfort=comfort,
            priority=checks.flag(f"priority of {name!r}", priority),
            _step_hours=checks.step_of(f"profile {name!r}", need, production),
        )
