"""The default rules: the pool is free but limited."""

from dataclasses import dataclass

import numpy as np

from smartgrid_pz.core.arrays import Floats, positive, total
from smartgrid_pz.core.battery import charged, headroom
from smartgrid_pz.core.tariff import metered
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.rationing import UserRule, resolve
from smartgrid_pz.world.records import Flows, Outcome, State
from smartgrid_pz.world.rules import Rules, affordable, national_cost, serve


@dataclass(frozen=True)
class LimitedPool(Rules):
    """Agents never get more from the pool than it holds.

    Args:
        rationing: "proportional", "max-min", "by-need", or `f(asks, needs, pool) -> (B, N)`.
    """

    rationing: str | UserRule = "proportional"

    def __post_init__(self) -> None:
        resolve(self.rationing)

    def enact(self, grid: Grid, state: State, intended: Floats) -> Outcome:
        want = Flows(*intended)
        held, room, reserve = headroom(grid.battery, state.storage)

        # Own supply serves storage consumption, then gifts, then sales.
        bought, sale = metered(want.buy_energy - want.sell_energy)
        bought = affordable(grid, state, bought)
        supply = state.production + bought + reserve
        own_use, given, sold, left = serve(supply, want.storage_consumption, want.give_energy, sale)
        spare = left - reserve  # for the battery; negative where the battery delivers

        # The pool is rationed, and a share serves consumption first.
        asks = want.grid_consumption + np.minimum(want.store_energy, positive(room - spare))
        shares = resolve(self.rationing)(asks, state.need, state.pool + total(given))
        pool_use, stored = serve(shares, want.grid_consumption)

        # What the battery cannot take cancels the purchase; the rest is curtailed.
        flow, overflow = serve(spare + stored, room)
        cancelled, curtailed = serve(overflow, bought)
        bought = bought - cancelled
        return Outcome(
            enacted=Flows(pool_use, own_use, stored, given, bought, sold),
            claimed=asks,
            battery_flow=flow,
            storage=charged(grid.battery, held, flow),
            curtailed=curtailed,
            cost=national_cost(state, bought, sold),
        )
