"""Rewards: functions of one step's transition, and ways to combine them."""

from smartgrid_pz.rewards.argumentation import Argument, ArgumentGraph
from smartgrid_pz.rewards.catalogue import NAMES, get
from smartgrid_pz.rewards.combine import during, minimum, only_for, product, weighted_sum
from smartgrid_pz.rewards.values import (
    affordability,
    inclusiveness,
    supply_security,
    sustainability,
)

__all__ = [
    "NAMES",
    "Argument",
    "ArgumentGraph",
    "affordability",
    "during",
    "get",
    "inclusiveness",
    "minimum",
    "only_for",
    "product",
    "supply_security",
    "sustainability",
    "weighted_sum",
]
