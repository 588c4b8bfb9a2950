"""The battery of both environments. Flows are kWh at the terminals, positive when charging."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple

import numpy as np

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import Amount, Extremum, Floats, read_only


@dataclass(frozen=True)
class BatterySpec:
    """A battery's data sheet.

    Args:
        capacity: kWh.
        power: kW at the terminals, both ways. None is unlimited.
        efficiency: One-way: 10 kWh in at 0.9 stores 9 and returns 8.1.
        standby_loss: The share of the charge that is lost per hour.
        initial_charge: kWh at the start of each episode.
    """

    capacity: float
    power: float | None = None
    efficiency: float = 1.0
    standby_loss: float = 0.0
    initial_charge: float = 0.0

    def __post_init__(self) -> None:
        capacity = checks.number("battery capacity", self.capacity)
        checks.settle(
            self,
            capacity=capacity,
            power=None if self.power is None else checks.number("battery power", self.power),
            efficiency=checks.number("battery efficiency", self.efficiency, 0, 1, above=True),
            standby_loss=checks.number("battery standby_loss", self.standby_loss, 0, 1),
            initial_charge=checks.number(
                "battery initial_charge", self.initial_charge, 0, capacity
            ),
        )


class Bank(NamedTuple, Generic[Amount]):
    """Batteries as one step sees them: floats for one battery, (N,) arrays for many."""

    capacity: Amount
    max_flow: Amount  # kWh per step; infinite where power is unlimited
    full_flow: Amount  # kWh that an action of 1 asks for
    efficiency: Amount
    retention: Amount  # the share of the charge that outlasts a step


def per_step(spec: BatterySpec, step_hours: float) -> Bank[float]:
    """A data sheet's figures for a step of this length."""
    max_flow = math.inf if spec.power is None else spec.power * step_hours
    full_flow = spec.capacity if spec.power is None else max_flow
    retention = (1 - spec.standby_loss) ** step_hours
    return Bank(spec.capacity, max_flow, full_flow, spec.efficiency, retention)


def stacked(batteries: Sequence[Bank[float]]) -> Bank[Floats]:
    """Single batteries side by side."""
    return Bank(*read_only(np.array(batteries, dtype=np.float64).T.copy()))


def headroom(
    bank: Bank[Amount], charge: Amount, minimum: Extremum = np.minimum
) -> tuple[Amount, Amount, Amount]:
    """The charge left after standby loss, and the most that can then flow in and out (kWh)."""
    capacity, max_flow, _, efficiency, retention = bank
    held = charge * retention
    room = minimum((capacity - held) / efficiency, max_flow)
    reserve = minimum(held * efficiency, max_flow)
    return held, room, reserve


def charged(
    bank: Bank[Amount],
    held: Amount,
    flow: Amount,
    minimum: Extremum = np.minimum,
    maximum: Extremum = np.maximum,
) -> Amount:
    """The charge after a flow that fits. The loss falls on the flow, whichever way it runs."""
    efficiency = bank.efficiency
    after = held + minimum(flow * efficiency, flow / efficiency)
    within_rounding: Amount = minimum(maximum(after, 0.0), bank.capacity)
    return within_rounding


def exchange(
    bank: Bank[Amount],
    charge: Amount,
    request: Amount,
    minimum: Extremum = np.minimum,
    maximum: Extremum = np.maximum,
) -> tuple[Amount, Amount]:
    """One step: the part of the requested flow that is accepted, and the charge after it."""
    held, room, reserve = headroom(bank, charge, minimum)
    flow = maximum(minimum(request, room), 0.0 - reserve)
    return flow, charged(bank, held, flow, minimum, maximum)
