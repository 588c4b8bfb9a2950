"""The arguments that every grid environment takes."""

from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Observations
from smartgrid_pz.observations import observer
from smartgrid_pz.rewards import catalogue
from smartgrid_pz.world.rules import Rules

# From observations (B, N, F) to actions (B, N, A). It may have `reset(env)` and `learn(...)`.
Policy = Callable[[Observations], ArrayLike]


class Options(TypedDict, total=False):
    """See `parallel_env`."""

    max_cycles: int | None
    num_agents: int | None
    split: str | None
    render_mode: str | None
    rewards: catalogue.Selection | None
    vector_reward: bool
    observations: observer.Selection | None
    action_mode: str | None
    scripted: Mapping[str, Policy] | None


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are not None. An unknown one is an error."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(
            f"unknown option {name!r}; choose from: {checks.listing(Options.__annotations__)}"
        )
    return {name: value for name, value in options.items() if value is not None}


def action_mode(mode: str, rules: Rules) -> str:
    """The mode, if these rules can be played in it."""
    checks.choice("action_mode", mode, ("share", "energy", "battery"))
    allowed = ["battery"] if rules.battery_mode else ["share", "energy"]
    if mode not in allowed:
        raise ValueError(
            f"action_mode {mode!r} does not fit {type(rules).__name__}; "
            f"choose from: {checks.listing(allowed)}"
        )
    return mode
