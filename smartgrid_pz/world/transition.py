"""The record of one step, which rewards and observations are functions of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from smartgrid_pz.core.arrays import Floats, Ints, positive, read_only, total, wrapped
from smartgrid_pz.world.grid import Grid
from smartgrid_pz.world.inequality import hoover
from smartgrid_pz.world.records import Flows, Outcome, State
from smartgrid_pz.world.rules import Rules


class _Derived:
    """A read-only array that is computed at its first use, so that all who need it share it."""

    def __init__(self, compute: Callable[["Transition"], Floats]) -> None:
        self._compute, self._name = compute, compute.__name__
        self.__doc__ = compute.__doc__

    def __get__(self, record: "Transition | None", owner: type | None = None) -> Floats:
        if record is None:
            return self  # type: ignore[return-value]
        value = record.__dict__[self._name] = read_only(self._compute(record))
        return value


@dataclass(frozen=True, eq=False, repr=False)
class Transition:
    """A read-only record of the step just played, and of the state after it.

    Agent arrays are (B, N), world arrays (B,), and energy is kWh. `need`, `production` and
    `pool` are those that the step was played against; `after` has the coming ones. Right after
    a reset, the record is that of a step in which nothing flowed.
    """

    grid: Grid
    rules: Rules
    before: State
    outcome: Outcome
    consumption: Floats
    comfort: Floats
    after: State

    def __post_init__(self) -> None:
        """Lock the arrays that the step made. The rest of a state is locked as it is read."""
        enacted, *results = self.outcome
        after = self.after
        for array in (
            *enacted,
            *results,
            self.consumption,
            self.comfort,
            after.storage,
            after.payoff,
        ):
            array.setflags(False)  # type: ignore[call-arg]

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update({name: fields[name] for name in self.__dataclass_fields__})
        self.__post_init__()
        for array in (*self.before, *self.after):
            read_only(array)

    @property
    def step(self) -> Ints:
        """The number of the step just played, from 0; (B,)."""
        return self.before.step

    @property
    def need(self) -> Floats:
        return self.before.need

    @property
    def production(self) -> Floats:
        return self.before.production

    @property
    def pool(self) -> Floats:
        """The plant's output, without gifts; (B,)."""
        return self.before.pool

    @property
    def enacted(self) -> Flows:
        return self.outcome.enacted

    @property
    def claimed(self) -> Floats:
        """k: what each agent laid claim to from the pool."""
        return self.outcome.claimed

    @property
    def battery_flow(self) -> Floats:
        """At the terminals, positive when charging."""
        return self.outcome.battery_flow

    @property
    def cost(self) -> Floats:
        """Money spent minus money earned."""
        return self.outcome.cost

    @property
    def storage(self) -> Floats:
        """The charge once the step is over."""
        return self.after.storage

    @property
    def payoff(self) -> Floats:
        """Money earned minus money spent since the episode's start."""
        return self.after.payoff

    @_Derived
    def fill(self) -> Floats:
        """`storage` as a share of capacity."""
        return self.after.storage * self.grid.per_capacity[None]

    @_Derived
    def carbon(self) -> Floats:
        """kg of CO2 in each agent's imports."""
        return self.enacted.buy_energy * self.carbon_intensity[:, None]

    @_Derived
    def carbon_intensity(self) -> Floats:
        """kg of CO2 per imported kWh; (B,)."""
        return wrapped(self.grid.tariff.carbon, self.before.row)

    # The pool's account; each is (B,).

    @_Derived
    def claims(self) -> Floats:
        """K: all claims on the pool. Under `LimitedPool` these are the asks."""
        return total(self.claimed)

    @_Derived
    def gifts(self) -> Floats:
        """G: all that was given to the pool."""
        return total(self.enacted.give_energy)

    @_Derived
    def excess(self) -> Floats:
        """O: by how much the claims exceed the pool and the gifts."""
        return positive(self.claims - self.gifts - self.pool)

    @_Derived
    def remainder(self) -> Floats:
        """What the pool has left; negative for an overdraft."""
        taken = total(self.enacted.grid_consumption + self.enacted.store_energy)
        return self.pool + self.gifts - taken

    # The ledger; each is (B,). The pool, `produced` and `imported` come in. Consumption,
    # `exported`, `lost` and `curtailed` go out. The difference is the change in storage.

    @_Derived
    def produced(self) -> Floats:
        """The production that entered in this step: under `OpenPool`, the newly read one."""
        return total((self.after if self.rules.stores_production else self.before).production)

    @_Derived
    def imported(self) -> Floats:
        """Purchases, and any overdraft of the pool."""
        return total(self.enacted.buy_energy) + positive(-self.remainder)

    @_Derived
    def exported(self) -> Floats:
        """Sales, and in battery mode what the plant has left."""
        sold = total(self.enacted.sell_energy)
        return sold + positive(self.remainder) if self.rules.battery_mode else sold

    @_Derived
    def lost(self) -> Floats:
        """The batteries' losses."""
        return total(self.before.storage + self.battery_flow - self.outcome.storage)

    @_Derived
    def curtailed(self) -> Floats:
        """Production and pool energy that found no use."""
        unused = total(self.outcome.curtailed)
        if self.rules.stores_production:
            unused += total(self.outcome.storage + self.after.production - self.storage)
        return unused if self.rules.battery_mode else unused + positive(self.remainder)

    # Comfort across the community.

    @_Derived
    def ranked_comfort(self) -> Floats:
        """Each world's comforts in rising order: one sort serves the median and equity."""
        ranked = self.comfort.copy()
        ranked.sort()
        return ranked

    @_Derived
    def median_comfort(self) -> Floats:
        ranked, agents = self.ranked_comfort, self.comfort.shape[1]
        return (ranked[:, agents // 2] + ranked[:, (agents - 1) // 2]) * 0.5

    @_Derived
    def inequality(self) -> Floats:
        """H: the Hoover index of comfort; (B,)."""
        return hoover(self.comfort)
