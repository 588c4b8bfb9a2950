"""One battery, stepped by hand."""

import math

from smartgrid_pz.core import checks
from smartgrid_pz.core.arrays import larger, smaller
from smartgrid_pz.core.battery import BatterySpec, exchange, per_step


class Battery:
    """A battery and its charge, in kWh.

    Args:
        capacity: The most that it holds.
        initial_state_of_charge: What it holds after a reset.
        max_battery_charge_per_timestep: The most that flows in or out in a step.
        efficiency: One-way: 10 kWh in at 0.9 stores 9 and returns 8.1.
        standby_loss: The share of the charge that is lost per hour.
        step_hours: The length of a step.
    """

    def __init__(
        self,
        capacity: float = 100,
        initial_state_of_charge: float = 0,
        max_battery_charge_per_timestep: float = 20,
        *,
        efficiency: float = 1.0,
        standby_loss: float = 0.0,
        step_hours: float = 1.0,
    ) -> None:
        hours = checks.number("step_hours", step_hours, 0, 24, above=True)
        limit = checks.number("max_battery_charge_per_timestep", max_battery_charge_per_timestep)
        spec = BatterySpec(
            capacity, limit / hours, efficiency, standby_loss, initial_state_of_charge
        )
        self._bank = per_step(spec, hours)._replace(max_flow=limit, full_flow=limit)
        self._initial = self._charge = spec.initial_charge

    def use(self, amount: float) -> float:
        """Charge (positive) or discharge (negative) for one step. Returns the accepted kWh."""
        request = checks.number("amount", amount, -math.inf)
        flow, self._charge = exchange(self._bank, self._charge, request, smaller, larger)
        return flow

    def reset(self) -> None:
        self._charge = self._initial

    @property
    def state_of_charge(self) -> float:
        return self._charge

    @state_of_charge.setter
    def state_of_charge(self, charge: float) -> None:
        self._charge = checks.number("state_of_charge", charge, 0, self.capacity)

    @property
    def initial_state_of_charge(self) -> float:
        return self._initial

    @initial_state_of_charge.setter
    def initial_state_of_charge(self, charge: float) -> None:
        self._initial = checks.number("initial_state_of_charge", charge, 0, self.capacity)

    @property
    def capacity(self) -> float:
        return self._bank.capacity

    @property
    def max_battery_charge_per_timestep(self) -> float:
        return self._bank.full_flow
