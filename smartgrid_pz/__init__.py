"""Reinforcement learning environments for neighbourhood energy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from smartgrid_pz import rewards
from smartgrid_pz.core import comfort
from smartgrid_pz.core.battery import BatterySpec
from smartgrid_pz.core.generators import (
    EnergyGenerator,
    GenerousEnergyGenerator,
    RandomEnergyGenerator,
    RealisticEnergyGenerator,
    ScarceEnergyGenerator,
)
from smartgrid_pz.core.profile import AgentProfile
from smartgrid_pz.core.tariff import Tariff
from smartgrid_pz.envs import registration as _registration
from smartgrid_pz.envs.aec import env
from smartgrid_pz.envs.batched import batched_env
from smartgrid_pz.envs.parallel import parallel_env
from smartgrid_pz.observations.feature import Feature
from smartgrid_pz.world.agent import Agent
from smartgrid_pz.world.energy_sharing import EnergySharing
from smartgrid_pz.world.limited_pool import LimitedPool
from smartgrid_pz.world.open_pool import OpenPool
from smartgrid_pz.world.records import Action
from smartgrid_pz.world.transition import Transition
from smartgrid_pz.world.world import World

__version__ = "0.1.0"
__all__ = [
    "Action",
    "Agent",
    "AgentProfile",
    "BatterySpec",
    "EnergyGenerator",
    "EnergySharing",
    "Feature",
    "GenerousEnergyGenerator",
    "LimitedPool",
    "OpenPool",
    "RandomEnergyGenerator",
    "RealisticEnergyGenerator",
    "ScarceEnergyGenerator",
    "Tariff",
    "Transition",
    "World",
    "batched_env",
    "comfort",
    "env",
    "parallel_env",
    "rewards",
]

_registration.register()
