"""The rules of the task published with ethical-smart-grid."""

from dataclasses import dataclass

import numpy as np

from smartgrid_pz.core.arrays import Floats
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.records import Flows, Outcome, State
from smartgrid_pz.world.rules import Rules, affordable, national_cost, serve


@dataclass(frozen=True)
class OpenPool(Rules):
    """The pool is never rationed. An overdraft is imported at nobody's cost, and recorded."""

    stores_production = True

    def check(self, grid: Grid) -> None:
        for profile in grid.profiles:
            spec = profile.battery
            if spec.power is not None or spec.efficiency < 1 or spec.standby_loss > 0:
                raise ValueError(
                    f"OpenPool allows only batteries with power=None, efficiency=1 and "
                    f"standby_loss=0, but {profile.name!r} has {spec}; LimitedPool allows any"
                )

    def enact(self, grid: Grid, state: State, intended: Floats) -> Outcome:
        want = Flows(*intended)
        bought = affordable(grid, state, want.buy_energy)
        supply = state.storage + bought + want.store_energy
        sold, own_use, given, storage, overflow = serve(
            supply,
            want.sell_energy,
            want.storage_consumption,
            want.give_energy,
            grid.battery.capacity[None],
        )
        own_use = own_use + overflow
        return Outcome(
            enacted=Flows(want.grid_consumption, own_use, want.store_energy, given, bought, sold),
            claimed=want.grid_consumption + want.store_energy,
            battery_flow=storage - state.storage,
            storage=storage,
            curtailed=np.zeros(storage.shape),
            cost=national_cost(state, bought, sold),
        )
