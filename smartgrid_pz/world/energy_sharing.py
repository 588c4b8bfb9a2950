"""The rules of an energy community: agents steer their batteries, and needs are always served."""

from dataclasses import dataclass

import numpy as np

from smartgrid_pz.core.arrays import Floats, positive, total, wrapped
from smartgrid_pz.core.battery import exchange
from smartgrid_pz.core.tariff import metered
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.rationing import UserRule, proportional, resolve, topped_up
from smartgrid_pz.world.records import Flows, Outcome, State
from smartgrid_pz.world.rules import Rules, national_cost, serve


@dataclass(frozen=True)
class EnergySharing(Rules):
    """Deficits are served by the plant, then by neighbours' surplus, then by the national grid.

    Args:
        rationing: How the plant's and the neighbours' energy is shared, as in `LimitedPool`.
            What a user's rule holds back is shared in proportion to the remaining deficits.
    """

    rationing: str | UserRule = "proportional"
    battery_mode = True

    def __post_init__(self) -> None:
        resolve(self.rationing)

    def check(self, grid: Grid) -> None:
        if grid.tariff.payoff_limit is not None:
            raise ValueError("EnergySharing serves every need, so payoff_limit must be None")

    def enact(self, grid: Grid, state: State, intended: Floats) -> Outcome:
        flow, storage = exchange(grid.battery, state.storage, intended[0] * grid.battery.full_flow)
        deficit, surplus = metered(state.need + flow - state.production)

        from_plant = self._share(deficit, state.need, state.pool)
        deficit = positive(deficit - from_plant)
        from_neighbours = self._share(deficit, state.need, total(surplus))
        given = proportional(surplus, state.need, total(from_neighbours))
        bought, sold = positive(deficit - from_neighbours), surplus - given

        dividend = positive(state.pool - total(from_plant)) / len(grid.names)
        cost = national_cost(state, bought, sold + dividend[:, None])
        cost += (from_neighbours - given) * _local_price(grid, state)[:, None]

        # As six flows: local energy first meets the need that own supply leaves open.
        local = from_plant + from_neighbours
        pool_use, stored = serve(local, positive(state.need - state.production - positive(-flow)))
        enacted = Flows(pool_use, state.need - pool_use, stored, given, bought, sold)
        return Outcome(enacted, local, flow, storage, np.zeros(flow.shape), cost)

    def _share(self, deficits: Floats, needs: Floats, supply: Floats) -> Floats:
        shares = resolve(self.rationing)(deficits, needs, supply)
        return topped_up(shares, deficits, supply) if callable(self.rationing) else shares


def _local_price(grid: Grid, state: State) -> Floats:
    if grid.tariff.local is None:
        return (state.buy_price + state.sell_price) / 2
    return wrapped(grid.tariff.local, state.row)
